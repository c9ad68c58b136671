//! What the doctor learns from the trace.

use bevy_ecs::prelude::*;
use bevy_lifespan_core::LifecycleStats;

use super::{Cause, systems::CleanUpStyle};
use crate::trace::{LifecycleGroup, Recorder, Trace, TraceEvent, TraceEventKind};

pub(super) fn has_hit_round_limit(world: &World) -> bool {
    (world.get_resource::<LifecycleStats>()).is_some_and(|stats| stats.round_limit_hits > 0)
}

/// Whether the rounds ran out in this frame.
pub(super) fn is_over_limit(world: &World) -> bool {
    let in_this_frame = |trace: &Trace| {
        (trace.events().rev())
            .take_while(|event| event.frame() == trace.frame())
            .any(|event| *event.kind() == TraceEventKind::RoundLimit)
    };
    has_hit_round_limit(world) && Recorder::of(world).is_none_or(|r| in_this_frame(&r.trace))
}

/// Why the destroy group did not see this end of an entity, if it did not.
pub(super) fn missed_clean_up(end: &TraceEvent, style: CleanUpStyle) -> Option<Cause> {
    match *end.kind() {
        TraceEventKind::DirectDespawn {
            location,
            in_state_transition,
        } => Some(Cause::DirectDespawn {
            location,
            in_state_transition,
            is_covered: style.covers_direct_despawns,
        }),
        TraceEventKind::Death {
            participated: false,
            ..
        } => Some(Cause::DoesNotParticipate),
        TraceEventKind::Death {
            cleaned_up: false, ..
        } => Some(Cause::RemovedUnborn),
        _ => None,
    }
}

/// A sentence for each system that was skipped in a pass that had the latest life of `entity`.
pub(super) fn skipped_systems(trace: &Trace, entity: Entity) -> Vec<String> {
    let (mut at_birth, mut at_death) = (Vec::new(), Vec::new());
    let mut hints = Vec::new();
    for event in trace.events() {
        let skipped = match event.kind() {
            TraceEventKind::Pass { group, .. } => {
                match group {
                    LifecycleGroup::Initialize => at_birth.clear(),
                    LifecycleGroup::Destroy => at_death.clear(),
                }
                continue;
            }
            TraceEventKind::SystemSkipped { system } => {
                if system.schedule == LifecycleGroup::Initialize.schedule() {
                    at_birth.push(system);
                } else {
                    at_death.push(system);
                }
                continue;
            }
            _ if event.entity() != Some(entity) => continue,
            TraceEventKind::Reused => {
                hints.clear();
                continue;
            }
            TraceEventKind::Birth => &at_birth,
            TraceEventKind::Death { cleaned_up, .. } if *cleaned_up => &at_death,
            _ => continue,
        };
        hints.extend(skipped.iter().map(|system| {
            format!(
                "In frame {}, {system} was skipped, by a run condition or a parameter such as \
                 `Single`. It has missed this entity for good.",
                event.frame(),
            )
        }));
    }
    hints
}
