//! The console host's one call.

use interoptopus::{InventoryBuilder, ffi_function, function};

use crate::abi::{Status, export};
use crate::runtime::ManagedRuntime;

pub(crate) fn register(exports: InventoryBuilder) -> InventoryBuilder {
    exports.register(function!(gctest_host_serve))
}

/// Runs the job that the `gctest` command sends on standard input, and returns when it is saved.
#[ffi_function]
#[no_mangle]
pub extern "C" fn gctest_host_serve(runtime: u64) -> Status {
    export(|| {
        Ok(gctest_session::host::serve(Some(ManagedRuntime::ready(
            runtime,
        )?))?)
    })
}
