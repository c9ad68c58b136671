use core::{
    any::type_name,
    marker::PhantomData,
    ops::{Deref, DerefMut},
    sync::atomic::{AtomicBool, AtomicU32, Ordering},
};
use std::sync::Arc;

use bevy_ecs::{
    change_detection::Tick,
    prelude::*,
    system::{SystemAccess, SystemMeta, SystemParam, SystemParamValidationError},
    world::{DeferredWorld, unsafe_world_cell::UnsafeWorldCell},
};
use bevy_utils::Parallel;
use crossbeam_channel::Sender;

use super::{Phase, PhaseSender, PhaseWriter, Queue, SortKey, batch::Batch};
use crate::{
    life::next_serial,
    order::{Place, Probe, ScheduleClock},
};

/// A system parameter that records into the buffer of phase `P`. It derefs to [`PhaseWriter`].
///
/// Holding one adds no sync point and no conflict with other systems. Commands play in this
/// order, on any number of threads:
///
/// 1. by the order in which their schedules started;
/// 2. by their system's place in its schedule, with observers and one-shot systems last, in the
///    order in which they ran;
/// 3. those without a sort key, then those of [`parallel`](Self::parallel) writers by key;
/// 4. in the order of recording.
///
/// Most systems take it as [`InstantiateCommands`](crate::InstantiateCommands),
/// [`EndInitializeCommands`](crate::EndInitializeCommands) or
/// [`DestroyCommands`](crate::DestroyCommands), each of which has an example. For a buffer of your
/// own, see [`Phase`]. Nothing that it records happens before the buffer plays.
pub struct PhaseCommands<'s, P: Phase> {
    state: &'s mut WriterState,
    writer: PhaseWriter,
    segments: AtomicU32,
    phase: PhantomData<P>,
}

#[doc(hidden)]
pub struct WriterState {
    sender: Sender<Batch>,
    is_played: Arc<AtomicBool>,
    clock: ScheduleClock,
    /// `None` for observers, one-shot systems and schedules without our build pass.
    place: Option<Place>,
    /// Without a place, runs are ordered by when Bevy applies them.
    unapplied: Vec<Vec<PhaseWriter>>,
    threads: Parallel<PhaseWriter>,
}

impl<P: Phase> PhaseCommands<'_, P> {
    /// Records from inside a parallel loop:
    /// `buffer.parallel(entity, |buffer| buffer.destroy(entity))`.
    ///
    /// Give each item of the loop a key of its own, such as its entity. Commands that two
    /// threads record under one key at the same time have no fixed order.
    ///
    /// ```
    /// # use bevy_app::prelude::*;
    /// # use bevy_ecs::prelude::*;
    /// # use bevy_lifespan::{Harness, prelude::*};
    /// #[derive(Component)]
    /// struct Gun(u32);
    ///
    /// #[derive(Component)]
    /// struct Shot(u32);
    ///
    /// fn fire(guns: Query<&Gun>, buffer: InstantiateCommands) {
    ///     guns.par_iter().for_each(|gun| {
    ///         buffer.parallel(gun.0, |buffer| buffer.spawn(Shot(gun.0)));
    ///     });
    /// }
    ///
    /// let mut game = Harness::default();
    /// game.add_systems(Startup, fire).world_mut().spawn_batch([3, 1, 2].map(Gun));
    /// let world = game.step().world_mut();
    /// assert!(world.query::<&Shot>().iter(world).map(|shot| shot.0).eq([1, 2, 3]));
    /// ```
    ///
    /// # Panics
    ///
    /// If `record` calls this method again.
    pub fn parallel<R>(
        &self,
        key: impl Into<SortKey>,
        record: impl FnOnce(&mut PhaseWriter) -> R,
    ) -> R {
        let run = self.writer.run();
        let new_writer = || PhaseWriter::new(run);
        self.state.threads.scope_or(new_writer, |writer| {
            if writer.run() != run {
                *writer = PhaseWriter::new(run);
            }
            let number = self.segments.fetch_add(1, Ordering::Relaxed);
            writer.begin_segment(Some(key.into()), number);
            record(writer)
        })
    }

    /// A handle that records into this phase from other threads.
    pub fn sender(&self) -> PhaseSender {
        PhaseSender(self.state.sender.clone())
    }
}

impl<P: Phase> Deref for PhaseCommands<'_, P> {
    type Target = PhaseWriter;

    fn deref(&self) -> &PhaseWriter {
        &self.writer
    }
}

impl<P: Phase> DerefMut for PhaseCommands<'_, P> {
    fn deref_mut(&mut self) -> &mut PhaseWriter {
        &mut self.writer
    }
}

impl<P: Phase> Drop for PhaseCommands<'_, P> {
    // Bevy's `apply` would come too late for a round in the middle of this schedule.
    fn drop(&mut self) {
        let run = self.writer.run();
        let writers: Vec<_> = (self.state.threads.iter_mut())
            .chain([&mut self.writer])
            .filter(|writer| !writer.is_empty())
            .map(|writer| core::mem::replace(writer, PhaseWriter::new(run)))
            .collect();
        if writers.is_empty() {
            return;
        }
        match &self.state.place {
            Some(place) => self
                .state
                .submit(place.schedule_start(), place.rank, writers),
            None => self.state.unapplied.push(writers),
        }
    }
}

impl WriterState {
    fn submit(&self, schedule_start: u64, rank: u32, writers: Vec<PhaseWriter>) {
        // This fails only once the world has dropped its resources, when nothing would play.
        let _ = self.sender.send(Batch {
            schedule_start,
            rank,
            writers,
        });
    }

    fn submit_unapplied(&mut self) {
        for writers in core::mem::take(&mut self.unapplied) {
            self.submit(self.clock.now(), u32::MAX, writers);
        }
    }
}

#[expect(
    unsafe_code,
    reason = "`Deferred` would add a sync point, and `SystemParam` is unsafe to implement"
)]
// SAFETY: the parameter touches only its own state, never the world.
unsafe impl<P: Phase> SystemParam for PhaseCommands<'_, P> {
    type State = WriterState;
    type Item<'w, 's> = PhaseCommands<'s, P>;

    fn init_state(world: &mut World) -> WriterState {
        let clock = world.get_resource_or_init::<ScheduleClock>().clone();
        let queue = Queue::of::<P>(world);
        WriterState {
            sender: queue.sender.clone(),
            is_played: queue.is_played.clone(),
            clock,
            place: None,
            unapplied: Vec::new(),
            threads: Parallel::default(),
        }
    }

    fn init_access(_: &WriterState, _: &mut SystemMeta, _: &mut SystemAccess, _: &mut World) {}

    fn apply(state: &mut WriterState, _: &SystemMeta, world: &mut World) {
        state.submit_unapplied();
        if let Some(place) = Probe::take_place(world) {
            state.place = Some(place);
        }
    }

    fn queue(state: &mut WriterState, _: &SystemMeta, _: DeferredWorld) {
        state.submit_unapplied();
    }

    unsafe fn get_param<'w, 's>(
        state: &'s mut WriterState,
        _: &SystemMeta,
        _: UnsafeWorldCell<'w>,
        _: Tick,
    ) -> Result<PhaseCommands<'s, P>, SystemParamValidationError> {
        if !state.is_played.load(Ordering::Relaxed) {
            return Err(SystemParamValidationError::invalid::<Self>(format!(
                "nothing plays the buffer of `{}`. Add `LifecyclePlugins` to the app, and call \
                 `add_phase` for a phase of your own",
                type_name::<P>()
            )));
        }
        Ok(PhaseCommands {
            state,
            writer: PhaseWriter::new(next_serial()),
            segments: AtomicU32::new(1),
            phase: PhantomData,
        })
    }
}
