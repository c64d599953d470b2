use gctest_analysis::{Goal, Ranking};
use gctest_record::{
    App, Check, GcSetting, Heap, Record, SettingOrigin, SettingVerdict, Status, TypeAllocation,
};
use gctest_report::{
    closing_log_lines, full, key_figures, launches_summary, result_entry, summary,
};

use crate::fixtures::{launches, record};

#[track_caller]
pub fn assert_says(text: &str, phrases: &[&str]) {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    for phrase in phrases {
        assert!(text.contains(phrase), "no {phrase:?} in: {text}");
    }
}

fn setting(name: &str, requested: &str, verdict: SettingVerdict) -> GcSetting {
    GcSetting {
        name: name.into(),
        requested: requested.into(),
        origin: SettingOrigin::Requested,
        effective: None,
        verdict,
        note: "evidence".into(),
    }
}

#[test]
fn a_result_entry_has_the_original_lines_then_the_summary() {
    insta::assert_snapshot!(result_entry(&record("default")));
}

#[test]
fn the_log_ends_with_the_totals_of_a_completed_run_only() {
    let lines = closing_log_lines(&record("default"));
    assert_eq!(
        lines[2..4],
        [
            "TizenGCTest is done by 2 threads. Completion time is 100ms",
            "Total GC count: 2"
        ]
    );
    assert!(
        closing_log_lines(&Record {
            status: Status::Cancelled,
            ..record("default")
        })
        .is_empty()
    );
}

#[test]
fn an_unfinished_run_says_how_far_it_got() {
    let ended = |status| Record {
        status,
        progress_percent: Some(40),
        ..record("default")
    };
    assert_says(
        &summary(&ended(Status::Running)),
        &["killed", "at 40%", "holding 60.0 MiB"],
    );
    let entry = result_entry(&ended(Status::OutOfMemory));
    assert_says(
        &entry,
        &[
            "OutOfMemory! Please config profile or .NET Runtime and run again!",
            "Ran out of memory at 40%",
        ],
    );
    assert!(!entry.contains("Completion time"));
}

#[test]
fn an_absent_figure_gives_its_reason_and_never_a_zero() {
    let mut native = Record {
        gc: None,
        ..record("default")
    };
    native.workload.heap = Heap::Native;
    native.mark_unavailable("gc", "no collector");
    assert_says(
        &result_entry(&native),
        &[
            "Total GC time: absent: no collector",
            "collections absent: no collector",
            "not a .NET result",
        ],
    );
    assert!(
        key_figures(&native)
            .iter()
            .all(|(label, _)| !["Paused", "Collections"].contains(label))
    );
}

#[test]
fn failures_and_ignored_settings_are_loud() {
    let mut record = record("default");
    record.audit.recorded_collections = Some(1);
    record.settings = vec![setting("server", "on", SettingVerdict::Ignored)];
    record.checks = (0..20)
        .map(|number| Check {
            name: format!("check{number}"),
            expected: 7,
            actual: if number == 15 { 9 } else { 7 },
        })
        .collect();
    let expected = [
        "WARNING: the runtime IGNORED server=on",
        "WARNING: the audit failed: recorded 1 of 2",
        "audit FAILED",
        "recorded 1 of 2",
        "1 of 20 FAILED",
        "check15 7 9 FAILED",
    ];
    assert_says(&summary(&record), &expected);
}

#[test]
fn launches_give_medians_with_intervals_and_name_the_failed() {
    let mut records: Vec<_> = launches("", &record("default"), 10)
        .records()
        .cloned()
        .collect();
    records.push(Record {
        status: Status::Failed,
        ..record("default")
    });
    assert_says(
        &launches_summary(&records),
        &[
            "6 of 7 launches",
            "launch 7 is left out",
            "10.0 ms to 10.5 ms 96.9%",
        ],
    );
}

#[test]
fn a_sweep_prints_the_winning_settings() {
    let settings = vec![
        setting("gen0size", "64MiB", SettingVerdict::Confirmed),
        setting("concurrent", "off", SettingVerdict::Confirmed),
        setting("retainvm", "on", SettingVerdict::Unverifiable),
    ];
    let tuned = Record {
        settings,
        ..record("default")
    };
    let sweep = |wall_ms| {
        let cells = vec![
            launches("plain", &record("default"), 200),
            launches("tuned", &tuned, wall_ms),
        ];
        full::Report::Ranking(Ranking::new(cells, Goal::Time, 0.05))
            .document()
            .to_text()
    };
    let text = sweep(100);
    assert_says(
        &text,
        &[
            "tuned is better than plain: it takes 50% less time",
            "tuned ranks first by time",
            &gctest_system::shell::Shell::USUAL.export("DOTNET_GCgen0size", "0x4000000"),
            "<ConcurrentGarbageCollection>false<",
            "cannot set gen0size",
            "cannot be seen: retainvm in #2",
        ],
    );
    assert_says(&sweep(199), &["tuned is the same as plain"]);
    assert_says(&sweep(300), &["plain ranks first", "the defaults win"]);
}

#[test]
fn columns_line_up_beside_wide_letters() {
    let cells = ["시계", "abcd"].map(|label| launches(label, &record("default"), 100));
    let text = full::Report::Ranking(Ranking::new(cells.into(), Goal::Time, 0.05))
        .document()
        .to_text();
    // Each of the two letters takes two columns.
    assert!(
        text.contains("#1 시계     6 of 6") && text.contains("#2 abcd     6 of 6"),
        "{text}"
    );
}

#[test]
fn a_program_is_named_with_the_types_that_it_allocates() {
    let mut record = Record {
        scenario: "app".into(),
        workload: Default::default(),
        ..record("")
    };
    record.workload.options = [("limit_ms".into(), 100), ("skip_ms".into(), 2000)].into();
    let command = vec!["dotnet".into(), "shop.dll".into()];
    record.app = Some(App {
        command,
        timed: true,
        ..App::default()
    });
    record.allocations = vec![TypeAllocation {
        name: "System.Byte[]".into(),
        large: true,
        bytes: 3 << 20,
        percent: 97,
    }];
    let expected = [
        "app: dotnet shop.dll, first 2.00 s left out Measured for 100 ms",
        "System.Byte[] large 3.00 MiB 97%",
    ];
    assert_says(&summary(&record), &expected);
}

#[test]
fn a_rate_that_could_not_be_measured_gives_its_reason() {
    let mut record = record("default");
    record.audit.allocated_bytes = None;
    record.mark_unavailable("audit.allocated_bytes", "too short");
    assert_says(&summary(&record), &["allocation rate absent: too short"]);
}
