//! Runs one scenario and gives its record.
//!
//! - A [`Request`] names a [`Scenario`] and its work; [`run`] runs it.
//! - [`Runtime`] is the managed side, and [`Mutator`] what one worker allocates through.
//! - [`Fitted`] is a request as the app makes it, sized to the device's free memory.
//! - [`Control`] lets another thread watch, cancel and checkpoint the run.
//! - [`observe`] records the user's own app, from inside it.

mod batch;
mod calls;
mod choices;
mod compilation;
mod context;
mod control;
mod disturbance;
mod environment;
mod execute;
mod fit;
mod managed;
mod managed_heap;
mod memory;
mod mutator;
mod native_heap;
pub mod observe;
mod phase;
mod phase_start;
mod recorder;
mod request;
mod runtime;
mod sampler;
pub mod scenarios;
mod stop;

pub use batch::Batch;
pub use calls::Calls;
pub use choices::Choices;
pub use control::Control;
pub use disturbance::DisturbanceMeter;
pub use environment::{cpu_count, describe_environment, describe_process, memory_bytes};
pub use execute::run;
pub use fit::Fitted;
pub use gctest_events::{EventKind, GcEvent};
pub use gctest_system::clock;
pub use gctest_system::stops::watch_for_stops;
pub use gctest_workload::scenarios::{OptionSpec, Scenario};
pub use managed::ManagedRuntime;
pub use memory::{free_memory_bytes, give_back_memory};
pub use mutator::{Mutator, Tally, TreeHeap};
pub use request::{Request, RequestError};
pub use runtime::{Counters, Runtime};
pub use sampler::Sampler;
pub use scenarios::frames::ui_loop::{FrameMarker, UiLoop};
pub use stop::Stop;
