//! What keeps a verdict honest on a busy machine, and absolute goals.

use gctest_analysis::{
    Checklist, Comparison, Ranking, RankingOptions, Requirement, Verdict, metric, record_warnings,
};
use gctest_record::{App, Disturbance, Record, Status};
use proptest::prelude::*;

use crate::fixtures::{OPTIONS, changed, compare, record, side, steady};

const SECOND: [f64; 6] = [1e3, 1e3, 100.0, 100.0, 1.0, 1.0];

/// Launches of a second's work on two CPUs, which waited for this share of that, and took `slower` times as long.
fn loaded(waited: f64, slower: f64) -> Vec<Record> {
    let [wall, cpu, memory, paused, p99, longest] = SECOND;
    let factors = [wall * slower, cpu, memory, paused * slower, p99, longest];
    changed(steady(6, factors), |_, record| {
        record.audit.allocated_bytes = Some(1 << 30);
        record.disturbance = Some(Disturbance {
            cpus: 2,
            cpu_wait_ns: Some((waited * 1e9) as u64),
            other_cpu_ns: Some((waited * 1e9) as u64),
            ..Disturbance::default()
        });
    })
}

fn on_allocation(a: Vec<Record>, b: Vec<Record>) -> Verdict {
    let names = [metric::ALLOCATED.into()];
    let comparison = Comparison::of_metrics(side("a", a), side("b", b), OPTIONS, &names);
    comparison.unwrap().verdict
}

fn allocating(records: Vec<Record>, bytes: u64) -> Vec<Record> {
    changed(records, |_, record| {
        record.audit.allocated_bytes = Some(bytes)
    })
}

#[test]
fn a_change_that_the_load_could_explain_is_withheld() {
    let (quiet, busy) = (|| loaded(0.0, 1.0), || loaded(0.5, 1.5));
    for (comparison, label) in [
        (compare(quiet(), busy()), "b"),
        (compare(busy(), quiet()), "a"),
    ] {
        assert_eq!(comparison.verdict, Verdict::Inconclusive);
        let reason = comparison.metrics[0].reason.as_ref().unwrap();
        assert!(reason.starts_with(&format!("{label} was disturbed more")));
        // Memory does not feel the load.
        assert_eq!(comparison.metrics[2].verdict, Verdict::Same);
    }
}

#[test]
fn a_change_that_the_load_cannot_explain_stands() {
    for (a, b) in [
        (loaded(0.0, 1.0), loaded(0.1, 3.0)),
        (loaded(0.5, 1.5), loaded(0.0, 2.0)),
        (loaded(0.5, 1.5), loaded(0.5, 2.0)),
    ] {
        assert_eq!(compare(a, b).metrics[0].verdict, Verdict::Worse);
    }
    let more = allocating(loaded(0.5, 1.5), 3 << 29);
    assert_eq!(on_allocation(loaded(0.0, 1.0), more), Verdict::Worse);
}

#[test]
fn a_timed_program_allocates_less_under_load() {
    let timed = |records| {
        changed(records, |_, record| {
            record.app = Some(App {
                timed: true,
                ..App::default()
            })
        })
    };
    let more = allocating(loaded(0.0, 1.0), 3 << 29);
    assert_eq!(
        on_allocation(timed(loaded(0.5, 1.0)), timed(more)),
        Verdict::Inconclusive
    );
}

#[test]
fn only_a_disturbed_launch_gets_a_warning() {
    assert_eq!(record_warnings(&loaded(0.01, 1.0)[0]), [""; 0]);
    assert!(record_warnings(&loaded(0.5, 1.5)[0])[0].contains("waited 500 ms for a CPU"));
}

#[test]
fn a_side_that_fails_is_never_better() {
    let failing = |failed, factor| {
        changed(steady(6 + failed as u32, [factor; 6]), |number, record| {
            if number < failed {
                record.status = Status::OutOfMemory;
            }
        })
    };
    let verdict = |a, b, factor| compare(failing(a, 1.0), failing(b, factor)).verdict;
    assert_eq!(verdict(0, 1, 0.5), Verdict::Worse);
    assert_eq!(verdict(1, 1, 0.5), Verdict::Inconclusive);
    assert_eq!(verdict(1, 0, 1.0), Verdict::Same);
    assert_eq!(verdict(20, 0, 1.0), Verdict::Better);
    let never = compare(failing(0, 1.0), failing(4, 1.0)[..4].into());
    assert_eq!(never.verdict, Verdict::Worse);
}

#[test]
fn the_launches_that_an_open_verdict_asks_for_usually_decide_it() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut time = |launches: usize| {
        let mut set = |shift: f64| {
            let launch = |_| record(|_| shift * (0.4 * random.f64()).exp());
            side("set", (0..launches).map(launch).collect())
        };
        let names = [metric::WALL.into()];
        let comparison = Comparison::of_metrics(set(1.0), set(1.15), OPTIONS, &names);
        comparison.unwrap().metrics.remove(0)
    };
    let mut asked: Vec<_> = (0..50).flat_map(|_| time(8).launches_to_decide).collect();
    asked.sort_unstable();
    let usual = asked[asked.len() / 2];
    let decided = (0..50).filter(|_| time(usual).verdict == Verdict::Worse);
    assert!(decided.count() >= 35 && usual < 100, "{asked:?}");
}

#[test]
fn a_step_is_judged_even_where_both_its_cells_beat_the_first() {
    let cell = |paused| side("cell", steady(7, [1.0, 1.0, 1.0, paused, 1.0, 1.0]));
    let options = RankingOptions {
        steps: vec![(0, 1), (1, 2)],
        rank_by: Some(metric::PAUSE_TOTAL.into()),
        margin: 0.05,
        ..RankingOptions::default()
    };
    let ranking = Ranking::with_options([4.0, 1.0, 2.0].map(cell).into(), &options);
    let [step] = &ranking.steps[..] else {
        panic!("{:?}", ranking.steps)
    };
    assert_eq!(step.changes[0].name, metric::PAUSE_TOTAL);
    assert_eq!((step.to, step.changes[0].verdict), (2, Verdict::Worse));
    assert_eq!(ranking.cells[2].changes[0].verdict, Verdict::Better);
    assert_eq!(ranking.cells[1].rank, Some(1));
}

#[test]
fn goals_are_read_in_their_units() {
    let goals = Requirement::list(" P99 < 1.5 ms, memory<=120MiB,missed=0,rate>1MB/s,", &[]);
    let limits: Vec<_> = goals.unwrap().iter().map(|goal| goal.limit).collect();
    assert_eq!(limits, [1.5e6, 120.0 * 1048576.0, 0.0, 1e6]);
}

#[test]
fn a_launch_with_no_collection_meets_a_goal_on_pauses() {
    let never = changed(steady(1, SECOND), |_, record| {
        let gc = record.gc.as_mut().unwrap();
        (gc.collections, gc.events) = ([0; 3], Some(Vec::new()));
    });
    let goals = Requirement::list("p99<1ms,pause<1ms", &[]).unwrap();
    let checklist = Checklist::new(vec![side("a", never)], &goals, false).unwrap();
    assert!(checklist.met && checklist.goals.len() == 2);
}

proptest! {
    #[test]
    fn any_text_gives_goals_with_finite_limits_or_a_refusal(
        text in "(p99|memory|missed|é|,| |<|>|=|[0-9.]{1,3}|e999|-|ms|µs|MiB|/s){0,7}"
    ) {
        if let Ok(goals) = Requirement::list(&text, &[]) {
            prop_assert!(!goals.is_empty() && goals.iter().all(|goal| goal.limit.is_finite()));
        }
    }
}
