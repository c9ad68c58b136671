use bevy_ecs::{
    entity::EntityHashSet, lifecycle::RemovedComponentEntity, message::MessageCursor, prelude::*,
    schedule::ScheduleLabel, system::SystemState,
};

use super::{
    arrivals::Arrivals,
    barrier::{HeldBack, can_initialize},
    flags::{InitializeEntity, InitializeSubSceneEntity},
    group::{InitializeSystemGroup, Initializing},
};
use crate::{
    enableable::{Enableable, WithEnabled},
    events::{GroupKind, RoundEvent},
    pass::{GroupSchedule, Pass, PassSlot},
    pause::{IgnorePause, is_fully_paused},
    phases::{Buffer, EndInitializePhase},
    presence::{EnteringPass, Presence},
    slots::Slots,
    stats::LifecycleStats,
    steps::Activity,
    storage::{
        EntityRow, FlagScan,
        hidden::{self, ShownEntities},
        recycle,
    },
};

type Flagged = Or<(
    WithEnabled<InitializeEntity>,
    WithEnabled<InitializeSubSceneEntity>,
)>;
type Flags = AnyOf<(
    &'static mut InitializeEntity,
    &'static mut InitializeSubSceneEntity,
)>;

/// Gathers the entities that wait to be initialized or to enter, and runs the group over them.
pub(crate) struct Initializer {
    pub buffer: Buffer,
    spawned: FlagScan<InitializeEntity>,
    loaded: FlagScan<InitializeSubSceneEntity>,
    ignoring_pause: QueryState<Entity, (Flagged, With<IgnorePause>)>,
    shown: ShownEntities,
    released: MessageCursor<RemovedComponentEntity>,
    flagged: Vec<EntityRow>,
    arrivals: Arrivals,
    flags: SystemState<Initializing<'static, 'static, Flags>>,
    births: Pass<InitializeSystemGroup>,
    births_slot: PassSlot<InitializeSystemGroup>,
    entries: Pass<EnteringPass>,
    entries_slot: PassSlot<EnteringPass>,
    passes: u64,
}

impl Initializer {
    pub fn new(world: &mut World) -> Self {
        Self {
            buffer: Buffer::install::<EndInitializePhase>(world),
            spawned: FlagScan::skipping_hidden(world),
            loaded: FlagScan::skipping_hidden(world),
            ignoring_pause: hidden::including_hidden(world, QueryState::new),
            shown: ShownEntities::default(),
            released: MessageCursor::default(),
            flagged: Vec::new(),
            arrivals: Arrivals::new(world),
            births: Pass::default(),
            births_slot: PassSlot::empty_between_passes(world),
            flags: SystemState::new(world),
            entries: Pass::default(),
            entries_slot: PassSlot::failing_between_passes(world),
            passes: 0,
        }
    }

    /// How many passes have run.
    pub fn passes(&self) -> u64 {
        self.passes
    }

    pub fn audit(&mut self) {
        self.spawned.audit();
        self.loaded.audit();
    }

    /// One pass, if anything is flagged or enters, then the buffer.
    pub fn step(&mut self, world: &mut World) -> Activity {
        self.gather(world);
        (self.arrivals).admit_all(world, &self.flagged, &mut self.entries);
        self.run_pass(world)
    }

    /// A pass over `entities` alone, and the buffer.
    pub fn step_for(&mut self, world: &mut World, entities: &[Entity]) {
        let rows = entities.iter().filter_map(|&e| EntityRow::find(world, e));
        self.flagged.extend(rows);
        (self.flagged).sort_unstable_by_key(|at| at.entity.index_u32());
        self.flagged.dedup_by_key(|at| at.entity);
        (self.arrivals).admit_only(world, &self.flagged, &mut self.entries);
        // Some are here only to enter.
        self.flagged.retain(|at| {
            (world.get(at.entity)).is_some_and(InitializeEntity::is_enabled)
                || (world.get(at.entity)).is_some_and(InitializeSubSceneEntity::is_enabled)
        });
        self.run_pass(world);
    }

    /// Whether a step would do anything.
    pub fn has_work(&mut self, world: &mut World) -> bool {
        self.gather(world);
        let has_births = !core::mem::take(&mut self.flagged).is_empty();
        if has_births {
            self.rewind();
        }
        has_births | self.arrivals.any_can_enter(world) | !self.buffer.queue.is_empty()
    }

    fn rewind(&mut self) {
        self.spawned.rewind();
        self.loaded.rewind();
    }

    fn any_released(&mut self, world: &World) -> bool {
        let held_back = world.component_id::<HeldBack>();
        held_back.is_some_and(|id| hidden::any_removed(world, id, &mut self.released))
    }

    fn gather(&mut self, world: &mut World) {
        // Showing or releasing an entity writes no flag, so the tables would look untouched.
        let any_shown = self.shown.any_since_last_call(world) | self.any_released(world);
        if any_shown {
            self.rewind();
        }
        if is_fully_paused(world) {
            // A loading screen should not pay each frame for everything that waits behind it.
            let flagged = self.ignoring_pause.iter(world);
            (self.flagged).extend(flagged.filter_map(|entity| EntityRow::find(world, entity)));
            self.rewind();
        } else {
            self.loaded.scan(world, &mut self.flagged);
            let any_loaded = !self.flagged.is_empty();
            let first_spawned = self.flagged.len();
            self.spawned.scan(world, &mut self.flagged);
            if any_loaded && self.flagged.len() > first_spawned {
                let mut seen = EntityHashSet::with_capacity(self.flagged.len());
                self.flagged.retain(|at| seen.insert(at.entity));
            }
        }
        let mut runs = self.flagged.chunk_by(|a, b| a.archetype == b.archetype);
        if !runs.all(|run| can_initialize(world, run[0].archetype)) {
            let runs = self.flagged.chunk_by(|a, b| a.archetype == b.archetype);
            let runs = runs.filter(|run| can_initialize(world, run[0].archetype));
            self.flagged = runs.flatten().copied().collect();
        }
        self.arrivals.retry_held_back(world, any_shown);
    }

    fn run_pass(&mut self, world: &mut World) -> Activity {
        self.births.extend(&self.flagged, ());
        recycle(&mut self.flagged);
        let runs = !self.births.entities().is_empty()
            || (!self.entries.entities().is_empty()
                && (world.get_resource::<Presence>()).is_some_and(|p| p.has_entering_system));
        if !self.entries.entities().is_empty() {
            Slots::emit(world, RoundEvent::Entered(self.entries.entities()));
        }
        if runs {
            self.run_group(world);
        } else {
            self.entries.clear();
        }
        Activity::worked_if(self.buffer.play(world) | runs)
    }

    fn run_group(&mut self, world: &mut World) {
        self.passes += 1;
        let group = GroupSchedule::new(world, InitializeSystemGroup.intern());
        let births = self.births_slot.open(&group, &mut self.births);
        let entries = self.entries_slot.open(&group, &mut self.entries);
        let (kind, born) = (GroupKind::Initialize, births.entities());
        world.get_resource_or_init::<LifecycleStats>().births += born.len() as u64;
        Slots::emit(world, RoundEvent::PassBegan(kind, born));
        group.run(world, [births.rows(), entries.rows()]);
        self.entries = self.entries_slot.close(entries);
        self.clear_flags(world);
        Slots::emit(world, RoundEvent::PassEnded(kind, born));
        self.births = self.births_slot.close(births);
    }

    /// Switches the flags of the pass off, without making the scans read their tables again.
    fn clear_flags(&mut self, world: &mut World) {
        let spawned = [&mut self.spawned, &mut self.arrivals.spawned];
        let loaded = [&mut self.loaded, &mut self.arrivals.loaded];
        let spawned = spawned.map(|scan| scan.is_up_to_date(world).then_some(scan));
        let loaded = loaded.map(|scan| scan.is_up_to_date(world).then_some(scan));
        if let Ok(mut pass) = self.flags.get_mut(world) {
            pass.iter_mut().for_each(|(spawned, loaded)| {
                if let Some(mut flag) = spawned.filter(|flag| flag.is_enabled()) {
                    flag.disable();
                }
                if let Some(mut flag) = loaded.filter(|flag| flag.is_enabled()) {
                    flag.disable();
                }
            });
        }
        (spawned.into_iter().flatten()).for_each(|scan| scan.skip_writes_so_far(world));
        (loaded.into_iter().flatten()).for_each(|scan| scan.skip_writes_so_far(world));
    }
}
