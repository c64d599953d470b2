//! The statistics that turn launches into decisions. Pure; docs/methods.md defines each method.

mod holm;
mod mann_whitney;
pub mod min_heap;
mod mmu;
pub mod order;
mod overhead;
mod sample;
mod shift;

pub use mmu::PausedTime;
pub use overhead::{Cost, lower_bound_overhead};
pub use sample::{Estimate, Percentile, Sample};
pub use shift::{Shift, Verdict};
