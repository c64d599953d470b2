//! What a process was started with. No call gives it, so it is read from the process's memory, as debuggers do.

use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::ptr::null_mut;

use windows_sys::Wdk::System::Threading::{NtQueryInformationProcess, ProcessBasicInformation};
use windows_sys::Win32::System::Diagnostics::Debug::ReadProcessMemory;
use windows_sys::Win32::System::Memory::{MEMORY_BASIC_INFORMATION, VirtualQueryEx};
use windows_sys::Win32::System::Threading::{
    PROCESS_BASIC_INFORMATION, PROCESS_QUERY_INFORMATION, PROCESS_VM_READ,
};

use super::win32::{check, open_process};

/// In the process environment block, on x64.
const PARAMETERS: usize = 0x20;
/// In `RTL_USER_PROCESS_PARAMETERS`.
const WORKING_FOLDER: usize = 0x38;
const COMMAND_LINE: usize = 0x70;
const ENVIRONMENT: usize = 0x80;
const MOST_ENVIRONMENT_BYTES: usize = 1 << 20;

pub fn basic_information(process: &OwnedHandle) -> io::Result<PROCESS_BASIC_INFORMATION> {
    let mut found = PROCESS_BASIC_INFORMATION::default();
    let (start, size) = ((&raw mut found).cast(), size_of_val(&found) as u32);
    // SAFETY: this is the structure of the class.
    match unsafe {
        NtQueryInformationProcess(
            process.as_raw_handle(),
            ProcessBasicInformation,
            start,
            size,
            null_mut(),
        )
    } {
        0 => Ok(found),
        status => Err(io::Error::other(format!("status {status:#x}"))),
    }
}

pub struct Parameters {
    process: OwnedHandle,
    address: usize,
}

impl Parameters {
    pub fn of(pid: u32) -> io::Result<Self> {
        let process = open_process(pid, PROCESS_QUERY_INFORMATION | PROCESS_VM_READ)?;
        let address = basic_information(&process)?.PebBaseAddress as usize;
        let mut found = Self { process, address };
        found.address = found.word(PARAMETERS)?;
        Ok(found)
    }

    pub fn command_line(&self) -> io::Result<Vec<u16>> {
        self.counted_text(COMMAND_LINE)
    }

    pub fn working_folder(&self) -> io::Result<Vec<u16>> {
        self.counted_text(WORKING_FOLDER)
    }

    /// Strings that each end with a zero, then an empty one, then anything.
    pub fn environment(&self) -> io::Result<Vec<u16>> {
        let (start, mut region) = (self.word(ENVIRONMENT)?, MEMORY_BASIC_INFORMATION::default());
        let size = size_of_val(&region);
        // SAFETY: the call writes only to `region`.
        let written =
            unsafe { VirtualQueryEx(self.process.as_raw_handle(), start as _, &mut region, size) };
        check((written > 0).into())?;
        let end = region.BaseAddress as usize + region.RegionSize;
        self.text(start, end.saturating_sub(start).min(MOST_ENVIRONMENT_BYTES))
    }

    /// A `UNICODE_STRING` starts with its length in bytes, and its second word is the address.
    fn counted_text(&self, offset: usize) -> io::Result<Vec<u16>> {
        self.text(self.word(offset + 8)?, self.word(offset)? & 0xffff)
    }

    fn word(&self, offset: usize) -> io::Result<usize> {
        let mut bytes = [0; 8];
        self.read(self.address.wrapping_add(offset), &mut bytes)?;
        Ok(usize::from_le_bytes(bytes))
    }

    fn text(&self, address: usize, length: usize) -> io::Result<Vec<u16>> {
        let mut bytes = vec![0; length];
        self.read(address, &mut bytes)?;
        Ok(bytes
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(u16::from_le_bytes)
            .collect())
    }

    fn read(&self, address: usize, bytes: &mut [u8]) -> io::Result<()> {
        let (process, start) = (self.process.as_raw_handle(), bytes.as_mut_ptr().cast());
        // SAFETY: the call writes only to `bytes`, and fails on an address that is not mapped.
        check(unsafe { ReadProcessMemory(process, address as _, start, bytes.len(), null_mut()) })
    }
}
