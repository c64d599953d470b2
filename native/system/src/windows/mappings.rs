//! What kinds of mapping a .NET process's resident memory is in.

pub use crate::types::Resident;

/// Here the collector's mappings have the same shape as those of the native heaps, so they cannot be told apart.
pub fn resident(_pid: u32) -> Option<Resident> {
    None
}
