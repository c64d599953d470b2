//! The runtime's GC events, from the wire to [`gctest_record::Collection`]s.
//!
//! - [`EventPipe`] records them from this process's diagnostics socket, off the managed heap.
//! - [`read_nettrace`] decodes that socket's stream.
//! - [`collections`] pairs events, from any source, into collections and pauses.

mod event;
mod event_pipe;
mod nettrace;
mod timeline;

pub use event::{EventKind, GcEvent};
pub use event_pipe::EventPipe;
pub use nettrace::read_nettrace;
pub use timeline::collections;
