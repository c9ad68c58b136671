use core::fmt;
use std::collections::HashMap;

use bevy_ecs::prelude::*;
use bevy_lifespan_behavior::{BehaviorWorldExt, HeldBehavior};
use bevy_lifespan_core::{LifecycleStats, PauseGame, PauseHolder, internal::queues_at_risk};
use bevy_lifespan_subscene::internal::saved_avian_without_adapter;

use super::{
    Cause, Finding, FindingSeverity,
    examine::Examiner,
    history, pools,
    subscenes::{failed_requests, stalled},
    systems::{self, CleanUpStyle},
};
use crate::{
    label::{EntityLabel, component_path, list, without_module, without_modules},
    trace::{Recorder, catch_up},
};

/// The text has this many causes under one symptom, and counts the rest.
const CASES_SHOWN: usize = 20;

/// All that is wrong or held up in a world, from `InspectExt::checkup`.
///
/// It displays as the causes under their symptoms, each with the entities that have it.
///
/// It tells of the moment of the call. What is only held up, such as a paused game, is listed too,
/// so look at the severity of each cause.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// use bevy_lifespan::{Cause, FindingSeverity};
///
/// let mut game = Harness::default();
/// game.world_mut().resource_mut::<PauseGame>().hold("menu", PauseMode::Gameplay);
///
/// let checkup = game.step().world_mut().checkup();
/// let cause = &checkup.findings()[0].cause;
/// assert!(matches!(cause, Cause::PauseHeld { .. }));
/// assert_eq!(cause.severity(), FindingSeverity::Wait);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Checkup {
    findings: Vec<Finding>,
}

impl Checkup {
    pub(crate) fn new(world: &mut World) -> Self {
        catch_up(world);
        systems::build_groups(world);
        let mut findings = general_faults(world);
        findings.extend(failed_requests(world).map(Finding::general));
        findings.extend(stalled(world).map(|(subscene, cause)| Finding {
            entity: subscene.map(|subscene| EntityLabel::new(world, subscene)),
            cause,
        }));
        findings.extend(pause_holders(world));
        findings.extend(endangered_messages(world).map(Finding::general));
        findings.extend(pools::not_reusing(world).map(Finding::general));
        if saved_avian_without_adapter(world) {
            findings.push(Finding::general(Cause::AvianAdapterMissing));
        }
        let style = CleanUpStyle::of(world);
        if history::has_hit_round_limit(world) {
            findings.push(Finding::general(Cause::RoundLimit));
        }
        let despawns = Recorder::of(world)
            .into_iter()
            .flat_map(|r| &r.direct_despawns);
        findings.extend(despawns.filter_map(|despawn| {
            Some(Finding::about(
                despawn.label()?,
                history::missed_clean_up(despawn, style)?,
            ))
        }));

        let is_over_limit = history::is_over_limit(world);
        for archetype in world.archetypes().iter().filter(|a| !a.is_empty()) {
            let examiner = Examiner::new(world, archetype, style);
            for entity in archetype.entities().iter().map(|row| row.id()) {
                examiner.examine(world.entity(entity), is_over_limit, |cause| {
                    if cause.severity() > FindingSeverity::Note {
                        findings.push(Finding::about(EntityLabel::new(world, entity), cause));
                    }
                });
            }
        }
        let held = held_behaviors(world);
        findings.extend(held.map(|(e, cause)| Finding::about(EntityLabel::new(world, e), cause)));
        findings.retain(|finding| finding.cause.severity() > FindingSeverity::Note);
        findings.sort_by_key(|finding| finding.cause.symptom());
        Self { findings }
    }

    /// Every finding, by symptom. None is a [`FindingSeverity::Note`].
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// Whether nothing was found.
    pub fn is_empty(&self) -> bool {
        self.findings.is_empty()
    }
}

/// The mistakes that belong to no one entity.
pub(super) fn general_faults(world: &World) -> Vec<Finding> {
    if world.contains_resource::<LifecycleStats>() {
        systems::examine(world)
    } else {
        vec![Finding::general(Cause::NotSetUp)]
    }
}

pub(super) fn pause_holders(world: &World) -> impl Iterator<Item = Finding> {
    let pause = world.get_resource::<PauseGame>();
    (pause.into_iter().flat_map(PauseGame::holders)).map(|(holder, mode)| Finding {
        entity: match *holder {
            PauseHolder::Entity(entity) => Some(EntityLabel::new(world, entity)),
            _ => None,
        },
        cause: Cause::PauseHeld {
            holder: holder.clone(),
            mode,
        },
    })
}

fn endangered_messages(world: &World) -> impl Iterator<Item = Cause> {
    queues_at_risk(world).map(|(id, schedule)| Cause::MessageNotKept {
        schedule,
        queue: component_path(world, id).map(|path| without_modules(&path)),
    })
}

pub(super) fn held_behaviors(world: &World) -> impl Iterator<Item = (Entity, Cause)> {
    world.held_behaviors().into_iter().map(
        |HeldBehavior {
             entity,
             behavior,
             reason,
             ..
         }| {
            let behavior = without_module(behavior);
            (entity, Cause::BehaviorHeld { behavior, reason })
        },
    )
}

/// One cause, and the entities that have it.
pub(super) struct Case<'a> {
    pub cause: &'a Cause,
    entities: Vec<&'a EntityLabel>,
}

impl<'a> Case<'a> {
    /// In the order in which the causes first appear.
    pub fn group(findings: impl IntoIterator<Item = &'a Finding>) -> Vec<Self> {
        let mut cases: Vec<Self> = Vec::new();
        let mut positions = HashMap::new();
        for Finding { entity, cause } in findings {
            let at = *positions.entry(cause).or_insert_with(|| {
                let entities = Vec::new();
                cases.push(Self { cause, entities });
                cases.len() - 1
            });
            cases[at].entities.extend(entity);
        }
        cases
    }
}

impl fmt::Display for Case<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.entities.is_empty() {
            write!(f, "{}: ", list(&self.entities))?;
        }
        self.cause.fmt(f)
    }
}

impl fmt::Display for Checkup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_empty() {
            return writeln!(f, "No findings.");
        }
        let cases = Case::group(&self.findings);
        for cases in cases.chunk_by(|a, b| a.cause.symptom() == b.cause.symptom()) {
            writeln!(f, "{}", cases[0].cause.symptom())?;
            for case in cases.iter().take(CASES_SHOWN) {
                writeln!(f, "  - {case}")?;
            }
            if let more @ 1.. = cases.len().saturating_sub(CASES_SHOWN) {
                writeln!(f, "  - and {more} more")?;
            }
        }
        Ok(())
    }
}
