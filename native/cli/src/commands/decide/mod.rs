//! The commands that turn launches into a decision.

pub mod check;
pub mod compare;
pub mod explain;
mod gate;
mod grid;
pub mod min_heap;
pub mod report;
mod study;
pub mod sweep;
pub mod tune;
