//! The NetTrace format, versions 4 and 5, as a stream of blocks.
//!
//! Specified in microsoft/perfview, `src/TraceEvent/EventPipe/NetTraceFormat_v5.md`.

use std::io::{self, ErrorKind, Read};

use byteorder::{LE, ReadBytesExt};
use chrono::{DateTime, NaiveDate, Utc};

const PREAMBLE: &[u8; 32] = b"Nettrace\x14\0\0\0!FastSerialization.1";
pub(crate) const NULL_TAG: u8 = 1;
pub(crate) const BEGIN_TAG: u8 = 5;
pub(crate) const END_TAG: u8 = 6;
const NEWEST_VERSION: u32 = 5;
/// The runtime writes blocks of about 100 KB.
const MAX_BLOCK_BYTES: u32 = 4 << 20;
const HEADER_BYTES: u32 = 48;
const NS_PER_SECOND: u64 = 1_000_000_000;

/// What the start of a trace says.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Header {
    pub started_at: Option<DateTime<Utc>>,
    /// The same moment on the events' clock.
    pub start_ns: u64,
    pub pointer_bytes: usize,
    pub pid: u32,
    pub cpus: u32,
    ticks_per_second: u64,
}

impl Header {
    fn parse(mut bytes: &[u8]) -> io::Result<Self> {
        let mut date = [0; 8];
        bytes.read_u16_into::<LE>(&mut date)?;
        let [year, month, _weekday, day, hour, minute, second, milli] = date.map(u32::from);
        let started_at = NaiveDate::from_ymd_opt(year as i32, month, day)
            .and_then(|day| day.and_hms_milli_opt(hour, minute, second, milli));
        let (start_ticks, ticks_per_second) = (bytes.read_u64::<LE>()?, bytes.read_u64::<LE>()?);
        let pointer_bytes = bytes.read_u32::<LE>()? as usize;
        if !(1..=10 * NS_PER_SECOND).contains(&ticks_per_second) || ![4, 8].contains(&pointer_bytes)
        {
            return Err(invalid("has a damaged header"));
        }
        let header = Self {
            started_at: started_at.map(|time| time.and_utc()),
            start_ns: 0,
            pointer_bytes,
            pid: bytes.read_u32::<LE>()?,
            cpus: bytes.read_u32::<LE>()?,
            ticks_per_second,
        };
        Ok(Self {
            start_ns: header.ns(start_ticks),
            ..header
        })
    }

    #[inline]
    pub(crate) fn ns(&self, ticks: u64) -> u64 {
        match self.ticks_per_second {
            NS_PER_SECOND => ticks,
            rate => (ticks / rate)
                .saturating_mul(NS_PER_SECOND)
                .saturating_add(ticks % rate * NS_PER_SECOND / rate),
        }
    }
}

pub(crate) fn invalid(problem: &str) -> io::Error {
    io::Error::new(
        ErrorKind::InvalidData,
        format!("the event stream {problem}"),
    )
}

/// Names the format of a file that does not start as ours do, and the cure.
fn other_format(start: &[u8]) -> io::Error {
    let problem = if start.starts_with(b"Nettrace\0\0\0\0") {
        "it is NetTrace version 6 or later, as `dotnet-trace collect-linux` writes; record it with `dotnet-trace collect --profile gc-collect`, or with `gctest attach`"
    } else if start.is_empty() {
        "it is empty; the program may have ended before the runtime wrote anything"
    } else if PREAMBLE.starts_with(start) {
        CUT_IN_HEADER
    } else {
        "it is not a NetTrace file, such as dotnet-trace writes"
    };
    io::Error::new(ErrorKind::InvalidData, problem)
}

const CUT_IN_HEADER: &str = "it is cut off before its first event";

pub(crate) enum Block<'a> {
    /// The source has nothing for now.
    Quiet,
    End,
    /// With the name of its type.
    Named(Vec<u8>, &'a [u8]),
}

pub(crate) struct Stream<R> {
    source: R,
    /// Blocks are aligned to the start of the stream.
    offset: u64,
    buffer: Vec<u8>,
}

fn timed_out(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted
    )
}

impl<R: Read> Stream<R> {
    pub(crate) fn open(source: R) -> io::Result<(Self, Header)> {
        let mut stream = Self {
            source,
            offset: 0,
            buffer: Vec::new(),
        };
        let start = stream.take_up_to(PREAMBLE.len())?;
        if start != PREAMBLE {
            return Err(other_format(start));
        }
        let mut read_header = || {
            stream.expect(&[BEGIN_TAG])?;
            if stream.type_name()? != b"Trace" {
                return Err(invalid("has no header"));
            }
            let header = Header::parse(stream.take(HEADER_BYTES)?)?;
            stream.expect(&[END_TAG]).map(|()| header)
        };
        let header = read_header().map_err(|error| match error.kind() {
            ErrorKind::UnexpectedEof => io::Error::new(ErrorKind::InvalidData, CUT_IN_HEADER),
            _ => error,
        })?;
        Ok((stream, header))
    }

    pub(crate) fn next_block(&mut self) -> io::Result<Block<'_>> {
        match self.source.read_u8() {
            Err(error) if timed_out(&error) => return Ok(Block::Quiet),
            Err(error) => return Err(error),
            Ok(NULL_TAG) => return Ok(Block::End),
            Ok(BEGIN_TAG) => self.offset += 1,
            Ok(_) => return Err(invalid("has an unknown tag")),
        }
        let (name, length) = (self.type_name()?, self.number()?);
        self.take((self.offset.next_multiple_of(4) - self.offset) as u32)?;
        match self.take(length.saturating_add(1))? {
            [block @ .., END_TAG] => Ok(Block::Named(name, block)),
            _ => Err(invalid("has a misplaced tag")),
        }
    }

    /// Fewer bytes than `length` only at the end of the source.
    fn take_up_to(&mut self, length: usize) -> io::Result<&[u8]> {
        self.buffer.resize(self.buffer.len().max(length), 0);
        let mut filled = 0;
        while filled < length {
            match self.source.read(&mut self.buffer[filled..length]) {
                Ok(0) => break,
                Ok(count) => filled += count,
                Err(error) if timed_out(&error) => {}
                Err(error) => return Err(error),
            }
        }
        self.offset += filled as u64;
        Ok(&self.buffer[..filled])
    }

    fn take(&mut self, length: u32) -> io::Result<&[u8]> {
        if length > MAX_BLOCK_BYTES {
            return Err(invalid("has an oversized block"));
        }
        let bytes = self.take_up_to(length as usize)?;
        if bytes.len() < length as usize {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        Ok(bytes)
    }

    fn number(&mut self) -> io::Result<u32> {
        self.take(4)?.read_u32::<LE>()
    }

    fn expect(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.take(bytes.len() as u32)? == bytes {
            Ok(())
        } else {
            Err(invalid("has a misplaced tag"))
        }
    }

    fn type_name(&mut self) -> io::Result<Vec<u8>> {
        self.expect(&[BEGIN_TAG, NULL_TAG])?;
        let (_version, oldest_reader) = (self.number()?, self.number()?);
        if oldest_reader > NEWEST_VERSION {
            return Err(invalid("has a newer format"));
        }
        let length = self.number()?;
        let name = self.take(length)?.to_vec();
        self.expect(&[END_TAG]).map(|()| name)
    }
}

/// One event. A header states only what changed since the one before it in the block.
#[derive(Default)]
pub(crate) struct Blob<'a> {
    pub metadata_id: u64,
    /// The thread that wrote it, and that thread's count of its events.
    pub capture_thread: u64,
    pub sequence: u32,
    pub thread: u64,
    pub stack_id: u32,
    pub ticks: u64,
    /// No later event in the stream is earlier than this one.
    pub sorted: bool,
    pub payload: &'a [u8],
}

mod has {
    pub const METADATA_ID: u8 = 1;
    pub const CAPTURE_DETAILS: u8 = 2;
    pub const THREAD: u8 = 4;
    pub const STACK: u8 = 8;
    pub const ACTIVITY_IDS: u8 = 16 | 32;
    pub const SORTED: u8 = 64;
    pub const PAYLOAD_SIZE: u8 = 128;
}

pub(crate) fn each_blob(
    block: &[u8],
    mut visit: impl FnMut(&Blob) -> io::Result<()>,
) -> io::Result<()> {
    let mut header = block;
    let (header_bytes, block_flags) = (header.read_u16::<LE>()?, header.read_u16::<LE>()?);
    if block_flags & 1 == 0 {
        return Err(invalid("has uncompressed headers"));
    }
    let mut rest = block;
    split_off(&mut rest, header_bytes.into())?;
    let mut blob = Blob::default();
    while let Some(&flags) = rest.split_off_first() {
        let mut field = |flag: u8| (flags & flag != 0).then(|| varint(&mut rest)).transpose();
        blob.metadata_id = field(has::METADATA_ID)?.unwrap_or(blob.metadata_id);
        let skipped = field(has::CAPTURE_DETAILS)?.unwrap_or(0) as u32;
        blob.sequence = blob.sequence.wrapping_add(skipped).wrapping_add(1);
        blob.capture_thread = field(has::CAPTURE_DETAILS)?.unwrap_or(blob.capture_thread);
        let _processor = field(has::CAPTURE_DETAILS)?;
        blob.thread = field(has::THREAD)?.unwrap_or(blob.thread);
        blob.stack_id = field(has::STACK)?.map_or(blob.stack_id, |id| id as u32);
        blob.ticks = blob.ticks.wrapping_add(varint(&mut rest)?);
        split_off(
            &mut rest,
            16 * u64::from((flags & has::ACTIVITY_IDS).count_ones()),
        )?;
        blob.sorted = flags & has::SORTED != 0;
        let same_size = flags & has::PAYLOAD_SIZE == 0;
        let size = if same_size {
            blob.payload.len() as u64
        } else {
            varint(&mut rest)?
        };
        blob.payload = split_off(&mut rest, size)?;
        visit(&blob)?;
    }
    Ok(())
}

#[inline]
fn varint(bytes: &mut &[u8]) -> io::Result<u64> {
    // Most of a header's numbers fit in one byte.
    if let &&[first @ ..0x80, ref rest @ ..] = &*bytes {
        *bytes = rest;
        return Ok(first.into());
    }
    leb128::read::unsigned(bytes).map_err(|_| invalid("has a broken number"))
}

#[inline]
pub(crate) fn split_off<'a>(bytes: &mut &'a [u8], length: u64) -> io::Result<&'a [u8]> {
    let front = usize::try_from(length)
        .ok()
        .and_then(|length| bytes.split_off(..length));
    front.ok_or_else(|| invalid("has an event that overruns its block"))
}
