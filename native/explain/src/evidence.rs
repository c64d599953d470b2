//! Each cause's part of the pauses, in a whole launch and after its start-up.

use gctest_record::{Collection, Record, total};

use crate::blame::{Blame, Shares};
use crate::cause::Cause;
use crate::growth::objects_after;
use gctest_analysis::units::nanos;
use gctest_analysis::{Percentile, Sample};

pub(crate) const MILLISECOND: u64 = 1_000_000;
/// One frame at 60 Hz: a pause that a user can see.
pub(crate) const FRAME_NS: u64 = 16_666_667;
/// Medians are taken of at most this many collections, spread evenly.
const MEDIAN_OF: usize = 2_000;

/// The pause time that one cause has in some collections.
#[derive(Default)]
pub(crate) struct Tally<'a> {
    pub ns: u64,
    pub longest_ns: u64,
    /// How long the background collections among them ran.
    pub background_ns: u64,
    pub collections: Vec<&'a Collection>,
}

impl Tally<'_> {
    /// The largest of a figure.
    pub fn most<T: Ord>(&self, figure: impl Fn(&Collection) -> Option<T>) -> Option<T> {
        self.collections.iter().filter_map(|one| figure(one)).max()
    }

    pub fn count(&self, test: impl Fn(&Collection) -> bool) -> usize {
        self.collections.iter().filter(|one| test(one)).count()
    }

    pub fn median(&self, figure: impl Fn(&Collection) -> Option<f64>) -> Option<f64> {
        let step = self.collections.len().div_ceil(MEDIAN_OF).max(1);
        let values = self.collections.iter().step_by(step);
        let values = values.filter_map(|found| figure(found));
        Sample::new(values).map(|sample| sample.percentile(Percentile::P50))
    }

    /// Such as `2.08 ms of a 2.50 ms pause, on average`. Both are means, so the part never exceeds the whole.
    pub fn on_average(&self) -> String {
        let paused_ns = total(self.collections.iter().map(|found| found.pause_ns()));
        let [part, whole] =
            [self.ns, paused_ns].map(|ns| nanos(ns / self.collections.len().max(1) as u64));
        format!("{part} of a {whole} pause, on average")
    }

    pub fn typical(&self, figure: impl Fn(&Collection) -> Option<u64>) -> u64 {
        self.median(|found| Some(figure(found)? as f64))
            .unwrap_or(0.0) as u64
    }
}

/// A stretch of a launch, and each cause's part in it.
#[derive(Default)]
pub(crate) struct Period<'a> {
    pub wall_ns: u64,
    pub pause_ns: u64,
    pub collections: usize,
    pub causes: [Tally<'a>; Cause::ALL.len()],
}

impl<'a> Period<'a> {
    fn lasting(wall_ns: u64) -> Self {
        Self {
            wall_ns,
            ..Self::default()
        }
    }

    fn add(&mut self, collection: &'a Collection, shares: &Shares) {
        self.collections += 1;
        self.pause_ns = self.pause_ns.saturating_add(collection.pause_ns());
        for (tally, &ns) in self
            .causes
            .iter_mut()
            .zip(shares)
            .filter(|(_, ns)| **ns > 0)
        {
            tally.ns = tally.ns.saturating_add(ns);
            tally.longest_ns = tally.longest_ns.max(ns);
            tally.collections.push(collection);
        }
    }

    pub fn of(&self, cause: Cause) -> &Tally<'a> {
        &self.causes[cause as usize]
    }

    pub fn of_time(&self, tally: &Tally) -> f64 {
        tally.ns as f64 / self.wall_ns.max(1) as f64
    }

    /// Whether curing it would show: in the run's time, or in the length of its pauses.
    pub fn matters(&self, tally: &Tally) -> bool {
        let each_ns = tally.ns / tally.collections.len().max(1) as u64;
        // Short pauses must add up to something before they are worth a user's time.
        let least_share = match each_ns / MILLISECOND {
            0 => 0.01,
            1..5 => 0.003,
            _ => 0.0,
        };
        self.of_time(tally) >= 0.02
            || tally.ns >= self.pause_ns / 10 && self.of_time(tally) >= least_share
    }

    /// A thread that loses its CPU can make any step of one collection slow, but not the same step of many.
    pub fn recurs(&self, tally: &Tally) -> bool {
        tally.collections.len() >= (self.collections / 5).max(2)
    }
}

pub(crate) struct Evidence<'a> {
    pub record: &'a Record,
    pub blame: Blame,
    pub whole: Period<'a>,
    /// After start-up, when a healthy program also builds its heap.
    pub late: Period<'a>,
    /// Whether young objects go on surviving. If not, late collections only age what start-up built.
    pub survivors_arrive: bool,
    pub main_causes: Vec<(u64, Cause)>,
}

impl<'a> Evidence<'a> {
    pub fn gather(record: &'a Record, collections: &'a [Collection]) -> Self {
        let blame = Blame::new(record, collections);
        let wall_ns = record.wall_ns.unwrap_or_else(|| record.end_ns());
        let start_up = start_up(collections, wall_ns);
        let start_up_ns = collections[..start_up]
            .iter()
            .rev()
            .find_map(Collection::began_ns)
            .unwrap_or(0);
        let mut whole = Period::lasting(wall_ns);
        let mut late = Period::lasting(wall_ns.saturating_sub(start_up_ns));
        let mut main_causes = Vec::new();
        for (place, collection) in collections.iter().enumerate() {
            let mut shares = blame.split(collections, place);
            let main = Cause::ALL
                .into_iter()
                .find(|&cause| shares[cause as usize] > collection.pause_ns() / 2);
            main_causes.extend(main.map(|cause| (collection.index, cause)));
            // Its own trigger made it work, however slowly threads stopped for it.
            let triggers = Cause::ALL
                .into_iter()
                .filter(|&cause| cause != Cause::SlowSuspension && shares[cause as usize] > 0);
            if let Some(cause) = triggers.max_by_key(|&cause| shares[cause as usize]) {
                let sum = &mut whole.causes[cause as usize].background_ns;
                *sum = sum.saturating_add(background_ns(collection));
            }
            shares[Cause::BackgroundWait as usize] = waited_ns(collection);
            whole.add(collection, &shares);
            if place >= start_up {
                late.add(collection, &shares);
            }
        }
        Self {
            record,
            blame,
            whole,
            late,
            survivors_arrive: survivors_arrive(&collections[start_up..]),
            main_causes,
        }
    }

    /// A tally's part of the background threads' CPU time, by how long its collections ran.
    pub fn background_cpu_ns(&self, tally: &Tally) -> Option<u64> {
        let cpu_ns = self.record.background_cpu_ns?;
        let all = self.record.collections()?.iter().map(background_ns);
        let part = tally.background_ns as f64 / total(all).max(1) as f64;
        Some((cpu_ns as f64 * part).round() as u64)
    }
}

fn background_ns(collection: &Collection) -> u64 {
    collection
        .total_ns
        .filter(|_| collection.background)
        .unwrap_or(0)
}

/// How many collections belong to start-up: the first third, and any more until the heap has reached its size.
fn start_up(collections: &[Collection], wall_ns: u64) -> usize {
    let third = collections.len() / 3;
    // A program may fall idle, so the third is by time or by collections, whichever ends sooner.
    // One or two collections have no third of their own.
    let early = collections[..if third == 0 { collections.len() } else { third }]
        .iter()
        .take_while(|found| found.began_ns() < Some(wall_ns / 3));
    let (first, last) = collections.split_at(2 * third);
    let settled = last.iter().filter_map(objects_after).min().unwrap_or(0);
    let built = first
        .iter()
        .position(|found| objects_after(found) >= Some(settled / 10 * 9));
    early
        .count()
        .max(built.map_or(first.len(), |place| place + 1))
}

/// An object that keeps surviving is promoted twice, so a steady flow from gen0 is a good part of all promotion.
fn survivors_arrive(collections: &[Collection]) -> bool {
    let gen0s = collections.iter().filter_map(|one| one.survival.first());
    let from_gen0 = gen0s.map(|gen0| gen0.survived_bytes);
    // The largest may be the last of start-up.
    let flow = total(from_gen0.clone()) - from_gen0.max().unwrap_or(0);
    let young = collections.iter().filter(|found| found.generation < 2);
    flow > total(young.filter_map(|found| found.promoted_bytes)) / 10
}

/// The time for which at least one thread waited.
fn waited_ns(collection: &Collection) -> u64 {
    let mut waits = collection.waits.clone();
    waits.sort_by_key(|wait| wait.start_ns);
    let (mut sum, mut reached) = (0, 0);
    for wait in waits {
        let end_ns = wait.start_ns.saturating_add(wait.duration_ns);
        sum += end_ns.saturating_sub(wait.start_ns.max(reached));
        reached = reached.max(end_ns);
    }
    sum
}
