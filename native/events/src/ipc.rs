//! The diagnostics protocol on a socket, with deadlines.

use std::io::{self, Write};
use std::net::Shutdown;
use std::thread;
use std::time::Duration;

use gctest_nettrace::{Level, Provider, Rundown, Session, ipc};
use gctest_system::socket::Stream;

const KEYWORD_GC: u64 = 1;
/// Modules, compiled methods, their maps to IL, and precompiled methods: a process that dies gives no rundown.
const KEYWORDS_CODE: u64 = 0x8 | 0x10 | 0x2_0000 | 0x20_0000_0000;
const KEYWORD_SURVIVORS: u64 = 0x40_0000;
/// Runtimes before .NET 10 ignore it, and send ticks.
const KEYWORD_RANDOM_SAMPLES: u64 = 0x800_0000_0000;
const REPLY_DEADLINE: Duration = Duration::from_secs(10);
/// The runtime sends what it has every 100 ms. After this long without, the latest events are taken as complete.
const QUIET: Duration = Duration::from_millis(250);
/// For the runtime to finish closing a dead session. That has taken 40 ms on a busy machine.
const CLOSING: Duration = Duration::from_millis(250);

/// What a session asks for, beside the collections.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct TraceOptions {
    /// Samples of allocations with their stacks, what survives, and every pin and finalizer.
    pub allocations: bool,
    /// An event for about every 100 KB that is allocated. They come with one for every pin and finalizer.
    pub ticks: bool,
    /// The collector's settings, sent when tracing is stopped. Before .NET 9 the runtime refuses this.
    pub settings: bool,
}

fn timed(stream: &Stream) -> io::Result<&Stream> {
    stream
        .set_read_timeout(Some(REPLY_DEADLINE))
        .map(|()| stream)
}

pub fn read_advertisement(stream: &Stream) -> io::Result<(u128, u64)> {
    ipc::read_advertisement(timed(stream)?)
}

pub fn process_info(stream: &Stream) -> io::Result<ipc::ProcessInfo> {
    ipc::process_info(timed(stream)?)
}

/// Gives the session's id. The trace then follows on `stream`, whose reads time out when it is quiet.
pub fn start_tracing(stream: &Stream, options: TraceOptions) -> io::Result<u64> {
    let id = ipc::start_tracing(timed(stream)?, &recording_session(options))?;
    stream.set_read_timeout(Some(QUIET)).map(|()| id)
}

/// Calls `start`, which starts a session, once no tracer that has died can silence that.
///
/// The runtime closes a dead tracer's session on another thread. If it finds no other, it switches
/// the start of a collection off a moment later, also for a session that has begun meanwhile. So a
/// spare session stays open until ours has begun, and its end switches the event on again.
pub fn after_dead_sessions<T>(
    connect: impl Fn() -> io::Result<Stream>,
    start: impl FnOnce() -> io::Result<T>,
) -> io::Result<T> {
    let spare = Session {
        buffer_mib: 1,
        ..recording_session(TraceOptions::default())
    };
    during(connect, &spare, io::sink(), || {
        thread::sleep(CLOSING);
        start()
    })?
}

fn recording_session(options: TraceOptions) -> Session {
    let sampling = KEYWORD_GC | KEYWORDS_CODE | KEYWORD_SURVIVORS | KEYWORD_RANDOM_SAMPLES;
    let (buffer_mib, keywords, level) = match options.allocations {
        true => (256, sampling, Level::Verbose),
        false if options.ticks => (256, KEYWORD_GC, Level::Verbose),
        false => (16, KEYWORD_GC, Level::Informational),
    };
    Session {
        // Only the private provider tells of threads that wait for a background collection.
        providers: vec![
            (Provider::Runtime, keywords, level),
            (Provider::Private, KEYWORD_GC, Level::Informational),
        ],
        buffer_mib,
        rundown: match options.settings {
            _ if options.allocations => Rundown::Full,
            true => Rundown::Keywords(KEYWORD_GC),
            false => Rundown::None,
        },
        stacks: options.allocations || !options.settings,
    }
}

/// Samples of allocations for a device, beside the recorder's own session. Following survivors would
/// lengthen the pauses that it measures, and take more than a slow link carries.
pub fn sampling_session(buffer_mib: u32) -> Session {
    let keywords = KEYWORD_GC | KEYWORDS_CODE | KEYWORD_RANDOM_SAMPLES;
    Session {
        providers: vec![(Provider::Runtime, keywords, Level::Verbose)],
        buffer_mib,
        rundown: Rundown::None,
        stacks: true,
    }
}

/// Stopped at once, it only lists the modules and the compiled methods.
pub fn rundown_session(buffer_mib: u32) -> Session {
    Session {
        providers: vec![(Provider::EventPipe, 0, Level::Informational)],
        buffer_mib,
        rundown: Rundown::Full,
        stacks: true,
    }
}

/// The trace of a [`rundown_session`].
pub fn rundown(connect: impl Fn() -> io::Result<Stream>) -> io::Result<Vec<u8>> {
    let mut trace = Vec::new();
    during(connect, &rundown_session(256), &mut trace, || ())?;
    Ok(trace)
}

/// Keeps `session` open while `work` runs, and copies it to `trace`.
fn during<T>(
    connect: impl Fn() -> io::Result<Stream>,
    session: &Session,
    mut trace: impl Write + Send,
    work: impl FnOnce() -> T,
) -> io::Result<T> {
    let stream = connect()?;
    let id = ipc::start_tracing(timed(&stream)?, session)?;
    thread::scope(|scope| {
        scope.spawn(|| io::copy(&mut &stream, &mut trace));
        let result = work();
        // A process that has ended meanwhile needs no stop. What the socket holds can still be read.
        let _ = connect().and_then(|other| stop_tracing(&other, id));
        let _ = stream.shutdown(Shutdown::Both);
        Ok(result)
    })
}

pub fn stop_tracing(stream: &Stream, session: u64) -> io::Result<()> {
    ipc::stop_tracing(timed(stream)?, session)
}

pub fn resume(stream: &Stream) -> io::Result<()> {
    ipc::resume(timed(stream)?)
}
