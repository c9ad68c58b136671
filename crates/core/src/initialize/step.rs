use bevy_ecs::{prelude::*, schedule::ScheduleLabel, system::SystemState};

use super::{InitializeEntity, InitializeSubSceneEntity, InitializeSystemGroup, Initializing};
use crate::{
    enableable::{Enableable, WithEnabled},
    hidden::{self, ShownEntities},
    hooks::GroupKind,
    located::Located,
    pass::{FlagScan, Pass, PassSlot, recycle},
    pause::{IgnorePause, is_fully_paused},
    phases::{Buffer, EndInitializePhase},
    stats::LifecycleStats,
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
    flagged: Vec<Located>,
}

impl Initializer {
    pub fn new(world: &mut World) -> Self {
        Self {
            buffer: Buffer::serve::<EndInitializePhase>(world),
            spawned: FlagScan::new(world),
            loaded: FlagScan::new(world),
            ignoring_pause: hidden::including_hidden(world, QueryState::new),
            shown: ShownEntities::default(),
            slot: PassSlot::serve(world),
            flags: SystemState::new(world),
            pass: Pass::default(),
            flagged: Vec::new(),
        }
    }

    /// Whether a pass that began now would take `entity`, if it is flagged.
    pub fn can_serve(world: &World, entity: EntityRef) -> bool {
        !hidden::is_hidden(world, entity.archetype())
            && (!is_fully_paused(world) || entity.contains::<IgnorePause>())
    }

    pub fn audit(&mut self) {
        self.spawned.audit();
        self.loaded.audit();
    }

    /// One pass, if anything is flagged, then the buffer. Returns whether either did anything.
    pub fn step(&mut self, world: &mut World) -> bool {
        self.gather(world);
        self.serve(world)
    }

    /// A pass over `entities` alone, and the buffer.
    pub fn step_for(&mut self, world: &mut World, entities: &mut Vec<Entity>) {
        entities.sort_unstable_by_key(|entity| entity.index_u32());
        entities.dedup();
        (self.flagged).extend(entities.drain(..).filter_map(|e| Located::find(world, e)));
        self.fill_pass(world);
        self.serve(world);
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
            (self.flagged).extend(flagged.filter_map(|entity| Located::find(world, entity)));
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

    fn serve(&mut self, world: &mut World) -> bool {
        let births = self.pass.entities().len();
        if births > 0 {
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
        self.buffer.play(world) | (births > 0)
    }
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
