//! Which events of which providers we read, and their payloads as fields.

use std::io::{self, Read};

use byteorder::{LE, ReadBytesExt};

use crate::event::{MOST_FIELDS, POINTER, PRIVATE, layout};
use crate::nettrace::Reader;
use crate::order::RawEvent;
use crate::{EventKind, GcEvent};

pub(crate) const RUNTIME_PROVIDER: &str = "Microsoft-Windows-DotNETRuntime";
pub(crate) const PRIVATE_PROVIDER: &str = "Microsoft-Windows-DotNETRuntimePrivate";
const RUNDOWN_PROVIDER: &str = "Microsoft-Windows-DotNETRuntimeRundown";
const EVENT_PIPE_PROVIDER: &str = "Microsoft-DotNETCore-EventPipe";

pub(crate) const ALLOCATION_SAMPLE: u32 = 10;
pub(crate) const DYNAMIC: u32 = 39;
pub(crate) const RUNTIME_INFORMATION: u32 = 187;
pub(crate) const GC_SETTINGS: u32 = 2 * PRIVATE;
pub(crate) const PROCESS_INFO: u32 = GC_SETTINGS + 1;
/// Any event of the private provider that we do not decode. It shows that the provider was on.
pub(crate) const OTHER_PRIVATE: u32 = GC_SETTINGS + 2;
/// Stands for a gap in a thread's events.
pub(crate) const LOST: u32 = u32::MAX;

/// One number for an event of any provider; `None` if we have no use for it.
pub(crate) fn event_id(provider: &str, id: u32) -> Option<u32> {
    match (provider, id) {
        (_, PRIVATE..) => None,
        (RUNTIME_PROVIDER, ALLOCATION_SAMPLE | DYNAMIC)
        | (RUNTIME_PROVIDER | RUNDOWN_PROVIDER, RUNTIME_INFORMATION) => Some(id),
        (RUNTIME_PROVIDER, _) => layout(id).map(|_| id),
        (PRIVATE_PROVIDER, _) => Some(layout(PRIVATE + id).map_or(OTHER_PRIVATE, |_| PRIVATE + id)),
        (RUNDOWN_PROVIDER, 10) => Some(GC_SETTINGS),
        (EVENT_PIPE_PROVIDER, 1) => Some(PROCESS_INFO),
        _ => None,
    }
}

/// Takes a string that ends in a null, in UTF-16.
pub(crate) fn text(bytes: &mut &[u8]) -> String {
    let units = std::iter::from_fn(|| bytes.read_u16::<LE>().ok().filter(|&unit| unit != 0));
    String::from_utf16_lossy(&units.collect::<Vec<_>>())
}

impl RawEvent<'_> {
    /// A payload that is too short gives the fields that it has.
    #[inline]
    pub(crate) fn decode(self, pointer_bytes: usize) -> Option<GcEvent> {
        let event = |kind| GcEvent {
            at_ns: self.at_ns,
            thread: self.thread,
            kind,
        };
        if self.id == LOST {
            return Some(event(EventKind::Lost));
        }
        let (mut fields, mut count, mut rest) = ([0; MOST_FIELDS], 0, self.payload);
        for &(width, run) in layout(self.id)? {
            let slots = &mut fields[count..count + run];
            let read = match if width == POINTER {
                pointer_bytes
            } else {
                width
            } {
                2 => numbers::<2>(&mut rest, slots),
                4 => numbers::<4>(&mut rest, slots),
                _ => numbers::<8>(&mut rest, slots),
            };
            count += read;
            if read < run {
                break;
            }
        }
        EventKind::from_fields(self.id, &fields[..count]).map(event)
    }
}

/// Fills as many of `slots` as there are numbers for.
fn numbers<const WIDTH: usize>(bytes: &mut &[u8], slots: &mut [u64]) -> usize {
    let numbers = bytes.as_chunks::<WIDTH>().0;
    let count = numbers.len().min(slots.len());
    for (slot, number) in slots.iter_mut().zip(numbers) {
        let mut wide = [0; 8];
        wide[..WIDTH].copy_from_slice(number);
        *slot = u64::from_le_bytes(wide);
    }
    *bytes = &bytes[count * WIDTH..];
    count
}

/// Reads a stream to its end mark, and gives each GC event to `found`, in time order.
pub fn read_nettrace(source: impl Read, mut found: impl FnMut(GcEvent)) -> io::Result<()> {
    let mut reader = Reader::new(source)?;
    let pointer_bytes = reader.header.pointer_bytes;
    while reader.advance(&mut |event| _ = event.decode(pointer_bytes).map(&mut found))? {}
    Ok(())
}
