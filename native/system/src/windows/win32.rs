//! The habits of the Windows API: its handles, strings, times and failures.

use std::ffi::{CStr, OsStr};
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{FromRawHandle, OwnedHandle};
use std::sync::LazyLock;
use std::time::Duration;

use windows_sys::Win32::Foundation::{FILETIME, HANDLE, INVALID_HANDLE_VALUE};
use windows_sys::Win32::System::LibraryLoader::{GetModuleHandleW, GetProcAddress};
use windows_sys::Win32::System::Threading::{
    OpenProcess, PROCESS_QUERY_LIMITED_INFORMATION, PROCESS_SYNCHRONIZE,
};
use windows_sys::core::BOOL;
use windows_sys::{s, w};

/// Set if this is Wine, which answers a few calls wrongly.
pub static WINE_VERSION: LazyLock<Option<String>> = LazyLock::new(|| {
    // SAFETY: every process has `ntdll`. Wine's function takes nothing, and gives a static C string.
    unsafe {
        let found = GetProcAddress(GetModuleHandleW(w!("ntdll.dll")), s!("wine_get_version"))?;
        Some(CStr::from_ptr(found() as _).to_string_lossy().into())
    }
});

pub fn check(succeeded: BOOL) -> io::Result<()> {
    match succeeded {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

pub fn is_error(error: &io::Error, code: u32) -> bool {
    error.raw_os_error() == Some(code as i32)
}

/// # Safety
/// `handle` is what a call that opens one has just returned.
pub unsafe fn own(handle: HANDLE) -> io::Result<OwnedHandle> {
    check((!handle.is_null() && handle != INVALID_HANDLE_VALUE).into())?;
    // SAFETY: it is open, and nothing else closes it.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

/// With `access`, and enough to ask for its times and to wait for it.
pub fn open_process(pid: u32, access: u32) -> io::Result<OwnedHandle> {
    let access = access | PROCESS_QUERY_LIMITED_INFORMATION | PROCESS_SYNCHRONIZE;
    // SAFETY: the call has no preconditions.
    unsafe { own(OpenProcess(access, 0, pid)) }
}

pub fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

/// # Safety
/// `start` points to a string that ends with a zero.
pub unsafe fn text_at(start: *const u16) -> String {
    // SAFETY: no read passes the zero.
    let units = (0..).map(|place| unsafe { *start.add(place) });
    String::from_utf16_lossy(&Vec::from_iter(units.take_while(|&unit| unit != 0)))
}

/// In units of 100 ns.
pub fn ticks(time: FILETIME) -> u64 {
    u64::from(time.dwHighDateTime) << 32 | u64::from(time.dwLowDateTime)
}

/// Rounded up, and short of the number that means for good.
pub fn milliseconds(time: Duration) -> u32 {
    time.as_micros().div_ceil(1000).min(i32::MAX as u128) as u32
}

pub struct Times {
    pub start_ticks: u64,
    /// The system charges a whole tick of its timer, usually 15.6 ms, to whoever runs at its end.
    pub cpu_ns: u64,
}

type GetTimes = unsafe extern "system" fn(
    HANDLE,
    *mut FILETIME,
    *mut FILETIME,
    *mut FILETIME,
    *mut FILETIME,
) -> BOOL;

/// `get` is `GetProcessTimes` or `GetThreadTimes`.
pub fn times(get: GetTimes, handle: HANDLE) -> Option<Times> {
    let [mut start, mut end, mut kernel, mut user] = [FILETIME::default(); 4];
    // SAFETY: the call writes only to the four times.
    check(unsafe { get(handle, &mut start, &mut end, &mut kernel, &mut user) }).ok()?;
    Some(Times {
        start_ticks: ticks(start),
        cpu_ns: (ticks(kernel) + ticks(user)) * 100,
    })
}
