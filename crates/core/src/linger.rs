//! The components of a death that counts at once, and whose body goes later.

use core::time::Duration;

use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;

use crate::death::Death;

/// Keeps the body of a killed entity in the world, so that it can fade out.
///
/// The entity goes through `DestroySystemGroup` as usual. Then it stays, with all that it owns,
/// marked [`Remains`]. Only a kill lingers: an unload, a restore, the end of a state or shutdown
/// despawns at once. A destroy system can still insert or change this component, but a change to
/// remains has no effect.
///
/// A member with `Linger` whose owner does not linger, such as the trail of a missile, is unlinked
/// and stays by itself. One whose owner lingers goes with that owner.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// let mut game = Harness::default();
/// let goblin = game.world_mut().spawn((Lifecycle::default(), Linger::secs(1.0))).destroy().id();
///
/// game.step();
/// assert_eq!(game.world().resource::<LifecycleStats>().deaths, 1);
/// assert!(game.world().entity(goblin).contains::<Remains>());
///
/// game.step_frames(64);
/// assert!(game.world().get_entity(goblin).is_err());
/// ```
#[derive(Component, Reflect, Clone, Copy, Debug, PartialEq)]
#[reflect(Component, Clone, Debug, PartialEq)]
#[type_path = "bevy_lifespan"]
pub struct Linger {
    /// `None` waits for a release.
    seconds: Option<f32>,
}

impl Linger {
    /// Stays for this long, by Bevy's virtual clock, which stands still in a pause. It is despawned
    /// in the first round after that.
    ///
    /// With zero, negative or NaN seconds it does not stay at all. Infinity waits for a release.
    pub const fn secs(seconds: f32) -> Self {
        Self {
            seconds: Some(seconds),
        }
    }

    /// Stays until [`release_remains`](crate::DestroyExt::release_remains) is called.
    pub const fn until_released() -> Self {
        Self { seconds: None }
    }

    pub(crate) fn stays(self) -> bool {
        self.seconds.is_none_or(|seconds| seconds > 0.0)
    }

    /// `None` if only a release ends it.
    pub(crate) fn duration(self) -> Option<Duration> {
        Duration::try_from_secs_f32(self.seconds?).ok()
    }
}

/// Marks the body of an entity that has died with a [`Linger`], and all that it owned then.
///
/// Remains are not `Alive`. No group, timer, watch or behavior sees them, and no save holds them.
/// Plain queries do, so tweens and physics go on; start an effect on `Added<Remains>`.
///
/// The round of the death adds it, after `DestroySystemGroup`. With [`Linger::until_released`], the
/// body stays until you release it:
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// let mut game = Harness::default();
/// let goblin = (Lifecycle::default(), Linger::until_released());
/// let goblin = game.world_mut().spawn(goblin).destroy().id();
/// assert!(game.step_frames(100).world().get::<Remains>(goblin).unwrap().awaits_release());
///
/// game.world_mut().entity_mut(goblin).release_remains();
/// assert!(game.step().world().get_entity(goblin).is_err());
/// ```
#[derive(Component, Debug)]
#[component(immutable, clone_behavior = Ignore)]
pub struct Remains {
    pub(crate) death: Death,
    pub(crate) died_at: Duration,
    /// `None` for one that goes with its owner.
    pub(crate) linger: Option<Linger>,
}

impl Remains {
    /// Why the entity died.
    pub fn death(&self) -> Death {
        self.death
    }

    /// The elapsed time of Bevy's virtual clock when it died.
    pub fn died_at(&self) -> Duration {
        self.died_at
    }

    /// Whether it stays until it is released, and not for a time or with its owner.
    pub fn awaits_release(&self) -> bool {
        self.linger
            .is_some_and(|linger| linger.duration().is_none())
    }
}
