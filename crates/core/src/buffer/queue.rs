use core::{
    marker::PhantomData,
    sync::atomic::{AtomicBool, Ordering},
};
use std::sync::Arc;

use bevy_ecs::prelude::*;
use crossbeam_channel::{Receiver, Sender};

use super::{
    Phase, PhaseSender,
    batch::Batch,
    playback::{Playback, Played},
};
use crate::order::ScheduleClock;

/// The batches that wait for one phase. Writers hold a channel, so they need no access.
#[derive(Clone)]
pub(crate) struct Queue {
    pub(super) sender: Sender<Batch>,
    receiver: Receiver<Batch>,
    /// Whether anything plays this phase.
    pub(super) is_played: Arc<AtomicBool>,
}

#[derive(Resource)]
struct QueueOf<P: Phase>(Queue, PhantomData<P>);

impl Queue {
    /// The queue of `P`, made on first use so that plugin order does not matter.
    pub fn of<P: Phase>(world: &mut World) -> &Self {
        let make = || {
            let (sender, receiver) = crossbeam_channel::unbounded();
            let queue = Self {
                sender,
                receiver,
                is_played: Arc::default(),
            };
            QueueOf::<P>(queue, PhantomData)
        };
        &world.get_resource_or_insert_with(make).into_inner().0
    }

    /// The queue of `P`, for the one who plays it.
    pub fn install<P: Phase>(world: &mut World) -> Self {
        let queue = Self::of::<P>(world).clone();
        queue.is_played.store(true, Ordering::Relaxed);
        queue
    }

    pub fn phase_sender(&self) -> PhaseSender {
        PhaseSender(self.sender.clone())
    }

    pub fn is_empty(&self) -> bool {
        self.receiver.is_empty()
    }

    /// Plays what waits now. What is recorded meanwhile waits for the next playback.
    pub fn play(&self, world: &mut World) -> Played {
        let mut batches = self.take();
        batches.sort_by_key(|batch| (batch.schedule_start, batch.rank));
        let mut playback = Playback::new(world);
        for batch in batches {
            let _playing = ScheduleClock::playing(playback.world, batch.schedule_start);
            batch.play(&mut playback);
        }
        playback.played
    }

    pub fn clear(&self) {
        drop(self.take());
    }

    /// Takes a counted number, so that a busy thread cannot keep a playback going.
    fn take(&self) -> Vec<Batch> {
        self.receiver.try_iter().take(self.receiver.len()).collect()
    }
}
