use core::fmt;

use bevy_ecs::prelude::*;
use bevy_lifespan_core::{DestroyEntity, DestroyReason, Remains};

use super::{
    Cause, Finding, FindingSeverity,
    checkup::{general_faults, held_behaviors, pause_holders},
    examine::{Examiner, awaits_birth},
    history,
    subscenes::{stalled, streamed},
    systems::CleanUpStyle,
};
use crate::{
    label::EntityLabel,
    trace::{Recorder, TraceEvent, TraceEventKind},
};

/// Where an entity is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LifeStage {
    /// It has no `DestroyEntity`, and no initialize flag on.
    NotParticipating,
    /// It waits for `InitializeSystemGroup`, whether or not it is marked.
    AwaitingBirth,
    /// It waits for neither group.
    Alive,
    /// It waits for `DestroySystemGroup`.
    Marked(DestroyReason),
    /// It does not exist.
    Gone,
    /// It has died for this reason, and its body lingers.
    Remains(DestroyReason),
}

/// Where an entity is in its life, what it waits for, and what to change. It comes from
/// `InspectExt::explain`, and displays as plain text.
///
/// Many of its findings are normal, such as that nothing has marked a living entity. Match on the
/// [`Cause`] in a test, since the text is written for people.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// use bevy_lifespan::{Cause, LifeStage};
///
/// let mut game = Harness::default();
/// let statue = game.world_mut().spawn(Name::new("statue")).id();
///
/// let explanation = game.step().world().explain(statue);
/// assert_eq!(explanation.stage, LifeStage::NotParticipating);
/// assert!(explanation.causes().any(|cause| *cause == Cause::NoInitializeFlag));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Explanation {
    /// The entity.
    pub entity: EntityLabel,
    /// Where it is in its life.
    pub stage: LifeStage,
    /// Every cause that applies to it, the most severe first. Mistakes in systems are among them,
    /// since they may touch any entity.
    pub findings: Vec<Finding>,
    /// What else may help, such as a system that was skipped in its pass.
    pub hints: Vec<String>,
    /// The events of its latest life in the trace.
    history: Vec<String>,
}

impl Explanation {
    pub(crate) fn new(world: &World, entity: Entity) -> Self {
        let recorder = Recorder::of(world);
        let events = recorder.map_or_else(Vec::new, |recorder| recorder.latest_life(world, entity));
        let mut explanation = Self {
            entity: EntityLabel::new(world, entity),
            stage: LifeStage::Gone,
            findings: general_faults(world),
            hints: recorder.map_or_else(Vec::new, |r| history::skipped_systems(&r.trace, entity)),
            history: events.iter().map(ToString::to_string).collect(),
        };
        match world.get_entity(entity) {
            Ok(entity) => explanation.examine_living(world, entity, &events),
            Err(_) => explanation.examine_gone(world, &events),
        }
        if recorder.is_none() {
            let hint = "With `TracePlugin`, this would also tell of its past, and of systems \
                        that were skipped in its passes.";
            explanation.hints.push(hint.into());
        }
        (explanation.findings).sort_by_key(|found| {
            (
                core::cmp::Reverse(found.cause.severity()),
                found.cause.symptom(),
            )
        });
        explanation
    }

    /// The causes of its findings.
    pub fn causes(&self) -> impl Iterator<Item = &Cause> {
        self.findings.iter().map(|finding| &finding.cause)
    }

    fn add(&mut self, cause: Cause) {
        (self.findings).push(Finding::about(self.entity.clone(), cause));
    }

    fn examine_living(&mut self, world: &World, entity: EntityRef, events: &[TraceEvent]) {
        self.stage = match entity.get().map(DestroyEntity::reason) {
            _ if awaits_birth(entity) == Some(true) => LifeStage::AwaitingBirth,
            None => LifeStage::NotParticipating,
            Some(None) => LifeStage::Alive,
            Some(Some(reason)) => LifeStage::Marked(reason),
        };
        let examiner = Examiner::new(world, entity.archetype(), CleanUpStyle::of(world));
        examiner.examine(entity, history::is_over_limit(world), |c| self.add(c));
        if let Some(remains) = entity.get::<Remains>() {
            self.stage = LifeStage::Remains(remains.death().reason);
            if remains.awaits_release() {
                (self.hints).push("It stays until `release_remains()` is called.".into());
            }
            return;
        }
        for (_, cause) in held_behaviors(world).filter(|(held, _)| *held == entity.id()) {
            self.add(cause);
        }
        for (_, cause) in stalled(world).filter(|(subscene, _)| *subscene == Some(entity.id())) {
            self.add(cause);
        }
        for cause in streamed(world, entity.id()) {
            if matches!(cause, Cause::Streamed { section: 0, .. }) {
                // Its advice, to switch the subscene on, is wrong for a cell.
                self.findings.retain(|it| it.cause != Cause::LoadNotAsked);
            }
            self.add(cause);
        }
        let was_born = events.iter().any(|e| *e.kind() == TraceEventKind::Birth);
        examiner.add_notes(entity, was_born, |cause| self.add(cause));

        let waits =
            (self.causes()).any(|c| matches!(c, Cause::FullPause | Cause::TimerPaused { .. }));
        let is_holder = |held: &Finding| held.entity.as_ref() == Some(&self.entity);
        let holders: Vec<_> = pause_holders(world)
            .filter(|h| waits || is_holder(h))
            .collect();
        self.findings.extend(holders);
        for (countdown, seconds) in examiner.timers.running(entity) {
            self.hints
                .push(format!("Its `{countdown}` has {seconds} s left."));
        }
    }

    fn examine_gone(&mut self, world: &World, events: &[TraceEvent]) {
        if let Some(label) = events
            .iter()
            .filter_map(TraceEvent::label)
            .rfind(|l| l.name.is_some())
        {
            self.entity = label;
        }
        let style = CleanUpStyle::of(world);
        for cause in (events.iter()).filter_map(|end| history::missed_clean_up(end, style)) {
            self.add(cause);
        }
        if let Some(trace) = Recorder::of(world)
            .map(|r| &r.trace)
            .filter(|_| events.is_empty())
        {
            self.hints
                .push(match (trace.dropped(), trace.is_narrowed()) {
                    (0, false) => "The trace has nothing on it, so it has not participated since \
                               recording began."
                        .into(),
                    (0, true) => "The trace is narrowed, and has nothing on it.".into(),
                    (dropped, _) => {
                        format!(
                            "The trace has nothing on it, but has dropped {dropped} older events."
                        )
                    }
                });
        }
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ", self.entity)?;
        match self.stage {
            LifeStage::NotParticipating => writeln!(f, "takes no part in the lifecycle."),
            LifeStage::AwaitingBirth => writeln!(f, "waits for `InitializeSystemGroup`."),
            LifeStage::Alive => writeln!(f, "is alive."),
            LifeStage::Marked(reason) => {
                writeln!(
                    f,
                    "is marked by {reason}, and waits for `DestroySystemGroup`."
                )
            }
            LifeStage::Remains(reason) => {
                writeln!(f, "has died by {reason}, and stays as remains.")
            }
            LifeStage::Gone => writeln!(f, "does not exist."),
        }?;
        for line in &self.history {
            writeln!(f, "  {line}")?;
        }
        for same in (self.findings).chunk_by(|a, b| a.cause.severity() == b.cause.severity()) {
            f.write_str(match same[0].cause.severity() {
                FindingSeverity::Fault => "Mistakes:\n",
                FindingSeverity::Wait => "Held up:\n",
                FindingSeverity::Note => "If you expected otherwise:\n",
            })?;
            same.iter()
                .try_for_each(|found| writeln!(f, "  - {}", found.cause))?;
        }
        if !self.hints.is_empty() {
            writeln!(f, "Hints:")?;
        }
        self.hints
            .iter()
            .try_for_each(|hint| writeln!(f, "  - {hint}"))
    }
}
