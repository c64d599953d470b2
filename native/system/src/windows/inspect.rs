//! How a process, this or another, is set up.

use std::collections::BTreeMap;
use std::io;
use std::os::windows::io::AsRawHandle;
use std::path::PathBuf;

use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, MODULEENTRY32W, Module32FirstW, Module32NextW, TH32CS_SNAPMODULE,
    TH32CS_SNAPMODULE32,
};
use windows_sys::Win32::System::SystemInformation::GROUP_AFFINITY;
use windows_sys::Win32::System::Threading::{GetProcessAffinityMask, GetThreadGroupAffinity};

use super::parameters::Parameters;
use super::thread;
use super::win32::{open_process, own, text_at};

/// As they are now. Another user's are [`io::ErrorKind::PermissionDenied`].
pub fn variables(pid: u32) -> io::Result<BTreeMap<String, String>> {
    let block = Parameters::of(pid)?.environment()?;
    let pairs = block
        .split(|&unit| unit == 0)
        .take_while(|pair| !pair.is_empty());
    // A name that starts with `=` is the shell's own, such as a drive's working folder.
    let split = |pair: String| {
        let (name, value) = pair.split_once('=').filter(|(name, _)| !name.is_empty())?;
        Some((name.into(), value.into()))
    };
    Ok(pairs
        .map(String::from_utf16_lossy)
        .filter_map(split)
        .collect())
}

/// The files that it has loaded, such as its libraries and assemblies.
pub fn mapped_files(pid: u32) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let mut entry = MODULEENTRY32W {
        dwSize: size_of::<MODULEENTRY32W>() as u32,
        ..MODULEENTRY32W::default()
    };
    // SAFETY: the snapshot stays open. The calls write only to `entry`, and end its path with a zero.
    unsafe {
        let Ok(snapshot) = own(CreateToolhelp32Snapshot(
            TH32CS_SNAPMODULE | TH32CS_SNAPMODULE32,
            pid,
        )) else {
            return files;
        };
        let mut found = Module32FirstW(snapshot.as_raw_handle(), &mut entry);
        while found != 0 {
            files.push(text_at(entry.szExePath.as_ptr()).into());
            found = Module32NextW(snapshot.as_raw_handle(), &mut entry);
        }
    }
    files
}

fn cpus_in(mask: usize) -> impl Iterator<Item = u32> {
    (0..usize::BITS).filter(move |cpu| mask >> cpu & 1 == 1)
}

/// The CPUs that it may run on, in order. Empty for a process that spans groups of 64.
pub fn allowed_cpus(pid: u32) -> Vec<u32> {
    let (mut allowed, mut all) = (0, 0);
    if let Ok(process) = open_process(pid, 0) {
        // SAFETY: the call writes only to the two masks.
        unsafe { GetProcessAffinityMask(process.as_raw_handle(), &mut allowed, &mut all) };
    }
    cpus_in(allowed).collect()
}

/// For each thread called `name`, the CPUs that it may run on, such as `0,1,6`.
pub fn thread_cpus(pid: u32, name: &str) -> Vec<String> {
    let cpus = |id| {
        let (thread, mut found) = (thread::open(id)?, GROUP_AFFINITY::default());
        // SAFETY: the call writes only to `found`.
        unsafe { GetThreadGroupAffinity(thread.as_raw_handle(), &mut found) };
        let number = |cpu: u32| (u32::from(found.Group) * usize::BITS + cpu).to_string();
        Some(Vec::from_iter(cpus_in(found.Mask).map(number)).join(","))
    };
    super::scheduler::threads_named(pid, name)
        .filter_map(cpus)
        .collect()
}
