use gctest_heap::{Fates, Kind, Outcome, Partial, RootKind, Series, Snapshot, Verdict};

use crate::fixtures::Heap;

const SECOND: u64 = 1_000_000_000;

/// Snapshots two seconds apart. With `deaths`, objects are followed, and one in so many of them dies each time.
pub fn judged<T: Copy>(
    steps: &[T],
    deaths: Option<usize>,
    build: impl Fn(&mut Heap, T),
) -> Verdict {
    judged_with(steps, deaths, build, |_, _| {})
}

fn judged_with<T: Copy>(
    steps: &[T],
    deaths: Option<usize>,
    build: impl Fn(&mut Heap, T),
    change: impl Fn(&mut Snapshot, u64),
) -> Verdict {
    let mut series = Series::default();
    for (number, &step) in (1..).zip(steps) {
        let mut heap = Heap::default();
        build(&mut heap, step);
        let mut snapshot = heap.snapshot();
        (snapshot.about.collection, snapshot.about.taken_at_ns) =
            (Some(number as u32), Some(number * 2 * SECOND));
        snapshot.fates = deaths.map(|one_in| {
            let mut fates = Fates {
                since: number as u32 - 1,
                ..Fates::default()
            };
            for (at, object) in (1..).zip(series.sample()) {
                if at % one_in == 0 {
                    &mut fates.dead
                } else {
                    &mut fates.alive
                }
                .push(object);
            }
            fates
        });
        change(&mut snapshot, number);
        series.add(&snapshot).unwrap();
    }
    series.verdict().clone()
}

pub const NONE_DIE: Option<usize> = Some(usize::MAX);

pub fn quotes(heap: &mut Heap, count: u64) {
    let list = heap.list("Shop.Quote", count);
    heap.hold("cache", list);
}

#[test]
fn a_leak_has_its_rate_and_needs_three_followed_snapshots_or_five_others() {
    let counts = [200, 400, 600, 800, 1000];
    let outcomes =
        |deaths| [2, 3, 4, 5].map(|taken| judged(&counts[..taken], deaths, quotes).outcome);
    let (few, leak) = (Outcome::TooFewSnapshots, Outcome::Leak);
    assert_eq!(
        (outcomes(NONE_DIE), outcomes(None)),
        ([few, leak, leak, leak], [few, few, few, leak])
    );
    assert_eq!(
        judged(&counts[..2], None, quotes).unsure[0].type_name,
        "Shop.Quote"
    );
    let leak = &judged(&counts, None, quotes).leaks[0];
    assert_eq!(
        (
            leak.kind,
            leak.holder.as_deref(),
            leak.objects,
            leak.snapshots
        ),
        (Kind::Collection, Some("cache"), 1000, 5)
    );
    assert_eq!(
        (leak.objects_per_second, leak.bytes_per_second),
        (Some(100.0), Some(10_000.0))
    );
}

#[test]
fn the_weak_tables_of_nui_are_not_accused() {
    let handler = "Tizen.NUI.WeakEvent`1+WeakHandler`1[System.EventHandler,System.EventHandler]";
    let verdict = judged(&[200, 400, 600, 800, 1000], NONE_DIE, |heap, count| {
        quotes(heap, count);
        let handlers = heap.list(handler, count);
        heap.hold("proxy", handlers);
        let views = heap.list("System.WeakReference", count);
        let registry = heap.object("Tizen.NUI.Registry", 24, [views]);
        heap.hold("instance", registry);
    });
    let named = verdict.leaks.iter().map(|leak| &*leak.type_name);
    assert_eq!(Vec::from_iter(named), ["Shop.Quote"]);
}

#[test]
fn start_up_a_full_cache_a_wavering_queue_and_one_that_turns_over_are_not_accused() {
    let healthy = [
        ([200, 1200, 2200, 2200, 2200], NONE_DIE),
        ([200, 1400, 2100, 2500, 2620], NONE_DIE),
        ([200, 900, 400, 300, 800], NONE_DIE),
        ([200, 900, 400, 600, 800], None),
        ([900, 200, 400, 600, 800], Some(4)),
    ];
    for (counts, deaths) in healthy {
        let verdict = judged(&counts, deaths, quotes);
        assert_eq!(
            (verdict.outcome, verdict.unsure.len()),
            (Outcome::NoLeak, 0),
            "{counts:?}"
        );
    }
}

#[test]
fn arrays_that_start_up_made_are_not_taken_for_one_that_doubles() {
    let verdict = judged(&[200, 400, 600, 600, 600], NONE_DIE, |heap, count| {
        let blocks: Vec<_> = (0..count)
            .map(|_| heap.object("System.Byte[]", 1000, []))
            .collect();
        let loaded = heap.object("Shop.Loaded", 24, blocks);
        heap.hold("loaded", loaded);
    });
    assert_eq!(
        (verdict.outcome, verdict.unsure.len()),
        (Outcome::NoLeak, 0)
    );
}

#[test]
fn a_queue_that_falls_behind_is_a_leak_once_its_items_outlast_an_interval() {
    let found = |deaths| {
        let verdict = judged(&[200, 400, 600, 800, 1000], Some(deaths), quotes);
        (verdict.outcome, verdict.unsure.len())
    };
    assert_eq!(
        [found(4), found(1)],
        [(Outcome::Leak, 0), (Outcome::NoLeak, 1)]
    );
}

#[test]
fn a_leak_that_comes_in_bursts_is_in_doubt_and_then_found() {
    let counts = [200, 600, 600, 1000, 1000, 1400, 1400];
    let early = judged(&counts[..5], NONE_DIE, quotes);
    assert_eq!((early.outcome, early.unsure.len()), (Outcome::NoLeak, 1));
    let leak = &judged(&counts, NONE_DIE, quotes).leaks[0];
    assert_eq!(
        (leak.kind, leak.objects_per_second),
        (Kind::Collection, Some(100.0))
    );
    let filled = judged(&[200, 400, 600, 800, 1000, 1200, 1200], NONE_DIE, quotes);
    assert_eq!((filled.outcome, filled.unsure.len()), (Outcome::NoLeak, 0));
}

#[test]
fn text_that_is_appended_to_or_interned_gets_its_own_cure() {
    let found = |build: fn(&mut Heap, u64)| {
        let leak = judged(&[1, 2, 3, 4, 5], NONE_DIE, build).leaks.remove(0);
        (leak.kind, leak.gained_objects)
    };
    let string = |heap: &mut Heap, step| {
        let text = heap.object("System.String", 5_000_000 + step * 20_000, []);
        heap.hold("log", text);
    };
    let builder = |heap: &mut Heap, step| {
        let chunk = |earlier, _| Some(heap.object("System.Text.StringBuilder", 16_000, earlier));
        let last = (0..step * 20).fold(None, chunk);
        heap.hold("log", last.unwrap());
    };
    let interned = |heap: &mut Heap, step| {
        let texts: Vec<_> = (0..step * 200)
            .map(|_| heap.object("System.String", 100, []))
            .collect();
        let table = heap.object("System.Object[]", step * 1600, texts);
        heap.hold("", table);
        heap.0.sources[0].kind = RootKind::Handle;
    };
    assert_eq!(
        [found(string), found(builder), found(interned)],
        [(Kind::Array, 0), (Kind::Array, 80), (Kind::Interned, 800)]
    );
}

#[test]
fn a_heap_that_grows_under_no_one_holder_is_not_said_to_be_level() {
    let verdict = judged(&[1, 2, 3, 4, 5], NONE_DIE, |heap, count| {
        for number in 0..count {
            let module = heap.object(&format!("Shop.Module{number}"), 50_000, []);
            heap.hold("module", module);
        }
    });
    assert_eq!(
        verdict.answer(),
        "No one holder keeps growing, but the heap grew in each interval, from 48.8 KiB to 244 KiB. Watch for longer to be sure."
    );
}

#[test]
fn a_leak_that_has_run_for_long_is_found_by_its_steadiness() {
    let counts = [5000, 5030, 5060, 5090, 5120];
    assert_eq!(judged(&counts, NONE_DIE, quotes).outcome, Outcome::Leak);
    assert_eq!(judged(&counts, Some(25), quotes).outcome, Outcome::NoLeak);
}

#[test]
fn one_array_is_a_leak_only_if_it_doubled_twice_and_lately() {
    let samples = |heap: &mut Heap, mib: u64| {
        let array = heap.object("System.Int64[]", mib << 20, []);
        let list = heap.object(
            "System.Collections.Generic.List`1[System.Int64]",
            32,
            [array],
        );
        heap.hold("samples", list);
    };
    let found = |sizes: [u64; 5]| {
        let verdict = judged(&sizes, NONE_DIE, samples);
        (
            verdict.leaks.first().map(|leak| leak.kind),
            verdict.unsure.len(),
        )
    };
    assert_eq!(found([1, 2, 4, 4, 8]), (Some(Kind::Array), 0));
    let late = judged(&[0, 1, 2, 4, 8], NONE_DIE, |heap, mib| {
        if mib > 0 {
            samples(heap, mib)
        }
    });
    assert_eq!(
        late.answer(),
        "long[] keeps growing: 1.00 MiB a second, through 5 snapshots."
    );
    assert_eq!(found([1, 2, 4, 4, 4]), (None, 1));
    assert_eq!(found([1, 1, 1, 1, 2]), (None, 1));
    assert_eq!(found([1, 4, 4, 4, 4]), (None, 0));
    assert_eq!(found([1, 2, 1, 2, 4]), (None, 0));
}

#[test]
fn the_fastest_comes_first_and_a_second_holder_is_named() {
    let verdict = judged(&[200, 400, 600], NONE_DIE, |heap, count| {
        quotes(heap, count);
        let index = heap.object("System.Object[]", 24, 0..count as u32);
        let audit = heap.object("Shop.Audit", 24, [index]);
        let services = heap.object("Shop.Services", 24, [audit]);
        let orders = heap.list("Shop.Order", 2 * count);
        heap.hold("services", services);
        heap.hold("orders", orders);
    });
    let types: Vec<_> = verdict
        .leaks
        .iter()
        .map(|leak| &leak.type_name[..])
        .collect();
    assert_eq!(types, ["Shop.Order", "Shop.Quote"]);
    let others: Vec<_> = verdict
        .leaks
        .iter()
        .flat_map(|leak| &leak.other_paths)
        .map(ToString::to_string)
        .collect();
    assert_eq!(
        others,
        ["static services → Services → Audit → the array's items → Quote"]
    );
}

#[test]
fn a_leak_is_found_though_its_shortest_path_changes() {
    let verdict = judged(
        &[(200, "a"), (400, "b"), (600, "c")],
        NONE_DIE,
        |heap, (count, root)| {
            let list = heap.list("Shop.Quote", count);
            heap.hold(root, list);
        },
    );
    assert_eq!(verdict.leaks[0].gained_objects, 400);
}

#[test]
fn a_leak_behind_an_object_that_another_leak_shares_is_told_apart() {
    let verdict = judged(&[200, 400, 600], NONE_DIE, |heap, count| {
        let quotes = heap.list("Shop.Quote", 3 * count);
        let pricing = heap.object("Shop.Pricing", 24, [quotes]);
        let sessions: Vec<_> = (0..count)
            .map(|_| heap.object("Shop.Session", 100, [pricing]))
            .collect();
        let all = heap.object("Shop.Session[]", 24 + count, sessions);
        heap.hold("sessions", all);
    });
    let gains: Vec<_> = verdict
        .leaks
        .iter()
        .map(|leak| (&leak.type_name[..], leak.gained_objects))
        .collect();
    assert_eq!(gains, [("Shop.Quote", 1200), ("Shop.Session", 400)]);
    assert!(verdict.leaks[1].gained_bytes < 60_000);
}

#[test]
fn a_cache_that_fills_an_array_of_fixed_size_is_not_accused() {
    let verdict = judged(&[200, 400, 600], NONE_DIE, |heap, count| {
        let nodes: Vec<_> = (0..count)
            .map(|_| heap.object("Shop.Node", 100, []))
            .collect();
        let slots = heap.object("Shop.Node[]", 65_536, nodes);
        heap.hold("slots", slots);
    });
    assert_eq!(
        (verdict.outcome, verdict.unsure[0].kind),
        (Outcome::NoLeak, Kind::FixedArray)
    );
}

#[test]
fn nor_is_one_that_fills_an_array_of_arrays_until_it_gains_an_array() {
    let outcome = |steps: &[(u64, u64)]| {
        let verdict = judged(steps, NONE_DIE, |heap, (count, segments)| {
            let mut segment = |_| {
                let nodes: Vec<_> = (0..count / segments)
                    .map(|_| heap.object("Shop.Node", 100, []))
                    .collect();
                heap.object("Shop.Node[]", 65_536, nodes)
            };
            let segments: Vec<_> = (0..segments).map(&mut segment).collect();
            let all = heap.object("Shop.Node[][]", 1024, segments);
            let table = heap.object("Shop.Table", 24, [all]);
            heap.hold("table", table);
        });
        verdict.outcome
    };
    assert_eq!(outcome(&[(200, 2), (400, 2), (600, 2)]), Outcome::NoLeak);
    assert_eq!(outcome(&[(200, 2), (400, 2), (600, 3)]), Outcome::Leak);
}

#[test]
fn the_array_pool_is_exempt() {
    let verdict = judged(&[20, 40, 60], NONE_DIE, |heap, count| {
        let arrays: Vec<_> = (0..count)
            .map(|_| heap.object("System.Byte[]", 4096, []))
            .collect();
        let pool = heap.object("System.Buffers.SharedArrayPool`1[System.Byte]", 32, arrays);
        heap.hold("pool", pool);
    });
    assert_eq!(verdict.outcome, Outcome::NoLeak);
}

#[test]
fn an_idle_program_and_a_process_that_grows_alone_are_said_to_be_so() {
    let outcome =
        |change: fn(&mut Snapshot, u64)| judged_with(&[100; 5], NONE_DIE, quotes, change).outcome;
    assert_eq!(
        outcome(|snapshot, _| snapshot.about.resident_bytes = Some(1 << 30)),
        Outcome::NoLeak
    );
    assert_eq!(
        outcome(|snapshot, number| snapshot.about.resident_bytes = Some(number << 24)),
        Outcome::ProcessGrows
    );
    assert_eq!(
        outcome(|snapshot, _| snapshot.fates.as_mut().unwrap().idle = true),
        Outcome::Idle
    );
    assert_eq!(judged(&[100; 5], None, quotes).outcome, Outcome::Idle);
}

#[test]
fn a_leak_that_rests_with_its_program_gets_no_clean_verdict() {
    let outcome = |counts: &[u64], rest| {
        let idle = |snapshot: &mut Snapshot, number| {
            snapshot.fates.as_mut().unwrap().idle = number == rest;
        };
        judged_with(counts, NONE_DIE, quotes, idle).outcome
    };
    assert_eq!(outcome(&[200, 400, 600, 800, 800], 5), Outcome::Idle);
    assert_eq!(outcome(&[200, 400, 600, 600, 800], 4), Outcome::Idle);
    assert_eq!(outcome(&[200, 400, 600, 600, 600], 5), Outcome::NoLeak);
}

#[test]
fn a_snapshot_of_another_process_or_an_earlier_time_or_a_part_is_refused() {
    let snapshot = |pid, taken_at_ns, partial| {
        let mut snapshot = Heap::default().snapshot();
        (
            snapshot.about.pid,
            snapshot.about.taken_at_ns,
            snapshot.about.partial,
        ) = (Some(pid), Some(taken_at_ns), partial);
        snapshot
    };
    let mut series = Series::default();
    series.add(&snapshot(1, 10, None)).unwrap();
    let refusals = [
        (snapshot(2, 20, None), "another process"),
        (snapshot(1, 10, None), "not taken later"),
        (snapshot(1, 20, Some(Partial::Sampled)), "only a part"),
    ];
    for (next, words) in refusals {
        assert!(series.add(&next).unwrap_err().contains(words));
    }
}
