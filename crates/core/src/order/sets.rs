//! The sets by which a game orders its systems.

use bevy_ecs::prelude::*;

/// Systems that run before all others of a lifecycle schedule.
///
/// In Bevy's schedules they run before the systems that have a [`Priority`] or are in
/// [`OrderLast`].
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// #[derive(Resource, Default)]
/// struct Log(String);
///
/// let say = |letter: char| move |mut log: ResMut<Log>| log.0.push(letter);
/// let systems = (say('c').in_set(OrderLast), say('b'), say('a').in_set(OrderFirst));
/// let mut game = Harness::default();
/// game.init_resource::<Log>().add_systems(LateUpdate, systems);
/// assert_eq!(game.step().world().resource::<Log>().0, "abc");
/// ```
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OrderFirst;

/// Systems that run after all others of a lifecycle schedule. See [`OrderFirst`] for an example.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OrderLast;

/// A numeric order for systems, lowest first: `aim.in_set(Priority(-10))`.
///
/// In lifecycle schedules the default is 0, and systems of one priority whose access conflicts
/// run in the order in which they were added. In Bevy's schedules a priority orders only the
/// systems that have one. Within [`OrderFirst`] or [`OrderLast`] it orders that set's systems.
/// [`Commands`] are applied between priorities, as they are across `before`, unless the schedule
/// turns `auto_insert_apply_deferred` off.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// #[derive(Resource, Default)]
/// struct Log(Vec<&'static str>);
///
/// let fire = |mut log: ResMut<Log>| log.0.push("fire");
/// let aim = |mut log: ResMut<Log>| log.0.push("aim");
/// let mut game = Harness::default();
/// game.init_resource::<Log>().add_systems(LateUpdate, (fire, aim.in_set(Priority(-10))));
/// assert_eq!(game.step().world().resource::<Log>().0, ["aim", "fire"]);
/// ```
///
/// # Panics
///
/// Building the schedule panics if a `before` or `after` contradicts a priority, or if a system
/// has two. The message names the systems.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Priority(pub i32);
