use crossbeam_channel::Sender;

use super::{PhaseWriter, batch::Batch};
use crate::life::next_serial;

/// Records into a phase buffer from any thread, inside the ECS or not.
///
/// What it sends plays after the systems' commands, in the order of arrival. That order depends
/// on timing, so the determinism guarantee does not cover it.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_lifespan::{Harness, prelude::*};
/// use bevy_lifespan::InstantiatePhase;
///
/// let mut game = Harness::default();
/// let sender = game.world_mut().phase_sender::<InstantiatePhase>();
/// let worker = std::thread::spawn(move || {
///     sender.send(|buffer| _ = buffer.spawn(Lifecycle::default()))
/// });
/// worker.join().unwrap().expect("the world still exists");
/// assert_eq!(game.step().world().resource::<LifecycleStats>().births, 1);
/// ```
#[derive(Clone, Debug)]
pub struct PhaseSender(pub(super) Sender<Batch>);

/// The world that a [`PhaseSender`] records for has been dropped.
#[derive(Clone, Debug, thiserror::Error, PartialEq, Eq)]
#[error("the world that this sender records for has been dropped")]
#[non_exhaustive]
pub struct WorldGoneError;

impl PhaseSender {
    /// Sends the commands that `record` writes. They play together, in their order.
    pub fn send(&self, record: impl FnOnce(&mut PhaseWriter)) -> Result<(), WorldGoneError> {
        let mut writer = PhaseWriter::new(next_serial());
        record(&mut writer);
        let batch = Batch {
            schedule_start: u64::MAX,
            rank: u32::MAX,
            writers: vec![writer],
        };
        self.0.send(batch).map_err(|_| WorldGoneError)
    }
}
