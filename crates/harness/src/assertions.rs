mod pairs;

use std::collections::HashSet;

use bevy_ecs::{entity::EntityIndexMap, prelude::*, resource::IsResource, system::SystemIdMarker};
use bevy_lifespan_core::LifeHandle;
use bevy_lifespan_inspect::{
    EntityLabel, InspectExt, TraceEvent, TraceEventKind,
    internal::{catch_up, list},
};

use crate::{Harness, Milestone};

/// The entities of a game at one moment, for [`Harness::assert_no_leaks`].
#[derive(Clone, Debug)]
pub struct Checkpoint {
    lives: HashSet<LifeHandle>,
    frame: u32,
}

/// Each assertion panics with the entities at fault and the trace around them.
impl Harness {
    /// Asserts that the milestones happened in this order. Anything may come between them.
    ///
    /// The entities of one pass are in an order that repeats from run to run, but that follows
    /// their storage and not the order in which they were spawned or marked.
    #[track_caller]
    pub fn assert_order(&mut self, milestones: impl IntoIterator<Item = Milestone>) -> &mut Self {
        catch_up(self.world_mut());
        let milestones: Vec<_> = milestones.into_iter().collect();
        let mut events = self.trace().events();
        let is_missing = |milestone: &Milestone| !events.any(|event| milestone.is(event));
        let missing = milestones.iter().position(is_missing);
        drop(events);
        let Some(at) = missing else { return self };

        let missing = &milestones[at];
        let events = || self.trace().events();
        let problem = match events().rfind(|event| missing.is(event)) {
            Some(early) => format!(
                "expected {missing} after {}, but it did not happen after that. It last happened \
                 in {early}",
                milestones[at - 1],
            ),
            None => format!("expected {missing}, but the trace does not have it"),
        };
        let pair = &milestones[at.saturating_sub(1)..=at];
        let about = events().filter(|event| pair.iter().any(|one| one.is_about(event)));
        self.fail(&problem, about.filter_map(TraceEvent::entity))
    }

    /// Asserts that no entity has been initialized twice, and that each one that was initialized
    /// and is gone had its clean-up. Each life of a pooled entity counts by itself.
    ///
    /// It also fails if the trace has dropped events, since it could then miss a fault.
    #[track_caller]
    pub fn assert_once_each(&mut self) -> &mut Self {
        catch_up(self.world_mut());
        let trace = self.trace();
        assert!(
            trace.dropped() == 0,
            "the trace has dropped {} events, so it cannot show that each entity was seen \
             once. Add `TracePlugin::default().with_capacity(..)` with room for all",
            trace.dropped(),
        );
        // The birth of each life that has yet to have its clean-up.
        let mut open = EntityIndexMap::new();
        let (mut repeats, mut lost) = (EntityIndexMap::new(), Vec::new());
        for (at, event) in trace.events().enumerate() {
            let Some(entity) = event.entity() else {
                continue;
            };
            match *event.kind() {
                TraceEventKind::Birth if open.contains_key(&entity) => {
                    repeats.entry(entity).or_insert(event);
                }
                TraceEventKind::Birth => _ = open.insert(entity, (at, event)),
                TraceEventKind::Death { cleaned_up, .. } => {
                    lost.extend(open.swap_remove(&entity).filter(|_| !cleaned_up));
                }
                _ => {}
            }
        }
        let entities = self.world().entities();
        open.retain(|&entity, _| !entities.contains_spawned(entity));
        lost.extend(open.values());
        lost.sort_unstable_by_key(|&(at, _)| at);
        let lost: Vec<_> = lost.iter().filter_map(|(_, birth)| birth.label()).collect();
        let repeats: Vec<_> = repeats.values().filter_map(|birth| birth.label()).collect();

        let faults = [
            ("initialized more than once", &repeats),
            ("initialized, and gone with no clean-up", &lost),
        ];
        let problems: Vec<_> = (faults.iter().filter(|(_, labels)| !labels.is_empty()))
            .map(|(fault, labels)| format!("{fault}: {}", list(*labels)))
            .collect();
        if !problems.is_empty() {
            let entities = repeats.iter().chain(&lost).map(|label| label.entity);
            self.fail(&problems.join("\n"), entities);
        }
        self
    }

    /// Notes which entities exist now.
    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            lives: self.lives().collect(),
            frame: self.trace().frame(),
        }
    }

    /// Asserts that every entity spawned since `checkpoint` is gone again, whether or not it
    /// participates. Hidden entities and observers count; resources and registered systems do not.
    /// Remains count, and so does a pooled entity that has begun another life.
    #[track_caller]
    pub fn assert_no_leaks(&mut self, checkpoint: &Checkpoint) -> &mut Self {
        catch_up(self.world_mut());
        let new = self.lives().filter(|life| !checkpoint.lives.contains(life));
        let leaked: Vec<_> = new.map(LifeHandle::entity).collect();
        if !leaked.is_empty() {
            let labels = leaked.iter().map(|&e| EntityLabel::new(self.world(), e));
            let problem = format!(
                "spawned since the checkpoint after frame {}, and still there: {}",
                checkpoint.frame,
                list(labels),
            );
            self.fail(&problem, leaked);
        }
        self
    }

    /// Asserts that `InspectExt::checkup` finds nothing: no mistake, and nothing held up, which
    /// includes a pause.
    #[track_caller]
    pub fn assert_no_findings(&mut self) -> &mut Self {
        let checkup = self.world_mut().checkup();
        if !checkup.is_empty() {
            let labels = checkup.findings().iter().flat_map(|found| &found.entity);
            let problem = format!("the doctor has findings:\n{checkup}");
            self.fail(problem.trim_end(), labels.map(|label| label.entity));
        }
        self
    }

    fn lives(&self) -> impl Iterator<Item = LifeHandle> {
        (self.world().iter_entities())
            .filter(|e| !e.contains::<IsResource>() && !e.contains::<SystemIdMarker>())
            .filter_map(|entity| LifeHandle::of(self.world(), entity.id()))
    }

    #[track_caller]
    fn fail(&self, problem: &str, entities: impl IntoIterator<Item = Entity>) -> ! {
        panic!("{problem}\n\ntrace:\n{}", self.trace().excerpt(entities))
    }
}
