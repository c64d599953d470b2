//! The record: all that one launch measured. Every report is a function of it.
//!
//! Sizes are bytes and times are nanoseconds. A figure that could not be measured is `None`, and
//! [`Record::unavailable`] says why. A new key needs `#[serde(default)]`, so that old records load.

mod app;
mod audit;
mod collection;
mod disturbance;
mod environment;
mod file;
mod frames;
mod gc;
mod memory;
mod names;
mod pauses;
mod reason;
mod record;
mod results;
pub mod secrets;
mod site;
mod stacks;
mod stall;
mod total;
mod warning;

pub use app::{App, AppOrigin, AppProcess, Mark};
pub use audit::AuditCheck;
pub use collection::{
    ByRoot, Collection, CompactReason, Condition, Generation, LARGE_HEAP, Pause, Phases, Survival,
    Wait,
};
pub use disturbance::Disturbance;
pub use environment::{Environment, GcSetting, RuntimeInfo, SettingOrigin, SettingVerdict};
pub use file::LoadError;
pub use frames::{Frames, LatencySplit, MissedFrame};
pub use gc::{EventSource, Gc, TypeAllocation};
pub use gctest_workload::scenarios::Kind;
pub use gctest_workload::{Counts, ObjectSizes, Profile};
pub use memory::{MemoryLog, MemorySample};
pub use names::{authors_name, major_version, short_method, short_type};
pub use reason::Reason;
pub use record::{Audit, FORMAT, Heap, Record, Status, SystemEvent, SystemEventKind, Workload};
pub use results::{Check, Declaration, HeapSample, Measurement, ThreadResult};
pub use site::{CommonCaller, Place, Site};
pub use stacks::{
    Code, MAX_STACKS, Measure, Module, NoLines, Sampled, SourceFile, Stack, StackFrame, Stacks,
};
pub use stall::Stall;
pub use total::total;
pub use warning::Warning;
