use core::time::Duration;

use bevy_app::{App, Last, Plugin};
use bevy_diagnostic::{Diagnostic, DiagnosticPath, Diagnostics, RegisterDiagnostic};
use bevy_ecs::{prelude::*, world::DeferredWorld};
use bevy_lifespan_core::{
    LifecycleStats,
    internal::{GroupKind, Listener, RoundEvent, Slots},
};
use bevy_platform::time::Instant;

use crate::population::Population;

/// Measures the lifecycle for Bevy's diagnostics, once a frame in `Last`. It needs no recorder.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// use bevy_diagnostic::{DiagnosticsPlugin, DiagnosticsStore};
/// use bevy_lifespan::LifecycleDiagnosticsPlugin;
///
/// let mut game = Harness::new((DiagnosticsPlugin, LifecycleDiagnosticsPlugin::default()));
/// game.world_mut().spawn(Lifecycle::default());
///
/// let store = game.step().world().resource::<DiagnosticsStore>();
/// assert_eq!(store.get(&LifecycleDiagnosticsPlugin::BIRTHS).unwrap().value(), Some(1.0));
/// ```
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct LifecycleDiagnosticsPlugin;

impl LifecycleDiagnosticsPlugin {
    /// Entities that went through `InitializeSystemGroup` in the frame.
    pub const BIRTHS: DiagnosticPath = DiagnosticPath::const_new("lifespan/births");
    /// Entities that went through `DestroySystemGroup` in the frame.
    pub const DEATHS: DiagnosticPath = DiagnosticPath::const_new("lifespan/deaths");
    /// Participating entities, hidden ones too.
    pub const LIVE: DiagnosticPath = DiagnosticPath::const_new("lifespan/live");
    /// Rounds that had something to do in the frame.
    pub const ROUNDS: DiagnosticPath = DiagnosticPath::const_new("lifespan/rounds");
    /// Phase commands that were dropped in the frame.
    pub const DROPPED_COMMANDS: DiagnosticPath =
        DiagnosticPath::const_new("lifespan/dropped_commands");
    /// Milliseconds in the frame's passes of `InitializeSystemGroup`.
    pub const INITIALIZE_TIME: DiagnosticPath =
        DiagnosticPath::const_new("lifespan/initialize_time");
    /// Milliseconds in the frame's passes of `DestroySystemGroup`.
    pub const DESTROY_TIME: DiagnosticPath = DiagnosticPath::const_new("lifespan/destroy_time");
}

type Paths = LifecycleDiagnosticsPlugin;

const TOTALS: [(DiagnosticPath, fn(&LifecycleStats) -> u64); 4] = [
    (Paths::BIRTHS, |stats| stats.births),
    (Paths::DEATHS, |stats| stats.deaths),
    (Paths::ROUNDS, |stats| stats.rounds),
    (Paths::DROPPED_COMMANDS, |stats| stats.dropped_commands),
];

impl Plugin for LifecycleDiagnosticsPlugin {
    fn build(&self, app: &mut App) {
        for path in TOTALS.map(|(path, _)| path).into_iter().chain([Self::LIVE]) {
            app.register_diagnostic(Diagnostic::new(path));
        }
        for path in [Self::INITIALIZE_TIME, Self::DESTROY_TIME] {
            app.register_diagnostic(Diagnostic::new(path).with_suffix("ms"));
        }
        app.init_resource::<PassTimes>()
            .add_systems(Last, measure.ambiguous_with_all());
        Slots::listen(app.world_mut(), Listener::Diagnostics, time_passes);
    }
}

/// Running totals, like [`LifecycleStats`].
#[derive(Resource, Clone, Default)]
struct PassTimes {
    began: Option<Instant>,
    initialize: Duration,
    destroy: Duration,
}

fn time_passes(mut world: DeferredWorld, event: &RoundEvent) {
    let Some(mut times) = world.get_resource_mut::<PassTimes>() else {
        return;
    };
    match *event {
        RoundEvent::PassBegan(..) => times.began = Some(Instant::now()),
        RoundEvent::PassEnded(group, _) => {
            let taken = times.began.take().map_or(Duration::ZERO, |at| at.elapsed());
            match group {
                GroupKind::Initialize => times.initialize += taken,
                GroupKind::Destroy => times.destroy += taken,
            }
        }
        _ => {}
    }
}

fn measure(
    world: &World,
    mut diagnostics: Diagnostics,
    mut last: Local<(LifecycleStats, PassTimes)>,
    mut population: Local<Population>,
) {
    let (Some(stats), Some(times)) = (
        world.get_resource::<LifecycleStats>(),
        world.get_resource::<PassTimes>(),
    ) else {
        return;
    };
    let (old_stats, old_times) = core::mem::replace(&mut *last, (stats.clone(), times.clone()));
    for (path, total) in &TOTALS {
        diagnostics.add_measurement(path, || {
            total(stats).saturating_sub(total(&old_stats)) as f64
        });
    }
    diagnostics.add_measurement(&Paths::LIVE, || population.count(world) as f64);
    for (path, total, old) in [
        (
            Paths::INITIALIZE_TIME,
            times.initialize,
            old_times.initialize,
        ),
        (Paths::DESTROY_TIME, times.destroy, old_times.destroy),
    ] {
        diagnostics.add_measurement(&path, || total.saturating_sub(old).as_secs_f64() * 1e3);
    }
}
