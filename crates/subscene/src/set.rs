//! Subscenes that load and unload together.

use bevy_ecs::{lifecycle::HookContext, prelude::*, system::SystemParam, world::DeferredWorld};
use bevy_lifespan_core::{Enableable, WorldRole};
use bevy_reflect::Reflect;

use crate::{
    events::SubSceneChanged,
    subscene::{LoadSubScene, SubScene, SubSceneLoaded, SubSceneState},
};

/// Switches several subscenes with one [`LoadSubScene`], on an entity of its own.
///
/// Its state sums up theirs. If one fails, the set fails and switches the others off. A subscene
/// that is in several sets stays loaded while any of them is on. Ending a set counts as switching it off.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// # let mut game = Harness::default();
/// # game.insert_resource(SubSceneSettings::default().with_blocking_loads());
/// # let source = SceneSource::code(|_| Ok(()));
/// let rooms = [(); 2].map(|()| game.world_mut().spawn(SubScene::new(source.clone())).id());
/// let floor = game.world_mut().spawn((SubSceneSet::new(rooms), LoadSubScene::ENABLED)).id();
/// assert_eq!(game.step().world().get(floor), Some(&SubSceneState::Loaded));
/// ```
#[derive(Component, Reflect, Clone, Debug, PartialEq, Eq)]
#[component(on_discard = on_discard)]
#[require(LoadSubScene, SubSceneLoaded, SubSceneState)]
#[reflect(Component, Clone, Debug, PartialEq)]
#[type_path = "bevy_lifespan"]
pub struct SubSceneSet {
    #[entities]
    subscenes: Vec<Entity>,
    /// The flag as it was last passed on.
    #[reflect(default)]
    switched_on: bool,
}

impl SubSceneSet {
    /// A set of these subscenes, switched off.
    pub fn new(subscenes: impl IntoIterator<Item = Entity>) -> Self {
        Self {
            subscenes: subscenes.into_iter().collect(),
            switched_on: false,
        }
    }

    /// The subscenes.
    pub fn subscenes(&self) -> &[Entity] {
        &self.subscenes
    }
}

/// Subscenes whose set has been switched or has ended, and that have yet to follow.
#[derive(Resource, Default)]
pub(crate) struct Unsettled(Vec<Entity>);

fn on_discard(world: DeferredWorld, context: HookContext) {
    let_go(world, context.entity);
}

/// Has a set's subscenes follow it as if it had been switched off.
fn let_go(mut world: DeferredWorld, entity: Entity) {
    let set = world
        .get_mut::<SubSceneSet>(entity)
        .filter(|set| set.switched_on);
    let Some(mut set) = set else { return };
    set.switched_on = false;
    let subscenes = set.subscenes.clone();
    if let Some(mut unsettled) = world.get_resource_mut::<Unsettled>() {
        unsettled.0.extend(subscenes);
    }
}

#[derive(SystemParam)]
pub(crate) struct Sets<'w, 's> {
    sets: Query<'w, 's, (&'static mut SubSceneSet, &'static LoadSubScene), Without<SubScene>>,
    subscenes: Query<'w, 's, &'static mut LoadSubScene, With<SubScene>>,
    unsettled: ResMut<'w, Unsettled>,
}

impl Sets<'_, '_> {
    /// Passes each set's flag on to its subscenes.
    pub fn switch(&mut self) {
        for (mut set, load) in &mut self.sets {
            if set.switched_on != load.is_enabled() {
                set.switched_on = load.is_enabled();
                self.unsettled.0.extend_from_slice(&set.subscenes);
            }
        }
        for subscene in self.unsettled.0.drain(..) {
            if let Ok(mut load) = self.subscenes.get_mut(subscene) {
                let wants =
                    |set: &SubSceneSet| set.switched_on && set.subscenes.contains(&subscene);
                load.set_enabled(self.sets.iter().any(|(set, _)| wants(set)));
            }
        }
    }
}

/// Gives each set the state that sums up its subscenes'.
pub(crate) fn sum_up(
    world: &mut World,
    sets: &mut QueryState<(Entity, &SubSceneSet, &SubSceneState)>,
) {
    let changed = sets.iter(world).filter_map(|(entity, set, old)| {
        let state = state_of(world, set, old);
        (state != *old).then_some((entity, state))
    });
    for (entity, state) in changed.collect::<Vec<_>>() {
        if state.error().is_some()
            && let Some(mut load) = world.get_mut::<LoadSubScene>(entity)
        {
            load.disable();
            let_go(world.into(), entity);
        }
        if state.publish(world, entity) {
            world.trigger(SubSceneChanged { entity, state });
        }
    }
}

fn state_of(world: &World, set: &SubSceneSet, old: &SubSceneState) -> SubSceneState {
    if !set.switched_on {
        return old
            .error()
            .cloned()
            .map_or(SubSceneState::Unloaded, SubSceneState::Failed);
    }
    let role = world
        .get_resource::<WorldRole>()
        .copied()
        .unwrap_or_default();
    let states = || {
        let here = |&&entity: &&Entity| {
            world
                .get::<SubScene>(entity)
                .is_some_and(|s| s.is_for_role(role))
        };
        set.subscenes
            .iter()
            .filter(here)
            .filter_map(|&entity| world.get::<SubSceneState>(entity))
    };
    if let Some(error) = states().find_map(SubSceneState::error) {
        SubSceneState::Failed(error.clone())
    } else if states().all(|state| *state == SubSceneState::Loaded) {
        SubSceneState::Loaded
    } else {
        let progress = states().map(SubSceneState::progress).sum::<f32>() / states().count() as f32;
        SubSceneState::Loading { progress }
    }
}
