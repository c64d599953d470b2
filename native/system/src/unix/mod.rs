//! What Linux and macOS share. Each adds its own part to the modules that are not public here.

pub mod channel;
pub(crate) mod child;
pub mod clock;
pub mod conventions;
pub mod diagnostics;
pub mod draft;
pub mod file;
pub mod interrupt;
pub(crate) mod memory;
mod process;
pub(crate) mod socket;
pub mod terminal;
