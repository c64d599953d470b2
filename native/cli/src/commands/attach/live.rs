//! Shows a process once a second while `attach` watches it.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use gctest_report::explain::Live;
use gctest_report::printable;
use gctest_system::interrupt;
use gctest_system::process::Gauge;
use parking_lot::Mutex;

const INTERVAL: Duration = Duration::from_secs(1);
/// A line that wrapped would spoil the count of lines to go back over.
const NO_WRAP: &str = "\x1b[?7l";
const WRAP: &str = "\x1b[?7h";
const ERASE_BELOW: &str = "\r\x1b[J";

/// Runs until the sender of `end` is dropped, or nobody reads standard output. Any write may block, so this needs a thread of its own.
pub fn show(live: &Mutex<Live>, pid: u32, skip: Duration, end: &Receiver<()>, to_stderr: bool) {
    let (mut output, is_terminal): (Box<dyn Write>, _) = match to_stderr {
        true => (Box::new(io::stderr()), io::stderr().is_terminal()),
        false => (Box::new(io::stdout()), io::stdout().is_terminal()),
    };
    let redraws = is_terminal && std::env::var_os("TERM").is_some_and(|name| name != "dumb");
    let (started, gauge) = (Instant::now(), Gauge::of(pid));
    let (mut wait, mut drawn) = (skip + INTERVAL, 0);
    while end.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
        let resident = gauge
            .as_ref()
            .and_then(|gauge| gauge.read()?.resident_bytes);
        let tick = live
            .lock()
            .tick(started.elapsed().as_nanos() as u64, resident);
        let text = match redraws {
            true => {
                let up = "\x1b[A".repeat(std::mem::replace(&mut drawn, tick.screen.len()));
                let lines =
                    String::from_iter(tick.screen.iter().map(|line| printable(line) + "\n"));
                format!("{up}{ERASE_BELOW}{NO_WRAP}{lines}{WRAP}")
            }
            false => printable(&tick.line) + "\n",
        };
        let written = output
            .write_all(text.as_bytes())
            .and_then(|()| output.flush());
        if !to_stderr && written.is_err_and(|error| interrupt::is_unread(&error)) {
            return;
        }
        // The same part of each second, however long this one took.
        wait = INTERVAL - Duration::from_nanos((started.elapsed() - skip).subsec_nanos().into());
    }
}
