//! A concurrent table of handles to Rust objects, modelled on .NET's `GCHandle`.
//!
//! - [`Table`] owns the objects, and a collection drops those that nothing strong refers to.
//! - [`Local`] is one thread's way to allocate and free handles.
//! - [`Registry`] is a table of strong handles to objects of any type, for the C ABI.
//!
//! A handle is 64 bits on every target: a slot's index and its generation. A slot takes 8 bytes
//! and is retired when its generation runs out, so a freed handle is refused for ever.

#![forbid(unsafe_code)]

mod handle;
mod local;
mod objects;
mod registry;
mod slots;
mod table;

pub use handle::{Error, Handle, Kind};
pub use local::Local;
pub use registry::Registry;
pub use table::{Reader, Root, Table};
