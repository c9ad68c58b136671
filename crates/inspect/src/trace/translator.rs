//! Turns what the lifecycle tells its listeners into the events of a trace.

use std::sync::Arc;

use bevy_ecs::{change_detection::Tick, entity::EntityHashMap, prelude::*};
use bevy_lifespan_core::{
    DestroyEntity, InitializeEntity, InitializeSubSceneEntity, PauseGame,
    internal::{Birth, CleanupStatus, DestroyEntry, RoundEvent, systems_of},
};
use bevy_lifespan_subscene::SubScene;
use bevy_platform::time::Instant;

use super::{
    details::Details,
    event::{LifecycleGroup, TraceEvent, TraceEventKind},
    log::Trace,
    names::Names,
    removals::{DirectDespawns, IndexSet},
};
use crate::{label::without_module, population::Population};

pub(super) type Filter = Arc<dyn Fn(EntityRef) -> bool + Send + Sync>;

pub(super) struct Translator {
    /// What the recorder has yet to collect: events, direct despawns, and the population.
    pub trace: Trace,
    pub new_despawns: Vec<TraceEvent>,
    pub new_population: Option<usize>,
    pub filter: Option<Filter>,
    /// The living entities that have been through the initialize group in this world.
    pub initialized: IndexSet,
    despawns: DirectDespawns,
    /// The latest direct despawns, whose copies `Leaving` may yet show. `None` until one enters.
    leaving: Option<EntityHashMap<TraceEvent>>,
    started: Instant,
    /// The entities that the filter accepted at birth.
    followed: IndexSet,
    names: Names,
    population: Population,
    /// When the passes and playbacks that have not ended began. They can nest.
    open: Vec<(u64, Tick)>,
}

impl Translator {
    pub fn new(world: &World) -> Self {
        // Nothing is known of older entities, so they count as initialized.
        let mut initialized = IndexSet::default();
        for entity in world.iter_entities() {
            let spawned = entity.get().map(InitializeEntity::birth);
            let birth = spawned.or(entity.get().map(InitializeSubSceneEntity::birth));
            if birth.is_some_and(|birth| birth != Birth::Pending) {
                initialized.insert(entity.id());
            }
        }
        Self {
            trace: Trace::default(),
            new_despawns: Vec::new(),
            new_population: None,
            filter: None,
            initialized,
            despawns: DirectDespawns::new(world),
            leaving: None,
            started: Instant::now(),
            followed: IndexSet::default(),
            names: Names::default(),
            population: Population::default(),
            open: Vec::new(),
        }
    }

    pub fn begin_frame(&mut self, frame: u32) {
        self.trace.frame = frame;
        // A panic may have left some.
        self.open.clear();
        if let Some(leaving) = &mut self.leaving {
            leaving.retain(|_, despawn| frame - despawn.frame <= 1);
        }
    }

    pub fn catch_up(&mut self, world: &World) {
        self.record_despawns(world);
        self.new_population = Some(self.population.count(world));
    }

    /// The despawn of `entity`, if that has happened since the last look.
    pub fn unseen_despawn(&self, world: &World, entity: Entity) -> Option<TraceEvent> {
        let mut unseen = self.despawns.clone().read(world).into_iter();
        let (_, kind) = unseen.find(|(gone, _)| *gone == entity)?;
        Some(TraceEvent {
            entity: Some(entity),
            ..self.event(self.now(), kind)
        })
    }

    pub fn listen(&mut self, world: &World, event: &RoundEvent) {
        match *event {
            RoundEvent::PassBegan(..) | RoundEvent::PlaybackBegan => {
                self.record_despawns(world);
                self.open.push((self.now(), world.read_change_tick()));
            }
            RoundEvent::PassEnded(group, entities) => {
                self.record_pass(world, LifecycleGroup::of(group), entities);
            }
            RoundEvent::PlaybackEnded {
                phase,
                commands,
                dropped,
            } => {
                self.end_span(TraceEventKind::Playback {
                    phase: without_module(phase),
                    commands: commands as u32,
                    dropped: dropped as u32,
                });
            }
            RoundEvent::Entered(entities) => {
                self.record_despawns(world);
                self.leaving.get_or_insert_default();
                self.record_arrivals(world, entities, &TraceEventKind::Entered);
            }
            RoundEvent::Left(entities) => self.record_leavings(world, entities),
            RoundEvent::Lingering(dead) => self.record_deaths(world, dead, true),
            RoundEvent::Despawning(dead) => self.record_deaths(world, dead, false),
            RoundEvent::Reused(entities) => {
                (entities.iter()).for_each(|&e| _ = self.despawns.participants.expected.take(e));
                self.record_arrivals(world, entities, &TraceEventKind::Reused);
            }
            RoundEvent::RoundLimitHit => self.record(TraceEventKind::RoundLimit),
            RoundEvent::PauseChanged => {
                let pause = world.get_resource::<PauseGame>();
                let holds = pause.into_iter().flat_map(PauseGame::holders);
                let holders = holds.map(|(holder, mode)| (holder.clone(), mode)).collect();
                self.record(TraceEventKind::Pause { holders });
            }
        }
    }

    fn now(&self) -> u64 {
        self.started.elapsed().as_nanos() as u64
    }

    #[inline]
    fn event(&self, nanos: u64, kind: TraceEventKind) -> TraceEvent {
        TraceEvent {
            frame: self.trace.frame,
            seconds_taken: 0.0,
            nanos,
            entity: None,
            name: None,
            subscene: None,
            kind,
        }
    }

    fn record(&mut self, kind: TraceEventKind) {
        self.trace.push(self.event(self.now(), kind));
    }

    /// Returns the change tick at which the span began.
    fn end_span(&mut self, kind: TraceEventKind) -> Option<Tick> {
        let (began, tick) = self.open.pop()?;
        self.trace.push(TraceEvent {
            seconds_taken: (self.now() - began) as f32 * 1e-9,
            ..self.event(began, kind)
        });
        Some(tick)
    }

    fn record_pass(&mut self, world: &World, group: LifecycleGroup, entities: &[Entity]) {
        let pass = TraceEventKind::Pass {
            group,
            entities: entities.len() as u32,
        };
        if let Some(began) = self.end_span(pass) {
            self.record_skipped_systems(world, group, began);
        }
        if group == LifecycleGroup::Initialize {
            entities.iter().for_each(|&e| self.initialized.insert(e));
            self.record_arrivals(world, entities, &TraceEventKind::Birth);
        }
    }

    fn record_skipped_systems(&mut self, world: &World, group: LifecycleGroup, began: Tick) {
        let schedule = group.schedule();
        let schedules = world.get_resource::<Schedules>();
        let systems = schedules.and_then(|all| all.get(schedule)?.systems().ok());
        let before = Tick::new(began.get().wrapping_sub(1));
        let now = world.read_change_tick();
        for (key, system) in systems.into_iter().flatten() {
            if !system.get_last_run().is_newer_than(before, now)
                && let Some((label, params)) = systems_of(world)
                    .find(|(label, _)| label.key == key && label.schedule == schedule)
                && !params.is_empty()
            {
                let system = label.clone().into();
                self.record(TraceEventKind::SystemSkipped { system });
            }
        }
    }

    fn record_arrivals(&mut self, world: &World, entities: &[Entity], kind: &TraceEventKind) {
        let now = self.now();
        let mut details = Details::new(world);
        for &entity in entities {
            if self.filter.is_some() {
                if !self.accepts(world, entity) {
                    continue;
                }
                self.followed.insert(entity);
            }
            let mut event = self.event(now, kind.clone());
            details.fill(&mut event, entity, &mut self.names);
            if let Some(name) = &event.name {
                self.names.remember(entity, name);
            }
            self.trace.push(event);
        }
    }

    fn record_leavings(&mut self, world: &World, entities: &[Entity]) {
        self.record_despawns(world);
        let now = self.now();
        let mut details = Details::new(world);
        for &entity in entities {
            let mut event = self.event(now, TraceEventKind::Left);
            if let Some(despawn) = self.leaving.as_mut().and_then(|all| all.remove(&entity)) {
                (event.entity, event.name) = (despawn.entity, despawn.name);
            } else if self.accepts(world, entity) || self.is_followed(world, entity) {
                details.fill(&mut event, entity, &mut self.names);
            } else {
                continue;
            }
            self.trace.push(event);
        }
    }

    fn record_deaths(&mut self, world: &World, all: &[DestroyEntry], they_linger: bool) {
        self.record_despawns(world);
        let now = self.now();
        let mut details = Details::new(world);
        let mut participants = 0;
        for dead in all {
            let entity = dead.entity;
            let kind = if dead.status == CleanupStatus::Remains {
                self.despawns.remains.expected.insert(entity);
                if world.get::<DestroyEntity>(entity).is_some() {
                    self.despawns.participants.expected.insert(entity);
                }
                TraceEventKind::RemainsRemoved
            } else {
                let participated = dead.status != CleanupStatus::NotParticipating;
                participants += usize::from(participated);
                if participated && !they_linger {
                    self.despawns.participants.expected.insert(entity);
                }
                TraceEventKind::Death {
                    reason: dead.reason,
                    origin: dead.origin,
                    owner: dead.owner,
                    participated,
                    cleaned_up: dead.status == CleanupStatus::CleanedUp,
                }
            };
            self.initialized.take(entity);
            self.names.forget(entity);
            if self.stop_following(entity) || self.accepts(world, entity) {
                let mut event = self.event(now, kind);
                details.fill(&mut event, entity, &mut self.names);
                if they_linger {
                    self.trace.push(event.clone());
                    event.kind = TraceEventKind::Lingered;
                    self.followed.insert(entity);
                    (event.name.iter()).for_each(|name| self.names.remember(entity, name));
                }
                self.trace.push(event);
            }
        }
        // Shutdown may come after the last look at the frame.
        self.new_population = Some(self.population.count(world).saturating_sub(participants));
    }

    pub fn record_load(&mut self, world: &World, subscene: Entity, kind: TraceEventKind) {
        self.record_despawns(world);
        let source = || {
            Some(Name::new(
                world.get::<SubScene>(subscene)?.source().to_string(),
            ))
        };
        let name = world.get::<Name>(subscene).cloned().or_else(source);
        let event = TraceEvent {
            entity: Some(subscene),
            name: name.map(|name| self.names.share(&name)),
            ..self.event(self.now(), kind)
        };
        self.trace.push(event);
    }

    fn record_despawns(&mut self, world: &World) {
        for (entity, kind) in self.despawns.read(world) {
            let event = TraceEvent {
                entity: Some(entity),
                name: self.names.forget(entity),
                ..self.event(self.now(), kind)
            };
            self.initialized.take(entity);
            if self.stop_following(entity) {
                self.trace.push(event.clone());
                if let Some(leaving) = &mut self.leaving {
                    leaving.insert(entity, event.clone());
                }
            }
            if event.kind != TraceEventKind::RemainsRemoved {
                self.new_despawns.push(event);
            }
        }
    }

    fn accepts(&self, world: &World, entity: Entity) -> bool {
        (self.filter.as_ref()).is_none_or(|filter| world.get_entity(entity).is_ok_and(&**filter))
    }

    fn is_followed(&self, world: &World, entity: Entity) -> bool {
        self.followed.contains(entity) && world.entities().contains_spawned(entity)
    }

    /// Returns whether it was followed.
    #[inline]
    fn stop_following(&mut self, entity: Entity) -> bool {
        self.followed.take(entity) || self.filter.is_none()
    }
}
