//! Guarantee 12: each request gets exactly one event.

use bevy_ecs::{entity::EntityHashMap, prelude::*};
use bevy_lifespan::{Harness, LoadErrorKind, prelude::*};

/// What has gone wrong. Observers note it here, since their panics would be caught.
#[derive(Resource, Default)]
pub struct Faults(pub Vec<String>);

#[derive(Resource, Default)]
pub struct Requests {
    subscenes: EntityHashMap<Owed>,
    /// The targets of the restores that have not ended.
    restores: Vec<Option<Entity>>,
}

#[derive(Default, Debug)]
struct Owed {
    /// A call has been made, and no event has come since.
    answer: bool,
    /// It has begun to load, and that has not ended.
    load: bool,
    /// It has begun to unload, and that has not ended.
    unload: bool,
    /// A save may have been made before its ready event.
    may_be_ready: bool,
    /// How many of its requests could fail.
    may_fail: u32,
}

impl Requests {
    fn of(&mut self, subscene: Entity) -> &mut Owed {
        self.subscenes.entry(subscene).or_default()
    }

    /// Notes a switch or a request for a section, which a round may never see.
    pub fn note_wish(&mut self, subscene: Entity) {
        self.of(subscene).may_fail += 1;
    }

    /// Notes a swap or a reload.
    pub fn note_call(&mut self, subscene: Entity) {
        self.note_wish(subscene);
        self.of(subscene).answer = true;
    }

    pub fn note_restore(&mut self, target: Option<Entity>) {
        self.restores.push(target);
    }

    /// What has not ended.
    pub fn open(&self) -> Vec<String> {
        let is_open = |(_, owed): &(_, &Owed)| owed.answer || owed.load || owed.unload;
        let loads = self.subscenes.iter().filter(is_open);
        let loads = loads.map(|(entity, owed)| format!("{entity} is owed {owed:?}"));
        let restores = self
            .restores
            .iter()
            .map(|to| format!("a restore of {to:?}"));
        loads.chain(restores).collect()
    }

    /// Once nothing is open, no event may come without a new request.
    pub fn close(&mut self) {
        self.subscenes.clear();
    }

    fn end_restore(&mut self, target: Option<Entity>, faults: &mut Faults) {
        match self.restores.iter().position(|&open| open == target) {
            Some(at) => _ = self.restores.remove(at),
            None => faults
                .0
                .push(format!("a restore of {target:?} ended twice")),
        }
    }
}

pub fn install(game: &mut Harness) {
    game.init_resource::<Requests>()
        .init_resource::<Faults>()
        .add_observer(changed)
        .add_observer(ready)
        .add_observer(failed)
        .add_observer(restored)
        .add_observer(restore_failed)
        .add_observer(entered_from_a_save);
}

fn changed(event: On<SubSceneChanged>, mut requests: ResMut<Requests>) {
    let owed = requests.of(event.entity);
    match event.state {
        SubSceneState::Loading { .. } => {
            (owed.load, owed.unload) = (true, false);
            owed.may_fail += 1;
        }
        SubSceneState::Loaded => owed.unload = false,
        SubSceneState::Unloading => (owed.load, owed.unload) = (false, true),
        SubSceneState::Failed(_) => owed.unload = false,
        _ => (owed.answer, owed.load, owed.unload) = (false, false, false),
    }
}

fn ready(event: On<SubSceneReady>, mut requests: ResMut<Requests>, mut faults: ResMut<Faults>) {
    let owed = requests.of(event.entity);
    if !owed.load && !owed.may_be_ready {
        (faults.0).push(format!("{} is ready with no load", event.entity));
    }
    (owed.answer, owed.load, owed.may_be_ready) = (false, false, false);
}

fn failed(
    event: On<SubSceneFailed>,
    states: Query<&SubSceneState>,
    mut requests: ResMut<Requests>,
    mut faults: ResMut<Faults>,
) {
    let owed = requests.of(event.entity);
    if owed.may_fail == 0 || event.error.file.is_empty() || event.error.cause.is_empty() {
        (faults.0).push(format!("{} failed unasked: {}", event.entity, event.error));
    }
    owed.may_fail = owed.may_fail.saturating_sub(1);
    owed.answer = false;
    // A reload or a later section fails by itself, and the load goes on.
    let goes_on = states.get(event.entity) == Ok(&SubSceneState::Loaded)
        || event.error.kind == LoadErrorKind::Cancelled;
    owed.load &= goes_on;
}

fn restored(event: On<Restored>, mut requests: ResMut<Requests>, mut faults: ResMut<Faults>) {
    requests.end_restore(event.subscene, &mut faults);
    if let Some(subscene) = event.subscene {
        // It has taken over the swap or the reload that waited.
        requests.of(subscene).answer = false;
    }
}

fn restore_failed(
    event: On<RestoreFailed>,
    mut requests: ResMut<Requests>,
    mut faults: ResMut<Faults>,
) {
    requests.end_restore(event.subscene, &mut faults);
}

/// A restored subscene goes on with what it was doing when it was saved.
fn entered_from_a_save(new: On<Insert<SubSceneSections>>, mut requests: ResMut<Requests>) {
    if !requests.restores.is_empty() {
        let owed = requests.of(new.entity);
        owed.may_be_ready = true;
        // Its load or its missing sections, and a reload.
        owed.may_fail += 2;
    }
}
