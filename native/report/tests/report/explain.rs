//! The rules of `explain`, on made-up collections.

mod advice;
mod sites;
mod troubles;

use gctest_explain::{Cause, time_spent};
use gctest_record::{
    ByRoot, Collection, Condition, EventSource, Frames, Gc, Generation, MissedFrame, Pause, Record,
    RuntimeInfo, Status, Survival, Wait,
};
use gctest_report::explain::{causes, explain, one_collection};
use proptest::prelude::*;

const MIB: u64 = 1 << 20;
const MS: u64 = 1_000_000;

/// A run of 60 cheap gen0 collections in 6 s on .NET 8, each then changed by `change`.
fn run(change: impl Fn(&mut Collection)) -> Record {
    let collection = |index| {
        let mut found = Collection {
            index,
            reason: "alloc_small".into(),
            pauses: vec![Pause {
                start_ns: index * 99 * MS,
                duration_ns: MS / 5,
                suspend_ns: 20_000,
            }],
            gen0_budget_bytes: Some(8 * MIB),
            compacting: Some(true),
            mark_ns: Some(ByRoot {
                stacks: 30_000,
                ..ByRoot::default()
            }),
            ..Collection::default()
        };
        keep(&mut found, 1_000, 20 * MIB);
        change(&mut found);
        found
    };
    let events: Vec<_> = (1..=60).map(collection).collect();
    let mut record = Record {
        scenario: "app".into(),
        status: Status::Completed,
        wall_ns: Some(6_000 * MS),
        ..Record::default()
    };
    record.environment.architecture = "x86_64".into();
    record.environment.runtime = Some(RuntimeInfo {
        version: "8.0.15".into(),
        ..RuntimeInfo::default()
    });
    record.gc = Some(Gc {
        source: EventSource::EventPipe,
        source_reason: None,
        collections: [60, 0, 0],
        pause_total_ns: Some(events.iter().map(Collection::pause_ns).sum()),
        events: Some(events),
    });
    record
}

/// `survived` bytes of gen0 survive, through older objects, and gen2 then holds `old`.
fn keep(found: &mut Collection, survived: u64, old: u64) {
    let size = |after_bytes| Generation {
        before_bytes: Some(0),
        after_bytes,
        fragmentation_after_bytes: Some(0),
    };
    found.survival = vec![Survival {
        objects_bytes: Some(8 * MIB),
        survived_bytes: survived,
    }];
    found.promoted_bytes = Some(survived);
    found.marked_bytes = Some(ByRoot {
        older: survived,
        ..ByRoot::default()
    });
    found.generations = [0, survived, old, 0, 0].map(size).into();
    found.heap_after_bytes = Some(survived + old);
}

fn surviving(found: &mut Collection) {
    keep(found, 4 * MIB, 20 * MIB);
    found.pauses[0].duration_ns = 20 * MS;
    found.mark_ns = Some(ByRoot {
        older: 8 * MS,
        ..ByRoot::default()
    });
}

fn found_in(record: &Record) -> Vec<Cause> {
    explain(record)
        .findings
        .iter()
        .map(|finding| finding.cause)
        .collect()
}

#[test]
fn start_up_and_one_unlucky_collection_are_no_cause() {
    let building = run(|found| {
        if found.index < 15 {
            surviving(found)
        }
    });
    assert_eq!(found_in(&building), []);
    assert!(
        explain(&building)
            .answer
            .contains("Building the heap at the start")
    );
    for unlucky in [
        |found: &mut Collection| found.pauses[0].suspend_ns = 9 * MS,
        |found: &mut Collection| {
            found.mark_ns = Some(ByRoot {
                stacks: 9 * MS,
                ..ByRoot::default()
            })
        },
    ] {
        let once_in = |every| {
            run(|found| {
                if found.index % every == 0 {
                    found.pauses[0].duration_ns = 10 * MS;
                    unlucky(found);
                }
            })
        };
        assert_eq!(found_in(&once_in(40)), []);
        assert!(matches!(
            found_in(&once_in(2))[..],
            [Cause::SlowSuspension | Cause::Stacks]
        ));
    }
}

#[test]
fn old_objects_are_blamed_only_when_finding_their_references_is_what_is_slow() {
    assert_eq!(found_in(&run(surviving)), [Cause::Survival]);
    let sparse = run(|found| {
        surviving(found);
        keep(found, 100_000, 20 * MIB);
    });
    assert_eq!(found_in(&sparse), [Cause::OldToYoung]);
}

#[test]
fn rare_pauses_are_a_cause_once_they_make_frames_miss() {
    let mut record = run(|found| {
        if found.index % 10 == 0 {
            surviving(found);
        }
    });
    assert_eq!(found_in(&record), []);
    let miss = |index| MissedFrame {
        frame: index,
        due_ns: 0,
        latency_ns: 24 * MS,
        collection: Some(index),
    };
    record.frames = Some(Frames {
        missed: vec![miss(40), miss(50)],
        ..Frames::default()
    });
    assert_eq!(found_in(&record), [Cause::Survival]);
    let settings = &explain(&record).findings[0].settings;
    assert!(settings.is_empty(), "a larger gen0 can miss more frames");
    // A frame that is missed at the start is missed all the same.
    record.frames.as_mut().unwrap().missed = vec![miss(10), miss(20)];
    assert_eq!(found_in(&record), [Cause::Survival]);
}

#[test]
fn ageing_what_start_up_built_is_no_cause() {
    let record = run(|found| {
        if [30, 31].contains(&found.index) {
            found.generation = 1;
            found.pauses[0].duration_ns = 300 * MS;
            found.promoted_bytes = Some(100 * MIB);
        }
    });
    assert_eq!(found_in(&record), []);
    let answer = explain(&record).answer;
    assert!(
        answer.contains("collection 30 paused for 300 ms")
            && answer.ends_with("went to surviving objects."),
        "{answer}"
    );
    let slow = &record.collections().unwrap()[29];
    assert_eq!(explain(&record).cause_of(slow), Some(Cause::Survival));
}

#[test]
fn survivors_that_own_new_handles_are_blamed_on_the_handles() {
    let making = |each: u32| {
        run(|found| {
            surviving(found);
            found.handles = Some(20_000 + each * found.index as u32);
        })
    };
    assert_eq!(found_in(&making(150_000)), [Cause::Handles]);
    assert_eq!(found_in(&making(100)), [Cause::Survival]);
}

#[test]
fn growth_needs_a_full_collection_that_does_not_bring_the_heap_back() {
    let heap = |old: fn(u64) -> u64, fulls: u64| {
        run(|found| {
            surviving(found);
            keep(found, 4 * MIB, old(found.index));
            found.generation = if found.index % fulls == 0 { 2 } else { 0 };
        })
    };
    let leaking = |index| 4 * MIB * index;
    assert_eq!(found_in(&heap(leaking, 10)), [Cause::Growth]);
    assert_eq!(found_in(&heap(leaking, 45)), [Cause::Growth]);
    assert_eq!(found_in(&heap(leaking, 99)), [Cause::Survival]);
    let one_early_full = |large: fn(u64) -> u64| {
        found_in(&run(|found| {
            found.generations[3].after_bytes = large(found.index);
            (found.generation, found.reason) = match found.index {
                15 => (2, "alloc_large".into()),
                _ => (0, "alloc_small".into()),
            };
        }))
    };
    assert_eq!(one_early_full(leaking), [Cause::Growth]);
    assert_eq!(
        one_early_full(|index| MIB * (20 * index.min(15) + 4 * index)),
        []
    );
    assert_eq!(
        found_in(&heap(|index| 4 * MIB * (5 + index % 10), 10)),
        [Cause::Survival]
    );
    assert_eq!(
        found_in(&heap(|index| 4 * MIB * (5 + index % 25), 25)),
        [Cause::Survival]
    );
    assert_eq!(
        found_in(&heap(|index| 4 * MIB * index.min(35), 10)),
        [Cause::Survival]
    );
}

#[test]
fn waits_that_overlap_count_once_and_rank_by_their_time() {
    let record = run(|found| {
        if found.index % 10 == 0 {
            (found.generation, found.background, found.reason) = (2, true, "alloc_large".into());
            found.pauses[0].duration_ns = 30 * MS;
            found.waits = [0, 20]
                .map(|start| Wait {
                    start_ns: start * MS,
                    duration_ns: 50 * MS,
                    large: true,
                })
                .into();
        }
    });
    let findings = explain(&record).findings;
    let costs: Vec<_> = findings
        .iter()
        .map(|finding| (finding.cause, finding.pause_ns))
        .collect();
    assert_eq!(
        costs,
        [
            (Cause::BackgroundWait, 6 * 70 * MS),
            (Cause::LargeObjects, 6 * 30 * MS)
        ]
    );
    assert_eq!(findings[0].collections, [10, 20, 30, 40, 50, 60]);
}

#[test]
fn a_scenario_that_asks_for_its_collections_is_not_told_to_stop() {
    let mut record =
        run(|found| (found.reason, found.pauses[0].duration_ns) = ("induced".into(), 9 * MS));
    assert_eq!(found_in(&record), [Cause::Induced]);
    record.scenario = "safepoint".into();
    record.workload.options.insert("requests".into(), 60);
    assert_eq!(found_in(&record), []);
}

#[test]
fn only_settings_that_the_runtime_obeys_are_offered() {
    let offered = |record: &Record| explain(record).findings.remove(0);
    let mut record = run(surviving);
    let larger_heap = run(|found| {
        surviving(found);
        keep(found, 4 * MIB, 50 * MIB);
    });
    assert_eq!(
        offered(&larger_heap)
            .settings
            .iter()
            .map(ToString::to_string)
            .collect::<Vec<_>>(),
        ["gen0size=128MiB"]
    );
    let finding = offered(&record);
    assert_eq!(
        finding
            .settings
            .iter()
            .map(ToString::to_string)
            .collect::<Vec<_>>(),
        ["gen0size=128MiB"]
    );
    assert!(
        finding.advice.contains("DOTNET_GCgen0size="),
        "{}",
        finding.advice
    );

    record
        .environment
        .gc_variables
        .insert("DOTNET_GCgen0MaxBudget".into(), "800000".into());
    record
        .environment
        .gc_variables
        .insert("DOTNET_GCGen0MaxBudget".into(), "800000".into());
    assert_eq!(
        offered(&record)
            .settings
            .iter()
            .map(ToString::to_string)
            .collect::<Vec<_>>(),
        ["gen0size=128MiB", "gen0maxbudget=128MiB"]
    );

    let mut tv = run(surviving);
    tv.environment.architecture = "arm".into();
    assert!(offered(&tv).settings.is_empty() && !offered(&tv).advice.contains("gen0size"));

    let mut old = run(surviving);
    old.environment.runtime.as_mut().unwrap().version = "3.1.32".into();
    assert!(offered(&old).advice.contains("COMPlus_GCgen0size="));
}

#[test]
fn memory_load_is_told_from_a_heap_limit() {
    let forced = |condition| {
        run(|found| {
            if found.index % 5 == 0 {
                (
                    found.generation,
                    found.conditions,
                    found.memory_load_percent,
                ) = (2, vec![condition], Some(91));
                found.pauses[0].duration_ns = 40 * MS;
            }
        })
    };
    assert_eq!(
        explain(&forced(Condition::MemoryLoad)).findings[0]
            .settings
            .iter()
            .map(ToString::to_string)
            .collect::<Vec<_>>(),
        ["highmempercent=95%"]
    );
    let mut limited = forced(Condition::BeforeOutOfMemory);
    limited
        .environment
        .runtime
        .as_mut()
        .unwrap()
        .available_memory_bytes = Some(32 * MIB);
    assert_eq!(
        explain(&limited).findings[0]
            .settings
            .iter()
            .map(ToString::to_string)
            .collect::<Vec<_>>(),
        ["heaphardlimit=64MiB"]
    );
}

#[test]
fn a_record_with_fewer_figures_gets_what_they_allow_and_says_what_is_missing() {
    let mut listened = run(|found| {
        surviving(found);
        found.survival[0].objects_bytes = None;
    });
    listened.gc.as_mut().unwrap().source = EventSource::EventListener;
    let explanation = explain(&listened);
    assert!(explanation.findings[0].evidence.contains("50.0% of gen0"));
    assert!(explanation.missing.unwrap().contains("EventListener"));

    let earlier = run(|found| {
        let pauses = vec![Pause {
            duration_ns: 9 * MS,
            ..found.pauses[0]
        }];
        *found = Collection {
            index: found.index,
            generation: 2,
            reason: "alloc_large".into(),
            pauses,
            ..Collection::default()
        };
    });
    assert_eq!(found_in(&earlier), [Cause::LargeObjects]);
    assert!(
        explain(&earlier)
            .missing
            .unwrap()
            .contains("earlier gctest")
    );

    let mut counted = run(|_| {});
    let gc = counted.gc.as_mut().unwrap();
    (gc.source, gc.events, gc.collections, gc.pause_total_ns) =
        (EventSource::Counters, None, [6_000, 0, 0], Some(600 * MS));
    counted.audit.allocated_bytes = Some(3_000 * MIB);
    assert_eq!(found_in(&counted), [Cause::SmallBudget]);
    assert!(explain(&counted).missing.unwrap().contains("counters"));
}

#[test]
fn a_checkpoint_has_enough_to_explain_running_out_of_memory() {
    let mut record = run(|found| {
        found.generations[3] = Generation {
            before_bytes: None,
            after_bytes: found.index * MIB,
            fragmentation_after_bytes: Some(0),
        };
    });
    record.recent_collections = record.gc.take().unwrap().events.unwrap().split_off(28);
    record.status = Status::OutOfMemory;
    record
        .environment
        .runtime
        .as_mut()
        .unwrap()
        .available_memory_bytes = Some(90 * MIB);
    let found = explain(&record).out_of_memory.unwrap();
    assert_eq!(
        (found.limit_bytes, found.live_bytes),
        (Some(90 * MIB), Some(80 * MIB + 1_000))
    );
    assert!(
        found
            .evidence
            .contains("What grew was the large object heap"),
        "{}",
        found.evidence
    );
    assert!(gctest_report::summary(&record).contains("heaphardlimit=180MiB"));
}

#[test]
fn an_older_generation_is_explained_by_what_chose_it() {
    let full = Collection {
        generation: 2,
        conditions: vec![Condition::Gen2Budget, Condition::TooSmallForBackground],
        ..Collection::default()
    };
    let why = gctest_explain::why(&full);
    assert_eq!(
        (why.brief, why.clauses[1]),
        ("gen2 was full", "gen0 was full")
    );
}

#[test]
fn every_view_keeps_the_words_main_cause_for_half_of_the_pause_time() {
    let mut record = run(surviving);
    for (others, lead) in [(0, "The main cause"), (2_000 * MS, "What stands out most")] {
        *record.gc.as_mut().unwrap().pause_total_ns.as_mut().unwrap() += others;
        let lead = format!("{lead} is that too many young objects survive");
        assert!(explain(&record).answer.starts_with(&lead));
        assert!(gctest_report::Answer::of(&record).sentence.contains(&lead));
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(200))]

    #[test]
    fn no_pause_is_blamed_twice(seed: u64, bits in 10..58u32) {
        let record = run(|found| {
            let mut random = fastrand::Rng::with_seed(seed ^ (found.index % 7));
            let mut figure = || random.u64(..1 << bits) >> random.u32(..bits);
            keep(found, figure(), figure());
            let duration_ns = figure() + 1;
            found.pauses[0] = Pause { duration_ns, suspend_ns: figure().min(duration_ns), ..found.pauses[0] };
            found.mark_ns = Some(ByRoot { stacks: figure(), handles: figure(), older: figure(), ..ByRoot::default() });
            [found.handles, found.pinned_objects, found.finalizer_survivors] = [(); 3].map(|()| Some(figure() as u32));
            found.generation = figure() as u32 % 3;
            found.reason = ["alloc_small", "alloc_small", "alloc_large", "induced"][figure() as usize % 4].into();
        });
        let explanation = explain(&record);
        let blamed: u64 = explanation.findings.iter().map(|finding| finding.pause_ns).sum();
        prop_assert!(Some(blamed) <= record.gc.as_ref().unwrap().pause_total_ns);
        prop_assert!(explanation.findings.iter().filter(|one| one.cause != Cause::Unexplained).is_sorted_by(|a, b| a.pause_ns >= b.pause_ns));
        prop_assert!(causes(&record, &explanation).to_text().contains("longest pause"));
        for found in &record.collections().unwrap()[..7] {
            prop_assert_eq!(time_spent(found).iter().map(|(_, ns)| ns).sum::<u64>(), found.pause_ns());
            prop_assert!(one_collection(&explanation, found).to_text().contains("It paused"));
        }
    }
}
