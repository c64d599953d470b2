//! What a child process cost, by the kernel's accounts.

use std::io::{self, Read};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::ensure;

pub struct Finished {
    pub stdout: String,
    pub wall: Duration,
    /// Its own children's included.
    pub cpu_seconds: f64,
    pub peak_rss_bytes: f64,
}

pub fn run(command: &mut Command) -> anyhow::Result<Finished> {
    let started = Instant::now();
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    let mut stdout = String::new();
    child
        .stdout
        .take()
        .expect("it is piped")
        .read_to_string(&mut stdout)?;
    let mut status = 0;
    // SAFETY: all zeroes is a valid `rusage`.
    let mut usage: libc::rusage = unsafe { std::mem::zeroed() };
    // SAFETY: both pointers are valid for the call, and nothing else waits for this child.
    let waited = unsafe { libc::wait4(child.id() as i32, &raw mut status, 0, &raw mut usage) };
    ensure!(waited > 0, io::Error::last_os_error());
    ensure!(status == 0, "{command:?} failed with wait status {status}");
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    Ok(Finished {
        stdout,
        wall: started.elapsed(),
        cpu_seconds: seconds(usage.ru_utime) + seconds(usage.ru_stime),
        peak_rss_bytes: usage.ru_maxrss as f64 * 1024.0,
    })
}
