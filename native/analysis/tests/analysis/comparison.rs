use gctest_analysis::{CompareOptions, Comparison, MAX_LAUNCHES, Verdict};
use gctest_record::{Frames, Measurement, MissedFrame, Profile, Record, RuntimeInfo, Status};

use crate::fixtures::{OPTIONS, changed, compare, side, steady};

const BASE: [f64; 6] = [1.0; 6];

fn warns(comparison: &Comparison, text: &str) -> bool {
    comparison
        .warnings
        .iter()
        .any(|warning| warning.contains(text))
}

fn refusal(a: Vec<Record>, b: Vec<Record>) -> String {
    Comparison::new(side("a", a), side("b", b), OPTIONS)
        .unwrap_err()
        .to_string()
}

#[test]
fn one_worse_metric_outweighs_any_gain() {
    let verdict = |factors| compare(steady(6, BASE), steady(6, factors)).verdict;
    assert_eq!(verdict(BASE), Verdict::Same);
    assert_eq!(verdict([0.5, 1.0, 1.0, 1.0, 1.0, 1.0]), Verdict::Better);
    assert_eq!(verdict([0.5, 0.5, 1.2, 0.5, 0.5, 0.5]), Verdict::Worse);
    assert_eq!(
        verdict([1.05, 1.0, 1.0, 1.0, 1.0, 1.0]),
        Verdict::Inconclusive
    );
}

#[test]
fn too_few_launches_say_how_many_are_needed() {
    let comparison = compare(steady(4, BASE), steady(4, [2.0; 6]));
    assert_eq!(
        (comparison.verdict, comparison.launches_needed),
        (Verdict::Inconclusive, 5)
    );
    assert!(warns(&comparison, "at least 5 launches"));
    assert_eq!(
        compare(steady(5, BASE), steady(5, [2.0; 6])).verdict,
        Verdict::Worse
    );
}

#[test]
fn a_failed_launch_is_named_and_not_counted() {
    let candidate = changed(steady(7, BASE), |number, record| {
        if number == 3 {
            (record.status, record.wall_ns) = (Status::OutOfMemory, Some(1));
        }
    });
    let comparison = compare(steady(6, BASE), candidate);
    assert_eq!(comparison.verdict, Verdict::Worse);
    assert_eq!(comparison.metrics[0].verdict, Verdict::Same);
    assert!(warns(
        &comparison,
        "b3.json is left out: it ran out of memory"
    ));
    let all_failed = changed(steady(2, BASE), |_, record| record.status = Status::Failed);
    assert!(refusal(all_failed, steady(6, BASE)).contains("a1.json is left out: it failed"));
}

#[test]
fn different_work_is_refused_but_another_profile_name_is_not() {
    let with = |name: &'static str, iterations| {
        changed(steady(6, BASE), |_, record| {
            record.workload.profile = Some(Profile {
                name: name.into(),
                iterations,
                ..Profile::default()
            });
        })
    };
    assert_eq!(
        compare(with("old", 10), with("new", 10)).verdict,
        Verdict::Same
    );
    assert!(refusal(with("old", 10), with("old", 3)).ends_with("iterations 10 against 3"));
    assert!(
        refusal([with("old", 10), with("old", 3)].concat(), with("old", 3))
            .starts_with("a0.json and a6.json")
    );
    let planning = |bytes| {
        changed(steady(6, BASE), |_, record| {
            record.audit.planned_bytes = Some(bytes)
        })
    };
    assert!(refusal(planning(100), planning(200)).ends_with("planned bytes 100 against 200"));

    let options = CompareOptions {
        allow_different_work: true,
        ..OPTIONS
    };
    let allowed = Comparison::new(
        side("a", with("old", 10)),
        side("b", with("old", 3)),
        options,
    );
    assert!(warns(&allowed.unwrap(), "iterations 10 against 3"));
}

#[test]
fn more_launches_than_the_limit_are_refused() {
    assert!(refusal(steady(MAX_LAUNCHES as u32 + 1, BASE), steady(6, BASE)).contains("limit"));
}

#[test]
fn sides_that_did_not_take_turns_get_a_warning() {
    let started = |seconds: [u32; 4]| {
        changed(steady(4, BASE), |number, record| {
            record.started_at = format!("2025-01-01T00:00:0{}+00:00", seconds[number])
        })
    };
    assert!(warns(
        &compare(started([0, 1, 2, 3]), started([4, 5, 6, 7])),
        "not interleaved"
    ));
    assert!(!warns(
        &compare(started([0, 3, 4, 7]), started([1, 2, 5, 6])),
        "interleaved"
    ));
}

#[test]
fn says_what_differs_between_and_within_the_sides() {
    let on = |description: &'static str| {
        changed(steady(3, BASE), |_, record| {
            record.environment.runtime = Some(RuntimeInfo {
                description: description.into(),
                ..RuntimeInfo::default()
            });
        })
    };
    let differences = compare(on(".NET 6"), on(".NET 8")).differences;
    let differences: Vec<_> = differences
        .iter()
        .map(|each| (each.what, each.baseline.as_str(), each.candidate.as_str()))
        .collect();
    assert_eq!(differences, [("runtime", ".NET 6", ".NET 8")]);
    let mixed = compare([on(".NET 6"), on(".NET 8")].concat(), on(".NET 8"));
    assert!(warns(&mixed, "a: the launches differ in runtime"));
}

#[test]
fn missed_frames_are_compared_by_difference() {
    let missing = |count| {
        let missed = vec![
            MissedFrame {
                frame: 0,
                due_ns: 0,
                latency_ns: 1,
                collection: None
            };
            count
        ];
        changed(steady(6, BASE), |_, record| {
            record.frames = Some(Frames {
                missed: missed.clone(),
                ..Frames::default()
            })
        })
    };
    assert_eq!(compare(missing(0), missing(0)).verdict, Verdict::Same);
    let change = compare(missing(0), missing(3)).metrics.pop().unwrap();
    assert_eq!(
        (
            change.verdict,
            change.ratio,
            change.difference.unwrap().estimate
        ),
        (Verdict::Worse, None, 3.0)
    );
}

#[test]
fn measurements_count_once_for_each_launch() {
    let measuring = |launches, name: &'static str, value| {
        changed(steady(launches, BASE), |_, record| {
            record.measurements = vec![Measurement {
                name: name.into(),
                unit: "ns_per_op".into(),
                samples: vec![value; 500],
            }];
        })
    };
    assert_eq!(
        compare(measuring(6, "get", 2.0), measuring(6, "get", 3.0)).verdict,
        Verdict::Worse
    );
    assert_eq!(
        compare(measuring(1, "get", 2.0), measuring(1, "get", 3.0)).verdict,
        Verdict::Inconclusive
    );
    assert!(warns(
        &compare(measuring(6, "get", 2.0), measuring(6, "set", 3.0)),
        "no value: get, set"
    ));
}

#[test]
fn a_copy_of_a_record_is_not_another_launch() {
    let named = |factors| {
        changed(steady(3, factors), |number, record| {
            record.id = format!("launch-{number}")
        })
    };
    let checkpoint = Record {
        status: Status::Running,
        wall_ns: Some(1),
        ..named(BASE).remove(0)
    };
    let comparison = compare(
        [vec![checkpoint], named(BASE), named(BASE)].concat(),
        [named([2.0; 6]), named([2.0; 6])].concat(),
    );
    // Six a side would decide; three cannot.
    assert_eq!(comparison.verdict, Verdict::Inconclusive);
    assert_eq!(comparison.baseline.counted.len(), 3);
    assert!(comparison.baseline.all_completed());
    assert!(warns(&comparison, "b3.json repeats another record"));
}

#[test]
fn call_sites_named_by_their_source_lines_are_the_same_metrics() {
    let with_site = |site: &str| Record {
        measurements: vec![gctest_record::Measurement {
            name: format!("native-memory/site/{site}/live_bytes"),
            unit: "bytes".into(),
            samples: vec![1.0],
        }],
        ..Record::default()
    };
    let metrics =
        gctest_analysis::metric::metrics(&[with_site("chains.rs:19"), with_site("two_deep")]);
    let found: Vec<_> = metrics
        .iter()
        .map(|metric| (&*metric.name, metric.sample.count()))
        .collect();
    assert_eq!(found, [("native-memory/site/two_deep/live_bytes", 2)]);
}
