//! The timer of the hand-tuned subjects.

/// Counts `fuses` down in a loop that vectorises, and reports the rows that have run out.
pub fn count_down<T>(
    fuses: &mut [T],
    seconds: impl Fn(&mut T) -> &mut f32,
    delta: f32,
    mut expire: impl FnMut(usize),
) {
    const CHUNK: usize = 32;
    let mut count_chunk = |first: usize, chunk: &mut [T]| {
        let any = chunk.iter_mut().map(&seconds).fold(false, |any, left| {
            *left -= delta;
            any | (*left <= 0.0)
        });
        if any {
            let bits = chunk.iter_mut().map(&seconds).enumerate();
            let mut expired = bits.fold(0u32, |all, (i, left)| all | u32::from(*left <= 0.0) << i);
            while expired != 0 {
                expire(first + expired.trailing_zeros() as usize);
                expired &= expired - 1;
            }
        }
    };
    let (chunks, rest) = fuses.as_chunks_mut::<CHUNK>();
    for (index, chunk) in chunks.iter_mut().enumerate() {
        count_chunk(index * CHUNK, chunk);
    }
    count_chunk(chunks.len() * CHUNK, rest);
}
