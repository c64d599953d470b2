//! `heap` and `leaks`, and what they share.

pub mod census;
mod files;
pub mod hunt;
pub mod leaks;
mod target;
