//! A process of its own, since it reads the process's memory and changes how `malloc` works.

#![cfg(all(target_os = "linux", target_env = "gnu", target_pointer_width = "64"))]

use std::hint::black_box;
use std::sync::Barrier;
use std::thread;

use gctest_system::malloc;
use gctest_system::memory::resident_bytes;

const BLOCK_BYTES: usize = 8 << 20;
const THREADS: usize = 3;

fn filled(bytes: usize) -> Vec<u8> {
    black_box(vec![1; bytes])
}

#[test]
fn a_reset_gives_back_what_ended_threads_freed_and_forgets_their_sizes() {
    let start = resident_bytes().unwrap();
    let kept = || resident_bytes().unwrap().saturating_sub(start) as usize;
    // After this, glibc takes smaller blocks from its heaps and keeps them there.
    drop(filled(2 * BLOCK_BYTES));
    let all_have_a_heap = Barrier::new(THREADS);
    thread::scope(|scope| {
        let work = || {
            drop(filled(BLOCK_BYTES));
            all_have_a_heap.wait();
        };
        for worker in [(); THREADS].map(|()| scope.spawn(work)) {
            worker.join().unwrap();
        }
    });
    assert!(kept() > (THREADS - 1) * BLOCK_BYTES, "{}", kept());

    malloc::reset();
    assert!(kept() < BLOCK_BYTES / 2, "{}", kept());

    // In a heap, the second block would hold the first one's memory in place.
    let [first, _second] = [BLOCK_BYTES, BLOCK_BYTES / 8].map(filled);
    drop(first);
    assert!(kept() < BLOCK_BYTES / 2, "{}", kept());
}
