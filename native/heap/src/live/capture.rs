//! Taking one snapshot.
//!
//! A session that asks for the walk gets nothing until the walk has ended, so the target would hold all of it. A
//! session that is already listening streams during the pause. So one listens, and another asks.

use std::io::{self, BufReader, Read};

use gctest_nettrace::{Item, Order, Provider, Reader, Rundown};
use gctest_report::units::bytes;

use super::Target;
use super::session::{Stream, Tracing};
use crate::events::ForcedPauses;
use crate::formats::walk::{self, Problem};
use crate::naming::Naming;
use crate::snapshot::Snapshot;

pub(super) const COLLECTIONS: u64 = 0x1;
/// The objects, their types and the types' names.
const WALKS: u64 = 0x10_0000 | 0x8_0000 | 0x100_0000;
const FORCE_A_WALK: u64 = 0x80_0000;
/// With the other sessions and the list of modules, the target then grows by less than 256 MiB.
const MOST_BUFFER_MIB: u64 = 232;
/// A smaller buffer overflows even on a small heap, and one of the larger size seldom holds a large one back.
const LEAST_BUFFER_MIB: (u64, u64) = (8, 32);
const ATTEMPTS: u32 = 3;

/// Why there is no snapshot. The process is unharmed.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error(
        "the process has {} of memory left, and a safe snapshot needs {}\n  raise its limit, or take the snapshot before it has grown so far",
        bytes(*.spare_bytes),
        bytes(*.needed_bytes)
    )]
    TooLittleMemory { spare_bytes: u64, needed_bytes: u64 },
    /// Reading the walk could bring the kernel to kill the target.
    #[error(
        "reading the snapshot needs about {}, and gctest has {} left\n  free some memory, or run gctest outside the process's container",
        bytes(*.needed_bytes),
        bytes(*.spare_bytes)
    )]
    TooLittleToRead { spare_bytes: u64, needed_bytes: u64 },
    #[error(
        "the runtime dropped a part of the heap in each of {ATTEMPTS} attempts, since its buffer of {buffer_mib} MiB filled faster than it could be read\n  leave gctest a free CPU, or give the process more memory"
    )]
    LostEvents { buffer_mib: u32 },
    #[error(
        "the runtime did not walk its heap; it may still be starting, or be in a region without collections"
    )]
    NoWalk,
    #[error(transparent)]
    Failed(#[from] io::Error),
}

/// At most half of what the target has left.
pub(super) fn buffer_mib(target: &dyn Target) -> Result<u32, Refusal> {
    let spare_bytes = target.spare_bytes().unwrap_or(u64::MAX);
    let resident_mib = target.resident_bytes().unwrap_or(u64::MAX) >> 20;
    let least_mib = (resident_mib / 3).clamp(LEAST_BUFFER_MIB.0, LEAST_BUFFER_MIB.1);
    match MOST_BUFFER_MIB.min((spare_bytes / 2) >> 20) {
        mib if mib >= least_mib => Ok(mib as u32),
        _ => Err(Refusal::TooLittleMemory {
            spare_bytes,
            needed_bytes: (2 * least_mib) << 20,
        }),
    }
}

pub fn take(target: &dyn Target, naming: &mut Naming) -> Result<Snapshot, Refusal> {
    let (mut stopped_ns, mut refusal) = (Some(0), Refusal::NoWalk);
    for attempt in 1..=ATTEMPTS {
        let buffer_mib = buffer_mib(target)?;
        let taken = Attempt::make(target, buffer_mib)?;
        stopped_ns = stopped_ns
            .zip(taken.stopped_ns)
            .map(|(earlier, ns)| earlier + ns);
        refusal = match taken.walk {
            Ok(mut snapshot) => {
                naming.name_within(&mut snapshot.graph, |path| target.seen_from_here(path));
                let about = &mut snapshot.about;
                (about.program, about.runtime) = (Some(target.name()), target.version());
                (about.stopped_ns, about.resident_bytes) = (stopped_ns, taken.resident_bytes);
                about.attempts = Some(attempt);
                return Ok(snapshot);
            }
            Err(Problem::NotWhole) => Refusal::LostEvents { buffer_mib },
            Err(Problem::NoWalk) => Refusal::NoWalk,
            Err(problem) => return Err(io::Error::from(problem).into()),
        };
        if target.is_abandoned() {
            break;
        }
    }
    Err(refusal)
}

struct Attempt {
    walk: Result<Snapshot, Problem>,
    stopped_ns: Option<u64>,
    resident_bytes: Option<u64>,
}

impl Attempt {
    fn make(target: &dyn Target, buffer_mib: u32) -> Result<Self, Refusal> {
        // The graph takes about as much memory as its trace has bytes. The other half may be the target's buffer.
        let spare_bytes = target.own_spare_bytes().unwrap_or(u64::MAX);
        let most_bytes = spare_bytes / 2;
        // Reading it as it comes is faster than the walk, and than storing it.
        let read = move |stream: Stream| {
            let mut limited = stream.take(most_bytes);
            let walk = walk::read(BufReader::with_capacity(1 << 16, &mut limited));
            let read_bytes = most_bytes - limited.limit();
            limited
                .into_inner()
                .discard()
                .map(|rest| (walk, read_bytes + rest))
        };
        // The runtime names each type once, until a session starts or stops while none asks for types.
        Tracing::start(target, COLLECTIONS, 1, Rundown::None, Stream::discard)?.stop(target)?;
        let timer = Tracing::start(target, COLLECTIONS, 1, Rundown::None, forced_pauses_ns)?;
        let listener =
            Tracing::start(target, COLLECTIONS | WALKS, buffer_mib, Rundown::Full, read)?;
        // The runtime ends a session whose reader has gone only when it next writes to it, so this one gets events too.
        let trigger = Tracing::start(
            target,
            COLLECTIONS | FORCE_A_WALK,
            1,
            Rundown::None,
            Stream::discard,
        )?;
        // In the other order, the listener would get a second walk.
        let listener = listener.stop(target)?;
        trigger.stop(target)?;
        let (stopped_ns, resident_bytes) = (timer.stop(target)?.result()?, target.resident_bytes());
        match listener.result()?? {
            (walk, bytes) if bytes <= most_bytes => Ok(Self {
                walk,
                stopped_ns,
                resident_bytes,
            }),
            (_, bytes) => Err(Refusal::TooLittleToRead {
                spare_bytes,
                needed_bytes: 2 * bytes,
            }),
        }
    }
}

fn forced_pauses_ns(mut stream: Stream) -> Option<u64> {
    let mut trace = Vec::new();
    stream.read_to_end(&mut trace).ok()?;
    let mut reader = Reader::new(&trace[..], Order::Time)
        .ok()?
        .only(|provider, _| *provider == Provider::Runtime);
    let mut pauses = ForcedPauses::default();
    let take = |item: Item| {
        if let Item::Event(event) = item {
            pauses.take(&event);
        }
    };
    reader.read_to_end(take).ok()?;
    (reader.lost_events == 0).then(|| pauses.found.iter().map(|&(_, ns)| ns).sum())
}
