//! `gctest pack` and `gctest device`.

mod app_package;
pub mod device;
mod fetch;
mod leaks;
mod notes;
pub mod pack;
mod progress;
mod recording;
mod run;
mod sampling;
mod signing;
mod targets;
