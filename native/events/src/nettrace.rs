//! The part of the NetTrace format, version 4, that carries GC events.
//!
//! Specified in microsoft/perfview, `src/TraceEvent/EventPipe/NetTraceFormat_v5.md`.

use std::collections::HashMap;
use std::io::{self, Read};

use byteorder::{LE, ReadBytesExt};

use crate::event::{PROVIDER, field_widths};
use crate::{EventKind, GcEvent};

const PREAMBLE: &[u8] = b"Nettrace\x14\0\0\0!FastSerialization.1";
const NULL_TAG: u8 = 1;
const BEGIN_TAG: u8 = 5;
const END_TAG: u8 = 6;
const NEWEST_VERSION: u32 = 5;
/// The runtime writes blocks of about 100 KB.
const MAX_BLOCK_BYTES: u32 = 4 << 20;
const TRACE_BYTES: u32 = 48;
const TRACE_FREQUENCY_OFFSET: usize = 24;

/// Reads a stream to its end mark, and gives each GC event to `found`.
pub fn read_nettrace(source: impl Read, mut found: impl FnMut(GcEvent)) -> io::Result<()> {
    let mut stream = Stream {
        source,
        offset: 0,
        buffer: Vec::new(),
    };
    stream.expect(PREAMBLE)?;
    let mut decoder = Decoder {
        ticks_per_second: 1,
        event_ids: HashMap::new(),
        fields: Vec::new(),
    };
    while let Some(type_name) = stream.next_object()? {
        match &type_name[..] {
            b"Trace" => decoder.read_trace(stream.take(TRACE_BYTES)?)?,
            b"MetadataBlock" => each_blob(stream.block()?, |blob| decoder.define(blob.payload))?,
            b"EventBlock" => each_blob(stream.block()?, |blob| {
                decoder.decode(blob).map(&mut found);
                Ok(())
            })?,
            _ => drop(stream.block()?), // Stacks and sequence points.
        }
        stream.expect(&[END_TAG])?;
    }
    Ok(())
}

fn invalid(problem: &str) -> io::Error {
    io::Error::new(
        io::ErrorKind::InvalidData,
        format!("the event stream {problem}"),
    )
}

struct Stream<R> {
    source: R,
    /// Blocks are aligned to the start of the stream.
    offset: u64,
    buffer: Vec<u8>,
}

impl<R: Read> Stream<R> {
    fn take(&mut self, length: u32) -> io::Result<&[u8]> {
        if length > MAX_BLOCK_BYTES {
            return Err(invalid("has an oversized block"));
        }
        self.buffer.resize(length as usize, 0);
        self.source.read_exact(&mut self.buffer)?;
        self.offset += u64::from(length);
        Ok(&self.buffer)
    }

    fn number(&mut self) -> io::Result<u32> {
        self.take(4)?.read_u32::<LE>()
    }

    fn expect(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.take(bytes.len() as u32)? == bytes {
            Ok(())
        } else {
            Err(invalid("is not NetTrace"))
        }
    }

    /// The next object's type name, or `None` at the end mark.
    fn next_object(&mut self) -> io::Result<Option<Vec<u8>>> {
        match self.take(1)?[0] {
            NULL_TAG => return Ok(None),
            BEGIN_TAG => self.expect(&[BEGIN_TAG, NULL_TAG])?,
            _ => return Err(invalid("has an unknown tag")),
        }
        let (_version, oldest_reader) = (self.number()?, self.number()?);
        if oldest_reader > NEWEST_VERSION {
            return Err(invalid("has a newer format"));
        }
        let length = self.number()?;
        let name = self.take(length)?.to_vec();
        self.expect(&[END_TAG])?;
        Ok(Some(name))
    }

    fn block(&mut self) -> io::Result<&[u8]> {
        let length = self.number()?;
        self.take((self.offset.next_multiple_of(4) - self.offset) as u32)?;
        self.take(length)
    }
}

/// One event. A header states only what changed since the one before it in the block.
#[derive(Default)]
struct Blob<'a> {
    metadata_id: u64,
    thread: u64,
    ticks: u64,
    payload: &'a [u8],
}

mod has {
    pub const METADATA_ID: u8 = 1;
    pub const CAPTURE_DETAILS: u8 = 2;
    pub const THREAD: u8 = 4;
    pub const STACK: u8 = 8;
    pub const ACTIVITY_IDS: u8 = 16 | 32;
    pub const PAYLOAD_SIZE: u8 = 128;
}

fn each_blob(block: &[u8], mut visit: impl FnMut(&Blob) -> io::Result<()>) -> io::Result<()> {
    let mut header = block;
    let (header_bytes, block_flags) = (header.read_u16::<LE>()?, header.read_u16::<LE>()?);
    if block_flags & 1 == 0 {
        return Err(invalid("has uncompressed headers"));
    }
    let mut rest = block;
    split_off(&mut rest, header_bytes.into())?;
    let mut blob = Blob::default();
    while let Ok(flags) = rest.read_u8() {
        let mut field = |flag: u8| (flags & flag != 0).then(|| varint(&mut rest)).transpose();
        blob.metadata_id = field(has::METADATA_ID)?.unwrap_or(blob.metadata_id);
        for _sequence_thread_processor in 0..3 {
            field(has::CAPTURE_DETAILS)?;
        }
        blob.thread = field(has::THREAD)?.unwrap_or(blob.thread);
        field(has::STACK)?;
        blob.ticks = blob.ticks.wrapping_add(varint(&mut rest)?);
        split_off(
            &mut rest,
            16 * u64::from((flags & has::ACTIVITY_IDS).count_ones()),
        )?;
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

fn varint(bytes: &mut &[u8]) -> io::Result<u64> {
    leb128::read::unsigned(bytes).map_err(|_| invalid("has a broken number"))
}

fn split_off<'a>(bytes: &mut &'a [u8], length: u64) -> io::Result<&'a [u8]> {
    let front = usize::try_from(length)
        .ok()
        .and_then(|length| bytes.split_off(..length));
    front.ok_or_else(|| invalid("has an event that overruns its block"))
}

struct Decoder {
    ticks_per_second: u64,
    /// The runtime provider's event ids, by metadata id.
    event_ids: HashMap<u64, u32>,
    fields: Vec<u64>,
}

impl Decoder {
    fn read_trace(&mut self, trace: &[u8]) -> io::Result<()> {
        self.ticks_per_second = (&trace[TRACE_FREQUENCY_OFFSET..]).read_u64::<LE>()?;
        if self.ticks_per_second == 0 {
            Err(invalid("has a stopped clock"))
        } else {
            Ok(())
        }
    }

    fn define(&mut self, mut metadata: &[u8]) -> io::Result<()> {
        let metadata_id = metadata.read_u32::<LE>()?;
        let provider =
            std::iter::from_fn(|| metadata.read_u16::<LE>().ok().filter(|&unit| unit != 0));
        if provider.eq(PROVIDER.encode_utf16()) {
            self.event_ids
                .insert(metadata_id.into(), metadata.read_u32::<LE>()?);
        }
        Ok(())
    }

    fn decode(&mut self, blob: &Blob) -> Option<GcEvent> {
        let id = *self.event_ids.get(&blob.metadata_id)?;
        let mut payload = blob.payload;
        self.fields.clear();
        self.fields.extend(
            field_widths(id)
                .iter()
                .map_while(|&width| payload.read_uint::<LE>(width).ok()),
        );
        Some(GcEvent {
            kind: EventKind::from_fields(id, &self.fields)?,
            at_ns: (u128::from(blob.ticks) * 1_000_000_000 / u128::from(self.ticks_per_second))
                as u64,
            thread: blob.thread,
        })
    }
}
