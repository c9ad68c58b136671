//! Destruction after a time.

mod countdown;
mod tick;

use core::{any::type_name, marker::PhantomData};

use bevy_app::{App, Plugin};
use bevy_ecs::{
    component::{ComponentId, RequiredComponentsError},
    prelude::*,
    schedule::{InternedScheduleLabel, ScheduleLabel},
    system::SystemParam,
};
use bevy_time::Time;

pub use countdown::Countdown;

use crate::{
    death::DestroyReason,
    destroy_flag::DestroyEntity,
    enableable::Enableable,
    frame::BeginSimulationSystemGroup,
    linger::Remains,
    order::OrderLast,
    pause::{IgnorePause, PauseGame},
    setup::Installed,
    storage::hidden,
};

/// The set of every [`DestroyTimer`]'s system.
///
/// In `BeginSimulationSystemGroup` it is inside [`OrderLast`], so a system that runs after it there
/// must be in that set too.
///
/// ```
/// # use bevy_app::prelude::*;
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// #[derive(Component, Countdown)]
/// struct Fuse(f32);
///
/// #[derive(Component)]
/// struct Dial(f32);
///
/// fn show(mut bombs: Query<(&Fuse, &mut Dial)>) {
///     for (fuse, mut dial) in &mut bombs {
///         dial.0 = fuse.0;
///     }
/// }
///
/// let mut game = Harness::new(DestroyTimer::<Fuse>::in_schedule(FixedUpdate));
/// game.add_systems(FixedUpdate, show.after(DestroyTimerSystems));
/// let bomb = game.world_mut().spawn((Fuse(1.0), Dial(1.0))).id();
/// assert_eq!(game.step_frames(32).world().get::<Dial>(bomb).unwrap().0, 0.5);
/// ```
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DestroyTimerSystems;

/// A plugin that counts `T` down to zero and then marks its entity for destruction.
///
/// An entity with a `T` participates. Zero, negative and NaN expire at the next tick, and infinity
/// never does. A mark that is cancelled comes back at the next tick unless `T` is reset or
/// removed. Timers stand still in a pause, on hidden entities and on remains.
///
/// By default it ticks at the end of `BeginSimulationSystemGroup`, after the frame's rounds. So
/// `Update` sees the marked entity once more, and it dies in the next frame.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// #[derive(Component, Countdown)]
/// struct Fuse(f32);
///
/// let mut game = Harness::new(DestroyTimer::<Fuse>::default());
/// let grenade = game.world_mut().spawn(Fuse(0.5)).id();
///
/// let flag = game.step_frames(32).world().get::<DestroyEntity>(grenade).unwrap();
/// assert_eq!(flag.reason(), Some(DestroyReason::Timer));
/// assert!(game.step().world().get_entity(grenade).is_err());
/// ```
///
/// # Accuracy
///
/// Each tick rounds to `f32`. At 60 ticks a second, a timer of a minute is off by less than
/// 0.01 s, and one of an hour by less than 15 s. Above 2<sup>19</sup> s, about six days, a tick is
/// too small to change the value. For long times, store the moment at which they end.
#[derive(Debug)]
pub struct DestroyTimer<T> {
    schedule: Option<InternedScheduleLabel>,
    countdown: PhantomData<fn() -> T>,
}

impl<T: Countdown> Default for DestroyTimer<T> {
    /// Ticks at the end of `BeginSimulationSystemGroup`.
    fn default() -> Self {
        Self::in_schedule(BeginSimulationSystemGroup)
    }
}

impl<T: Countdown> DestroyTimer<T> {
    /// Ticks in `schedule`, by its clock. In `FixedUpdate`, that is the fixed step.
    pub fn in_schedule(schedule: impl ScheduleLabel) -> Self {
        Self {
            schedule: Some(schedule.intern()),
            countdown: PhantomData,
        }
    }

    /// Ticks only when a system of yours calls [`Countdowns::tick`].
    pub fn manual() -> Self {
        Self {
            schedule: None,
            countdown: PhantomData,
        }
    }
}

impl<T: Countdown> Plugin for DestroyTimer<T> {
    fn build(&self, app: &mut App) {
        enrol::<T>(app.world_mut());
        let Some(schedule) = self.schedule else {
            return;
        };
        // Timers only ever enable the flag, and all for one reason, so their order is no matter.
        let system = tick::<T>
            .in_set(DestroyTimerSystems)
            .ambiguous_with(DestroyTimerSystems);
        app.add_systems(schedule, system);
        if schedule == BeginSimulationSystemGroup.intern() {
            // They look at the pause by themselves.
            let timers = DestroyTimerSystems.in_set(OrderLast).in_set(IgnorePause);
            app.configure_sets(schedule, timers);
        }
    }

    fn finish(&self, app: &mut App) {
        assert!(
            app.world().contains_resource::<Installed>(),
            "`{}` marks entities that nothing would destroy. Add `LifecyclePlugins` to the app",
            type_name::<Self>(),
        );
    }
}

/// The [`Countdown`] types that have a [`DestroyTimer`].
#[derive(Resource, Default)]
pub struct TimerTypes(pub Vec<(ComponentId, &'static str, fn(EntityRef) -> Option<f32>)>);

fn enrol<T: Countdown>(world: &mut World) {
    let id = world.register_component::<T>();
    let remaining = |entity: EntityRef| entity.get::<T>().map(T::remaining);
    world
        .get_resource_or_init::<TimerTypes>()
        .0
        .push((id, type_name::<T>(), remaining));

    let required = world.try_register_required_components::<T, DestroyEntity>();
    if let Err(RequiredComponentsError::ArchetypeExists(_)) = required {
        // Bevy refuses a new requirement once a `T` has been spawned.
        world.add_observer(|added: On<Add<T>>, mut commands: Commands| {
            commands
                .entity(added.entity)
                .try_insert_if_new(DestroyEntity::default());
        });
        let mut timed = hidden::including_hidden(world, QueryState::<Entity, With<T>>::new);
        let timed: Vec<_> = timed
            .iter(world)
            .map(|e| (e, DestroyEntity::default()))
            .collect();
        world.insert_batch_if_new(timed);
    }
}

fn tick<T: Countdown>(time: Option<Res<Time>>, mut timers: Countdowns<T>) -> Result {
    let time = time.ok_or("a `DestroyTimer` needs a clock. Add Bevy's `TimePlugin` to the app")?;
    timers.tick(time.delta_secs());
    Ok(())
}

/// Drives the timers of type `T` with a delta of your own. See [`DestroyTimer::manual`].
///
/// A tick marks the entities that run out at once, and they die in the next round.
///
/// ```
/// # use bevy_app::prelude::*;
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// #[derive(Component, Countdown)]
/// struct TurnsLeft(f32);
///
/// let mut game = Harness::new(DestroyTimer::<TurnsLeft>::manual());
/// game.add_systems(Update, |mut turns: Countdowns<TurnsLeft>| turns.tick(1.0));
/// let curse = game.world_mut().spawn(TurnsLeft(2.0)).id();
///
/// assert!(game.step_frames(2).world().get_entity(curse).is_ok());
/// assert!(game.step().world().get_entity(curse).is_err());
/// ```
#[derive(SystemParam)]
pub struct Countdowns<'w, 's, T: Countdown> {
    timers: Query<'w, 's, (&'static mut T, &'static mut DestroyEntity), Without<Remains>>,
    pause: Option<Res<'w, PauseGame>>,
}

impl<T: Countdown> Countdowns<'_, '_, T> {
    /// Takes `seconds` off every timer, unless the game is paused. Negative and NaN count as zero.
    pub fn tick(&mut self, seconds: f32) {
        if self.pause.as_ref().is_some_and(|pause| pause.is_paused()) {
            return;
        }
        // Finite, so that infinity stays infinity.
        let seconds = if seconds > 0.0 {
            seconds.min(f32::MAX)
        } else {
            0.0
        };
        let rows = self.timers.count();
        if let Ok(tables) = self.timers.contiguous_iter_mut() {
            tick::tables(tables, rows, seconds);
            return;
        }
        // A sparse `T`, or a sparse disabling component, leaves no slices to walk.
        for (mut timer, mut flag) in &mut self.timers {
            if tick::count_down(&mut *timer, seconds) == 0.0 && !flag.is_enabled() {
                flag.mark(DestroyReason::Timer);
            }
        }
    }
}
