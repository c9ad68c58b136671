//! What is known about each subscene. It stays in the world while the loader works, so that a save
//! can be taken at any moment.

use std::collections::BTreeMap;

use bevy_ecs::{
    change_detection::Tick,
    entity::{EntityHashMap, EntityIndexSet},
    prelude::*,
};

use crate::{
    content::{Anchors, Content},
    fetch::{Fetch, HeldAssets},
    job::drop_in_background,
    progress::Tally,
    sections::SectionStatus,
    source::SceneSource,
    stage::{Stage, Transition},
    subscene::SubSceneState,
};

#[derive(Resource, Default)]
pub(crate) struct Records {
    /// A record outlasts its entity until the members are gone.
    pub all: EntityHashMap<Record>,
    /// The subscenes that are on their way somewhere, oldest request first.
    pub busy: EntityIndexSet,
    /// The stage of the whole game, which only `restore_game` moves.
    #[cfg(feature = "bevy_world_serialization")]
    pub game: Stage,
    /// Counts the runs of `SceneSystemGroup`.
    pub frame: u32,
    #[cfg_attr(
        not(feature = "bevy_world_serialization"),
        allow(dead_code, reason = "only saves use it")
    )]
    pub half_entered: Option<HalfEntered>,
}

#[derive(Default)]
pub(crate) struct Record {
    stage: Stage,
    pub load: Load,
    /// The type paths of the resources that it added, which go when it is empty.
    pub resources: Vec<String>,
    pub assets: HeldAssets,
    pub ever_loaded: bool,
    pub removal: Removal,
    pub published: Published,
    /// The frame in which it last got further.
    pub progress_frame: u32,
    #[cfg(feature = "bevy_world_serialization")]
    pub memory: Option<Remembering>,
}

/// The memory that a subscene's members go into.
#[cfg(feature = "bevy_world_serialization")]
pub(crate) struct Remembering {
    pub id: crate::memory::MemoryId,
    /// Whether a destroy step ends the subscene, and so has captured what that owns.
    pub is_dying: bool,
    /// Whether the subscene is itself in the memory of another.
    pub may_return: bool,
    /// For each section that unloads, the last tick before its clean-up began. What that spawns is
    /// not remembered, or there would be more of it after each unload.
    pub captured: BTreeMap<u32, Tick>,
    /// The members whose changes were dropped, since the source no longer has them.
    pub dropped: Vec<String>,
}

#[cfg(feature = "bevy_world_serialization")]
impl Remembering {
    pub fn new(id: crate::memory::MemoryId) -> Self {
        Self {
            id,
            is_dying: false,
            may_return: false,
            captured: BTreeMap::new(),
            dropped: Vec::new(),
        }
    }
}

/// What belongs to one load. It is dropped when the subscene begins to empty.
#[derive(Default)]
pub(crate) struct Load {
    pub fetch: Option<Fetch>,
    /// Where the sections came from. Further ones must fit them.
    pub source: Option<SceneSource>,
    /// The sections that have been read and have not entered.
    pub content: Option<Content>,
    /// `SubSceneSections` has a copy, which a game can replace or clone.
    pub sections: BTreeMap<u32, SectionStatus>,
    pub anchors: Anchors,
    /// The members whose birth the ready event waits for.
    pub awaited_members: Vec<Entity>,
    /// The subscenes among the members, which are ready first.
    pub awaited_inner: Vec<Entity>,
    /// The assets that had to load before it entered.
    pub assets: Tally,
    /// In the order in which they entered.
    pub model_waits: Vec<ModelWait>,
}

/// A section that is in the world, and waits for its models.
#[derive(Default)]
pub(crate) struct ModelWait {
    pub section: u32,
    pub tally: Tally,
    /// The first that has not loaded. With none, it waits for an earlier section.
    pub awaited: Option<String>,
}

/// The members that are on their way out.
#[derive(Default)]
pub(crate) struct Removal {
    /// The sections that still have some.
    pub sections: Vec<u32>,
    /// How many destroy steps those have outlasted, or are about to face.
    pub steps: u32,
}

/// What the game has been shown.
#[derive(Default)]
pub(crate) struct Published {
    pub state: SubSceneState,
    pub holds_pause: bool,
}

/// A section that is entering right now, while its hooks and observers run.
#[cfg_attr(
    not(feature = "bevy_world_serialization"),
    allow(dead_code, reason = "only saves use it")
)]
pub(crate) struct HalfEntered {
    /// The last tick before it began.
    pub began_after: Tick,
    /// The resources that it adds.
    pub resources: Vec<&'static str>,
}

impl HalfEntered {
    /// Whether the section, or one of its hooks and observers, has spawned `entity`.
    pub fn contains(&self, world: &World, entity: Entity) -> bool {
        is_spawned_after(world, entity, self.began_after)
    }
}

pub(crate) fn is_spawned_after(world: &World, entity: Entity, tick: Tick) -> bool {
    let spawned = world.entities().entity_get_spawn_or_despawn_tick(entity);
    spawned.is_some_and(|spawned| spawned.is_newer_than(tick, world.read_change_tick()))
}

impl Records {
    pub fn of(world: &mut World) -> &mut Self {
        world.get_resource_or_init::<Self>().into_inner()
    }

    /// Has the loader look at `subscene` until it is at rest.
    pub fn wake(&mut self, subscene: Entity) {
        if self.busy.insert(subscene) {
            self.all.entry(subscene).or_default().progress_frame = self.frame;
        }
    }

    /// Notes that `subscene` has got further.
    pub fn note_progress(&mut self, subscene: Entity) {
        self.all.entry(subscene).or_default().progress_frame = self.frame;
    }

    /// The only way to change a subscene's stage. Returns whether the transition applied.
    pub fn apply(&mut self, subscene: Entity, transition: Transition) -> bool {
        let keeps_load = matches!(
            transition,
            Transition::SwitchedOn | Transition::SourceRead | Transition::MemberFound
        );
        let record = self.all.entry(subscene).or_default();
        let Some(next) = record.stage.after(transition) else {
            return false;
        };
        if next.is_emptying() && !keeps_load {
            record.load.set_content(None);
            record.load = Load::default();
            record.removal.steps = 0;
        }
        if next.is_at_rest() && !next.is_loaded() {
            record.assets = HeldAssets::default();
        }
        record.ever_loaded |= next.is_loaded();
        record.stage = next;
        record.progress_frame = self.frame;
        self.busy.insert(subscene);
        true
    }

    /// [`Self::apply`] for the target of a restore, where `None` is the whole game.
    #[cfg(feature = "bevy_world_serialization")]
    pub fn apply_to(&mut self, target: Option<Entity>, transition: Transition) {
        if let Some(subscene) = target {
            self.apply(subscene, transition);
        } else if let Some(next) = self.game.after(transition) {
            self.game = next;
        }
    }
}

impl Record {
    pub fn get(world: &World, subscene: Entity) -> Option<&Self> {
        world.get_resource::<Records>()?.all.get(&subscene)
    }

    pub fn get_mut(world: &mut World, subscene: Entity) -> &mut Self {
        Records::of(world).all.entry(subscene).or_default()
    }

    pub fn stage(&self) -> &Stage {
        &self.stage
    }

    pub fn stage_of(world: &World, subscene: Entity) -> &Stage {
        const UNLOADED: &Stage = &Stage::Unloaded;
        Self::get(world, subscene).map_or(UNLOADED, Self::stage)
    }
}

impl Load {
    /// A large scene takes long to drop, so a task drops what this replaces.
    pub fn set_content(&mut self, content: Option<Content>) {
        if let Some(old) = core::mem::replace(&mut self.content, content) {
            drop_in_background(old);
        }
    }
}
