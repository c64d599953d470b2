//! `libgctest.so`: the C ABI. `dotnet/Interop` and `include/gctest.h` are generated from [`inventory`].
//!
//! Every export returns a [`Status`] and never unwinds. Every Rust object is a 64-bit handle, so a
//! stale one is an error code. A pointer must be null, which is an error code too, or valid for the call.

// The safety rule for every export is the last sentence above.
#![allow(clippy::missing_safety_doc)]

pub mod abi;
pub mod app;
pub mod recorder;
pub mod runtime;

use interoptopus::{Inventory, InventoryBuilder, extra_type, function};

pub use abi::Status;

/// Everything that the library exports.
pub fn inventory() -> Inventory {
    InventoryBuilder::new()
        .register(function!(abi::gctest_last_error))
        .register(function!(abi::gctest_set_error))
        .register(function!(runtime::gctest_runtime_create))
        .register(function!(runtime::gctest_runtime_describe))
        .register(function!(runtime::gctest_runtime_report_event))
        .register(function!(runtime::gctest_runtime_report_listener_bytes))
        .register(function!(runtime::gctest_runtime_free))
        .register(function!(runtime::gctest_host_serve))
        .register(extra_type!(app::AppEvent))
        .register(function!(app::gctest_app_open))
        .register(function!(app::gctest_app_key_event))
        .register(function!(app::gctest_app_event))
        .register(function!(app::gctest_app_drawn))
        .register(function!(app::gctest_app_frame))
        .register(function!(app::gctest_app_box))
        .register(function!(app::gctest_app_label))
        .register(function!(app::gctest_app_close))
        .register(function!(recorder::gctest_recorder_start))
        .register(function!(recorder::gctest_recorder_mark))
        .register(function!(recorder::gctest_recorder_stop))
        .inventory()
}
