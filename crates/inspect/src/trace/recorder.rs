//! Keeps the trace in the world, and feeds it.

use std::{
    collections::VecDeque,
    sync::{Mutex, MutexGuard, PoisonError},
};

use bevy_app::{App, Main};
use bevy_ecs::{prelude::*, world::DeferredWorld};
use bevy_lifespan_core::internal::{Listener, Slots};
use bevy_lifespan_subscene::{
    SubSceneChanged, SubSceneReady, SubSceneState,
    internal::{streaming_reasons, unresolved_references_in},
};

use super::{
    event::{TraceEvent, TraceEventKind},
    log::Trace,
    translator::{Filter, Translator},
};
use crate::label::EntityLabel;

pub(super) const DEFAULT_CAPACITY: usize = 500_000;
const DESPAWNS_KEPT: usize = 1024;

/// It lives on the entity of the [`Slots`] resource. A resource of its own would take an entity
/// id, and so change every later one.
#[derive(Component)]
pub(crate) struct Recorder {
    pub trace: Trace,
    /// The latest, for the doctor, however small or narrow the trace is.
    pub direct_despawns: VecDeque<TraceEvent>,
    /// Locked, so that it can read the world that it is in.
    translator: Mutex<Translator>,
}

/// Records what has happened since the recorder last looked, such as a despawn between frames.
pub fn catch_up(world: &mut World) {
    Recorder::record(world.into(), Translator::catch_up);
}

fn begin_frame(world: &mut World) {
    catch_up(world);
    if let Some(mut recorder) = Recorder::of_mut(&mut world.into()) {
        recorder.trace.frame = recorder.trace.frame.saturating_add(1);
        recorder.translator().begin_frame(recorder.trace.frame);
    }
}

fn observe_change(changed: On<SubSceneChanged>, world: DeferredWorld) {
    let state = changed.state.clone().into();
    let is_switch = !matches!(
        changed.state,
        SubSceneState::Loaded | SubSceneState::Failed(_)
    );
    let reason = is_switch.then(|| streaming_reasons(&world, changed.entity).next());
    let reason = (reason.flatten().filter(|it| it.section == 0)).map(|it| Box::new(it.text));
    let kind = TraceEventKind::SubSceneChanged { state, reason };
    Recorder::record(world, |translator, world| {
        translator.record_load(world, changed.entity, kind)
    });
}

fn observe_ready(ready: On<SubSceneReady>, world: DeferredWorld) {
    let kind = TraceEventKind::SubSceneReady;
    Recorder::record(world, |translator, world| {
        translator.record_load(world, ready.entity, kind);
        for (holder, text) in unresolved_references_in(world, ready.entity) {
            let reference = format!("{}, where {text}", EntityLabel::new(world, holder)).into();
            let kind = TraceEventKind::ReferenceUnresolved { reference };
            translator.record_load(world, ready.entity, kind);
        }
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
            Self::record(world, |translator, world| translator.listen(world, event));
        });
        let mut recorder = Self {
            trace: Trace::default(),
            direct_despawns: VecDeque::new(),
            translator: Mutex::new(Translator::new(world)),
        };
        recorder.configure(DEFAULT_CAPACITY, None);
        if let Some(host) = world.resource_entity::<Slots>() {
            (world.entity_mut(host)).insert((recorder, Observer::new(observe_change)));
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
        world.get(world.resource_entity::<Slots>()?)
    }

    pub(super) fn of_mut<'w>(world: &'w mut DeferredWorld) -> Option<Mut<'w, Self>> {
        let host = world.resource_entity::<Slots>()?;
        world.get_mut(host)
    }

    pub(super) fn configure(&mut self, capacity: usize, filter: Option<Filter>) {
        self.trace.set_capacity(capacity);
        self.trace.is_narrowed |= filter.is_some();
        let mut translator = self.translator();
        translator.trace.set_capacity(capacity);
        translator.filter = filter;
    }

    /// Whether the living `entity` has been through the initialize group in this world.
    pub fn was_initialized(&self, entity: Entity) -> bool {
        self.translator().initialized.contains(entity)
    }

    /// The events of the latest life of `entity`, with a direct despawn that the trace has left
    /// out or not seen yet.
    pub fn latest_life(&self, world: &World, entity: Entity) -> Vec<TraceEvent> {
        let mut events: Vec<_> = self.trace.events_of(entity).cloned().collect();
        let reuse = (events.iter()).rposition(|event| event.kind == TraceEventKind::Reused);
        events.drain(..reuse.unwrap_or(0));
        let is_despawn = |e: &TraceEvent| matches!(e.kind, TraceEventKind::DirectDespawn { .. });
        if !events.iter().any(is_despawn) {
            let kept = (self.direct_despawns.iter()).find(|e| e.entity == Some(entity));
            events.extend(kept.cloned());
        }
        if let Some(mut unseen) = self.translator().unseen_despawn(world, entity) {
            unseen.name = events.last().and_then(|event| event.name.clone());
            events.push(unseen);
        }
        events
    }

    /// After a game's filter has panicked, the translator is still whole.
    fn translator(&self) -> MutexGuard<'_, Translator> {
        (self.translator.lock()).unwrap_or_else(PoisonError::into_inner)
    }

    fn record(mut world: DeferredWorld, work: impl FnOnce(&mut Translator, &World)) {
        if let Some(recorder) = Self::of(&world) {
            work(&mut recorder.translator(), &world);
        }
        if let Some(mut recorder) = Self::of_mut(&mut world) {
            recorder.collect();
        }
    }

    fn collect(&mut self) {
        let new = (self.translator.get_mut()).unwrap_or_else(PoisonError::into_inner);
        self.trace.append(&mut new.trace);
        if let Some(population) = new.new_population.take() {
            self.trace.note_population(population);
        }
        for despawn in core::mem::take(&mut new.new_despawns) {
            if self.direct_despawns.len() == DESPAWNS_KEPT {
                self.direct_despawns.pop_front();
            }
            self.direct_despawns.push_back(despawn);
        }
    }
}
