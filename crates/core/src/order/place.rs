use core::{
    any::TypeId,
    fmt,
    sync::atomic::{AtomicU64, Ordering},
};
use std::sync::Arc;

use bevy_ecs::{
    prelude::*,
    schedule::{InternedScheduleLabel, SystemKey},
};
use bevy_utils::prelude::DebugName;

/// Names a system in a message: by its name, or by its position where Bevy keeps no names.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SystemLabel {
    /// The schedule that holds the system.
    pub schedule: InternedScheduleLabel,
    /// The system's key in that schedule.
    pub key: SystemKey,
    /// Counts from 1, in the order in which systems were added to the schedule.
    pub position: usize,
    /// Known only with Bevy's `debug` feature.
    pub name: Option<String>,
}

impl SystemLabel {
    pub(super) fn new(
        schedule: InternedScheduleLabel,
        key: SystemKey,
        index: usize,
        name: &DebugName,
    ) -> Self {
        let has_names = DebugName::borrowed("").is_empty();
        Self {
            schedule,
            key,
            position: index + 1,
            name: has_names.then(|| name.shortname().to_string()),
        }
    }
}

impl fmt::Display for SystemLabel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) => write!(
                f,
                "`{name}` (system {} of {:?})",
                self.position, self.schedule
            ),
            None => write!(f, "system {} of {:?}", self.position, self.schedule),
        }
    }
}

/// Counts the starts of schedules that record into phase buffers.
#[derive(Resource, Clone, Debug)]
pub(crate) struct ScheduleClock(Arc<ClockReadings>);

#[derive(Debug)]
struct ClockReadings {
    now: AtomicU64,
    /// When the commands that are playing were recorded. The maximum outside a playback.
    playing: AtomicU64,
}

impl Default for ScheduleClock {
    fn default() -> Self {
        Self(Arc::new(ClockReadings {
            now: 0.into(),
            playing: u64::MAX.into(),
        }))
    }
}

impl ScheduleClock {
    pub fn now(&self) -> u64 {
        self.0.now.load(Ordering::Relaxed)
    }

    pub(super) fn advance(&self) -> u64 {
        self.0.now.fetch_add(1, Ordering::Relaxed) + 1
    }

    /// Notes that commands from `schedule_start` play, until the result is dropped.
    pub fn playing(world: &World, schedule_start: u64) -> Option<impl Drop + use<>> {
        struct Playing(ScheduleClock, u64);
        impl Drop for Playing {
            fn drop(&mut self) {
                self.0.0.playing.store(self.1, Ordering::Relaxed);
            }
        }
        let clock = world.get_resource::<Self>()?.clone();
        let outer = clock.0.playing.swap(schedule_start, Ordering::Relaxed);
        Some(Playing(clock, outer))
    }
}

/// A point in time, to compare with the recording of phase commands.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moment(u64);

impl Moment {
    /// After all schedules that have started, and before the rest.
    pub fn now(world: &World) -> Self {
        Self((world.get_resource()).map_or(0, ScheduleClock::advance))
    }

    /// Whether a phase command is playing that was recorded before this moment.
    pub fn follows_playing_command(self, world: &World) -> bool {
        (world.get_resource::<ScheduleClock>())
            .is_some_and(|clock| clock.0.playing.load(Ordering::Relaxed) < self.0)
    }
}

/// Where a system stands in the order of playback.
#[derive(Clone)]
pub(crate) struct Place {
    /// The [`ScheduleClock`] at the latest start of the system's schedule.
    pub(super) schedule_start: Arc<AtomicU64>,
    pub rank: u32,
}

impl Place {
    pub fn schedule_start(&self) -> u64 {
        self.schedule_start.load(Ordering::Relaxed)
    }
}

/// How the build pass talks to our parameters inside a system.
///
/// Bevy offers no way into a system's parameters but `apply_deferred`. The pass fills this
/// resource and calls that, and our parameters answer from `SystemParam::apply`.
#[derive(Resource, Default)]
pub(crate) struct Probe {
    question: Option<Place>,
    place_taken: bool,
    systems: Vec<(SystemLabel, Vec<TypeId>)>,
}

impl Probe {
    /// The place of the system that is being probed, if one is.
    pub fn take_place(world: &mut World) -> Option<Place> {
        let mut probe = world.get_resource_mut::<Self>()?;
        let place = probe.question.clone()?;
        probe.place_taken = true;
        Some(place)
    }

    /// Notes that the system that is being probed, if one is, holds a parameter of kind `T`.
    pub fn report<T: 'static>(world: &mut World) {
        if let Some(mut probe) = world.get_resource_mut::<Self>()
            && probe.question.is_some()
            && let Some((_, kinds)) = probe.systems.last_mut()
        {
            kinds.push(TypeId::of::<T>());
        }
    }

    /// Every system of a built schedule, with the kinds of parameter that it reported.
    pub fn systems(&self) -> impl Iterator<Item = (&SystemLabel, &[TypeId])> {
        self.systems
            .iter()
            .map(|(label, kinds)| (label, &kinds[..]))
    }

    pub(super) fn forget(world: &mut World, schedule: InternedScheduleLabel) {
        let mut probe = world.get_resource_or_init::<Self>();
        probe
            .systems
            .retain(|(label, _)| label.schedule != schedule);
    }

    /// Offers `place` to a system, and tells whether it took it.
    pub(super) fn ask(
        world: &mut World,
        system: &mut dyn System<In = (), Out = ()>,
        label: SystemLabel,
        place: Place,
    ) -> bool {
        let mut probe = world.resource_mut::<Self>();
        probe.systems.push((label, Vec::new()));
        probe.question = Some(place);
        system.apply_deferred(world);
        let mut probe = world.resource_mut::<Self>();
        probe.question = None;
        core::mem::take(&mut probe.place_taken)
    }
}
