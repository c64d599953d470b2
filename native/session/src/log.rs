//! TizenGCTest's log lines. They are made and written in Rust, off the managed heap.

use std::ffi::{CString, c_char, c_int};
use std::io::{self, Write};

use gctest_record::Record;
use tracing::{Level, info};
use tracing_subscriber::fmt::MakeWriter;

type DlogPrint = unsafe extern "C" fn(c_int, *const c_char, *const c_char, ...) -> c_int;

const DLOG_INFO: c_int = 4;
/// dlog cuts or refuses long entries.
const DLOG_LINE_BYTES: usize = 1000;

/// Logs to dlog, or to standard error where there is none. Only the first choice of log counts.
pub fn to_dlog() {
    match Dlog::open() {
        Some(dlog) => install(move || dlog),
        None => to_stderr(),
    }
}

pub fn to_stderr() {
    install(io::stderr);
}

fn install(writer: impl for<'a> MakeWriter<'a> + Send + Sync + 'static) {
    let subscriber = tracing_subscriber::fmt()
        .with_max_level(Level::INFO)
        .without_time()
        .with_level(false)
        .with_target(false)
        .log_internal_errors(false)
        .with_writer(writer);
    let _ = tracing::subscriber::set_global_default(subscriber.finish());
}

#[derive(Clone, Copy)]
struct Dlog(DlogPrint);

impl Dlog {
    fn open() -> Option<Self> {
        // SAFETY: the platform's own library is sound to load, and the symbol has the type that dlog.h gives it.
        let (print, library) = unsafe {
            let library = libloading::Library::new("libdlog.so.0").ok()?;
            (*library.get::<DlogPrint>("dlog_print").ok()?, library)
        };
        // The log lasts as long as the process.
        std::mem::forget(library);
        Some(Self(print))
    }
}

/// The subscriber writes each entry whole.
impl Write for Dlog {
    fn write(&mut self, entry: &[u8]) -> io::Result<usize> {
        for line in entry
            .split(|&byte| byte == b'\n')
            .flat_map(|line| line.chunks(DLOG_LINE_BYTES))
        {
            let line = CString::new(line)?;
            // SAFETY: the format takes the one C string that follows it.
            unsafe {
                self.0(
                    DLOG_INFO,
                    c"TizenGCTest".as_ptr(),
                    c"%s".as_ptr(),
                    line.as_ptr(),
                )
            };
        }
        Ok(entry.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(crate) fn opening_lines(record: &Record) {
    info!("TizenGCTest Start!!");
    gctest_report::configuration_log_lines(record)
        .iter()
        .for_each(|line| info!("{line}"));
}

pub(crate) fn closing_lines(record: &Record) {
    if tracing::enabled!(Level::INFO) {
        gctest_report::closing_log_lines(record)
            .iter()
            .for_each(|line| info!("{line}"));
    }
}
