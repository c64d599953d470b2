//! A module for each subcommand, or family of them.

pub mod attach;
pub mod decide;
pub mod doctor;
pub mod heap;
pub mod import;
pub mod plan;
pub mod run;
pub mod tizen;
