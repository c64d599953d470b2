//! What every call across the ABI shares: status codes, error text, handles and argument checks.

// With MinGW, the macro expands to code in which clippy misses the `const`.
#![cfg_attr(windows, allow(clippy::missing_const_for_thread_local))]

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use gctest_engine::Stop;
use gctest_handles::Registry;
use interoptopus::patterns::string::AsciiPointer;
use interoptopus::{ffi_function, ffi_type};

/// The Rust objects that managed code holds.
pub(crate) static HANDLES: Registry = Registry::new();

thread_local! {
    static LAST_ERROR: RefCell<String> = const { RefCell::new(String::new()) };
}

/// The result of every export and callback.
#[ffi_type]
#[repr(C)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Ok = 0,
    NullPointer = 1,
    InvalidUtf8 = 2,
    /// Freed, never issued, or of another type.
    StaleHandle = 3,
    BadArgument = 4,
    OutOfMemory = 5,
    Failed = 6,
    /// A bug in the library.
    Panic = 7,
}

/// Why an export failed.
#[derive(Debug)]
pub(crate) struct CallError(pub Status, pub String);

impl CallError {
    pub(crate) fn bad_argument(problem: impl Into<String>) -> Self {
        Self(Status::BadArgument, problem.into())
    }
}

impl From<gctest_handles::Error> for CallError {
    fn from(error: gctest_handles::Error) -> Self {
        match error {
            gctest_handles::Error::Full => Self(Status::OutOfMemory, error.to_string()),
            _ => Self(Status::StaleHandle, error.to_string()),
        }
    }
}

impl From<std::io::Error> for CallError {
    fn from(error: std::io::Error) -> Self {
        Self(Status::Failed, error.to_string())
    }
}

/// Runs an export's body, turning its error or panic into a status and the thread's error text.
pub(crate) fn export(body: impl FnOnce() -> Result<(), CallError>) -> Status {
    let panicked = |panic| {
        Err(CallError(
            Status::Panic,
            Stop::from_panic(panic).to_string(),
        ))
    };
    match catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(panicked) {
        Ok(()) => Status::Ok,
        Err(CallError(status, message)) => {
            LAST_ERROR.set(message);
            status
        }
    }
}

/// Reads what a callback's `call_if_some` gave.
pub(crate) fn called(status: Option<Status>) -> Result<(), Stop> {
    match status {
        Some(Status::Ok) => Ok(()),
        Some(Status::OutOfMemory) => Err(Stop::OutOfMemory),
        Some(status) => Err(Stop::Failed(format!(
            "managed code returned {status:?}: {}",
            LAST_ERROR.take()
        ))),
        None => Err(Stop::Failed("a callback is null".into())),
    }
}

pub(crate) fn required<T>(pointer: Option<T>, name: &str) -> Result<T, CallError> {
    pointer.ok_or_else(|| CallError(Status::NullPointer, format!("{name} is null")))
}

pub(crate) fn text<'a>(pointer: &'a AsciiPointer, name: &str) -> Result<&'a str, CallError> {
    let bytes = required(pointer.as_c_str(), name)?;
    bytes
        .to_str()
        .map_err(|_| CallError(Status::InvalidUtf8, format!("{name} is not UTF-8")))
}

/// Copies the text of this thread's latest error as a UTF-8 C string, cut to `capacity` bytes.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn gctest_last_error(buffer: *mut u8, capacity: u32) -> Status {
    export(|| {
        let buffer = required((!buffer.is_null()).then_some(buffer), "buffer")?;
        let room = capacity
            .checked_sub(1)
            .ok_or(CallError::bad_argument("capacity is 0"))?;
        LAST_ERROR.with_borrow(|message| {
            let length = message.floor_char_boundary(room as usize);
            // SAFETY: the caller's buffer has `capacity` bytes, and `length` is less than that.
            unsafe {
                buffer.copy_from_nonoverlapping(message.as_ptr(), length);
                buffer.add(length).write(0);
            }
        });
        Ok(())
    })
}

/// Says why the callback that is running on this thread is about to return `Failed`.
#[ffi_function]
#[no_mangle]
pub extern "C" fn gctest_set_error(message: AsciiPointer) -> Status {
    export(|| {
        LAST_ERROR.set(text(&message, "message")?.into());
        Ok(())
    })
}
