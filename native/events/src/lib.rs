//! The runtime's GC events, from the wire to [`gctest_record::Collection`]s.
//!
//! - [`EventPipe`] traces this process through its own socket, and [`read_nettrace`] decodes such a stream.
//! - [`Timeline`] pairs events, from any source, into collections and pauses, and [`History`] keeps them.
//! - [`Trace`] does both for another process or a file, and audits what it read.
//! - `sampling` turns the stacks of such a trace into a record's.
//! - [`Recorded`] and [`conclude`] put collections in a record, whatever recorded them.

mod allocation;
mod decode;
mod event;
mod event_pipe;
mod facts;
mod figures;
mod history;
pub mod ipc;
mod marking;
mod outcome;
mod sampling;
mod snapshots;
mod ticks;
mod timeline;
mod total;
mod trace;

pub use decode::read_nettrace;
pub use event::{EventKind, GcEvent};
pub use event_pipe::EventPipe;
pub use facts::{GcSettings, with_version};
pub use figures::{GlobalHistory, HeapHistory, HeapStats};
pub use history::History;
pub use outcome::{Allocated, MAX_COLLECTIONS, Recorded, TOO_MANY_COLLECTIONS, conclude};
pub use timeline::{Timeline, clip};
pub use trace::Trace;
