//! Ctrl-C and SIGTERM, as a flag.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Set by either signal, once [`catch`] has been called.
pub static REQUESTED: AtomicBool = AtomicBool::new(false);

pub fn requested() -> bool {
    REQUESTED.load(Relaxed)
}

/// Replaces the handlers. The usual crates chain to the runtime's, which would end the process
/// before the partial record is saved.
pub fn catch() {
    extern "C" fn raise_flag(_signal: libc::c_int) {
        REQUESTED.store(true, Relaxed);
    }
    for signal in [libc::SIGINT, libc::SIGTERM] {
        // SAFETY: the handler only stores to an atomic, which is safe in a signal.
        unsafe { libc::signal(signal, raise_flag as *const () as libc::sighandler_t) };
    }
}
