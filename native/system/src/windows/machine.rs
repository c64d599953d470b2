//! What this machine is, and has.

use windows_sys::Wdk::System::SystemServices::RtlGetVersion;
use windows_sys::Win32::System::SystemInformation::{
    GetLogicalProcessorInformation, GlobalMemoryStatusEx, MEMORYSTATUSEX, OSVERSIONINFOW,
    RelationCache, SYSTEM_LOGICAL_PROCESSOR_INFORMATION,
};
use windows_sys::Win32::System::Threading::{ALL_PROCESSOR_GROUPS, GetActiveProcessorCount};
use winreg::RegKey;
use winreg::enums::HKEY_LOCAL_MACHINE;

use super::win32::{WINE_VERSION, check};

const PROCESSOR: &str = r"HARDWARE\DESCRIPTION\System\CentralProcessor\0";

/// The processor.
pub fn model() -> Option<String> {
    let key = RegKey::predef(HKEY_LOCAL_MACHINE).open_subkey(PROCESSOR);
    let name: String = key.ok()?.get_value("ProcessorNameString").ok()?;
    Some(name.trim().into())
}

pub fn os_name() -> Option<String> {
    Some(WINE_VERSION.as_ref().map_or("Windows", |_| "Wine").into())
}

/// Such as `10.0.22631`, which is Windows 11.
pub fn os_version() -> Option<String> {
    let mut found = OSVERSIONINFOW {
        dwOSVersionInfoSize: size_of::<OSVERSIONINFOW>() as u32,
        ..OSVERSIONINFOW::default()
    };
    // SAFETY: the call writes only to `found`, which gives its size.
    let is_told = unsafe { RtlGetVersion(&mut found) } == 0;
    let windows = format!(
        "{}.{}.{}",
        found.dwMajorVersion, found.dwMinorVersion, found.dwBuildNumber
    );
    WINE_VERSION.clone().or(is_told.then_some(windows))
}

fn memory() -> Option<MEMORYSTATUSEX> {
    let mut found = MEMORYSTATUSEX {
        dwLength: size_of::<MEMORYSTATUSEX>() as u32,
        ..MEMORYSTATUSEX::default()
    };
    // SAFETY: the call writes only to `found`, which gives its size.
    check(unsafe { GlobalMemoryStatusEx(&mut found) })
        .ok()
        .map(|()| found)
}

pub fn memory_bytes() -> Option<u64> {
    Some(memory()?.ullTotalPhys)
}

pub fn available_memory_bytes() -> Option<u64> {
    Some(memory()?.ullAvailPhys)
}

/// Windows kills no process for want of memory. It refuses the allocation.
pub fn kills_for_memory() -> Option<u64> {
    Some(0)
}

pub fn largest_cache_bytes() -> Option<u64> {
    let mut parts = vec![SYSTEM_LOGICAL_PROCESSOR_INFORMATION::default(); 1024];
    let mut bytes = size_of_val(&parts[..]) as u32;
    // SAFETY: the call writes no more than `bytes`.
    check(unsafe { GetLogicalProcessorInformation(parts.as_mut_ptr(), &mut bytes) }).ok()?;
    let caches = parts
        .iter()
        .filter(|part| part.Relationship == RelationCache);
    // SAFETY: the relationship says which field of the union is set.
    caches
        .map(|part| unsafe { part.Anonymous.Cache.Size }.into())
        .max()
}

pub fn frequency_khz(_cpu: u32) -> Option<u64> {
    None
}

pub(super) fn cpus() -> u32 {
    // SAFETY: the call has no preconditions.
    unsafe { GetActiveProcessorCount(ALL_PROCESSOR_GROUPS) }
}
