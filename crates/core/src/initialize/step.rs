use bevy_ecs::{archetype::ArchetypeId, prelude::*, schedule::ScheduleLabel, system::SystemState};

use super::{InitializeEntity, InitializeSubSceneEntity, InitializeSystemGroup, Initializing};
use crate::{
    enableable::{Enableable, WithEnabled},
    events::GroupKind,
    pass::{Pass, PassSlot},
    pause::{IgnorePause, is_fully_paused},
    phases::{Buffer, EndInitializePhase},
    stats::LifecycleStats,
    steps::Activity,
    storage::hidden::{self, ShownEntities},
    storage::{EntityRow, FlagScan, recycle},
};

type Flagged = Or<(
    WithEnabled<InitializeEntity>,
    WithEnabled<InitializeSubSceneEntity>,
)>;
type Flags = AnyOf<(
    &'static mut InitializeEntity,
    &'static mut InitializeSubSceneEntity,
)>;

/// Gathers the entities that wait to be initialized, and runs the group over them.
pub(crate) struct Initializer {
    pub buffer: Buffer,
    spawned: FlagScan<InitializeEntity>,
    loaded: FlagScan<InitializeSubSceneEntity>,
    ignoring_pause: QueryState<Entity, (Flagged, With<IgnorePause>)>,
    shown: ShownEntities,
    flags: SystemState<Initializing<'static, 'static, Flags>>,
    slot: PassSlot<InitializeSystemGroup>,
    pass: Pass<InitializeSystemGroup>,
    flagged: Vec<EntityRow>,
    passes: u64,
}

impl Initializer {
    pub fn new(world: &mut World) -> Self {
        Self {
            buffer: Buffer::install::<EndInitializePhase>(world),
            spawned: FlagScan::new(world),
            loaded: FlagScan::new(world),
            ignoring_pause: hidden::including_hidden(world, QueryState::new),
            shown: ShownEntities::default(),
            slot: PassSlot::install(world),
            flags: SystemState::new(world),
            pass: Pass::default(),
            flagged: Vec::new(),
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

    /// One pass, if anything is flagged, then the buffer.
    pub fn step(&mut self, world: &mut World) -> Activity {
        self.gather(world);
        self.run_pass(world)
    }

    /// A pass over `entities` alone, and the buffer.
    pub fn step_for(&mut self, world: &mut World, entities: &[Entity]) {
        let mut entities = entities.to_vec();
        entities.sort_unstable_by_key(|entity| entity.index_u32());
        entities.dedup();
        (self.flagged).extend(
            entities
                .into_iter()
                .filter_map(|e| EntityRow::find(world, e)),
        );
        self.fill_pass(world);
        self.run_pass(world);
    }

    /// Whether a step would do anything.
    pub fn has_work(&mut self, world: &mut World) -> bool {
        self.gather(world);
        let has_pass = !core::mem::take(&mut self.pass).entities().is_empty();
        if has_pass {
            self.rewind();
        }
        has_pass || !self.buffer.queue.is_empty()
    }

    fn rewind(&mut self) {
        self.spawned.rewind();
        self.loaded.rewind();
    }

    fn gather(&mut self, world: &mut World) {
        // Showing an entity writes no flag, so the tables would look untouched.
        if self.shown.any_since_last_call(world) {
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
                let mut seen = bevy_ecs::entity::EntityHashSet::with_capacity(self.flagged.len());
                self.flagged.retain(|at| seen.insert(at.entity));
            }
        }
        self.fill_pass(world);
    }

    fn fill_pass(&mut self, world: &World) {
        self.pass.reserve(self.flagged.len());
        for run in self.flagged.chunk_by(|a, b| a.archetype == b.archetype) {
            if !hidden::is_hidden(world, &world.archetypes()[run[0].archetype]) {
                run.iter().for_each(|&at| self.pass.push(at, ()));
            }
        }
        recycle(&mut self.flagged);
    }

    fn run_pass(&mut self, world: &mut World) -> Activity {
        let births = self.pass.entities().len();
        if births > 0 {
            self.passes += 1;
            world.get_resource_or_init::<LifecycleStats>().births += births as u64;
            let finish = |world: &mut World| {
                self.spawned.unnoticed(world, |world| {
                    self.loaded
                        .unnoticed(world, |world| clear_flags(&mut self.flags, world));
                });
            };
            let group = InitializeSystemGroup.intern();
            self.slot.run(
                world,
                GroupKind::Initialize,
                group,
                &mut self.pass,
                |_| {},
                finish,
            );
        }
        Activity::worked_if(self.buffer.play(world) | (births > 0))
    }
}

/// Whether a pass that began now would take the flagged entities of `archetype`.
pub(crate) fn can_initialize(world: &World, archetype: ArchetypeId) -> bool {
    let archetype = &world.archetypes()[archetype];
    let ignores_pause =
        || (world.component_id::<IgnorePause>()).is_some_and(|id| archetype.contains(id));
    !hidden::is_hidden(world, archetype) && (!is_fully_paused(world) || ignores_pause())
}

fn clear_flags(flags: &mut SystemState<Initializing<'static, 'static, Flags>>, world: &mut World) {
    let Ok(mut pass) = flags.get_mut(world) else {
        return;
    };
    pass.iter_mut().for_each(|(spawned, loaded)| {
        if let Some(mut flag) = spawned.filter(|flag| flag.is_enabled()) {
            flag.disable();
        }
        if let Some(mut flag) = loaded.filter(|flag| flag.is_enabled()) {
            flag.disable();
        }
    });
}
