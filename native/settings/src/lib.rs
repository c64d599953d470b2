//! The GC settings. One table drives parsing, encoding, help and reading back.
//!
//! - [`Setting`] is a checked `KEY=VALUE`, and knows its variables and its `runtimeconfig.json` key.
//! - [`read_back`] judges from a record whether each setting took effect.

mod evidence;
mod read_back;
mod setting;
mod table;
mod value;

pub use read_back::read_back;
pub use setting::{Setting, SettingError, check_together};
pub use table::help;
