use bevy_ecs::prelude::*;

use super::record::Presence;
use crate::pass::{Group, PassQuery, Sealed};

/// The entities that are beginning a stay in this world, as a query for `InitializeSystemGroup`.
///
/// It shows each entity that has an initialize flag once, before gameplay, however it came:
/// spawned, loaded, restored, cloned or reused from a pool. Use it with [`Leaving`](crate::Leaving)
/// for what you keep beside an entity, such as a place in an index. For what happens once in a
/// game, such as filling health, use [`Initializing`](crate::Initializing).
///
/// Enabling a flag again does not repeat it. A hidden entity waits until it is shown, and any
/// entity without `IgnorePause` waits for the end of a full pause. In another schedule the system
/// fails with an error.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// #[derive(Component, Clone)]
/// struct Tree;
///
/// #[derive(Resource, Default)]
/// struct Forest(Vec<Entity>);
///
/// fn join(new: Entering<Entity, With<Tree>>, mut forest: ResMut<Forest>) {
///     forest.0.extend(&new);
/// }
///
/// let mut game = Harness::default();
/// game.init_resource::<Forest>().add_systems(InitializeSystemGroup, join);
/// let oak = game.world_mut().spawn((Tree, Lifecycle::default())).id();
/// game.step();
///
/// // A clone is not initialized again, but it does enter.
/// let copy = game.world_mut().entity_mut(oak).clone_and_spawn();
/// assert_eq!(game.step().world().resource::<Forest>().0, [oak, copy]);
/// ```
pub type Entering<'w, 's, D, F = ()> = PassQuery<'w, 's, EnteringPass, D, F>;

/// The pass that [`Entering`] reads.
#[derive(Debug)]
pub struct EnteringPass;

impl Sealed for EnteringPass {}

impl Group for EnteringPass {
    type Detail = ();

    const NO_PASS: &'static str = "`Entering` works only while the initialize group runs. Add \
        this system to `InitializeSystemGroup`, in an app that has `LifecyclePlugins`";

    fn set_up(world: &mut World) {
        world.get_resource_or_init::<Presence>().has_entering_system = true;
    }
}
