//! Keeps page faults, which cost several times more than the tracker, out of the timings.

use std::hint::black_box;

use crate::scenarios::threads::ThreadGroup;

/// glibc's default for both settings.
const DEFAULT_BYTES: i32 = 128 << 10;
/// The size of a thread's heaps. With less padding, glibc unmaps each one as soon as it is empty.
const THREAD_HEAP_BYTES: i32 = 64 << 20;
/// Freeing a block of over 64 KiB makes glibc trim the heap that it came from.
const TRIMMING_BLOCK_BYTES: usize = 96 << 10;

/// While this lives, `malloc` gives no memory back to the system.
pub(super) struct Untrimmed<'a>(&'a ThreadGroup<'a>);

impl<'a> Untrimmed<'a> {
    pub(super) fn new(group: &'a ThreadGroup) -> Self {
        set_trimming(i32::MAX, THREAD_HEAP_BYTES);
        Self(group)
    }
}

impl Drop for Untrimmed<'_> {
    fn drop(&mut self) {
        set_trimming(DEFAULT_BYTES, DEFAULT_BYTES);
        let _ = self.0.run(|_| {
            black_box(Vec::<u8>::with_capacity(TRIMMING_BLOCK_BYTES));
            Ok(())
        });
        crate::memory::trim_malloc();
    }
}

#[cfg(target_env = "gnu")]
fn set_trimming(threshold: i32, padding: i32) {
    // SAFETY: `mallopt` takes the allocator's lock, and accepts any size for these two.
    unsafe {
        libc::mallopt(libc::M_TRIM_THRESHOLD, threshold);
        libc::mallopt(libc::M_TOP_PAD, padding);
    }
}

/// Other allocators have no such settings; the count of page faults shows what they do.
#[cfg(not(target_env = "gnu"))]
fn set_trimming(_threshold: i32, _padding: i32) {}

/// Of the whole process, since it started.
pub(super) fn page_faults() -> u64 {
    // SAFETY: `rusage` is plain integers, and `getrusage` writes only to the one it is given.
    let usage = unsafe {
        let mut usage = std::mem::zeroed::<libc::rusage>();
        libc::getrusage(libc::RUSAGE_SELF, &raw mut usage);
        usage
    };
    (usage.ru_minflt + usage.ru_majflt) as u64
}
