//! Runs one scenario and gives its record.
//!
//! - A [`Request`] names a [`Scenario`] and its work; [`execute`] runs it.
//! - [`Runtime`] is the managed side, and [`Mutator`] what one worker allocates through.
//! - [`Control`] lets another thread watch, cancel and checkpoint the run.

mod batch;
pub mod clock;
mod control;
mod environment;
mod mutator;
mod native_heap;
mod option;
mod phase;
mod process;
mod recorder;
mod request;
mod run;
mod runtime;
pub mod scenarios;
mod stop;

pub use batch::Batch;
pub use control::Control;
pub use environment::{cpu_count, describe_environment, memory_bytes};
pub use gctest_events::{EventKind, GcEvent};
pub use mutator::{Mutator, Tally, TreeHeap};
pub use option::OptionSpec;
pub use request::{Choices, Request, RequestError};
pub use run::execute;
pub use runtime::{Counters, Runtime};
pub use scenarios::Scenario;
pub use stop::Stop;
