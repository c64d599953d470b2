//! The .NET runtime as a Rust object: the calls that managed code hands over, and its facts.

use std::ffi::c_void;
use std::sync::Arc;

use gctest_engine::{EventKind, ManagedRuntime};
use interoptopus::patterns::string::AsciiPointer;
use interoptopus::{callback, ffi_function};

use crate::abi::{CallError, HANDLES, Status, called, export, required, text};

callback!(ManagedCall(number: u32, words: *const c_void, count: u32) -> Status);

pub(crate) fn runtime_of(handle: u64) -> Result<Arc<ManagedRuntime>, CallError> {
    Ok(HANDLES.get(handle)?)
}

/// Makes the handle through which runs reach this process's .NET runtime. `names` lists its calls, such as
/// `pinning.fill`, with spaces between. `callback` gets a call's place in that list, and its arguments as
/// 64-bit words, then the address of 32 zeroed bytes for its answer. The caller keeps it callable until
/// the runtime is freed and its runs have ended.
#[ffi_function]
#[no_mangle]
pub extern "C" fn gctest_runtime_create(
    names: AsciiPointer,
    callback: ManagedCall,
    runtime: Option<&mut u64>,
) -> Status {
    export(|| {
        let (names, handle) = (text(&names, "names")?, required(runtime, "runtime")?);
        let dispatch = move |number, words: &[u64]| {
            called(callback.call_if_some(number, words.as_ptr().cast(), words.len() as u32))
        };
        // SAFETY: whoever gives a callback promises that each call does what its name stands for.
        let runtime = unsafe { ManagedRuntime::new(names, Box::new(dispatch)) };
        *handle = HANDLES.insert(Arc::new(runtime))?;
        Ok(())
    })
}

/// States one fact: a key of the record's `environment.runtime`, or `gc_configuration.NAME`. The key
/// `assembly` comes last, with the name of the scenarios' assembly, whose compilation is then looked up.
#[ffi_function]
#[no_mangle]
pub extern "C" fn gctest_runtime_describe(
    runtime: u64,
    key: AsciiPointer,
    value: AsciiPointer,
) -> Status {
    export(|| {
        let (key, value) = (text(&key, "key")?, text(&value, "value")?);
        match runtime_of(runtime)?.describe(key, value) {
            true => Ok(()),
            false => Err(CallError::bad_argument(format!("unknown key {key:?}"))),
        }
    })
}

/// Passes on an event that the `EventListener` saw, with its leading integer fields.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn gctest_runtime_report_event(
    runtime: u64,
    id: u32,
    thread: u64,
    unix_ns: u64,
    fields: *const u64,
    field_count: u32,
) -> Status {
    export(|| {
        let runtime = runtime_of(runtime)?;
        let fields = required((!fields.is_null()).then_some(fields), "fields")?;
        // SAFETY: the caller keeps `field_count` values readable until we return.
        let fields = unsafe { std::slice::from_raw_parts(fields, field_count as usize) };
        if let Some(kind) = EventKind::from_fields(id, fields) {
            runtime.report_event(kind, thread, unix_ns);
        }
        Ok(())
    })
}

/// States what the `EventListener`'s thread has allocated in all, so that the audit can show it apart.
#[ffi_function]
#[no_mangle]
pub extern "C" fn gctest_runtime_report_listener_bytes(runtime: u64, bytes: u64) -> Status {
    export(|| runtime_of(runtime).map(|runtime| runtime.report_listener_bytes(bytes)))
}

/// Runs the job that the `gctest` command sends on standard input, and returns when it is saved.
#[ffi_function]
#[no_mangle]
pub extern "C" fn gctest_host_serve(runtime: u64) -> Status {
    export(|| Ok(gctest_session::host::serve(Some(runtime_of(runtime)?))?))
}

/// Frees the handle. A run that is under way goes on to its end.
#[ffi_function]
#[no_mangle]
pub extern "C" fn gctest_runtime_free(runtime: u64) -> Status {
    export(|| Ok(HANDLES.free::<ManagedRuntime>(runtime).map(drop)?))
}
