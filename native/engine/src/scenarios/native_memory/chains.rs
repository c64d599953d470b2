//! The three call chains through which blocks are allocated.
//!
//! All end in the same call to the allocator. Their helpers are `#[track_caller]`, so the tracker
//! charges the line where each chain starts.

use gctest_tracker::{AllocError, Allocator, Block, Category};

pub(super) const CHAINS: [&str; 3] = ["one_deep", "two_deep", "three_deep"];

#[inline]
pub(super) fn allocate(
    allocator: &mut Allocator,
    number: usize,
    size: usize,
    category: Category,
) -> Result<Block, AllocError> {
    match number % CHAINS.len() {
        0 => one_deep(allocator, size, category),
        1 => two_deep(allocator, size, category),
        _ => three_deep(allocator, size, category),
    }
}

#[inline(never)]
#[track_caller]
fn one_deep(
    allocator: &mut Allocator,
    size: usize,
    category: Category,
) -> Result<Block, AllocError> {
    allocator.allocate(size, category)
}

#[inline(never)]
#[track_caller]
fn two_deep(
    allocator: &mut Allocator,
    size: usize,
    category: Category,
) -> Result<Block, AllocError> {
    one_deep(allocator, size, category)
}

#[inline(never)]
#[track_caller]
fn three_deep(
    allocator: &mut Allocator,
    size: usize,
    category: Category,
) -> Result<Block, AllocError> {
    two_deep(allocator, size, category)
}
