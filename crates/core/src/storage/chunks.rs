//! Tight loops over the rows of a table.

/// Rows tested at once, so that the test vectorises.
pub(crate) const CHUNK: usize = 64;

/// The indices in a chunk at which `test` holds, found without a branch for each row.
#[inline]
pub(crate) fn matching<T>(chunk: &[T], test: impl Fn(&T) -> bool) -> impl Iterator<Item = usize> {
    debug_assert!(chunk.len() <= CHUNK);
    let mut bytes = [0; CHUNK];
    for (byte, row) in bytes.iter_mut().zip(chunk) {
        *byte = u8::from(test(row));
    }
    let mut bits = low_bits(&bytes);
    core::iter::from_fn(move || {
        let index = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        index
    })
}

/// One bit for each of `bytes`, which are zero or one.
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
#[expect(
    unsafe_code,
    reason = "a frame with 1% of churn takes about a tenth less time"
)]
#[inline(always)]
fn low_bits(bytes: &[u8; CHUNK]) -> u64 {
    use core::arch::x86_64::{_mm_loadu_si128, _mm_movemask_epi8, _mm_slli_epi16};

    (bytes.as_chunks::<16>().0.iter()).rfold(0, |bits, sixteen| {
        let sixteen = sixteen.as_ptr().cast();
        // SAFETY: the target has SSE2, and the load reads those sixteen bytes at any alignment.
        let mask = unsafe { _mm_movemask_epi8(_mm_slli_epi16::<7>(_mm_loadu_si128(sixteen))) };
        bits << 16 | u64::from(mask.cast_unsigned())
    })
}

/// One bit for each of `bytes`, which are zero or one.
#[cfg(not(all(target_arch = "x86_64", target_feature = "sse2")))]
#[inline(always)]
fn low_bits(bytes: &[u8; CHUNK]) -> u64 {
    /// Multiplying by this gathers the low bit of each of eight bytes in the top byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;

    bytes.as_chunks().0.iter().rfold(0, |bits, &eight| {
        bits << 8 | u64::from_le_bytes(eight).wrapping_mul(GATHER) >> 56
    })
}

/// Whether `test` holds for any row. `Iterator::any` would stop early, and so not vectorise.
#[inline]
pub(crate) fn any<T>(rows: &[T], test: impl Fn(&T) -> bool) -> bool {
    rows.iter().fold(false, |any, row| any | test(row))
}

/// Visits the indices at which `test` holds, for a column in which that is rare.
#[inline]
pub(crate) fn each_matching<T>(
    column: &[T],
    test: impl Fn(&T) -> bool,
    mut visit: impl FnMut(usize),
) {
    let (chunks, rest) = column.as_chunks::<CHUNK>();
    for (first, chunk) in (0..).step_by(CHUNK).zip(chunks) {
        if any(chunk, &test) {
            matching(chunk, &test).for_each(|row| visit(first + row));
        }
    }
    matching(rest, &test).for_each(|row| visit(chunks.len() * CHUNK + row));
}
