use core::cell::Cell;

use bevy_ecs::prelude::*;

use crate::life::LifeHandle;

/// Stands for an entity that a phase buffer has yet to spawn.
///
/// Later commands of the same writer, system run and sort key can use it. Anywhere else the
/// command is dropped, and an error goes to Bevy's error handler.
///
/// The entity gets its id when the buffer plays. To keep that id, read it in an initialize system.
///
/// ```
/// # use bevy_app::prelude::*;
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// #[derive(Component)]
/// struct Homing(Entity);
///
/// fn launch(mut buffer: InstantiateCommands) {
///     let decoy = buffer.spawn(Name::new("decoy"));
///     buffer.spawn_with(move |ids| Homing(ids.get(decoy)));
/// }
///
/// let mut game = Harness::default();
/// game.add_systems(Startup, launch);
/// let world = game.step().world_mut();
/// let target = world.query::<&Homing>().single(world).unwrap().0;
/// assert_eq!(world.get::<Name>(target).unwrap().as_str(), "decoy");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placeholder {
    pub(super) run: u64,
    pub(super) segment: u32,
    pub(super) index: u32,
}

/// What a command acts on: an [`Entity`], a [`LifeHandle`] or a [`Placeholder`].
///
/// An `Entity` stands for the life that it has when the command is recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target(pub(super) TargetKind);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TargetKind {
    Entity(Entity),
    Life(LifeHandle),
    Placeholder(Placeholder),
}

impl From<Entity> for Target {
    fn from(entity: Entity) -> Self {
        Self(TargetKind::Entity(entity))
    }
}

impl From<LifeHandle> for Target {
    fn from(life: LifeHandle) -> Self {
        Self(TargetKind::Life(life))
    }
}

impl From<Placeholder> for Target {
    fn from(placeholder: Placeholder) -> Self {
        Self(TargetKind::Placeholder(placeholder))
    }
}

/// Resolves placeholders while a buffer plays.
#[derive(Debug)]
pub struct Placeholders {
    run: u64,
    /// Each segment of the current sort key, in order, and where its entities begin.
    segments: Vec<(u32, usize)>,
    entities: Vec<Entity>,
    misused: Cell<bool>,
}

impl Placeholders {
    /// The entity that was spawned for `placeholder`.
    ///
    /// A placeholder from elsewhere gives [`Entity::PLACEHOLDER`], and the command that asked
    /// is dropped with an error.
    pub fn get(&self, placeholder: Placeholder) -> Entity {
        let found = self
            .segments
            .binary_search_by_key(&placeholder.segment, |&(segment, _)| segment)
            .ok()
            .filter(|_| placeholder.run == self.run)
            .and_then(|at| {
                self.entities
                    .get(self.segments[at].1 + placeholder.index as usize)
            });
        found.copied().unwrap_or_else(|| {
            self.misused.set(true);
            Entity::PLACEHOLDER
        })
    }

    pub(super) fn new() -> Self {
        Self {
            run: 0,
            segments: Vec::new(),
            entities: Vec::new(),
            misused: Cell::new(false),
        }
    }

    pub(super) fn begin_key(&mut self, run: u64) {
        self.run = run;
        self.segments.clear();
        self.entities.clear();
    }

    pub(super) fn begin_segment(&mut self, segment: u32) {
        self.segments.push((segment, self.entities.len()));
    }

    /// Takes the next index before the spawn, so that a failed one shifts no other.
    pub(super) fn reserve(&mut self) -> usize {
        self.entities.push(Entity::PLACEHOLDER);
        self.entities.len() - 1
    }

    pub(super) fn fill(&mut self, slot: usize, entity: Entity) {
        self.entities[slot] = entity;
    }

    pub(super) fn take_misuse(&mut self) -> bool {
        self.misused.take()
    }
}
