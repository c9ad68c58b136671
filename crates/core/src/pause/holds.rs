//! Who holds the pause, and what opts out of it.

use core::fmt;
use std::borrow::Cow;

use bevy_ecs::prelude::*;
use bevy_reflect::{Reflect, std_traits::ReflectDefault};

/// How much of the game stands still.
///
/// Destruction, loading, unloading, buffer playback and Bevy's messages go on in both modes.
///
/// See [`PauseGame`] for an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum PauseMode {
    /// Stops virtual time, fixed steps, timers, and systems that run if [`not_paused`].
    Gameplay,
    /// Also stops our gameplay stages and initialization, except for what has [`IgnorePause`].
    Full,
}

/// Who holds a pause: a name such as `"menu"`, or an entity.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PauseHolder {
    /// Holds until it is released.
    Named(Cow<'static, str>),
    /// Holds until it is released or the entity is gone.
    Entity(Entity),
}

impl From<&'static str> for PauseHolder {
    fn from(name: &'static str) -> Self {
        Self::Named(name.into())
    }
}

impl From<String> for PauseHolder {
    fn from(name: String) -> Self {
        Self::Named(name.into())
    }
}

impl From<Entity> for PauseHolder {
    fn from(entity: Entity) -> Self {
        Self::Entity(entity)
    }
}

impl fmt::Display for PauseHolder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named(name) => write!(f, "{name:?}"),
            Self::Entity(entity) => write!(f, "entity {entity}"),
        }
    }
}

/// Pauses the game for as long as anyone holds it, in the strongest mode that is held.
///
/// Timers, initialization and run conditions notice at once, and no further fixed step begins.
/// Time goes on in the frame after the last release, and the paused time is never caught up. If
/// the hold cut a frame short, that next frame plays the rest of it, so all clocks agree again.
///
/// Messages for the fixed steps wait for them, as [`KeepInPausePlugin`](crate::KeepInPausePlugin)
/// describes. Other messages expire as usual.
///
/// ```
/// # use bevy_lifespan::{Harness, prelude::*};
/// let mut game = Harness::default();
/// let mut pause = game.world_mut().resource_mut::<PauseGame>();
/// pause.hold("menu", PauseMode::Gameplay);
/// pause.hold("loading", PauseMode::Full);
///
/// pause.release("loading");
/// assert_eq!(pause.mode(), Some(PauseMode::Gameplay));
/// ```
#[derive(Resource, Clone, Debug, Default, PartialEq, Eq)]
pub struct PauseGame {
    holds: Vec<(PauseHolder, PauseMode)>,
}

impl PauseGame {
    /// Holds the pause, or changes the mode in which `holder` holds it.
    pub fn hold(&mut self, holder: impl Into<PauseHolder>, mode: PauseMode) {
        let holder = holder.into();
        match self.holds.iter_mut().find(|(held, _)| *held == holder) {
            Some((_, held)) => *held = mode,
            None => self.holds.push((holder, mode)),
        }
    }

    /// Ends the hold of `holder` alone. Returns whether it held the pause.
    pub fn release(&mut self, holder: impl Into<PauseHolder>) -> bool {
        let holder = holder.into();
        let before = self.holds.len();
        self.holds.retain(|(held, _)| *held != holder);
        self.holds.len() < before
    }

    /// The strongest mode that is held.
    pub fn mode(&self) -> Option<PauseMode> {
        self.holds.iter().map(|&(_, mode)| mode).max()
    }

    /// Whether anyone holds the pause.
    pub fn is_paused(&self) -> bool {
        !self.holds.is_empty()
    }

    /// Who holds the pause and how, oldest first.
    pub fn holders(&self) -> impl Iterator<Item = (&PauseHolder, PauseMode)> {
        self.holds.iter().map(|(holder, mode)| (holder, *mode))
    }
}

/// Whether anyone holds a full pause.
pub fn is_fully_paused(world: &World) -> bool {
    world.get_resource::<PauseGame>().and_then(PauseGame::mode) == Some(PauseMode::Full)
}

/// A run condition that stops a system in either [`PauseMode`].
///
/// A pause cannot stop Bevy's `Update`, so gameplay systems there need this. Do not put it on a
/// system of the initialize or destroy group, which would miss the entities of that time for good.
///
/// ```
/// # use bevy_app::prelude::*;
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// #[derive(Resource, Default)]
/// struct Moves(u32);
///
/// let walk = |mut moves: ResMut<Moves>| moves.0 += 1;
/// let mut game = Harness::default();
/// game.init_resource::<Moves>().add_systems(Update, walk.run_if(not_paused));
///
/// game.step().world_mut().resource_mut::<PauseGame>().hold("menu", PauseMode::Gameplay);
/// assert_eq!(game.step_frames(10).world().resource::<Moves>().0, 1);
/// ```
pub fn not_paused(pause: Option<Res<PauseGame>>) -> bool {
    pause.is_none_or(|pause| !pause.is_paused())
}

/// Opts out of [`PauseMode::Full`], as a loading screen must.
///
/// As a component, it lets the entity be initialized. As a system set, it keeps a system of
/// `BeginSimulationSystemGroup`, `LateUpdate` or `ImmersiveFrame` running. Virtual time and timers
/// still stand still, so animate by `Time<Real>`.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// let mut game = Harness::default();
/// game.world_mut().resource_mut::<PauseGame>().hold("loading", PauseMode::Full);
/// game.world_mut().spawn((Lifecycle::default(), Name::new("goblin")));
/// game.world_mut().spawn((Lifecycle::default(), Name::new("spinner"), IgnorePause));
/// assert_eq!(game.step().world().resource::<LifecycleStats>().births, 1);
/// ```
#[derive(Component, SystemSet, Reflect, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_lifespan"]
pub struct IgnorePause;
