//! How a callback learns that its entity is about to die.

use bevy_lifespan_core::{DestroyEntity, DestroyReason};

/// A callback's argument that tells whether its own entity is marked for destruction.
///
/// What a marked entity owns is marked when the destroy pass begins. So `disabled`, `detached` and
/// `destroyed` can tell a death from a switch or a removal, in an owner and in its members.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// #[derive(Component)]
/// struct Enemy;
///
/// #[derive(Resource, Default)]
/// struct Score(u32);
///
/// #[behavior]
/// impl Enemy {
///     fn destroyed(&self, mark: DestroyMark, mut score: ResMut<Score>) {
///         if mark.reason().is_some_and(DestroyReason::is_kill) {
///             score.0 += 1;
///         }
///     }
/// }
///
/// let mut game = Harness::default();
/// game.init_resource::<Score>().add_behavior::<Enemy>();
/// let [killed, tamed] = [(); 2].map(|()| game.world_mut().spawn(Enemy).id());
/// game.step().world_mut().entity_mut(killed).destroy();
/// game.world_mut().entity_mut(tamed).remove_behavior::<Enemy>();
/// assert_eq!(game.step().world().resource::<Score>().0, 1);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DestroyMark(Option<DestroyReason>);

impl DestroyMark {
    /// Whether the entity was marked when the callback began.
    pub fn is_marked(self) -> bool {
        self.0.is_some()
    }

    /// Why the entity is marked, if it is.
    pub fn reason(self) -> Option<DestroyReason> {
        self.0
    }
}

/// What a [`DestroyMark`] reads.
pub type DestroyMarkData = Option<&'static DestroyEntity>;

/// Makes the argument from what it reads.
#[inline]
pub fn destroy_mark(flag: Option<&DestroyEntity>) -> DestroyMark {
    DestroyMark(flag.and_then(DestroyEntity::reason))
}
