//! The statistics that turn launches into decisions. Pure; docs/methods.md defines each method.
//!
//! - [`metric`] reduces a record to numbers; [`Launches`] holds those of one configuration.
//! - [`Sample`] gives percentiles and medians, [`PausedTime`] the minimum mutator utilisation.

mod holm;
mod launches;
mod mann_whitney;
pub mod metric;
pub mod min_heap;
mod mmu;
pub mod order;
mod overhead;
mod sample;
mod shift;
pub mod units;

pub use launches::{Launch, Launches, LeftOut, device, record_warnings, workload_difference};
pub use mmu::PausedTime;
pub use overhead::{Cost, lower_bound_overhead};
pub use sample::{Estimate, Percentile, Sample};
pub use shift::{Shift, Verdict};
