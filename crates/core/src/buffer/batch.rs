use super::{
    playback::Playback,
    writer::{PhaseWriter, Step},
};
use crate::storage::prefetch::{self, BLOCK};

/// What one system run recorded, and where it belongs in the order of playback.
pub(super) struct Batch {
    pub schedule_start: u64,
    pub rank: u32,
    pub writers: Vec<PhaseWriter>,
}

impl Batch {
    /// Plays its commands by sort key, then in the order of recording.
    pub fn play(mut self, playback: &mut Playback) {
        let writers = &mut self.writers;
        playback.begin_run(writers.first().map_or(0, PhaseWriter::run));
        let mut order = Vec::with_capacity(writers.iter().map(|w| w.segments.len()).sum());
        for (writer, recorded) in (0u32..).zip(&*writers) {
            let segments = (0u32..).zip(&recorded.segments);
            order.extend(segments.map(|(at, segment)| (segment.rank(), writer, at)));
        }
        order.sort_unstable_by_key(|&(rank, ..)| rank);
        let mut last_key = None;
        for block in order.chunks(BLOCK) {
            // The order of the keys is seldom that of the recording, or of the rows.
            for step in [Step::Segment, Step::Op, Step::Command] {
                for &(_, writer, segment) in block {
                    writers[writer as usize].prefetch(segment as usize, step);
                }
            }
            let moved = block.iter().filter_map(|&(_, writer, segment)| {
                writers[writer as usize].segments[segment as usize].moves
            });
            prefetch::removals(playback.world, moved);
            for &(_, writer, segment) in block {
                let writer = &mut writers[writer as usize];
                let key = writer.segments[segment as usize].key;
                if last_key.replace(key) != Some(key) {
                    playback.placeholders.begin_key(writer.run());
                }
                writer.play_segment(segment as usize, playback);
            }
        }
    }
}
