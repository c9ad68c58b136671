use core::any::{Any, TypeId};

use bevy_ecs::{bundle::NoBundleEffect, prelude::*};
use bevy_platform::cell::SyncCell;

use super::{
    Placeholder, Placeholders, SortKey, Target, placeholder::TargetKind, playback::Playback,
};
use crate::{
    enableable::Enableable,
    storage::{prefetch, spawn_all},
};

/// Records commands for a phase buffer. They take effect when the buffer plays.
///
/// A command whose target is gone by then is dropped and counted, and the rest still run.
///
/// A system gets these methods through [`InstantiateCommands`](crate::InstantiateCommands) or
/// another [`PhaseCommands`](crate::PhaseCommands). A plain `spawn` adds no flag, so put
/// [`Lifecycle`](crate::Lifecycle) in the bundle if the groups should see the entity.
///
/// ```
/// # use bevy_app::prelude::*;
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// let mut game = Harness::default();
/// let gone = game.world_mut().spawn_empty().id();
/// game.world_mut().despawn(gone);
///
/// game.add_systems(Startup, move |mut buffer: InstantiateCommands| {
///     buffer.insert(gone, Name::new("too late"));
///     let ship = buffer.spawn(Lifecycle::default());
///     let turret = buffer.spawn(Lifecycle::default());
///     buffer.relate::<LinkedTo>(turret, ship);
/// });
/// let stats = game.step().world().resource::<LifecycleStats>();
/// assert_eq!((stats.births, stats.dropped_commands), (2, 1));
/// ```
pub struct PhaseWriter {
    /// The serial of this system run, for placeholders, and to tell which lives it knew.
    run: u64,
    /// One vector for each type of command, so that no command needs a box.
    lanes: SyncCell<Vec<(TypeId, Box<dyn Lane>)>>,
    ops: Vec<Op>,
    pub(super) segments: Vec<Segment>,
    spawns_in_segment: u32,
}

/// Commands recorded in a row under one sort key.
pub(super) struct Segment {
    pub key: Option<SortKey>,
    /// Counts the segments of one system run, across its threads.
    pub number: u32,
    first_op: u32,
    /// An entity that it is likely to move to another table.
    pub moves: Option<Entity>,
}

impl Segment {
    /// Its key and then its number, as one integer, so that comparing two takes no branch.
    pub fn rank(&self) -> u128 {
        // No key has rank 0: the bits of a negative one begin with a one.
        self.key.map_or(0, SortKey::rank) << u32::BITS | u128::from(self.number)
    }
}

#[derive(Clone, Copy)]
struct Op {
    lane: u32,
    index: u32,
}

/// See [`PhaseWriter::prefetch`].
#[derive(Clone, Copy)]
pub(super) enum Step {
    Segment,
    Op,
    Command,
}

trait Lane: Any + Send {
    fn play(&mut self, index: usize, playback: &mut Playback);

    fn prefetch(&self, index: usize);
}

impl<C: FnOnce(&mut Playback) + Send + 'static> Lane for Vec<Option<C>> {
    fn play(&mut self, index: usize, playback: &mut Playback) {
        if let Some(command) = self[index].take() {
            command(playback);
        }
    }

    fn prefetch(&self, index: usize) {
        let command = self.as_ptr().wrapping_add(index);
        prefetch::line(command);
        prefetch::line(command.wrapping_add(1).wrapping_byte_sub(1));
    }
}

impl PhaseWriter {
    /// Spawns an entity. Its id is given at playback; until then the placeholder stands for it.
    pub fn spawn(&mut self, bundle: impl Bundle) -> Placeholder {
        self.record_spawn(move |playback| Some(playback.spawn(bundle)))
    }

    /// Spawns an entity whose components name other new entities:
    /// `buffer.spawn_with(move |ids| Homing(ids.get(target)))`.
    pub fn spawn_with<B: Bundle>(
        &mut self,
        build: impl FnOnce(&Placeholders) -> B + Send + 'static,
    ) -> Placeholder {
        self.record_spawn(move |playback| {
            let bundle = playback.resolve(build)?;
            Some(playback.spawn(bundle))
        })
    }

    /// Spawns an entity for each bundle. This is the fastest way to spawn many.
    pub fn spawn_batch<B>(&mut self, bundles: impl IntoIterator<Item = B>)
    where
        B: Bundle<Effect: NoBundleEffect>,
    {
        let bundles: Vec<B> = bundles.into_iter().collect();
        if !bundles.is_empty() {
            self.record(move |playback| {
                let spawned = spawn_all(playback.world, bundles);
                playback.drop_old_links::<B>(&spawned);
            });
        }
    }

    /// Inserts components, replacing those that are there.
    pub fn insert(&mut self, target: impl Into<Target>, bundle: impl Bundle) {
        self.record_move(target.into(), move |playback, entity| {
            playback.insert(entity, bundle)
        });
    }

    /// Inserts components that name new entities. See [`Self::spawn_with`].
    pub fn insert_with<B: Bundle>(
        &mut self,
        target: impl Into<Target>,
        build: impl FnOnce(&Placeholders) -> B + Send + 'static,
    ) {
        let target = target.into();
        self.record(move |playback| {
            if let Some(entity) = playback.living(target)
                && let Some(bundle) = playback.resolve(build)
            {
                playback.insert(entity, bundle);
            }
        });
    }

    /// Removes the components of `B` that are there.
    pub fn remove<B: Bundle>(&mut self, target: impl Into<Target>) {
        self.record_move(target.into(), |playback, entity| {
            playback.world.entity_mut(entity).remove::<B>();
        });
    }

    /// Enables the target's `T`, if it has one.
    pub fn enable<T: Enableable>(&mut self, target: impl Into<Target>) {
        self.switch::<T>(target.into(), true);
    }

    /// Disables the target's `T`, if it has one.
    pub fn disable<T: Enableable>(&mut self, target: impl Into<Target>) {
        self.switch::<T>(target.into(), false);
    }

    /// Inserts the relationship `R` from `member` to `owner`, such as `ChildOf` or `LinkedTo`.
    /// It is dropped if either is gone.
    pub fn relate<R: bevy_ecs::relationship::Relationship>(
        &mut self,
        member: impl Into<Target>,
        owner: impl Into<Target>,
    ) {
        let (member, owner) = (member.into(), owner.into());
        self.record(move |playback| {
            if let Some(member) = playback.living(member)
                && let Some(owner) = playback.living(owner)
            {
                playback.world.entity_mut(member).insert(R::from(owner));
            }
        });
    }

    /// Queues any Bevy [`Command`]. An error that it returns goes to Bevy's error handler.
    pub fn queue(&mut self, command: impl Command) {
        self.record(move |playback| {
            command.handle_error().apply(playback.world);
            playback.world.flush();
        });
    }

    fn switch<T: Enableable>(&mut self, target: Target, enabled: bool) {
        self.record_on(target, move |mut entity| {
            if let Some(mut flag) = entity.get_mut::<T>() {
                flag.set_enabled(enabled);
            }
        });
    }

    fn record_move(
        &mut self,
        target: Target,
        change: impl FnOnce(&mut Playback, Entity) + Send + 'static,
    ) {
        self.record(move |playback| {
            if let Some(entity) = playback.living(target) {
                change(playback, entity);
            }
        });
        if let (Some(segment), TargetKind::Entity(entity)) = (self.segments.last_mut(), target.0) {
            segment.moves = Some(entity);
        }
    }

    /// Records a change to one entity.
    pub(crate) fn record_on(
        &mut self,
        target: impl Into<Target>,
        change: impl FnOnce(EntityWorldMut) + Send + 'static,
    ) {
        let target = target.into();
        self.record(move |playback| {
            if let Some(entity) = playback.living(target) {
                change(playback.world.entity_mut(entity));
            }
        });
    }

    /// Records a command that makes the entity behind a new placeholder.
    pub(crate) fn record_spawn(
        &mut self,
        spawn: impl FnOnce(&mut Playback) -> Option<Entity> + Send + 'static,
    ) -> Placeholder {
        self.record(move |playback| {
            let slot = playback.placeholders.reserve();
            if let Some(entity) = spawn(playback) {
                playback.placeholders.fill(slot, entity);
            }
        });
        self.spawns_in_segment += 1;
        Placeholder {
            run: self.run,
            segment: self.segments.last().map_or(0, |segment| segment.number),
            index: self.spawns_in_segment - 1,
        }
    }

    pub(crate) fn record<C: FnOnce(&mut Playback) + Send + 'static>(&mut self, command: C) {
        if self.segments.is_empty() {
            self.begin_segment(None, 0);
        }
        let lanes = self.lanes.get();
        let kind = TypeId::of::<C>();
        let lane = lanes
            .iter()
            .position(|(id, _)| *id == kind)
            .unwrap_or_else(|| {
                lanes.push((kind, Box::new(Vec::<Option<C>>::new())));
                lanes.len() - 1
            });
        let commands: &mut dyn Any = &mut *lanes[lane].1;
        let commands: &mut Vec<Option<C>> = commands
            .downcast_mut()
            .expect("a lane holds the type that it is filed under");
        self.ops.push(Op {
            lane: lane as u32,
            index: commands.len() as u32,
        });
        commands.push(Some(command));
    }

    pub(super) fn new(run: u64) -> Self {
        Self {
            run,
            lanes: SyncCell::new(Vec::new()),
            ops: Vec::new(),
            segments: Vec::new(),
            spawns_in_segment: 0,
        }
    }

    pub(super) fn run(&self) -> u64 {
        self.run
    }

    pub(super) fn is_empty(&self) -> bool {
        self.ops.is_empty()
    }

    pub(super) fn begin_segment(&mut self, key: Option<SortKey>, number: u32) {
        let first_op = self.ops.len() as u32;
        self.segments.pop_if(|last| last.first_op == first_op);
        self.segments.push(Segment {
            key,
            number,
            first_op,
            moves: None,
        });
        self.spawns_in_segment = 0;
    }

    /// The three steps that lead to a segment's first command. Each needs the memory that the one
    /// before has asked for, so a block of segments takes one step at a time.
    pub(super) fn prefetch(&mut self, segment: usize, step: Step) {
        let first_op = || self.segments[segment].first_op as usize;
        match step {
            Step::Segment => {
                let segment = self.segments.as_ptr().wrapping_add(segment);
                // The next one tells where this one ends.
                prefetch::line(segment);
                prefetch::line(segment.wrapping_add(1));
            }
            Step::Op => prefetch::line(self.ops.as_ptr().wrapping_add(first_op())),
            Step::Command => {
                if let Some(op) = self.ops.get(first_op()) {
                    self.lanes.get()[op.lane as usize]
                        .1
                        .prefetch(op.index as usize);
                }
            }
        }
    }

    pub(super) fn play_segment(&mut self, segment: usize, playback: &mut Playback) {
        let start = self.segments[segment].first_op as usize;
        let end =
            (self.segments.get(segment + 1)).map_or(self.ops.len(), |next| next.first_op as usize);
        playback
            .placeholders
            .begin_segment(self.segments[segment].number);
        let lanes = self.lanes.get();
        for op in &self.ops[start..end] {
            playback.run(|playback| lanes[op.lane as usize].1.play(op.index as usize, playback));
        }
    }
}
