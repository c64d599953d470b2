//! The bytes that a whole run allocated, from its events alone.
//!
//! Collections show nothing before the first or after the last of them. They also take a large
//! object that is allocated while a background collection marks for one that has survived.

use gctest_record::{Collection, LARGE_HEAP};

/// The most that may be missing from a total.
const TOLERANCE: f64 = 0.02;
/// The runtime sends a tick for about this many bytes of each kind, on each heap.
const TICK_BYTES: f64 = 100_000.0;
/// A background collection among the first may only have met what start-up allocated.
const START_UP_COLLECTIONS: u64 = 3;

const NO_INTERVAL: &str = "the events give it only between two collections in a row";
const OPEN_ENDS: &str = "the events miss what is allocated before the first collection and after the last, which may be over 2% here; record for longer, or with `gctest run`";
const HIDDEN: &str = "the events miss large objects that are allocated during a background collection, which may be over 2% here; `gctest run -- dotnet APP.dll` counts them, if it starts the program itself";

/// The amounts of a verbose trace's allocation ticks, which cover what collections do not.
#[derive(Default)]
pub struct Ticks {
    /// Of the small object heap: before the first blocking collection, and since the latest.
    first_small: Option<u64>,
    small: u64,
    pub(crate) large: u64,
    any: bool,
}

impl Ticks {
    pub(crate) fn add(&mut self, kind: u32, bytes: u64) {
        self.any = true;
        let sum = match kind {
            1 => &mut self.large,
            _ => &mut self.small,
        };
        *sum = sum.saturating_add(bytes);
    }

    /// Between collections, ticks can count one free gap many times, so those are dropped.
    pub(crate) fn pass_collection(&mut self) {
        self.first_small
            .get_or_insert(std::mem::take(&mut self.small));
    }
}

/// The total, or why it could be out by more than 2%. `collections` have no gap, and have times
/// within `wall_ns`. `from_launch`: the time began with the process.
pub(crate) fn allocated_bytes(
    collections: &[Collection],
    wall_ns: u64,
    from_launch: bool,
    ticks: &Ticks,
) -> Result<u64, &'static str> {
    let first_blocking = collections.iter().position(|one| !one.background);
    let after_first = &collections[first_blocking.map_or(collections.len(), |place| place + 1)..];
    let sum = |list: &[Collection], bytes: fn(&Collection) -> Option<u64>| {
        list.iter().filter_map(bytes).fold(0, u64::saturating_add)
    };
    if after_first
        .iter()
        .any(|one| !one.background && one.allocated_bytes.is_none())
    {
        return Err(NO_INTERVAL);
    }
    if ticks.any {
        let between = sum(after_first, |one| {
            one.allocated_bytes?.checked_sub(one.large_allocated_bytes?)
        });
        let parts = [
            ticks.first_small.unwrap_or(0),
            between,
            ticks.small,
            ticks.large,
        ];
        let total = parts.into_iter().fold(0, u64::saturating_add);
        let heaps = collections
            .iter()
            .filter_map(|one| one.heaps)
            .max()
            .unwrap_or(1);
        let is_close = 3.0 * TICK_BYTES * f64::from(heaps) <= TOLERANCE * total as f64;
        return is_close.then_some(total).ok_or(OPEN_ENDS);
    }
    let is_whole = from_launch && collections.first().is_some_and(|first| first.index == 1);
    let counted = if is_whole { collections } else { after_first };
    let total = sum(counted, |one| one.allocated_bytes);
    let start_ns = match first_blocking {
        Some(place) if total > 0 && !is_whole => end_ns(&collections[place]),
        Some(_) if total > 0 => 0,
        _ => return Err(NO_INTERVAL),
    };
    let (ends, hidden) = (
        open_ends(counted, start_ns, wall_ns),
        hidden(counted, wall_ns),
    );
    match ends + hidden <= TOLERANCE * total as f64 {
        true => Ok(total),
        false if hidden > ends => Err(HIDDEN),
        false => Err(OPEN_ENDS),
    }
}

fn end_ns(collection: &Collection) -> u64 {
    let start_ns = collection.began_ns().unwrap_or(0);
    start_ns.saturating_add(collection.total_ns.unwrap_or(0))
}

/// What the fastest rate of the run gives before `start_ns` and after the last collection. Either
/// stretch would have had a collection, had it used up a budget.
fn open_ends(counted: &[Collection], start_ns: u64, wall_ns: u64) -> f64 {
    let (mut latest_ns, mut fastest, mut most) = (start_ns, 0.0, 0.0);
    for one in counted.iter().filter(|one| !one.background) {
        let bytes = one.allocated_bytes.unwrap_or(0) as f64;
        let budget = one.whole_gen0_budget().unwrap_or(0) as f64;
        let between_ns = one.began_ns().unwrap_or(0).saturating_sub(latest_ns).max(1);
        fastest = f64::max(fastest, bytes / between_ns as f64);
        most = bytes.max(budget).max(most);
        latest_ns = end_ns(one);
    }
    let stretches = [start_ns, wall_ns.saturating_sub(latest_ns)];
    stretches
        .map(|ns| f64::min(most, fastest * ns as f64))
        .iter()
        .sum()
}

/// The large objects that background collections may have hidden. As many have been missed as were seen.
fn hidden(counted: &[Collection], wall_ns: u64) -> f64 {
    let large = |one: &Collection| one.large_allocated_bytes.unwrap_or(0) as f64;
    let duration_ns = |one: &Collection| {
        let so_far_ns = wall_ns.saturating_sub(one.began_ns().unwrap_or(0));
        one.total_ns.unwrap_or(so_far_ns) as f64
    };
    let background = || counted.iter().filter(|one| one.background);
    let outside_ns = (wall_ns as f64 - background().map(duration_ns).sum::<f64>()).max(1.0);
    let rate = counted.iter().map(large).sum::<f64>() / outside_ns;
    let at_risk = |one: &Collection| {
        let seen = if one.index > START_UP_COLLECTIONS {
            2.0 * large(one)
        } else {
            0.0
        };
        // Whatever it hid is still there when it ends.
        let left = one
            .generations
            .get(LARGE_HEAP)
            .map(|heap| heap.after_bytes as f64);
        seen.max(rate * duration_ns(one))
            .min(left.unwrap_or(f64::MAX))
    };
    background().map(at_risk).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    const MB: u64 = 1_000_000;

    /// A collection for each MB, a thousand nanoseconds apart.
    fn steady(count: u64) -> Vec<Collection> {
        let one = |index| Collection {
            index,
            start_ns: Some(index * 1000),
            total_ns: Some(0),
            allocated_bytes: Some(MB),
            large_allocated_bytes: Some(0),
            ..Collection::default()
        };
        (1..=count).map(one).collect()
    }

    #[test]
    fn a_total_is_absent_where_its_ends_could_hold_two_percent() {
        let total = |count, wall_ns, from_launch| {
            allocated_bytes(&steady(count), wall_ns, from_launch, &Ticks::default())
        };
        assert_eq!(total(10, 10_100, true), Ok(10 * MB));
        assert_eq!(total(10, 10_900, true), Err(OPEN_ENDS));
        assert_eq!(total(10, 10_100, false), Err(OPEN_ENDS));
        assert_eq!(total(200, 999_000, false), Ok(199 * MB));
        assert_eq!(total(0, 1000, true), Err(NO_INTERVAL));
    }

    #[test]
    fn large_objects_around_a_background_collection_need_ticks() {
        let mut collections = steady(100);
        collections[50].background = true;
        let total =
            |list: &[Collection], ticks: &Ticks| allocated_bytes(list, 100_000, true, ticks);
        assert_eq!(total(&collections, &Ticks::default()), Ok(100 * MB));
        (
            collections[50].allocated_bytes,
            collections[50].large_allocated_bytes,
        ) = (Some(3 * MB), Some(3 * MB));
        assert_eq!(total(&collections, &Ticks::default()), Err(HIDDEN));

        let mut ticks = Ticks::default();
        for _ in 0..99 {
            ticks.add(0, 2 * MB);
            ticks.pass_collection();
        }
        ticks.add(1, 7 * MB);
        ticks.add(0, 5 * MB);
        assert_eq!(total(&collections, &ticks), Ok((2 + 98 + 7 + 5) * MB));
    }
}
