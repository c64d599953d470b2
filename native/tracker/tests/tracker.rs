use std::sync::Mutex;
use std::thread;

use gctest_tracker::{AllocError, Allocator, Block, Category, Mode, Tracker, Usage};
use proptest::prelude::*;
use proptest::sample::Index;

#[track_caller]
fn wrapper(allocator: &mut Allocator, size: usize, category: Category) -> Block {
    allocator.allocate(size, category).unwrap()
}

fn leaks(tracker: &Tracker) -> Vec<String> {
    let report = tracker.report().unwrap();
    report.leaks().map(ToString::to_string).collect()
}

#[test]
fn off_allocates_but_has_no_report() {
    let tracker = Tracker::new(Mode::Off);
    let mut allocator = tracker.allocator();
    let mut block = wrapper(&mut allocator, 64, tracker.category("images"));
    block.fill(1);
    assert_eq!(block.size(), 64);
    allocator.free(block);
    assert_eq!(tracker.report(), None);
}

#[test]
fn summary_lists_leaks_by_category() {
    let tracker = Tracker::new(Mode::Summary);
    let mut allocator = tracker.allocator();
    let freed = wrapper(&mut allocator, 10, tracker.category("images"));
    let _leaked = wrapper(&mut allocator, 20, tracker.category("text"));
    allocator.free(freed);
    drop(allocator);
    assert_eq!(
        leaks(&tracker),
        ["text: 20 bytes in 1 blocks live; peak 20 bytes, 1 blocks"]
    );
}

#[test]
fn detail_names_the_line_that_leaked_through_a_wrapper() {
    let tracker = Tracker::new(Mode::Detail);
    let (mut allocator, text) = (tracker.allocator(), tracker.category("text"));
    let freed = wrapper(&mut allocator, 10, text);
    let (_leaked, line) = (wrapper(&mut allocator, 20, text), line!());
    allocator.free(freed);
    drop(allocator);

    assert_eq!(tracker.report().unwrap().sites.len(), 2);
    let [leak] = leaks(&tracker).try_into().unwrap();
    assert!(leak.starts_with(&format!("text at {}:{line}:", file!())));
    assert!(leak.contains("20 bytes in 1 blocks live"));
}

#[test]
fn an_impossible_size_is_an_error_that_changes_nothing() {
    let tracker = Tracker::new(Mode::Summary);
    let (mut allocator, text) = (tracker.allocator(), tracker.category("text"));
    let mut block = wrapper(&mut allocator, 10, text);
    for size in [0, usize::MAX] {
        assert_eq!(allocator.allocate(size, text).err(), Some(AllocError(size)));
        assert_eq!(allocator.resize(&mut block, size), Err(AllocError(size)));
    }
    allocator.flush();
    let usage = tracker.report().unwrap().categories[0].usage;
    assert_eq!((usage.live_bytes, usage.allocations), (10, 1));
    allocator.free(block);
}

#[test]
fn totals_are_exact_when_blocks_cross_four_threads() {
    const EACH: i64 = 20_000;
    let tracker = Tracker::new(Mode::Detail);
    let text = tracker.category("text");
    let shared = Mutex::new(Vec::new());
    let work = || {
        let mut allocator = tracker.allocator();
        for round in 0..EACH {
            let block = wrapper(&mut allocator, 100, text);
            shared.lock().unwrap().push(block);
            if round % 2 == 1 {
                let anyones = shared.lock().unwrap().swap_remove(0);
                allocator.free(anyones);
            }
        }
    };
    thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(work))));

    let report = tracker.report().unwrap();
    for usage in [report.categories[0].usage, report.sites[0].usage] {
        assert_eq!(usage.allocations, 4 * EACH as u64);
        assert_eq!(usage.live_blocks, 2 * EACH);
        assert_eq!(usage.live_bytes, 2 * EACH * 100);
        assert!(usage.peak_bytes.abs_diff(usage.live_bytes) <= 3 * 256 * 1024);
    }
}

proptest! {
    #[test]
    fn one_thread_s_figures_equal_a_recount_after_every_step(
        steps in prop::collection::vec((0..4, 1..200_000_usize, any::<Index>()), 1..100),
    ) {
        let tracker = Tracker::new(Mode::Detail);
        let (mut allocator, text) = (tracker.allocator(), tracker.category("text"));
        let mut blocks = Vec::new();
        let mut expected = Usage::default();
        for (action, size, index) in steps {
            if action < 2 || blocks.is_empty() {
                blocks.push(wrapper(&mut allocator, size, text));
                expected.allocations += 1;
            } else if action == 2 {
                allocator.resize(index.get_mut(&mut blocks), size)?;
                expected.resizes += 1;
            } else {
                allocator.free(blocks.swap_remove(index.index(blocks.len())));
            }
            expected.live_blocks = blocks.len() as i64;
            expected.live_bytes = blocks.iter().map(|block| block.size() as i64).sum();
            expected.peak_blocks = expected.peak_blocks.max(expected.live_blocks);
            expected.peak_bytes = expected.peak_bytes.max(expected.live_bytes);
        }
        allocator.flush();
        let report = tracker.report().unwrap();
        prop_assert_eq!(report.categories[0].usage, expected);
        prop_assert_eq!(report.sites[0].usage, expected);
        blocks.into_iter().for_each(|block| allocator.free(block));
    }
}
