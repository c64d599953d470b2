//! What a series of snapshots shows, and no more than that.

use gctest_record::Stacks;
use serde::Serialize;

use crate::graph::Graph;
use crate::growth::{FEWEST_FOLLOWED, FEWEST_UNFOLLOWED, keeps_pace};
use crate::leak::Leak;
use crate::snapshot::{About, Fates, Snapshot};

/// What the process must gain in each interval to count as growing. Taking a snapshot adds a little itself.
const PROCESS_GAIN_BYTES: f64 = (4 << 20) as f64;

/// What `gctest leaks --json` prints.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Verdict {
    #[serde(rename = "verdict")]
    pub outcome: Outcome,
    /// The fastest first.
    pub leaks: Vec<Leak>,
    /// What has grown, but not for long enough to tell.
    pub unsure: Vec<Leak>,
    pub snapshots: Vec<Moment>,
    /// The user's assemblies that were not found, so their fields have no names.
    pub missing_assemblies: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Leak,
    NoLeak,
    /// The process grows, and its live objects do not.
    ProcessGrows,
    #[default]
    TooFewSnapshots,
    Idle,
}

/// One snapshot's totals.
#[derive(Debug, Clone, Serialize)]
pub struct Moment {
    #[serde(flatten)]
    pub about: About,
    pub objects: u64,
    pub bytes: u64,
    /// Whether objects were followed from the snapshot before.
    pub followed: bool,
    /// Whether the program allocated next to nothing since then. Null unless objects were followed.
    pub idle: Option<bool>,
}

impl Moment {
    pub(crate) fn of(snapshot: &Snapshot, fates: Option<&Fates>) -> Self {
        Self {
            about: snapshot.about.clone(),
            objects: snapshot.graph.objects() as u64,
            bytes: snapshot.graph.bytes(),
            followed: fates.is_some(),
            idle: fates.map(|fates| fates.idle),
        }
    }

    pub fn seconds_since(&self, earlier: &Self) -> Option<f64> {
        let ns = self
            .about
            .taken_at_ns?
            .checked_sub(earlier.about.taken_at_ns?)?;
        (ns > 0).then(|| ns as f64 / 1e9)
    }

    pub(crate) fn check_follows(&self, earlier: Option<&Self>) -> Result<(), &'static str> {
        let (this, earlier) = (&self.about, earlier.map(|earlier| &earlier.about));
        let pids = this.pid.zip(earlier.and_then(|earlier| earlier.pid));
        let times = this
            .taken_at_ns
            .zip(earlier.and_then(|earlier| earlier.taken_at_ns));
        Err(match () {
            () if this.partial.is_some() => {
                "it holds only a part of its heap, so its counts cannot be compared; take the snapshots with `gctest leaks`"
            }
            () if pids.is_some_and(|(this, earlier)| this != earlier) => {
                "it is of another process than the snapshot before it"
            }
            () if times.is_some_and(|(this, earlier)| this <= earlier) => {
                "it was not taken later than the snapshot before it"
            }
            () => return Ok(()),
        })
    }
}

impl Verdict {
    /// Whether the whole heap gained 1% in each interval, without slowing down.
    pub(crate) fn heap_climbs(&self) -> bool {
        let gains: Option<Vec<_>> = self.snapshots.windows(2).map(gain_of_heap).collect();
        gains.is_some_and(|gains| keeps_pace(&gains))
    }

    /// Gives each leak the lines that allocate it, from a recording of the same time.
    pub fn find_sites(&mut self, stacks: &Stacks) {
        let is_alone = self.leaks.len() == 1;
        self.leaks
            .iter_mut()
            .for_each(|leak| leak.find_sites(stacks, is_alone));
    }

    pub(crate) fn new(
        snapshots: Vec<Moment>,
        followed: bool,
        leaks: Vec<Leak>,
        unsure: Vec<Leak>,
        graph: &Graph,
    ) -> Self {
        let fewest = if followed {
            FEWEST_FOLLOWED
        } else {
            FEWEST_UNFOLLOWED
        };
        let judged = &snapshots[snapshots.len().saturating_sub(fewest)..];
        let is_idle = |pair: &[Moment]| {
            let unchanged = (pair[0].objects, pair[0].bytes) == (pair[1].objects, pair[1].bytes);
            pair[1].idle.unwrap_or(unchanged)
        };
        // A leak rests while the program does, so a rest cannot show that growth has ended.
        let rested = judged
            .iter()
            .skip(1)
            .any(|moment| moment.idle == Some(true));
        let at_work = snapshots.windows(2).rfind(|pair| !is_idle(pair));
        let was_growing = at_work.is_some_and(|pair| gain_of_heap(pair).is_some());
        let outcome = match () {
            () if !leaks.is_empty() => Outcome::Leak,
            () if judged.len() < fewest => Outcome::TooFewSnapshots,
            () if process_grows(&snapshots) => Outcome::ProcessGrows,
            () if judged.windows(2).all(is_idle) || rested && was_growing => Outcome::Idle,
            () => Outcome::NoLeak,
        };
        Self {
            outcome,
            leaks,
            unsure,
            snapshots,
            missing_assemblies: graph.missing_assemblies.clone(),
        }
    }
}

/// What the heap gained in an interval, if that is at least 1%.
fn gain_of_heap(pair: &[Moment]) -> Option<f64> {
    let gain = pair[1].bytes as f64 - pair[0].bytes as f64;
    (gain * 100.0 >= pair[0].bytes as f64).then_some(gain)
}

/// The first interval is left out where there are enough: the first snapshot loads code, and fills buffers.
fn process_grows(snapshots: &[Moment]) -> bool {
    let latest = &snapshots[snapshots.len().saturating_sub(4)..];
    let gain = |pair: &[Moment]| {
        let process = pair[1].about.resident_bytes? as f64 - pair[0].about.resident_bytes? as f64;
        let heap = pair[1].bytes as f64 - pair[0].bytes as f64;
        (process >= PROCESS_GAIN_BYTES && heap * 4.0 < process).then_some(process)
    };
    let gains: Option<Vec<_>> = latest.windows(2).map(gain).collect();
    gains.is_some_and(|gains| keeps_pace(&gains))
}
