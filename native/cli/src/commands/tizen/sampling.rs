//! `--allocations` on a device. The runtime's events only pass through the app; they are read here.

use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read, Seek, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use gctest_events::Trace;
use gctest_events::ipc::{rundown_session, sampling_session};
use gctest_nettrace::{Session, ipc};
use gctest_record::{Record, Warning};
use gctest_symbols::Search;
use gctest_tizen::{RemoteApp, Tunnel};

use crate::output;

const MOST_BUFFER_MIB: u64 = 32;
/// Listing a large app's methods takes a slow device this long at most.
const PATIENCE: Duration = Duration::from_secs(120);
/// A child of the app may hold a stream open after the runtime has ended it.
const SILENCE_AT_END: Duration = Duration::from_secs(2);

/// Samples until `is_over`. If the app or the link goes first, the trace holds what had come.
pub fn sample(app: &RemoteApp, is_over: &AtomicBool) -> io::Result<Trace> {
    let sample = || {
        let spare_bytes = app.process().map_err(io::Error::other)?.spare_bytes;
        let spare_mib = spare_bytes.map_or(u64::MAX, |bytes| bytes >> 20);
        let buffer_mib = (spare_mib / 8).clamp(1, MOST_BUFFER_MIB) as u32;
        let mut names = Vec::new();
        let samples = trace(app, &sampling_session(buffer_mib), || {
            // At once, since an app that is killed names no method.
            let listed = trace(app, &rundown_session(buffer_mib), || ());
            let _ = listed.and_then(|mut file| file.read_to_end(&mut names));
            while !is_over.load(Relaxed) {
                thread::sleep(Duration::from_millis(20));
            }
        })?;
        let mut trace = Trace::read(BufReader::new(samples), 0, |_, _| ())?;
        trace.add_names(&names);
        Ok(trace)
    };
    sample().inspect_err(|error| {
        output::warn(format_args!(
            "{}: no allocations are sampled: {error}",
            app.device.serial
        ));
    })
}

/// Gives `record` the stacks, with their lines.
pub fn add(samples: io::Result<Trace>, symbols: &Search, record: &mut Record) {
    let trace = match samples {
        Ok(trace) => trace,
        Err(error) => return record.mark_unavailable("stacks", error.to_string()),
    };
    let mut sampled = Record::default();
    // The app counted its bytes, and the samples cannot stand for more.
    trace.fill_with(&mut sampled, |_| record.audit.allocated_bytes);
    (record.allocations, record.stacks) = (sampled.allocations, sampled.stacks);
    record.workload.options.insert("allocations".into(), 1);
    if let Some(stacks) = &mut record.stacks {
        gctest_symbols::add_lines(stacks, symbols);
        gctest_symbols::blame_handlers(stacks);
    }
    if sampled.partial.is_some() || sampled.audit.passed == Some(false) {
        record.warn(Warning::LostSamples);
    }
}

/// The trace of a session that lasts as long as `during`.
fn trace(app: &RemoteApp, session: &Session, during: impl FnOnce()) -> io::Result<File> {
    let (mut tunnel, mut file) = (app.tunnel(), tempfile::tempfile()?);
    tunnel.patience = PATIENCE;
    let id = ipc::start_tracing(&mut tunnel, session)?;
    let (mut stopper, is_stopped) = (app.tunnel(), AtomicBool::new(false));
    (tunnel.patience, stopper.patience) = (Duration::ZERO, PATIENCE);
    thread::scope(|scope| {
        scope.spawn(|| store(tunnel, &file, &is_stopped));
        during();
        // An app that has gone has stopped it already.
        let _ = ipc::stop_tracing(stopper, id);
        is_stopped.store(true, Relaxed);
    });
    file.rewind().map(|()| file)
}

fn store(mut tunnel: Tunnel, mut file: &File, is_stopped: &AtomicBool) -> io::Result<()> {
    let (mut buffer, mut heard) = (vec![0; 1 << 16], Instant::now());
    loop {
        let was_stopped = is_stopped.load(Relaxed);
        match tunnel.read(&mut buffer) {
            Ok(0) => return Ok(()),
            Ok(count) => file.write_all(&buffer[..count])?,
            Err(error) if error.kind() != ErrorKind::TimedOut => return Err(error),
            Err(_) if was_stopped && heard.elapsed() > SILENCE_AT_END => return Ok(()),
            Err(_) if was_stopped => continue,
            Err(_) => {}
        }
        heard = Instant::now();
    }
}
