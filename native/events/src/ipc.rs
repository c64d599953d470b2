//! The diagnostics protocol, on a connection that either side may have opened. Each takes one command.
//!
//! Specified in dotnet/diagnostics, `documentation/design-docs/ipc-protocol.md`.

use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use byteorder::{LE, ReadBytesExt};

use crate::providers::{PRIVATE_PROVIDER, RUNTIME_PROVIDER, text};

const MAGIC: &[u8; 14] = b"DOTNET_IPC_V1\0";
const HEADER_BYTES: usize = 20;
const ADVERTISEMENT_MAGIC: &[u8; 8] = b"ADVR_V1\0";
const STOP_TRACING: [u8; 2] = [0x02, 0x01];
/// The first version of the command that can skip the list of every compiled method.
const COLLECT_TRACING_2: [u8; 2] = [0x02, 0x03];
/// It can ask for the collector's settings alone at the end, and for no stacks.
const COLLECT_TRACING_4: [u8; 2] = [0x02, 0x05];
const RESUME_RUNTIME: [u8; 2] = [0x04, 0x01];
const PROCESS_INFO_2: [u8; 2] = [0x04, 0x04];
const REPLY_OK: [u8; 2] = [0xFF, 0x00];
const FORMAT_NETTRACE: u32 = 1;
const KEYWORD_GC: u64 = 1;
const LEVEL_INFORMATIONAL: u32 = 4;
const LEVEL_VERBOSE: u32 = 5;
const REPLY_DEADLINE: Duration = Duration::from_secs(10);
/// The runtime sends what it has every 100 ms. After this long without, the latest events are taken as complete.
const QUIET: Duration = Duration::from_millis(250);

/// What a session asks for, beside the collections.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct TraceOptions {
    /// A sample of the allocated types. This also reports every pin and finalizer, which costs more.
    pub allocations: bool,
    /// The collector's settings, sent when tracing is stopped. Before .NET 9 the runtime refuses this.
    pub settings: bool,
}

/// What a runtime says of its process.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ProcessInfo {
    pub command_line: String,
    pub entry_assembly: String,
    /// Such as `8.0.15+50c4cb9`.
    pub version: String,
}

/// Reads what a runtime sends first when it connects to a diagnostic port: its own id, and its pid as it sees it.
pub fn read_advertisement(mut stream: &UnixStream) -> io::Result<(u128, u64)> {
    stream.set_read_timeout(Some(REPLY_DEADLINE))?;
    let mut bytes = [0; 34];
    stream.read_exact(&mut bytes)?;
    let mut rest = bytes
        .strip_prefix(ADVERTISEMENT_MAGIC)
        .ok_or_else(|| io::Error::other("the peer is not a .NET runtime"))?;
    Ok((rest.read_u128::<LE>()?, rest.read_u64::<LE>()?))
}

/// Before .NET 6 the runtime refuses this, with [`io::ErrorKind::Unsupported`].
pub fn process_info(stream: &UnixStream) -> io::Result<ProcessInfo> {
    const PID_AND_ID_BYTES: usize = 24;
    let reply = command(stream, PROCESS_INFO_2, &[])?;
    let mut rest = reply.get(PID_AND_ID_BYTES..).unwrap_or_default();
    let [command_line, _os, _architecture, entry_assembly, version] =
        [(); 5].map(|()| match rest.read_u32::<LE>() {
            Ok(1..) => text(&mut rest),
            _ => String::new(),
        });
    Ok(ProcessInfo {
        command_line,
        entry_assembly,
        version,
    })
}

/// Gives the session's id. The trace then follows on `stream`, whose reads time out when it is quiet.
pub fn start_tracing(stream: &UnixStream, options: TraceOptions) -> io::Result<u64> {
    // The most that the runtime buffers before it drops events. It allocates only what it needs.
    let (buffer_mib, level): (u32, _) = if options.allocations {
        (64, LEVEL_VERBOSE)
    } else {
        (16, LEVEL_INFORMATIONAL)
    };
    let mut request = [buffer_mib, FORMAT_NETTRACE].map(u32::to_le_bytes).concat();
    if options.settings {
        request.extend(KEYWORD_GC.to_le_bytes());
    }
    // No rundown; in the later command, no stacks.
    request.push(0);
    // Only the private provider tells of threads that wait for a background collection.
    let providers = [
        (RUNTIME_PROVIDER, level),
        (PRIVATE_PROVIDER, LEVEL_INFORMATIONAL),
    ];
    request.extend((providers.len() as u32).to_le_bytes());
    for (name, level) in providers {
        let no_arguments = 0u32;
        request.extend(KEYWORD_GC.to_le_bytes());
        request.extend(
            [level, name.len() as u32 + 1]
                .map(u32::to_le_bytes)
                .concat(),
        );
        request.extend(name.encode_utf16().chain([0]).flat_map(u16::to_le_bytes));
        request.extend(no_arguments.to_le_bytes());
    }
    let code = if options.settings {
        COLLECT_TRACING_4
    } else {
        COLLECT_TRACING_2
    };
    let session = (&command(stream, code, &request)?[..]).read_u64::<LE>()?;
    stream.set_read_timeout(Some(QUIET))?;
    Ok(session)
}

/// Returns once the runtime has sent the rest of the trace, so another thread must be reading that.
pub fn stop_tracing(stream: &UnixStream, session: u64) -> io::Result<()> {
    command(stream, STOP_TRACING, &session.to_le_bytes()).map(drop)
}

/// Lets a runtime that waits at a diagnostic port start.
pub fn resume(stream: &UnixStream) -> io::Result<()> {
    command(stream, RESUME_RUNTIME, &[]).map(drop)
}

/// Gives the reply's payload. A refusal is [`io::ErrorKind::Unsupported`].
fn command(mut stream: &UnixStream, code: [u8; 2], payload: &[u8]) -> io::Result<Vec<u8>> {
    stream.set_read_timeout(Some(REPLY_DEADLINE))?;
    let size = ((HEADER_BYTES + payload.len()) as u16).to_le_bytes();
    stream.write_all(&[&MAGIC[..], &size, &code, &[0, 0], payload].concat())?;
    let mut header = [0; HEADER_BYTES];
    stream.read_exact(&mut header)?;
    let size = usize::from(u16::from_le_bytes([header[14], header[15]]));
    let mut reply = vec![0; size.saturating_sub(HEADER_BYTES)];
    stream.read_exact(&mut reply)?;
    if header[16..18] == REPLY_OK {
        return Ok(reply);
    }
    let code = (&reply[..]).read_u32::<LE>().unwrap_or(0);
    Err(io::Error::new(
        io::ErrorKind::Unsupported,
        format!("the runtime refused with error {code:#x}"),
    ))
}
