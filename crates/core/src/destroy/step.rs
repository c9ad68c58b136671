use bevy_ecs::{prelude::*, schedule::ScheduleLabel, system::SystemState};

use super::{
    DestroySystemGroup, Destroying, Disposers, Ghost, Sentence, Sentences, WorldRole, despawn,
    walk::Walk,
};
use crate::{
    death::Standing,
    destroy_flag::DestroyEntity,
    hooks::{GroupKind, Happening, Hooks},
    initialize::Initializer,
    located::Located,
    pass::{FlagScan, Pass, PassSlot, recycle},
    phases::{Buffer, DestroyPhase},
    stats::LifecycleStats,
};

/// The rounds that are left. An extra pass inside a round uses one up too.
pub(crate) struct RoundBudget(pub u32);

impl RoundBudget {
    pub fn take(&mut self) -> bool {
        let has_one = self.0 > 0;
        self.0 -= u32::from(has_one);
        has_one
    }
}

/// Gathers the marked entities and what they own, runs the group over them and despawns them.
pub(crate) struct Destroyer {
    pub buffer: Buffer,
    scan: FlagScan<DestroyEntity>,
    walk: Walk,
    slot: PassSlot<DestroySystemGroup>,
    flags: SystemState<Destroying<'static, 'static, &'static mut DestroyEntity>>,
    pass: Pass<DestroySystemGroup>,
    marked: Vec<Located>,
    sentences: Vec<Sentence>,
}

impl Destroyer {
    pub fn new(world: &mut World) -> Self {
        Self {
            buffer: Buffer::serve::<DestroyPhase>(world),
            scan: FlagScan::new(world),
            walk: Walk::new(world),
            slot: PassSlot::serve(world),
            flags: SystemState::new(world),
            pass: Pass::default(),
            marked: Vec::new(),
            sentences: Vec::new(),
        }
    }

    pub fn audit(&mut self) {
        self.scan.audit();
    }

    /// Runs `during` as if nothing could be initialized any more.
    pub fn without_births(&mut self, during: impl FnOnce(&mut Self)) {
        self.walk.births_are_over = true;
        during(self);
        self.walk.births_are_over = false;
    }

    /// Serves what is marked now, and plays the buffer. Returns whether there was anything to do.
    pub fn step(
        &mut self,
        world: &mut World,
        initializer: &mut Initializer,
        budget: &mut RoundBudget,
    ) -> bool {
        let mut worked = false;
        self.gather(world);
        while self.initialize_unborn(world, initializer, budget) {
            // An initialize system may have cancelled a mark, or made new links.
            worked = true;
            self.gather(world);
        }
        worked |= !self.walk.doomed.is_empty();
        if self.serve(world) {
            worked = true;
            self.walk.repeat(world);
            self.serve_latecomers(world, initializer, budget);
        }
        self.finish(world);
        worked
    }

    /// Whether a step would do anything.
    pub fn has_work(&mut self, world: &mut World) -> bool {
        self.gather(world);
        let has_work = !self.walk.doomed.is_empty() || !self.walk.unborn.is_empty();
        self.walk.clear();
        self.scan.rewind();
        has_work || !self.buffer.queue.is_empty()
    }

    /// Despawns the marked entities without running the group.
    pub fn remove_unseen(&mut self, world: &mut World) {
        self.gather(world);
        for doomed in &mut self.walk.doomed {
            doomed.standing = Standing::NeverInitialized;
        }
        self.despawn(world);
    }

    fn gather(&mut self, world: &mut World) {
        if let Some(mut pending) = world.get_resource_mut::<Sentences>() {
            let new = core::mem::take(&mut pending.list);
            if self.sentences.is_empty() {
                self.sentences = new;
            } else {
                self.sentences.extend(new);
            }
        }
        self.scan.scan(world, &mut self.marked);
        if self.marked.is_empty() && self.sentences.is_empty() {
            return self.walk.clear();
        }
        self.walk.start(world, &self.marked, &self.sentences);
        recycle(&mut self.marked);
        if core::mem::take(&mut self.walk.left_marks) || !self.walk.unborn.is_empty() {
            self.scan.rewind();
        }
    }

    fn initialize_unborn(
        &mut self,
        world: &mut World,
        initializer: &mut Initializer,
        budget: &mut RoundBudget,
    ) -> bool {
        let runs = !self.walk.unborn.is_empty() && budget.take();
        if runs {
            initializer.step_for(world, &mut self.walk.unborn);
        }
        runs
    }

    /// Serves what was linked to a dying owner during the pass, while that owner can be read.
    fn serve_latecomers(
        &mut self,
        world: &mut World,
        initializer: &mut Initializer,
        budget: &mut RoundBudget,
    ) {
        loop {
            if !self.initialize_unborn(world, initializer, budget) {
                if self.walk.waiting == 0 {
                    return;
                }
                if !budget.take() {
                    self.walk.group_is_closed = true;
                    return self.walk.repeat(world);
                }
                self.serve(world);
            }
            self.walk.repeat(world);
        }
    }

    /// One pass over the waiting entities, then the buffer. Returns whether either ran.
    fn serve(&mut self, world: &mut World) -> bool {
        let deaths = core::mem::take(&mut self.walk.waiting);
        if deaths > 0 {
            // Those that were found by their own mark show their reason already.
            let mut any_unmarked = !self.sentences.is_empty();
            self.pass.reserve(deaths);
            for doomed in &mut self.walk.doomed {
                if doomed.standing == Standing::Waiting {
                    doomed.standing = Standing::Served;
                    any_unmarked |= doomed.owner.is_some();
                    self.pass.push(doomed.located(), doomed.death());
                }
            }
            world.get_resource_or_init::<LifecycleStats>().deaths += deaths as u64;
            let prepare = |world: &mut World| {
                if any_unmarked && let Ok(mut flags) = self.flags.get_mut(world) {
                    (flags.with_deaths_mut())
                        .for_each(|(mut flag, death)| flag.reason = Some(death.reason));
                }
            };
            let group = DestroySystemGroup.intern();
            self.slot.run(
                world,
                GroupKind::Destroy,
                group,
                &mut self.pass,
                prepare,
                |_| {},
            );
        }
        self.buffer.play(world) | (deaths > 0)
    }

    fn finish(&mut self, world: &mut World) {
        if !self.walk.doomed.is_empty() {
            let doomed = &self.walk.doomed;
            let changed = Hooks::each(
                world,
                |hooks| &hooks.before_despawn,
                |world, hook| hook(world, doomed),
            ) | Disposers::run(world, &self.walk);
            if changed {
                self.walk.group_is_closed = true;
                self.walk.repeat(world);
            }
        }
        self.despawn(world);
    }

    fn despawn(&mut self, world: &mut World) {
        if !self.walk.doomed.is_empty() {
            Hooks::tell(world, Happening::Despawning(&self.walk.doomed));
            despawn::despawn_doomed(world, &self.walk);
        }
        self.walk.clear();
        self.forget_served_requests(world);
    }

    /// Keeps the requests that wait for a later round.
    fn forget_served_requests(&mut self, world: &mut World) {
        Disposers::forget_ended_requests(world);
        let is_client = world.get_resource::<WorldRole>() == Some(&WorldRole::Client);
        self.sentences.retain(|sentence| {
            Located::find(world, sentence.entity).is_some()
                && (sentence.ends_ghost
                    || !is_client
                    || world.get::<Ghost>(sentence.entity).is_none())
        });
        if self.sentences.is_empty() {
            recycle(&mut self.sentences);
        }
    }
}
