mod despawns;
mod details;

use std::collections::VecDeque;

use bevy_app::{App, Main};
use bevy_ecs::{change_detection::Tick, prelude::*, world::DeferredWorld};
use bevy_lifespan_core::{
    PauseGame,
    internal::{CleanupStatus, DestroyEntry, Listener, RoundEvent, Slots, systems_of},
};
use bevy_lifespan_subscene::{SubScene, SubSceneChanged, SubSceneReady};
use bevy_platform::time::Instant;
use fixedbitset::FixedBitSet;

use super::{
    LifecycleGroup, Trace, TraceEvent, TraceEventKind, TracePlugin, names::Names, plugin::Filter,
};
use crate::{label::without_module, population::Population};
use despawns::Despawns;
use details::Details;

const DESPAWNS_KEPT: usize = 1024;

/// Holds the recorder on the entity of the [`Slots`] resource. A resource of its own would take
/// an entity id, and so change every later one.
#[derive(Component)]
struct Slot(Option<Box<Recorder>>);

/// Turns what the lifecycle tells its listeners into a [`Trace`].
pub(crate) struct Recorder {
    pub trace: Trace,
    /// The latest, for the doctor, however small or narrow the trace is.
    pub direct_despawns: VecDeque<TraceEvent>,
    despawns: Despawns,
    started: Instant,
    filter: Option<Filter>,
    /// The indices of the entities that the filter accepted at birth.
    followed: FixedBitSet,
    names: Names,
    population: Population,
    /// When the passes and playbacks that have not ended began. They can nest.
    open: Vec<(u64, Tick)>,
}

/// Records what has happened since the recorder last looked, such as a despawn between frames.
pub fn catch_up(world: &mut World) {
    Recorder::with(world.into(), Recorder::catch_up);
}

fn begin_frame(world: &mut World) {
    Recorder::with(world.into(), |recorder, world| {
        recorder.catch_up(world);
        // A panic may have left some.
        recorder.open.clear();
        recorder.trace.frame = recorder.trace.frame.saturating_add(1);
    });
}

fn observe_change(changed: On<SubSceneChanged>, world: DeferredWorld) {
    let state = changed.state.clone().into();
    let kind = TraceEventKind::SubSceneChanged { state };
    Recorder::with(world, |recorder, world| {
        recorder.record_load(world, changed.entity, kind)
    });
}

fn observe_ready(ready: On<SubSceneReady>, world: DeferredWorld) {
    let kind = TraceEventKind::SubSceneReady;
    Recorder::with(world, |recorder, world| {
        recorder.record_load(world, ready.entity, kind)
    });
}

impl Recorder {
    /// Adds a recorder with the default settings, unless there is one.
    pub fn install(app: &mut App) {
        let world = app.world_mut();
        if Self::of(world).is_some() {
            return;
        }
        Slots::listen(world, Listener::Trace, |world, event| {
            Self::with(world, |recorder, world| recorder.listen(world, event));
        });
        let mut recorder = Self {
            trace: Trace::default(),
            direct_despawns: VecDeque::new(),
            despawns: Despawns::new(world),
            started: Instant::now(),
            filter: None,
            followed: FixedBitSet::new(),
            names: Names::default(),
            population: Population::default(),
            open: Vec::new(),
        };
        recorder.configure(&TracePlugin::default());
        if let Some(host) = world.resource_entity::<Slots>() {
            let observer = Observer::new(observe_change);
            world
                .entity_mut(host)
                .insert((Slot(Some(recorder.into())), observer));
        }
        // An entity holds one observer, so the second goes on another that exists already.
        if let Some(host) = world.resource_entity::<Schedules>() {
            world.entity_mut(host).insert(Observer::new(observe_ready));
        }
        let around_frame = (
            begin_frame.before(Main::run_main),
            catch_up.after(Main::run_main),
        );
        app.add_systems(Main, around_frame.ambiguous_with_all());
    }

    pub fn of(world: &World) -> Option<&Self> {
        let slot = world.get::<Slot>(world.resource_entity::<Slots>()?)?;
        slot.0.as_deref()
    }

    /// The events of `entity`, with a direct despawn that the trace has left out or not seen yet.
    pub fn all_of(&self, world: &World, entity: Entity) -> Vec<TraceEvent> {
        let is_despawn = |e: &&TraceEvent| matches!(e.kind, TraceEventKind::DirectDespawn { .. });
        let mut events: Vec<_> = self.trace.events_of(entity).collect();
        if !events.last().is_some_and(is_despawn) {
            events.extend(
                self.direct_despawns
                    .iter()
                    .find(|e| e.entity == Some(entity)),
            );
        }
        let unseen = self.despawns.clone().read(world).into_iter();
        let unseen = (unseen.filter(|(gone, _)| *gone == entity)).map(|(_, kind)| TraceEvent {
            entity: Some(entity),
            name: events.last().and_then(|event| event.name.clone()),
            ..self.event(self.now(), kind)
        });
        events.iter().copied().cloned().chain(unseen).collect()
    }

    pub(super) fn with(mut world: DeferredWorld, work: impl FnOnce(&mut Self, &World)) {
        let swap = |world: &mut DeferredWorld, recorder| {
            let host = world.resource_entity::<Slots>()?;
            core::mem::replace(&mut world.get_mut::<Slot>(host)?.0, recorder)
        };
        if let Some(mut recorder) = swap(&mut world, None) {
            // A user's filter may panic, which must not lose the trace.
            let work = core::panic::AssertUnwindSafe(|| work(&mut recorder, &world));
            let outcome = std::panic::catch_unwind(work);
            swap(&mut world, Some(recorder));
            outcome.unwrap_or_else(|payload| std::panic::resume_unwind(payload));
        }
    }

    pub(super) fn configure(&mut self, settings: &TracePlugin) {
        self.trace.set_capacity(settings.capacity);
        self.trace.is_narrowed |= settings.filter.is_some();
        self.filter.clone_from(&settings.filter);
    }

    fn catch_up(&mut self, world: &World) {
        self.record_despawns(world);
        self.trace.note_population(|| self.population.count(world));
    }

    fn listen(&mut self, world: &World, event: &RoundEvent) {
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
            RoundEvent::Despawning(doomed) => self.record_deaths(world, doomed),
            RoundEvent::Lingering(dead) => self.record_deaths(world, dead),
            RoundEvent::Entered(_) | RoundEvent::Left(_) | RoundEvent::Reused(_) => {}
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
            self.record_births(world, entities);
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
                && let Some((label, groups)) = systems_of(world)
                    .find(|(label, _)| label.key == key && label.schedule == schedule)
                && !groups.is_empty()
            {
                let system = label.clone().into();
                self.record(TraceEventKind::SystemSkipped { system });
            }
        }
    }

    fn record_births(&mut self, world: &World, entities: &[Entity]) {
        let now = self.now();
        let mut details = Details::new(world);
        for &entity in entities {
            if self.filter.is_some() {
                if !self.accepts(world, entity) {
                    continue;
                }
                self.followed.grow_and_insert(entity.index_u32() as usize);
            }
            let mut event = self.event(now, TraceEventKind::Birth);
            details.fill(&mut event, entity, &mut self.names);
            if let Some(name) = &event.name {
                self.names.remember(entity, name);
            }
            self.trace.push(event);
        }
    }

    fn record_deaths(&mut self, world: &World, all: &[DestroyEntry]) {
        self.record_despawns(world);
        let now = self.now();
        let mut details = Details::new(world);
        let mut participants = 0;
        for doomed in all {
            let entity = doomed.entity;
            let participated = doomed.status != CleanupStatus::NotParticipating;
            if participated {
                participants += 1;
                self.despawns.expect(entity);
            }
            self.names.forget(entity);
            if self.stop_following(entity) || self.accepts(world, entity) {
                let death = TraceEventKind::Death {
                    reason: doomed.reason,
                    origin: doomed.origin,
                    owner: doomed.owner,
                    participated,
                    cleaned_up: doomed.status == CleanupStatus::CleanedUp,
                };
                let mut event = self.event(now, death);
                details.fill(&mut event, entity, &mut self.names);
                self.trace.push(event);
            }
        }
        // Shutdown may come after the last look at the frame.
        (self.trace).note_population(|| self.population.count(world).saturating_sub(participants));
    }

    fn record_load(&mut self, world: &World, subscene: Entity, kind: TraceEventKind) {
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
            if self.stop_following(entity) {
                self.trace.push(event.clone());
            }
            if self.direct_despawns.len() == DESPAWNS_KEPT {
                self.direct_despawns.pop_front();
            }
            self.direct_despawns.push_back(event);
        }
    }

    fn accepts(&self, world: &World, entity: Entity) -> bool {
        (self.filter.as_ref()).is_none_or(|filter| world.get_entity(entity).is_ok_and(&**filter))
    }

    /// Returns whether it was followed.
    #[inline]
    fn stop_following(&mut self, entity: Entity) -> bool {
        self.filter.is_none() || take_bit(&mut self.followed, entity)
    }
}

/// Clears the bit of `entity`, and returns whether it was set.
#[inline]
fn take_bit(set: &mut FixedBitSet, entity: Entity) -> bool {
    let index = entity.index_u32() as usize;
    let was_set = set.contains(index);
    if was_set {
        set.remove(index);
    }
    was_set
}
