//! The runtime's GC events, from the wire to [`gctest_record::Collection`]s.
//!
//! - [`ipc`] speaks to a runtime's diagnostics socket, and [`EventPipe`] traces this process through its own.
//! - [`read_nettrace`] decodes the stream that follows.
//! - [`Timeline`] pairs events, from any source, into collections and pauses, and [`History`] keeps them.
//! - [`Trace`] does both for another process or a file, and audits what it read.

mod allocation;
mod event;
mod event_pipe;
mod facts;
mod figures;
mod history;
pub mod ipc;
mod marking;
mod nettrace;
mod order;
mod providers;
mod timeline;
mod trace;

pub use event::{EventKind, GcEvent};
pub use event_pipe::EventPipe;
pub use facts::GcSettings;
pub use figures::{GlobalHistory, HeapHistory, HeapStats};
pub use history::History;
pub use nettrace::Header;
pub use providers::read_nettrace;
pub use timeline::{Timeline, clip, collections};
pub use trace::{MAX_COLLECTIONS, Trace};
