use core::time::Duration;

use bevy_app::{App, Main, Plugin};
use bevy_ecs::prelude::*;
use bevy_platform::collections::HashSet;
use bevy_time::{Real, Time};
use log::Level;

use super::{Checkup, Finding, FindingSeverity, checkup::Case};
use crate::trace::Recorder;

/// Checks the world after the first frame and then once a second, and logs each finding once.
///
/// A [`FindingSeverity::Fault`] is a warning. A [`FindingSeverity::Wait`] is logged as information, once two
/// checks in a row have found it. A check visits every entity, so this is for development. It
/// records a trace as `TracePlugin` does, in order to see direct despawns.
///
/// It checks at the end of a frame. Its messages go to the `log` crate, so the app needs a logger,
/// such as Bevy's `LogPlugin`.
///
/// ```
/// # use bevy_app::prelude::*;
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// use bevy_lifespan::Cause;
///
/// let mut app = App::new();
/// app.add_plugins((bevy_time::TimePlugin, LifecyclePlugins, DoctorPlugin::default()));
/// let misplaced = |_: Initializing<Entity>| {};
/// app.add_systems(Update, misplaced);
/// app.update(); // This logs a warning.
///
/// let checkup = app.world_mut().checkup();
/// assert!(matches!(checkup.findings()[0].cause, Cause::OutsideGroup { .. }));
/// ```
#[derive(Clone, Debug)]
pub struct DoctorPlugin {
    interval: Duration,
}

impl Default for DoctorPlugin {
    fn default() -> Self {
        Self::every(Duration::from_secs(1))
    }
}

impl DoctorPlugin {
    /// Checks once in each `interval` of real time.
    pub fn every(interval: Duration) -> Self {
        Self { interval }
    }
}

impl Plugin for DoctorPlugin {
    fn build(&self, app: &mut App) {
        Recorder::install(app);
        let interval = self.interval;
        let mut due = Duration::ZERO;
        let mut log = Log::default();
        let check = move |world: &mut World| {
            let now = world.get_resource::<Time<Real>>().map(Time::elapsed);
            if now.is_none_or(|now| now >= due) {
                due = now.unwrap_or_default().saturating_add(interval);
                log.report(&Checkup::new(world));
            }
        };
        app.add_systems(Main, check.after(Main::run_main).ambiguous_with_all());
    }
}

/// Remembers only what the last check found, so that it does not grow with the length of a game.
#[derive(Default)]
struct Log {
    found: HashSet<Finding>,
    logged: HashSet<Finding>,
}

impl Log {
    fn report(&mut self, checkup: &Checkup) {
        let last = core::mem::take(self);
        let mut fresh = Vec::new();
        for finding in checkup.findings() {
            self.found.insert(finding.clone());
            if finding.cause.severity() == FindingSeverity::Fault || last.found.contains(finding) {
                self.logged.insert(finding.clone());
                if !last.logged.contains(finding) {
                    fresh.push(finding);
                }
            }
        }
        for case in Case::group(fresh) {
            let level = match case.cause.severity() {
                FindingSeverity::Fault => Level::Warn,
                _ => Level::Info,
            };
            log::log!(level, "{}. {case}", case.cause.symptom());
        }
    }
}
