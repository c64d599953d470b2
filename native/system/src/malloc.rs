//! Making `malloc` give back what it keeps for each thread.

use std::hint::black_box;
use std::thread;

use crate::memory::{set_malloc_trimming, trim_malloc};

/// Freeing a block of over 64 KiB makes glibc trim the heap that it came from.
const TRIMMING_BLOCK_BYTES: usize = 96 << 10;

/// glibc has at most this many heaps on a device with four cores.
const HEAPS: u32 = 32;

/// Gives back the free end of this thread's heap, which [`trim_malloc`] leaves.
pub fn trim_own_heap() {
    black_box(Vec::<u8>::with_capacity(TRIMMING_BLOCK_BYTES));
}

/// Gives back all that is free, also what threads that have ended left behind.
/// From here on, what `malloc` keeps does not depend on the blocks that it has seen.
pub fn reset() {
    set_malloc_trimming(true);
    // glibc raises this limit to the largest block that was freed. This is its first value.
    // SAFETY: `mallopt` takes the allocator's lock, and the size is one that it accepts.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 128 << 10)
    };
    // First, since this joins small free blocks to the ends of their heaps.
    trim_malloc();
    trim_heaps(HEAPS);
}

/// A new thread takes a heap that no other has, so each lives until the last has had its turn.
fn trim_heaps(others: u32) {
    trim_own_heap();
    if others > 0 {
        let next = thread::Builder::new().spawn(move || trim_heaps(others - 1));
        let _ = next.map(thread::JoinHandle::join);
    }
}
