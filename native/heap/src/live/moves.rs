//! Following a sample of objects through every collection between two snapshots.
//!
//! A queue that turns over can grow for a while, but its old objects die. Those of a leak do not.

use std::io::{self, BufReader};
use std::ops::Range;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use gctest_nettrace::{Event, Item, Order, Provider, Reader, Rundown};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Target;
use super::capture::COLLECTIONS;
use super::session::{Stream, Tracing};
use crate::events::{END, START, Start};
use crate::snapshot::{Fates, Snapshot};

const MOVES: u64 = 0x40_0000;
const SURVIVED: u32 = 21;
const MOVED: u32 = 22;
const GENERATION: u32 = 23;
/// The runtime sends what it has ten times a second.
const PATIENCE: Duration = Duration::from_secs(30);
/// After this long without more, the latest events are taken as complete, and so as in order.
const QUIET: Duration = Duration::from_millis(400);
/// Less than this in an interval is what an idle runtime allocates, and what a snapshot makes it allocate.
const IDLE_BYTES: u64 = 256 << 10;

/// What one collection did to addresses.
#[derive(Default)]
struct Collection {
    number: u32,
    forced: bool,
    /// The used part of gen0 at its start, which is about what was allocated since the one before.
    young_bytes: u64,
    /// Where the generations that it collected lay. Empty for a background collection, whose dead are not known.
    condemned: Vec<(u8, Range<u64>)>,
    /// The start of each run of survivors, its length, and its start afterwards.
    survivors: Vec<(u64, u64, u64)>,
}

/// `None` stands for events that were lost.
type News = Option<Collection>;

/// A sample of one snapshot's objects, on its way to the next.
struct Sample {
    since: u32,
    /// The address, the object in that snapshot, and the id of its type. In order.
    alive: Vec<(u64, u32, u64)>,
    dead: Vec<u32>,
    allocated_bytes: u64,
}

pub struct Follower {
    tracing: Tracing<()>,
    news: Receiver<News>,
    sample: Option<Sample>,
}

impl Follower {
    /// `buffer_mib` is what a snapshot may use. This takes a part of the other half.
    pub fn start(target: &dyn Target, buffer_mib: u32) -> io::Result<Self> {
        let (sender, news) = mpsc::channel();
        let read = move |stream| read(stream, &sender);
        let tracing = Tracing::start(
            target,
            COLLECTIONS | MOVES,
            buffer_mib / 4,
            Rundown::None,
            read,
        )?;
        Ok(Self {
            tracing,
            news,
            sample: None,
        })
    }

    pub fn stop(self, target: &dyn Target) {
        let _ = self.tracing.stop(target);
    }

    /// [`Follower::fates`] must have been given the snapshot first.
    pub fn follow(&mut self, snapshot: &Snapshot, objects: Vec<u32>) {
        let entry = |object: u32| {
            (
                snapshot.addresses[object as usize],
                object,
                snapshot.graph.type_of(object).id,
            )
        };
        let mut alive: Vec<_> = objects.into_iter().map(entry).collect();
        alive.sort_unstable();
        self.sample = snapshot.about.collection.map(|since| Sample {
            since,
            alive,
            dead: Vec::new(),
            allocated_bytes: 0,
        });
    }

    pub fn keep_up(&mut self) {
        while let Ok(news) = self.news.try_recv() {
            self.take(news);
        }
    }

    fn take(&mut self, news: News) {
        match (news, &mut self.sample) {
            (Some(collection), Some(sample)) => sample.go_through(collection),
            _ => self.sample = None,
        }
    }

    /// What became of the sample by the time of `snapshot`. `None` if that is not known.
    pub fn fates(&mut self, snapshot: &Snapshot) -> Option<Fates> {
        let last = snapshot.about.collection?;
        let mut reached = 0;
        // After a loss, the snapshot's own collection may never come.
        while reached < last {
            let news = self.news.recv_timeout(PATIENCE).ok()?;
            reached = news.as_ref().map_or(last, |collection| collection.number);
            self.take(news);
        }
        let Sample {
            since,
            alive,
            mut dead,
            allocated_bytes,
        } = self.sample.take().filter(|_| reached == last)?;
        let mut sought: FxHashMap<_, _> = alive
            .iter()
            .map(|&(address, object, kind)| (address, (object, kind)))
            .collect();
        let mut alive = Vec::new();
        for (now, address) in (0..).zip(&snapshot.addresses) {
            if sought
                .get(address)
                .is_some_and(|&(_, kind)| kind == snapshot.graph.type_of(now).id)
            {
                alive.extend(sought.remove(address).map(|(object, _)| object));
            }
        }
        dead.extend(sought.into_values().map(|(object, _)| object));
        Some(Fates {
            since,
            alive,
            dead,
            idle: allocated_bytes < IDLE_BYTES,
        })
    }
}

impl Sample {
    fn go_through(&mut self, mut collection: Collection) {
        if collection.number <= self.since {
            return;
        }
        // A collection that the program brought about shows that it works, even if only on large objects.
        self.allocated_bytes +=
            collection.young_bytes + if collection.forced { 0 } else { IDLE_BYTES };
        let within = |range: &Range<u64>| {
            let first = |address| self.alive.partition_point(|entry| entry.0 < address);
            first(range.start)..first(range.end)
        };
        let touched = (collection.condemned.iter()).flat_map(|(_, range)| within(range));
        let mut touched = touched.sorted_unstable().dedup().collect_vec();
        let can_die = !collection.condemned.is_empty();
        if !can_die && collection.survivors.iter().any(|run| run.0 != run.2) {
            touched = (0..self.alive.len()).collect();
        }
        if touched.is_empty() {
            return;
        }
        let runs = &mut collection.survivors;
        runs.sort_unstable();
        for at in touched {
            let (address, object, _) = &mut self.alive[at];
            let run = runs[..runs.partition_point(|run| run.0 <= *address)].last();
            match run.filter(|run| *address - run.0 < run.1) {
                Some(&(start, _, now)) => *address = now.wrapping_add(*address - start),
                None if can_die => {
                    self.dead.push(*object);
                    *address = 0;
                }
                None => {}
            }
        }
        self.alive.retain(|entry| entry.0 != 0);
        self.alive.sort();
    }
}

/// Sends each collection when it has ended.
fn read(mut stream: Stream, sender: &Sender<News>) {
    stream.patience = QUIET;
    let wanted = |provider: &Provider, id| {
        *provider == Provider::Runtime && matches!(id, START | END | SURVIVED | MOVED | GENERATION)
    };
    let Ok(reader) = Reader::new(BufReader::new(stream), Order::Time) else {
        return;
    };
    let (mut start, mut current, mut latest_ns) = (None, Collection::default(), 0);
    let _ = reader.only(wanted).read_to_end(|item| {
        let understood = match item {
            // The runtime stalled in the middle of sending, and a collection was taken for complete too soon.
            Item::Event(event) if event.at_ns < std::mem::replace(&mut latest_ns, event.at_ns) => {
                None
            }
            Item::Event(event) => take(&event, &mut start, &mut current, sender),
            Item::Lost { .. } => None,
        };
        if understood.is_none() {
            let _ = sender.send(None);
        }
    });
}

fn take(
    event: &Event,
    start: &mut Option<Start>,
    current: &mut Collection,
    sender: &Sender<News>,
) -> Option<()> {
    let mut fields = event.fields();
    match event.id {
        START => (*start, *current) = (Some(Start::of(event)?), Collection::default()),
        // They come again after the survivors, for the heap as it is then.
        GENERATION if current.survivors.is_empty() => {
            let (generation, first, used) = (fields.u8()?, fields.pointer()?, fields.u64()?);
            current.young_bytes += if generation == 0 { used } else { 0 };
            current
                .condemned
                .push((generation, first..first.checked_add(used)?));
        }
        SURVIVED | MOVED => {
            let (_index, count, _instance) = (fields.u32()?, fields.u32()?, fields.u16()?);
            for _ in 0..count {
                let first = fields.pointer()?;
                let now = if event.id == MOVED {
                    fields.pointer()?
                } else {
                    first
                };
                current.survivors.push((first, fields.u64()?, now));
            }
        }
        END => {
            let (number, depth) = (fields.u32()?, fields.u32()?);
            let (start, mut ended) = (
                start.take().filter(|start| start.number == number),
                std::mem::take(current),
            );
            let blocked =
                start.is_some_and(|start| !start.is_background()) && !ended.survivors.is_empty();
            // Large and pinned objects count as generations 3 and 4, and are collected with gen2.
            ended
                .condemned
                .retain(|&(generation, _)| blocked && u32::from(generation.min(2)) <= depth);
            (ended.number, ended.forced) = (number, start.is_some_and(Start::is_forced));
            let _ = sender.send(Some(ended));
        }
        _ => {}
    }
    Some(())
}
