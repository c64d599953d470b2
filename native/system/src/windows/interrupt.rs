//! Ctrl-C, Ctrl-Break and a closed window: each is an interrupt.

use std::path::{Path, PathBuf};
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{fs, io, thread};

use parking_lot::Mutex;
use windows_sys::Win32::System::Console::{CTRL_CLOSE_EVENT, SetConsoleCtrlHandler};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, TerminateProcess};
use windows_sys::core::BOOL;

const INTERRUPTED: i32 = 130;

/// Set by an interrupt, once [`catch`] has been called.
pub static REQUESTED: AtomicBool = AtomicBool::new(false);
static IS_CAUGHT: AtomicBool = AtomicBool::new(false);
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

pub fn requested() -> bool {
    REQUESTED.load(Relaxed)
}

/// From now on an interrupt only sets the flag. After a closed window, the system allows five seconds more.
pub fn catch() {
    handle(true);
}

/// From now on an interrupt removes the files that are half written, and ends this process.
pub fn release() {
    handle(false);
}

fn handle(is_caught: bool) {
    /// The system calls it on a new thread, before any handler of the runtime's.
    extern "system" fn on_event(event: u32) -> BOOL {
        if !IS_CAUGHT.load(Relaxed) {
            let paths = UNFINISHED.lock();
            paths.iter().for_each(|path| _ = fs::remove_file(path));
            exit_at_once(INTERRUPTED);
        }
        REQUESTED.store(true, Relaxed);
        if event >= CTRL_CLOSE_EVENT {
            // The process would be ended as soon as this returns, before its record is saved.
            loop {
                thread::park();
            }
        }
        1
    }
    static INSTALLED: Once = Once::new();
    IS_CAUGHT.store(is_caught, Relaxed);
    // SAFETY: the handler lasts as long as the process: a runtime never unloads our library.
    INSTALLED.call_once(|| _ = unsafe { SetConsoleCtrlHandler(Some(on_event), 1) });
}

/// Whether a write to standard output failed only because nobody reads: the pipe or the window is closed.
pub fn is_unread(error: &io::Error) -> bool {
    use windows_sys::Win32::Foundation::ERROR_PIPE_NOT_CONNECTED;
    error.kind() == io::ErrorKind::BrokenPipe
        || super::win32::is_error(error, ERROR_PIPE_NOT_CONNECTED)
}

/// While this lives, an interrupt that ends the process removes the file.
pub(crate) struct Unfinished(PathBuf);

impl Unfinished {
    pub fn new(path: &Path) -> Self {
        UNFINISHED.lock().push(path.into());
        Self(path.into())
    }
}

impl Drop for Unfinished {
    fn drop(&mut self) {
        UNFINISHED.lock().retain(|path| *path != self.0);
    }
}

/// No key stops a process here.
pub fn refuse_to_stop() {}

/// Ends this process without any shutdown, which might wait for a thread that is stuck.
pub fn exit_at_once(status: i32) -> ! {
    // SAFETY: the calls have no preconditions.
    unsafe { TerminateProcess(GetCurrentProcess(), status as u32) };
    std::process::abort()
}
