//! Studies: many launches in one folder, and the report that follows from them.
//!
//! - [`Sweep`], [`Tune`] and [`MinHeap`] choose the launches. `folder` claims, resumes and publishes for all three.
//! - [`findings`] opens such a folder later, and [`records`] any other that a user names.

mod findings;
mod fingerprint;
mod folder;
mod launch;
mod layout;
mod min_heap;
pub mod names;
mod plan;
pub mod records;
mod seal;
mod sweep;
mod tune;

pub use findings::findings;
pub use folder::{Place, Published};
pub use layout::holds_study;
pub use min_heap::{LIMIT_KEY, MinHeap};
pub use plan::{Cell, TunePlan, cell_of};
pub use sweep::Sweep;
pub use tune::Tune;
