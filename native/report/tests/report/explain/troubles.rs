//! Spikes, memory, CPU time and noise.

use gctest_record::{Disturbance, LatencySplit, MemorySample, Reason};
use gctest_report::explain::Live;

use super::*;
use crate::fixtures::report_of;

/// Gives `record` a sample every 200 ms, from the MiB in the GC's heap and in malloc's at each.
fn sampled(mut record: Record, sizes: impl Fn(u64) -> (u64, u64)) -> Record {
    let sample = |step| MemorySample {
        at_ns: step * 200 * MS,
        gc_bytes: sizes(step).0 * MIB,
        malloc_bytes: sizes(step).1 * MIB,
        file_bytes: 20 * MIB,
        ..MemorySample::default()
    };
    record.memory_samples = (0..30).map(sample).collect();
    record
}

/// As on a busy machine.
fn disturb(record: &mut Record) {
    record.cpu_ns = Some(3_000 * MS);
    record.disturbance = Some(Disturbance {
        cpus: 2,
        cpu_wait_ns: Some(3_000 * MS),
        ..Disturbance::default()
    });
}

fn without_collections() -> Record {
    let mut record = run(|_| {});
    let gc = record.gc.as_mut().unwrap();
    (gc.events, gc.collections, gc.pause_total_ns) = (Some(Vec::new()), [0; 3], Some(0));
    record
}

#[test]
fn the_longest_pauses_get_a_cause_and_a_cure_of_their_own() {
    let service = |kept: u64| {
        run(|found| match found.index % 12 {
            0 => {
                keep(found, kept, 20 * MIB);
                found.pauses[0].duration_ns = 45 * MS;
            }
            _ => {
                (found.generation, found.reason) = (2, Reason::AllocLarge);
                found.pauses[0].duration_ns = 8 * MS;
            }
        })
    };
    let record = service(8 * MIB);
    let found = explain(&record);
    assert_eq!(found_in(&record), [Cause::LargeObjects, Cause::Survival]);
    assert_eq!(found.spikes.unwrap().cause, Cause::Survival);
    let both = "up to 45.0 ms, have another cause: too many young objects survive. To shorten those, deal with surviving objects.";
    assert!(found.answer.contains(both), "{}", found.answer);
    assert!(
        report_of(record)
            .document()
            .to_text()
            .replace('\n', " ")
            .contains(both)
    );
    // So few survivors cannot have taken that long.
    assert_eq!(explain(&service(300_000)).spikes, None);
}

#[test]
fn survivors_get_the_blame_for_a_long_pause_that_opens_a_background_collection() {
    let opening = |kept| {
        let record = run(|found| {
            keep(found, kept, 20 * MIB);
            found.reason = Reason::AllocLarge;
            match found.index % 2 {
                0 => found.conditions = vec![Condition::BeforeBackground],
                _ => (found.generation, found.background) = (2, true),
            }
        });
        explain(&record).cause_of(&record.collections().unwrap()[29])
    };
    assert_eq!(opening(4 * MIB), Some(Cause::Survival));
    assert_eq!(opening(MIB), Some(Cause::LargeObjects));
}

#[test]
fn survivors_that_stay_get_another_cure_than_those_that_die_in_gen2() {
    let advice = |old: fn(u64) -> u64| {
        let record = run(|found| {
            surviving(found);
            keep(found, 4 * MIB, 4 * MIB * old(found.index));
            found.generation = if found.index % 10 == 0 { 2 } else { 0 };
            found.survival.push(Survival {
                objects_bytes: Some(4 * MIB),
                survived_bytes: 4 * MIB,
            });
        });
        explain(&record).findings.remove(0).advice
    };
    assert!(advice(|index| 1000 + index).starts_with("Most of them stay alive"));
    assert!(advice(|index| 5 + index % 10).starts_with("Keep fewer new objects alive"));
}

#[test]
fn steady_growth_outside_the_heap_is_told_from_a_step_or_a_filling_gen0() {
    let leaking = sampled(without_collections(), |step| (step, 2 * step));
    let finding = explain(&leaking).findings.remove(0);
    assert_eq!(
        (finding.cause, finding.memory_bytes),
        (Cause::NativeGrowth, Some(38 * MIB))
    );
    assert!(
        finding
            .evidence
            .contains("100.0% of the growth was in the heaps of malloc")
    );
    let healthy: [fn(u64) -> (u64, u64); 4] = [
        |step| (3 * step, 5),
        |step| (5, if step > 20 { 90 } else { 5 }),
        |step| (5, 5 * step.min(15)),
        |step| (5, 20 * (step % 5)),
    ];
    for sizes in healthy {
        assert_eq!(found_in(&sampled(without_collections(), sizes)), []);
    }
}

#[test]
fn the_cure_for_growth_outside_the_heap_fits_what_grows() {
    let mut record = sampled(without_collections(), |step| (5, 2 * step));
    for sample in &mut record.memory_samples {
        sample.stack_bytes = std::mem::take(&mut sample.malloc_bytes);
    }
    let advice = explain(&record).findings.remove(0).advice;
    assert!(advice.starts_with("Look for threads"), "{advice}");
}

#[test]
fn large_objects_that_pile_up_are_found_from_three_collections() {
    // The last collection, a background one, is at 3 s.
    let piling = |kept_percent: u64, heap: fn(u64) -> u64| {
        let mut record = run(|found| {
            let step = [1, 4, 15][found.index as usize % 3];
            (found.generation, found.background) = (2, step > 1);
            found.pauses[0].start_ns = step * 200 * MS;
            for generation in &mut found.generations {
                (generation.before_bytes, generation.after_bytes) = (Some(0), 0);
            }
            found.generations[3].before_bytes = Some(4 * step * MIB);
            found.generations[3].after_bytes = 4 * step * MIB * kept_percent / 100;
        });
        let events = record.gc.as_mut().unwrap().events.as_mut().unwrap();
        *events = events[2..5].to_vec();
        explain(&sampled(record, |step| (heap(step), 5)))
    };
    let found = piling(100, |step| 4 * step);
    assert_eq!(found.findings[0].cause, Cause::Growth);
    assert_eq!(found.memory.unwrap().alive_bytes, Some(60 * MIB));
    assert_eq!(piling(60, |step| 4 * step).findings, []);
    assert_eq!(piling(100, |step| 4 * step.min(16)).findings, []);
}

#[test]
fn the_longest_pause_of_a_finding_includes_stopping_the_threads() {
    let record = run(|found| {
        (found.generation, found.reason) = (2, Reason::Induced);
        (found.pauses[0].duration_ns, found.pauses[0].suspend_ns) = (40 * MS, 5 * MS);
    });
    let evidence = explain(&record).findings.remove(0).evidence;
    assert!(evidence.contains("paused for 40.0 ms"), "{evidence}");
}

#[test]
fn a_large_gen0_is_explained_with_or_without_a_collection() {
    let filling = sampled(without_collections(), |step| (30 * step, 5));
    let finding = explain(&filling).findings.remove(0);
    assert_eq!(finding.cause, Cause::Uncollected);
    assert_eq!(finding.settings[0].to_string(), "gen0maxbudget=32MiB");
    assert!(
        report_of(filling)
            .document()
            .to_html()
            .contains("Resident memory")
    );
    // Neither a heap that was there before the recording, nor one huge array, is known to be garbage.
    assert_eq!(found_in(&sampled(without_collections(), |_| (900, 5))), []);
    assert_eq!(
        found_in(&sampled(without_collections(), |step| (
            900 * step.min(1),
            5
        ))),
        []
    );

    let collected = run(|found| {
        found.survival[0] = Survival {
            objects_bytes: Some(400 * MIB),
            survived_bytes: 0,
        };
        (
            found.generations[0].before_bytes,
            found.generations[2].before_bytes,
        ) = (Some(400 * MIB), Some(23 * MIB));
        found.generations[1].after_bytes = 0;
    });
    let collected = sampled(collected, |_| (430, 5));
    assert_eq!(found_in(&collected), [Cause::Uncollected]);
    let account = "400 MiB of garbage not yet collected, 25.0 MiB outside the GC, 20.0 MiB alive, \
                   7.00 MiB committed but unused, 3.00 MiB of gaps";
    crate::text::assert_says(&gctest_report::summary(&collected), &[account]);
    let outside = "20.0 MiB of assemblies, libraries and other files, 5.00 MiB from malloc";
    crate::text::assert_says(
        &causes(&collected, &explain(&collected)).to_text(),
        &[outside],
    );
}

#[test]
fn a_blocked_finalizer_stands_alone() {
    let served = |is_served: fn(u64) -> bool| {
        found_in(&run(|found| {
            surviving(found);
            keep(found, 4 * MIB, 4 * MIB * found.index);
            found.generation = if found.index % 10 == 0 { 2 } else { 0 };
            found.finalizer_survivors = Some(15_000);
            found.finalized = Some(15_000 * u32::from(is_served(found.index)));
        }))
    };
    assert_eq!(served(|index| index < 30), [Cause::BlockedFinalizer]);
    assert_eq!(served(|index| index == 60), [Cause::BlockedFinalizer]);
    let busy = served(|index| index % 7 == 0);
    assert!(busy.contains(&Cause::Finalizers) && !busy.contains(&Cause::BlockedFinalizer));
}

#[test]
fn background_collections_cost_their_cpu_time_though_they_hardly_pause() {
    for (reason, cause) in [
        (Reason::InducedNotForced, Cause::AddedPressure),
        (Reason::AllocLarge, Cause::LargeObjects),
    ] {
        let mut record = run(|found| {
            if found.index % 2 == 0 {
                (found.generation, found.background) = (2, true);
                (found.reason, found.total_ns) = (reason.clone(), Some(80 * MS));
            }
        });
        record.background_cpu_ns = Some(2_000 * MS);
        let findings = explain(&record).findings;
        let costs = Vec::from_iter(
            findings
                .iter()
                .map(|one| (one.cause, one.background_cpu_ns)),
        );
        assert_eq!(costs, [(cause, Some(2_000 * MS))]);
        // The same work takes ten times as long on a busy machine.
        (record.wall_ns, record.cpu_ns) = (Some(60_000 * MS), Some(8_000 * MS));
        assert_eq!(found_in(&record), [cause]);
    }
}

#[test]
fn slow_collections_are_blamed_on_sync_blocks_or_called_unexplained() {
    let slow = |blocks| {
        run(|found| (found.sync_blocks, found.pauses[0].duration_ns) = (Some(blocks), 12 * MS))
    };
    assert_eq!(found_in(&slow(30_000)), [Cause::SyncBlocks]);
    assert_eq!(found_in(&slow(3)), [Cause::Unexplained]);
    let finding = explain(&slow(3)).findings.remove(0);
    assert!(
        finding
            .evidence
            .contains("went to planning, compacting and the rest"),
        "{finding:?}"
    );
}

#[test]
fn a_little_slow_suspension_is_no_finding() {
    let stopping = |ns| {
        run(|found| (found.pauses[0].suspend_ns, found.pauses[0].duration_ns) = (ns, ns + MS / 5))
    };
    let mut idle = stopping(2 * MS);
    idle.wall_ns = Some(40_000 * MS);
    assert_eq!(found_in(&idle), []);
    for (ns, on_a_busy_machine) in [(6 * MS, &[][..]), (40 * MS, &[Cause::SlowSuspension])] {
        let mut record = stopping(ns);
        assert_eq!(found_in(&record), [Cause::SlowSuspension]);
        disturb(&mut record);
        assert_eq!(found_in(&record), on_a_busy_machine);
    }
}

#[test]
fn server_gc_s_wait_for_a_cpu_is_not_blamed_on_stacks() {
    for (heaps, ns, on_a_busy_machine) in [
        (2, 6 * MS, &[][..]),
        (1, 6 * MS, &[Cause::Stacks]),
        (2, 40 * MS, &[Cause::Stacks]),
    ] {
        let mut record = run(|found| {
            (found.heaps, found.pauses[0].duration_ns) = (Some(heaps), ns + MS);
            found.mark_ns.as_mut().unwrap().stacks = ns;
        });
        assert_eq!(found_in(&record), [Cause::Stacks]);
        disturb(&mut record);
        assert_eq!(found_in(&record), on_a_busy_machine);
    }
}

#[test]
fn a_run_s_only_two_collections_are_start_up_if_they_come_early() {
    for (first, expected) in [(1, &[][..]), (40, &[Cause::LargeObjects])] {
        let mut record = run(|found| {
            (found.generation, found.reason) = (2, Reason::AllocLarge);
            found.pauses[0].duration_ns = 25 * MS;
        });
        let all = record.gc.as_mut().unwrap().events.as_mut().unwrap();
        all.retain(|found| (first..first + 2).contains(&found.index));
        assert_eq!(found_in(&record), expected);
    }
}

#[test]
fn the_answer_for_frames_is_the_cause_of_the_misses() {
    let mut record = run(surviving);
    record.frames = Some(Frames {
        missed: vec![MissedFrame {
            frame: 1,
            due_ns: 0,
            latency_ns: 100 * MS,
            collection: None,
        }],
        splits: vec![LatencySplit {
            paused_ns: Some(17 * MS),
            cpu_wait_ns: Some(83 * MS),
            rest_ns: 0,
        }],
        ..Frames::default()
    });
    let answer = explain(&record).answer;
    let lead = "The collector is not the main cause of the 1 missed frame: 83% of the delay was waiting for a CPU";
    assert!(answer.starts_with(lead), "{answer}");
    assert!(answer.contains(". As for the pauses, "), "{answer}");
}

#[test]
fn a_pause_has_its_time_of_day() {
    let mut record = run(|found| found.pauses[0].duration_ns += found.index);
    record.measured_from = "2025-03-01T23:59:58.5+01:00".parse().ok();
    assert!(
        causes(&record, &explain(&record))
            .to_text()
            .contains("at 5.94 s (00:00:04.440)")
    );
    assert!(
        report_of(record)
            .document()
            .to_html()
            .contains(">00:00:04.440<")
    );
}

#[test]
fn the_live_view_has_each_second_and_keeps_the_last_long_pauses() {
    let record = run(|found| {
        surviving(found);
        found.allocated_bytes = Some(8 * MIB);
    });
    let mut live = Live::new(0);
    for found in &record.collections().unwrap()[..10] {
        live.take(found, found.index * 100 * MS);
    }
    let busy = live.tick(1_000 * MS, Some(90 * MIB)).line;
    let figures = "heap 24.0 MiB  resident 90.0 MiB  allocating 80.0 MiB/s  collections 10  paused 20.0%  longest 20.0 ms at ";
    assert!(
        busy.contains(figures) && busy.ends_with("gen0, surviving objects"),
        "{busy}"
    );
    let idle = live.tick(9_000 * MS, None);
    assert!(
        idle.line
            .ends_with("allocating -  collections 0  paused 0.0%"),
        "{}",
        idle.line
    );
    assert_eq!(
        idle.screen
            .iter()
            .filter(|line| line.contains("20.0 ms at "))
            .count(),
        5
    );
    for found in &record.collections().unwrap()[..5] {
        live.take(found, 9_000 * MS + found.index * 50 * MS);
    }
    let burst = live.tick(10_000 * MS, None).line;
    assert!(burst.contains("allocating 160 MiB/s"), "{burst}");
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(100))]

    #[test]
    fn the_parts_of_the_memory_add_up_to_it(seed: u64, bits in 10..44u32) {
        let figure = |place: u64| fastrand::Rng::with_seed(seed ^ place).u64(..1 << bits);
        let record = run(|found| {
            keep(found, figure(found.index), figure(found.index + 100));
            found.generations[0].before_bytes = Some(figure(found.index + 200));
        });
        let record = sampled(record, |step| (figure(step + 300) >> 20, figure(step + 400) >> 20));
        let account = explain(&record).memory.unwrap();
        prop_assert_eq!(account.parts().iter().map(|(size, _)| size).sum::<u64>(), account.resident_bytes);
    }
}
