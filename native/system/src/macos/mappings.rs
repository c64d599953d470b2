//! What kinds of mapping a .NET process's resident memory is in.

pub use crate::types::Resident;

/// The shape of the collector's mappings is known only on Linux.
pub fn resident(_pid: u32) -> Option<Resident> {
    None
}
