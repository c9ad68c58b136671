//! The system's allocator, counting on request.

#![expect(unsafe_code, reason = "`GlobalAlloc` is unsafe to implement")]

use core::sync::atomic::{AtomicBool, AtomicIsize, AtomicUsize, Ordering::Relaxed};
use std::alloc::{GlobalAlloc, Layout, System};

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// Off while anything is timed.
static IS_COUNTING: AtomicBool = AtomicBool::new(false);
static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);
static BYTES: AtomicIsize = AtomicIsize::new(0);
static PEAK: AtomicIsize = AtomicIsize::new(0);

/// What happened to the heap, on all threads.
pub struct Usage {
    /// Allocations and reallocations.
    pub allocations: usize,
    /// How much the live heap grew.
    pub bytes: isize,
    /// The most that it had grown at any moment.
    pub peak: isize,
}

pub fn usage_of(work: impl FnOnce()) -> Usage {
    IS_COUNTING.store(true, Relaxed);
    work();
    IS_COUNTING.store(false, Relaxed);
    Usage {
        allocations: ALLOCATIONS.swap(0, Relaxed),
        bytes: BYTES.swap(0, Relaxed),
        peak: PEAK.swap(0, Relaxed),
    }
}

struct Counting;

fn count(old_size: usize, new_size: usize) {
    if IS_COUNTING.load(Relaxed) {
        ALLOCATIONS.fetch_add(usize::from(new_size > 0), Relaxed);
        let growth = new_size.cast_signed() - old_size.cast_signed();
        PEAK.fetch_max(BYTES.fetch_add(growth, Relaxed) + growth, Relaxed);
    }
}

// SAFETY: every call goes unchanged to `System`.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(0, layout.size());
        // SAFETY: the caller's contract is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        count(layout.size(), 0);
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        count(layout.size(), new_size);
        // SAFETY: as above.
        unsafe { System.realloc(pointer, layout, new_size) }
    }
}
