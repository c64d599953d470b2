//! The bytes that a whole run allocated, from its events alone.
//!
//! Collections show nothing before the first or after the last of them. They also take a large
//! object that is allocated while a background collection marks for one that has survived, and
//! never see the young objects that such a collection sweeps away.

use gctest_record::{Collection, LARGE_HEAP};

use crate::allocation::with_sweeps;
use crate::ticks::Ticks;

/// The most that may be missing from a total.
const TOLERANCE: f64 = 0.02;
/// A background collection among the first may only have met what start-up allocated.
const START_UP_COLLECTIONS: u64 = 3;

const NO_INTERVAL: &str = "the events give it only between two collections in a row";
const OPEN_ENDS: &str = "the events miss what is allocated before the first collection and after the last, which may be over 2% here; record for longer, or have `gctest run -- dotnet APP.dll` start the program itself";
const BRIEF_THREADS: &str = "the events count up to 8 KB too much for each thread that ends, which may be over 2% here; `gctest run -- dotnet APP.dll` counts it right, if it starts the program itself";
const HIDDEN: &str = "the events miss some of what is allocated around a background collection, which may be over 2% here; `gctest run -- dotnet APP.dll` counts it, if it starts the program itself";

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
    if after_first
        .iter()
        .any(|one| !one.background && one.allocated_bytes.is_none())
    {
        return Err(NO_INTERVAL);
    }
    let is_whole = from_launch && collections.first().is_some_and(|first| first.index == 1);
    let tolerance = TOLERANCE - ticks.brief_threads_share();
    if tolerance < 0.0 {
        return Err(BRIEF_THREADS);
    }
    let by_ticks = ticks.total(collections, is_whole);
    if let Some((total, _)) = by_ticks.filter(|(total, doubt)| *doubt <= tolerance * total) {
        return Ok(total as u64);
    }
    let counted = if is_whole { collections } else { after_first };
    let total = gctest_record::total(counted.iter().filter_map(|one| one.allocated_bytes));
    let start_ns = match first_blocking {
        Some(place) if total > 0 && !is_whole => collections[place].end_ns().unwrap_or(0),
        Some(_) if total > 0 => 0,
        _ => return Err(OPEN_ENDS),
    };
    let [ends, swept] = unseen(counted, start_ns, wall_ns);
    let hidden = swept + hidden_large(counted, wall_ns);
    match ends + hidden <= tolerance * total as f64 {
        true => Ok(total),
        false if hidden > ends => Err(HIDDEN),
        false => Err(OPEN_ENDS),
    }
}

/// What collections may have missed: before `start_ns` and after the last of them, and in sweeps.
/// No stretch has more than the fastest rate of the run gives. It would have had a collection, had it used up a budget.
fn unseen(counted: &[Collection], start_ns: u64, wall_ns: u64) -> [f64; 2] {
    let (mut latest_ns, mut fastest, mut most) = (start_ns, 0.0, 0.0);
    let (mut budget, mut swept) = (None, Vec::new());
    for (one, is_swept) in with_sweeps(counted).filter(|(one, _)| !one.background) {
        let bytes = one.allocated_bytes.unwrap_or(0) as f64;
        let between_ns = one.began_ns().unwrap_or(0).saturating_sub(latest_ns).max(1) as f64;
        let next_budget = one.whole_gen0_budget().unwrap_or(0) as f64;
        let had = budget.replace(next_budget).unwrap_or(next_budget);
        if is_swept {
            swept.push((
                between_ns,
                had,
                one.small_allocated_bytes().unwrap_or(0) as f64,
            ));
        }
        fastest = f64::max(fastest, bytes / between_ns);
        most = bytes.max(next_budget).max(most);
        latest_ns = one.end_ns().unwrap_or(0);
    }
    // The large heap's budget is not recorded, but goes by its size. Fresh pages take no time.
    let sizes = counted
        .iter()
        .filter_map(|one| one.generations.get(LARGE_HEAP));
    let large = sizes.map(|heap| heap.after_bytes).max().unwrap_or(0) as f64;
    let ends = [start_ns, wall_ns.saturating_sub(latest_ns)];
    let missed = |&(ns, budget, seen): &(f64, f64, f64)| (budget.min(fastest * ns) - seen).max(0.0);
    [
        large
            + ends
                .map(|ns| most.min(fastest * ns as f64))
                .iter()
                .sum::<f64>(),
        swept.iter().map(missed).sum(),
    ]
}

/// The large objects that background collections may have hidden. As many have been missed as were seen.
fn hidden_large(counted: &[Collection], wall_ns: u64) -> f64 {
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
    use gctest_nettrace::{Event, Provider};
    use gctest_record::Generation;

    use super::*;
    use crate::facts::ALLOCATION_TICK;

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
        assert_eq!(total(0, 1000, true), Err(OPEN_ENDS));
    }

    /// Of a small object if it has an `address`.
    fn tick(ticks: &mut Ticks, version: u32, thread: u64, bytes: u64, address: Option<u64>) {
        let (kind, address) = (u32::from(address.is_none()), address.unwrap_or(0));
        let fields: [&[u8]; 6] = [
            &[0; 4],
            &kind.to_le_bytes(),
            &[0; 2],
            &bytes.to_le_bytes(),
            &[0; 14],
            &address.to_le_bytes(),
        ];
        ticks.take(&Event {
            provider: &Provider::Runtime,
            id: ALLOCATION_TICK,
            version,
            thread,
            at_ns: 0,
            stack: &[],
            payload: &fields.concat(),
            pointer_bytes: 8,
        });
    }

    /// Ticks from `threads` in turn, for `small` bytes before each collection and `tail` after the last.
    fn ticks(version: u32, threads: u64, small: &[u64], tail: u64) -> Ticks {
        let (mut ticks, mut turns) = (Ticks::default(), (0..threads).cycle());
        for (index, &bytes) in (1..).zip(small.iter().chain([&tail])) {
            for thread in turns.by_ref().take(10).filter(|_| bytes > 0) {
                tick(&mut ticks, version, thread, bytes / 10, Some(0));
            }
            if index as usize <= small.len() {
                ticks.pass_collection(index);
            }
        }
        ticks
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

        let mut small = [MB; 100];
        small[50] = 0;
        for (version, expected) in [(4, Ok((99 + 5 + 7) * MB)), (3, Err(HIDDEN))] {
            let mut ticks = ticks(version, 1, &small, 5 * MB);
            tick(&mut ticks, version, 1, 3 * MB, None);
            tick(&mut ticks, version, 2, 4 * MB, None);
            assert_eq!(total(&collections, &ticks), expected);
        }
    }

    #[test]
    fn young_objects_that_a_sweep_may_have_freed_count_against_a_total() {
        let total = |sweeps: usize| {
            let mut collections = steady(100);
            for one in &mut collections {
                one.gen0_budget_bytes = Some(MB);
            }
            for pair in collections[10..].chunks_mut(2).take(sweeps) {
                (pair[0].background, pair[0].allocated_bytes) = (true, Some(0));
                pair[1].allocated_bytes = Some(MB / 2);
            }
            allocated_bytes(&collections, 100_000, true, &Ticks::default())
        };
        assert_eq!((total(2), total(5)), (Ok(97 * MB), Err(HIDDEN)));
    }

    #[test]
    fn ticks_that_run_high_are_corrected_by_the_collections_or_not_used() {
        let total = |count: usize, version, threads, tail| {
            let ticks = ticks(version, threads, &vec![MB * 5 / 4; count], tail);
            allocated_bytes(&steady(count as u64), 999_000, true, &ticks).ok()
        };
        assert_eq!(total(40, 3, 1, MB * 5 / 4), Some(41 * MB));
        assert_eq!(total(40, 3, 1, 30 * MB), None);
        // With no collection, only a single thread's can be trusted.
        assert_eq!(total(0, 4, 1, 50 * MB), Some(50 * MB));
        assert_eq!(total(0, 4, 2, 50 * MB), None);
    }

    #[test]
    fn before_net_6_the_addresses_of_ticks_say_what_lies_between_them() {
        let mut ticks = Ticks::default();
        for address in (0..50 * MB).step_by(80_000) {
            tick(&mut ticks, 3, 1, 100_000, Some(address));
        }
        assert_eq!(allocated_bytes(&[], 1000, true, &ticks), Ok(50_020_000));
    }

    #[test]
    fn threads_that_end_at_once_leave_no_total() {
        let total = |ticks: &Ticks| allocated_bytes(&steady(100), 100_000, true, ticks);
        assert_eq!(total(&ticks(4, 8, &[MB; 100], 0)), Ok(100 * MB));
        assert_eq!(total(&ticks(4, 1000, &[MB; 100], 0)), Err(BRIEF_THREADS));
        let mut without_ticks = Ticks::default();
        (0..100).for_each(|turn| without_ticks.add_trigger(turn.min(5)));
        assert_eq!(total(&without_ticks), Err(BRIEF_THREADS));
    }

    #[test]
    fn a_large_heap_could_take_as_much_again_after_the_last_collection() {
        let mut collections = steady(100);
        collections[99].generations = vec![Generation::default(); LARGE_HEAP + 1];
        collections[99].generations[LARGE_HEAP].after_bytes = 3 * MB;
        let total = allocated_bytes(&collections, 100_000, true, &Ticks::default());
        assert_eq!(total, Err(OPEN_ENDS));
    }
}
