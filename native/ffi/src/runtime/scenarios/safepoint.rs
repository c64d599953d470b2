//! Spinning in managed code. `gctest_engine::scenarios::Spinners` says what the callback does.

use std::ffi::c_void;
use std::sync::atomic::AtomicU32;

use gctest_engine::Stop;
use gctest_engine::scenarios::{ManagedLoop, Spinners};
use interoptopus::{callback, ffi_type};

use crate::abi::{Status, called};

#[ffi_type]
#[repr(C)]
pub enum SpinLoop {
    Plain = 0,
    CallingEmpty = 1,
    CallingIncrement = 2,
    Allocating = 3,
}

callback!(Spin(body: SpinLoop, stop: *const c_void, turns: *mut c_void) -> Status);

#[ffi_type]
#[repr(C)]
#[derive(Clone, Default)]
pub struct SafepointCallbacks {
    /// `stop` and `turns` are 32-bit words that other threads use during the call.
    pub spin: Spin,
}

impl Spinners for SafepointCallbacks {
    fn spin(&self, body: ManagedLoop, stop: &AtomicU32, turns: &AtomicU32) -> Result<(), Stop> {
        let body = match body {
            ManagedLoop::Plain => SpinLoop::Plain,
            ManagedLoop::CallingEmpty => SpinLoop::CallingEmpty,
            ManagedLoop::CallingIncrement => SpinLoop::CallingIncrement,
            ManagedLoop::Allocating => SpinLoop::Allocating,
        };
        called(
            self.spin
                .call_if_some(body, stop.as_ptr().cast(), turns.as_ptr().cast()),
        )
    }
}
