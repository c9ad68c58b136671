use core::any::{TypeId, type_name};

use bevy_ecs::{archetype::Archetype, prelude::*};
use bevy_lifespan_core::{
    Countdown, PauseGame,
    internal::{TimerTypes, is_hidden},
};
use bevy_time::{Time, Virtual};

use super::Cause;
use crate::label::without_module;

/// A type that derives `Countdown`. The derive lists each, since one without a `DestroyTimer`
/// leaves no mark on a world.
pub struct CountdownType {
    id: TypeId,
    name: fn() -> &'static str,
}

impl CountdownType {
    /// The entry for `T`.
    pub const fn of<T: Countdown>() -> Self {
        Self {
            id: TypeId::of::<T>(),
            name: type_name::<T>,
        }
    }
}

inventory::collect!(CountdownType);

/// The countdowns of one archetype.
pub(super) struct Timers {
    unserved: Vec<&'static str>,
    served: Vec<(&'static str, fn(EntityRef) -> Option<f32>)>,
    is_paused: bool,
    is_hidden: bool,
    tick: f32,
}

impl Timers {
    pub fn new(world: &World, archetype: &Archetype) -> Self {
        let served = (world.get_resource::<TimerTypes>()).map_or(&[][..], |types| &types.0);
        let is_unserved = |countdown: &&CountdownType| {
            (world.components().get_id(countdown.id))
                .is_some_and(|id| archetype.contains(id) && served.iter().all(|t| t.0 != id))
        };
        let mut unserved: Vec<_> = (inventory::iter::<CountdownType>().filter(is_unserved))
            .map(|countdown| without_module((countdown.name)()))
            .collect();
        // The linker decides the order of the list.
        unserved.sort_unstable();

        let time = world.get_resource::<Time<Virtual>>();
        let delta = time.map(Time::delta_secs).filter(|&delta| delta > 0.0);
        Self {
            unserved,
            served: (served.iter().filter(|(id, ..)| archetype.contains(*id)))
                .map(|&(_, name, remaining)| (without_module(name), remaining))
                .collect(),
            is_paused: (world.get_resource::<PauseGame>()).is_some_and(PauseGame::is_paused)
                || time.is_some_and(Time::is_paused),
            is_hidden: is_hidden(world, archetype),
            // One odd frame should not change the verdict.
            tick: delta.unwrap_or(f32::MAX).clamp(1e-3, 1.0 / 60.0),
        }
    }

    pub fn examine(&self, entity: EntityRef, report: &mut impl FnMut(Cause)) {
        for &countdown in &self.unserved {
            report(Cause::TimerMissing { countdown });
        }
        for (countdown, seconds) in self.running(entity) {
            if seconds == f32::INFINITY {
                report(Cause::TimerInfinite { countdown });
            } else if seconds > 0.0 && seconds - self.tick == seconds {
                report(Cause::TimerTooLarge { countdown });
            } else if self.is_hidden {
                report(Cause::TimerHidden { countdown });
            } else if self.is_paused {
                report(Cause::TimerPaused { countdown });
            }
        }
    }

    /// The countdowns that have a `DestroyTimer`, with their seconds.
    pub fn running(&self, entity: EntityRef) -> impl Iterator<Item = (&'static str, f32)> {
        (self.served.iter()).filter_map(move |&(name, remaining)| Some((name, remaining(entity)?)))
    }
}
