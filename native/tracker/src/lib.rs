//! Native memory tracking, after HotSpot's: a layer over Rust's allocator that knows what is live.
//!
//! - [`Tracker`] keeps the books, in one of three [`Mode`]s.
//! - [`Allocator`] is one thread's way to allocate, resize and free a [`Block`].
//! - [`Report`] gives the usage by category and by call site, and the leaks.
//!
//! A call site is the source position of the caller, as `#[track_caller]` gives it. That needs no
//! stack walk, frame pointers or symbols, so it works in a stripped build on any processor.

mod allocator;
mod block;
mod report;
mod tally;
mod tracker;

pub use allocator::Allocator;
pub use block::{AllocError, Block};
pub use report::{Account, Report, Site, Usage};
pub use tracker::{Category, Mode, Tracker};
