//! Guarantees 1, 10 and 11, and remains: what each entity is owed.

use bevy_ecs::{entity::EntityHashMap, prelude::*, system::SystemParam};
use bevy_lifespan::{Harness, prelude::*};

use super::{
    content::{DespawnsDirectly, Thing},
    requests::Faults,
};

#[derive(Resource, Default)]
pub struct Lives {
    /// By id, from when an entity is first seen until it has both left and gone.
    open: EntityHashMap<Life>,
    /// How many restores of the whole game and shutdowns may be removing entities.
    pub wipes: u32,
    /// Whether a link was made while an unload may have been under way.
    pub has_late_link: bool,
    /// The remains that were there when the frame began.
    old_remains: Vec<Entity>,
    /// How often the rounds had run out by then.
    old_limit_hits: u64,
}

#[derive(Default, Debug)]
struct Life {
    is_born: bool,
    is_cleaned_up: bool,
    has_entered: bool,
    has_left: bool,
}

impl Lives {
    /// Those that have entered and have not left.
    pub fn present(&self) -> impl Iterator<Item = Entity> {
        let is_present = |(_, life): &(_, &Life)| life.has_entered && !life.has_left;
        self.open.iter().filter(is_present).map(|(&id, _)| id)
    }

    /// In this frame, or between frames in the last.
    pub fn has_run_out_of_rounds(&self, stats: &LifecycleStats) -> bool {
        stats.round_limit_hits > self.old_limit_hits
    }

    pub fn forget_ended(&mut self, exists: impl Fn(Entity) -> bool) {
        (self.open).retain(|&id, life| exists(id) || life.has_entered != life.has_left);
    }
}

/// Sets `flag`, which is a fault the second time.
fn once(flag: &mut bool, what: &str, entity: Entity, faults: &mut Faults) {
    if core::mem::replace(flag, true) {
        faults.0.push(format!("{entity} {what} twice"));
    }
}

pub fn install(game: &mut Harness) {
    game.init_resource::<Lives>()
        .add_systems(InitializeSystemGroup, (enter, initialize).chain())
        .add_systems(DestroySystemGroup, (clean_up, leave).chain())
        .add_observer(despawned)
        .add_observer(lingers)
        .add_systems(bevy_app::First, note_remains)
        .add_observer(|restored: On<Restored>, check: RemainsCheck| {
            check.none_in(restored.subscene)
        })
        .add_observer(|changed: On<SubSceneChanged>, check: RemainsCheck| {
            if changed.state == SubSceneState::Unloaded {
                check.none_in(Some(changed.entity));
            }
        });
}

fn enter(
    new: Entering<(Entity, Has<Remains>), With<Thing>>,
    mut lives: ResMut<Lives>,
    mut faults: ResMut<Faults>,
) {
    for (entity, is_remains) in &new {
        let life = lives.open.entry(entity).or_default();
        once(&mut life.has_entered, "entered", entity, &mut faults);
        if is_remains {
            faults.0.push(format!("the remains {entity} entered"));
        }
    }
}

fn initialize(
    new: Initializing<Entity, With<Thing>>,
    mut lives: ResMut<Lives>,
    mut faults: ResMut<Faults>,
) {
    for entity in &new {
        let life = lives.open.entry(entity).or_default();
        once(&mut life.is_born, "was initialized", entity, &mut faults);
        if !life.has_entered {
            faults
                .0
                .push(format!("{entity} was initialized, and has not entered"));
        }
    }
}

/// On a ghost whose removal the server has confirmed.
#[derive(Component)]
#[component(clone_behavior = Ignore)]
pub struct Confirmed;

fn clean_up(
    dying: Destroying<(Entity, Has<Persistent>, Has<Ghost>), With<Thing>>,
    confirmed: Query<(), With<Confirmed>>,
    role: Res<WorldRole>,
    mut lives: ResMut<Lives>,
    mut faults: ResMut<Faults>,
) {
    for ((entity, is_persistent, is_ghost), death) in dying.with_deaths() {
        let life = lives.open.entry(entity).or_default();
        once(
            &mut life.is_cleaned_up,
            "was cleaned up",
            entity,
            &mut faults,
        );
        let is_protected = is_persistent && lives.wipes == 0 && !lives.has_late_link;
        if is_protected && death.reason == DestroyReason::SceneUnload {
            faults
                .0
                .push(format!("an unload took the persistent {entity}"));
        }
        let may_die = death.reason == DestroyReason::Shutdown || !confirmed.is_empty();
        if is_ghost && *role == WorldRole::Client && !may_die {
            faults
                .0
                .push(format!("the ghost {entity} died locally: {death:?}"));
        }
    }
}

fn leave(gone: Leaving<Thing>, mut lives: ResMut<Lives>, mut faults: ResMut<Faults>) {
    for ((entity, _), death) in gone.with_deaths() {
        let life = lives.open.entry(entity).or_default();
        once(&mut life.has_left, "left", entity, &mut faults);
        let was_despawned = death.reason == DestroyReason::Despawned;
        if !life.has_entered || was_despawned == life.is_cleaned_up {
            faults
                .0
                .push(format!("{entity} left for {death:?} as {life:?}"));
        }
    }
}

fn despawned(
    event: On<Despawn<Thing>>,
    directly: Res<DespawnsDirectly>,
    mut lives: ResMut<Lives>,
    mut faults: ResMut<Faults>,
) {
    let life = lives.open.entry(event.entity).or_default();
    if life.has_entered && !life.is_cleaned_up && !directly.0 {
        (faults.0).push(format!("{} is gone with no clean-up", event.entity));
    }
}

fn lingers(
    event: On<Add<Remains>>,
    things: Query<&Remains, With<Thing>>,
    lives: Res<Lives>,
    mut faults: ResMut<Faults>,
) {
    let life = lives.open.get(&event.entity);
    if let Ok(remains) = things.get(event.entity)
        && (!remains.death().reason.is_kill()
            || life.is_some_and(|it| it.has_entered != it.has_left))
    {
        (faults.0).push(format!("{} lingers as {remains:?}, {life:?}", event.entity));
    }
}

fn note_remains(
    all: Query<Entity, With<Remains>>,
    stats: Res<LifecycleStats>,
    mut lives: ResMut<Lives>,
) {
    // An unload that has ended already may have left some for this frame's first round.
    let is_behind = lives.has_run_out_of_rounds(&stats);
    lives.old_remains = all.iter().filter(|_| !is_behind).collect();
    lives.old_limit_hits = stats.round_limit_hits;
}

#[derive(SystemParam)]
struct RemainsCheck<'w, 's> {
    remains: Query<'w, 's, (Entity, Option<&'static InSubScene>), With<Remains>>,
    lives: Res<'w, Lives>,
    stats: Res<'w, LifecycleStats>,
    faults: ResMut<'w, Faults>,
}

impl RemainsCheck<'_, '_> {
    /// An unload of `subscene`, or else a restore of the game, has taken the remains at once.
    fn none_in(mut self, subscene: Option<Entity>) {
        // Remains whose owner is killed in the same round go in the next, if there is one.
        if self.lives.has_run_out_of_rounds(&self.stats) {
            return;
        }
        for (entity, of) in &self.remains {
            let is_in = subscene.is_none() || of.map(|of| of.subscene) == subscene;
            if is_in && self.lives.old_remains.contains(&entity) {
                (self.faults.0).push(format!("the remains {entity} outlasted {subscene:?}"));
            }
        }
    }
}
