//! The only code that knows the operating system.
//!
//! Each system has a folder with the same public modules. No signature names a type that only one system has.

mod duplex;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "macos")]
mod macos;
mod peak;
mod types;
#[cfg(not(target_os = "linux"))]
mod uncounted;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

pub mod malloc;
pub mod own_program;
pub mod shell;
pub mod visual_studio;

#[cfg(target_os = "linux")]
pub use linux::*;
#[cfg(target_os = "macos")]
pub use macos::*;
#[cfg(windows)]
pub use windows::*;
