//! One birth and one death for every Bevy entity: at known points of the frame, in the same order
//! on every run.
//!
//! Set-up and clean-up are ordinary systems that see each entity exactly once, with all its data.
//! This page takes one goblin from its birth to its death. The [`guide`] is the full manual.
//!
//! # Add the plugins
//!
//! Add [`LifecyclePlugins`] before or after `DefaultPlugins`, and import the [`prelude`].
//!
//! ```
//! use bevy_app::prelude::*; // With the `bevy` crate, use `bevy::prelude::*` and `DefaultPlugins`.
//! use bevy_lifespan::prelude::*;
//! use bevy_time::TimePlugin;
//!
//! let mut app = App::new();
//! app.add_plugins((TimePlugin, LifecyclePlugins));
//! app.update();
//! assert_eq!(app.world().resource::<LifecycleStats>().births, 0);
//! ```
//!
//! Each frame now runs *rounds* before `Update`. A round spawns what was asked for, sets the new
//! entities up, cleans up after the dying, and despawns them. The examples below run in a `Harness`,
//! a headless app whose `step` runs one frame of 1/64 s.
//!
//! # Birth
//!
//! An entity takes part if it has the [`Lifecycle`] bundle, or a component that requires
//! [`InitializeEntity`]. Spawn it through [`InstantiateCommands`], and the next round shows it to
//! each system of [`InitializeSystemGroup`]. Gameplay never meets it before its set-up.
//!
//! ```
//! use bevy_app::prelude::*;
//! use bevy_ecs::prelude::*;
//! use bevy_lifespan::{Harness, prelude::*};
//!
//! #[derive(Component, Default)]
//! #[require(InitializeEntity)]
//! struct Goblin {
//!     health: u32,
//! }
//!
//! fn summon(mut buffer: InstantiateCommands) {
//!     buffer.spawn(Goblin::default());
//! }
//!
//! fn heal(mut new: Initializing<&mut Goblin>) {
//!     for mut goblin in &mut new {
//!         goblin.health += 10;
//!     }
//! }
//!
//! let mut game = Harness::default();
//! game.add_systems(Startup, summon).add_systems(InitializeSystemGroup, heal);
//!
//! let world = game.step_frames(3).world_mut();
//! assert_eq!(world.query::<&Goblin>().single(world).unwrap().health, 10); // Healed once.
//! ```
//!
//! # Death
//!
//! Call [`destroy`](DestroyExt::destroy) in place of `despawn`. That only marks the entity. The next
//! round shows it to each system of [`DestroySystemGroup`], with its children and whatever is
//! [`LinkedTo`] it, and then despawns them all.
//!
//! ```
//! # use bevy_ecs::prelude::*;
//! # use bevy_lifespan::{Harness, prelude::*};
//! #[derive(Component)]
//! struct Coins(u32);
//!
//! #[derive(Resource, Default)]
//! struct Score(u32);
//!
//! fn loot(dying: Destroying<&Coins>, mut score: ResMut<Score>) {
//!     for coins in dying.killed() { // Not for an unload, or for shutdown.
//!         score.0 += coins.0;
//!     }
//! }
//!
//! let mut game = Harness::default();
//! game.init_resource::<Score>().add_systems(DestroySystemGroup, loot);
//! let goblin = game.world_mut().spawn(Lifecycle::default()).id();
//! game.world_mut().spawn((Lifecycle::default(), Coins(7), LinkedTo(goblin)));
//!
//! game.step().world_mut().entity_mut(goblin).destroy();
//! assert!(game.world().get_entity(goblin).is_ok()); // Until the next round.
//! assert_eq!(game.step().world().resource::<Score>().0, 7);
//! assert!(game.world().get_entity(goblin).is_err());
//! ```
//!
//! # Three things that surprise newcomers
//!
//! - A marked entity stays in queries until the next round. Filter gameplay queries by [`Alive`].
//! - Bevy's `despawn` is safe, but [`Destroying`] does not show that entity. [`Leaving`] does.
//! - A restored or cloned entity is not initialized again. Keep an index with [`Entering`] and
//!   [`Leaving`], which always come in pairs.
//!
//! # Where to go next
//!
//! | To | Use | Manual |
//! |---|---|---|
//! | End an entity after a time | [`DestroyTimer`] | [Gameplay tools](guide::gameplay#timers) |
//! | Let a body fade out | [`Linger`] | [Gameplay tools](guide::gameplay#remains) |
//! | Spawn from a template | [`Prefab`] | [Gameplay tools](guide::gameplay#prefabs) |
//! | Pause the game | [`PauseGame`] | [Gameplay tools](guide::gameplay#pause) |
//! | Start and end thousands in a frame | [`PhaseWriter::spawn_pooled`] | [Pools](guide::pools) |
//! | Load and unload parts of the world | [`SubScene`] | [Subscenes and levels](guide::subscenes) |
//! | Stream a large world that remembers | `StreamingAnchor` | [Open worlds](guide::open_worlds) |
//! | Save and restore | `SaveExt` | [Saving a game](guide::saves) |
//! | Write an object with callbacks | [`macro@behavior`] | [Behaviors](guide::behaviors) |
//! | Find out why something did not happen | `InspectExt` | [Troubleshooting](guide::troubleshooting) |
//!
//! [Which tool to use](guide::choosing) compares these, and the [glossary](guide::glossary) explains
//! our words. Scene files, saves and states need [cargo features](guide::first_game#set-up).

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;
#[cfg(any(doc, doctest))]
pub mod guide;
mod plugins;
pub mod prelude;
#[cfg(feature = "bevy_state")]
mod state;

pub use bevy_lifespan_behavior::api::*;
pub use bevy_lifespan_core::api::*;
#[cfg(feature = "harness")]
pub use bevy_lifespan_harness::*;
#[cfg(feature = "inspect")]
pub use bevy_lifespan_inspect::api::*;
/// Makes a component a [`trait@Countdown`], which a [`DestroyTimer`] counts down.
///
/// The derive alone starts nothing: add the plugin `DestroyTimer::<T>::default()` too.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// #[derive(Component, Countdown)]
/// struct Fuse(f32);
///
/// let mut game = Harness::new(DestroyTimer::<Fuse>::default());
/// let grenade = game.world_mut().spawn(Fuse(1.0)).id();
/// assert_eq!(game.step_frames(32).world().get::<Fuse>(grenade).unwrap().0, 0.5);
/// ```
pub use bevy_lifespan_macros::Countdown;
/// Makes a component [`trait@Enableable`], so that it can be switched on and off in place.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// #[derive(Component, Enableable)]
/// struct Lamp {
///     #[enabled]
///     is_lit: bool,
///     flickers: bool,
/// }
///
/// let mut lamp = Lamp { is_lit: false, flickers: false };
/// lamp.enable();
/// assert!(lamp.is_lit && !lamp.flickers);
/// ```
pub use bevy_lifespan_macros::Enableable;
/// Makes a component a [`Behavior`], whose callbacks are the methods of this `impl`.
///
/// Register the type with [`add_behavior`](BehaviorAppExt::add_behavior), or no callback runs. A new
/// component gets `loaded`, `attached`, `enabled` and `start` in the next round, before its first
/// update. Every method of the `impl` must be a callback, so put helpers in another `impl`.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// #[derive(Component)]
/// struct Poison {
///     damage: u32,
/// }
///
/// #[derive(Component)]
/// struct Health(u32);
///
/// #[behavior]
/// impl Poison {
///     fn update(&self, health: &mut Health) {
///         health.0 -= self.damage;
///     }
/// }
///
/// let mut game = Harness::default();
/// game.add_behavior::<Poison>();
/// let hero = game.world_mut().spawn((Health(100), Poison { damage: 5 })).id();
/// assert_eq!(game.step_frames(2).world().get::<Health>(hero).unwrap().0, 90);
/// ```
pub use bevy_lifespan_macros::behavior;
pub use bevy_lifespan_subscene::api::*;
pub use plugins::{LifecyclePlugins, register_file_types};
#[cfg(feature = "bevy_state")]
pub use state::{DestroyOnEnter, DestroyOnExit, LoadInState, StateScopePlugin};
