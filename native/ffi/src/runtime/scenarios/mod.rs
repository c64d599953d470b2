//! The managed side of the `handles`, `pinning` and `safepoint` scenarios.

mod handles;
mod pinning;
mod safepoint;

use interoptopus::{InventoryBuilder, ffi_function, ffi_type, function};

use self::{handles::HandleCallbacks, pinning::PinningCallbacks, safepoint::SafepointCallbacks};
use super::{ManagedRuntime, set_once};
use crate::abi::{Status, export};

pub(crate) fn register(exports: InventoryBuilder) -> InventoryBuilder {
    exports.register(function!(gctest_runtime_set_scenarios))
}

/// The caller keeps these callable until the runtime is freed and its runs have ended.
#[ffi_type]
#[repr(C)]
#[derive(Clone, Default)]
pub struct ScenarioCallbacks {
    pub handles: HandleCallbacks,
    pub pinning: PinningCallbacks,
    pub safepoint: SafepointCallbacks,
}

/// Gives the runtime what `handles`, `pinning` and `safepoint` need. Call it once, before any of them runs.
#[ffi_function]
#[no_mangle]
pub extern "C" fn gctest_runtime_set_scenarios(
    runtime: u64,
    callbacks: Option<&ScenarioCallbacks>,
) -> Status {
    export(|| set_once(&ManagedRuntime::get(runtime)?.scenarios, callbacks))
}
