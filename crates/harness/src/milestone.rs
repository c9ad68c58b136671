use core::fmt;

use bevy_ecs::prelude::*;
use bevy_lifespan_inspect::{TraceEvent, TraceEventKind};
use bevy_lifespan_subscene::SubSceneState;

/// Whom a [`Milestone`] is about. An [`Entity`] or a name converts into it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Subject {
    /// That entity.
    Entity(Entity),
    /// Any entity with that [`Name`].
    Named(String),
}

impl From<Entity> for Subject {
    fn from(entity: Entity) -> Self {
        Self::Entity(entity)
    }
}

impl From<&str> for Subject {
    fn from(name: &str) -> Self {
        Self::Named(name.into())
    }
}

impl From<String> for Subject {
    fn from(name: String) -> Self {
        Self::Named(name)
    }
}

/// A point in an entity's life, for `Harness::assert_order`.
///
/// The entities of one pass have no promised order, so compare milestones of different passes.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// use bevy_lifespan::Milestone;
///
/// let mut game = Harness::default();
/// game.world_mut().spawn((Lifecycle::default(), Name::new("egg"))).destroy();
/// game.step().world_mut().spawn((Lifecycle::default(), Name::new("hen")));
///
/// game.step().assert_order([Milestone::death("egg"), Milestone::birth("hen")]);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Milestone {
    subject: Subject,
    step: Step,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Step {
    Birth,
    Death,
    Ready,
    Unloaded,
}

impl Milestone {
    /// It went through `InitializeSystemGroup`.
    pub fn birth(subject: impl Into<Subject>) -> Self {
        Self::new(subject, Step::Birth)
    }

    /// The lifecycle despawned it. A direct despawn does not count.
    pub fn death(subject: impl Into<Subject>) -> Self {
        Self::new(subject, Step::Death)
    }

    /// The subscene was loaded, and its members were initialized.
    pub fn ready(subscene: impl Into<Subject>) -> Self {
        Self::new(subscene, Step::Ready)
    }

    /// The subscene's unload ended.
    pub fn unloaded(subscene: impl Into<Subject>) -> Self {
        Self::new(subscene, Step::Unloaded)
    }

    fn new(subject: impl Into<Subject>, step: Step) -> Self {
        let subject = subject.into();
        Self { subject, step }
    }

    pub(crate) fn is_about(&self, event: &TraceEvent) -> bool {
        match &self.subject {
            Subject::Entity(entity) => event.entity() == Some(*entity),
            Subject::Named(name) => event.name() == Some(name),
        }
    }

    pub(crate) fn is(&self, event: &TraceEvent) -> bool {
        let step = match event.kind() {
            TraceEventKind::Birth => Step::Birth,
            TraceEventKind::Death { .. } => Step::Death,
            TraceEventKind::SubSceneReady => Step::Ready,
            TraceEventKind::SubSceneChanged { state, .. } if **state == SubSceneState::Unloaded => {
                Step::Unloaded
            }
            _ => return false,
        };
        step == self.step && self.is_about(event)
    }
}

impl fmt::Display for Milestone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let step = match self.step {
            Step::Birth => "birth",
            Step::Death => "death",
            Step::Ready => "ready event",
            Step::Unloaded => "unload",
        };
        match &self.subject {
            Subject::Entity(entity) => write!(f, "the {step} of {entity}"),
            Subject::Named(name) => write!(f, "the {step} of {name:?}"),
        }
    }
}
