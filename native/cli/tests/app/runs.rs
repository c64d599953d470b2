//! Running, stopping, and what is shown afterwards.

use std::fs;

use gctest_engine::scenarios;
use gctest_record::{Record, Status, SystemEventKind};
use gctest_report::Answer;

use crate::device::{App, Device, ENDLESS, SMALL, TINY};
use crate::support::eventually;

const WATCH: [(&str, &str); 2] = [("DALI_WINDOW_WIDTH", "360"), ("DALI_WINDOW_HEIGHT", "360")];

fn is_under_way(record: &Record) -> bool {
    record.status == Status::Running && !record.heap_samples.is_empty()
}

fn boxes(app: &mut App) -> usize {
    app.tell("screen")
        .iter()
        .filter(|line| line.starts_with("box"))
        .count()
}

#[test]
fn back_at_launch_cancels_keeps_the_record_and_exits() {
    // Short enough to pass 1% soon, and far too long to end before Back.
    let device = Device::with_profiles(&ENDLESS.replace(">4000<", ">400<"));
    let mut app = device.start();
    eventually("progress", || app.text().contains(" left").then_some(()));
    let percent = app
        .labels()
        .iter()
        .find_map(|label| label.strip_suffix('%')?.parse::<u32>().ok());
    assert!(percent > Some(0));
    assert!(app.press("XF86Back").exit_status().success());
    let record = device.records().remove(0);
    assert_eq!(record.status, Status::Cancelled);
    assert!(record.progress_percent >= percent && record.threads[0].iterations_done > 0);
}

#[test]
fn ok_and_back_stop_a_run_and_the_display_stays_on_only_meanwhile() {
    let device = Device::with_profiles(ENDLESS);
    let mut app = device.start();
    for stop in ["Return", "XF86Back"] {
        device.wait_for_record(is_under_way);
        assert_eq!(app.facts("state")["screen_off_mode"], "Never");
        app.press(stop).finish().sees("Cancelled at");
        assert_eq!(app.facts("state")["screen_off_mode"], "Timout");
        assert_eq!(device.records().last().unwrap().status, Status::Cancelled);
        if stop == "Return" {
            app.press("Return Return Return");
        }
    }
}

#[test]
fn the_platform_closing_the_app_keeps_the_partial_record() {
    let device = Device::with_profiles(ENDLESS);
    let mut app = device.start();
    device.wait_for_record(is_under_way);
    app.tell("close");
    assert!(app.exit_status().success());
    assert_eq!(device.records()[0].status, Status::Cancelled);
}

#[test]
fn low_memory_and_a_pause_are_recorded_and_force_no_collection() {
    let device = Device::with_profiles(ENDLESS);
    let mut app = device.start();
    device.wait_for_record(is_under_way);
    for event in ["low-memory", "pause", "resume"] {
        app.tell(event);
    }
    app.press("Return")
        .finish()
        .press("Right")
        .sees("low memory at");
    let record = device.records().remove(0);
    let kinds: Vec<_> = record
        .system_events
        .iter()
        .map(|event| event.kind)
        .collect();
    assert_eq!(
        kinds,
        [
            SystemEventKind::LowMemory,
            SystemEventKind::Paused,
            SystemEventKind::Resumed
        ]
    );
    let collections = record.collections().unwrap();
    assert!(
        !collections.is_empty()
            && collections
                .iter()
                .all(|collection| !collection.reason.is_induced())
    );
}

#[test]
fn a_run_that_was_killed_shows_as_such_at_the_next_start() {
    let device = Device::with_profiles(ENDLESS);
    let killed = device.start();
    device.wait_for_record(is_under_way);
    drop(killed);
    let mut app = device.start();
    app.press("Return")
        .finish()
        .press("Return Down Down Down Return")
        .sees("History")
        .sees("killed");
    app.press("Down Return")
        .sees("Never finished")
        .sees("holding");
}

#[test]
fn a_watch_pages_through_each_chart_by_bezel_and_touch() {
    let device = Device::with_profiles(SMALL);
    let mut app = device.start_with("3.1", &WATCH);
    app.finish().sees("longest pause");
    let collections = device.records()[0].collections().unwrap().len();
    assert!(collections > 10);
    for (title, axes, least_marks) in [
        ("Pauses", ["gen0", "to suspend"], collections.min(30)),
        ("Heap", ["in use", "MiB"], 2 * 12),
        ("Thread times", ["completion time", "s"], 1),
    ] {
        eventually(title, || {
            // The bezel as Tizen 6.0 and 6.5 give it.
            app.tell("bezel 0 1");
            app.labels().contains(&title.into()).then_some(())
        });
        app.sees(axes[0]).sees(axes[1]);
        assert!(
            boxes(&mut app) > least_marks + 6,
            "{title} has too few marks"
        );
    }
    app.tell("bezel -1 1");
    app.sees("in use").tell("touch 60 180 300 180");
    app.sees("to suspend").tell("touch 180 325 180 325");
    app.sees("GC test");
    assert_eq!(
        app.facts("state")["views"],
        (3 + app.tell("screen").len()).to_string()
    );
}

#[test]
fn edited_settings_are_run_and_the_history_compares_like_with_like() {
    let device = Device::with_profiles(SMALL);
    let mut app = device.start_with("6", &[]);
    app.finish().press("Return Down Down Return").sees("Needs");
    app.press("Down Down Down Return Up Return")
        .sees("Iterations 22")
        .press("XF86Back Up Up Return");
    for _ in 0..2 {
        app.press("Return")
            .finish()
            .sees("trees, default (edited)")
            .press("XF86Back");
    }
    let iterations: Vec<_> = device
        .records()
        .iter()
        .map(|record| record.threads[0].iterations_done)
        .collect();
    assert_eq!(iterations, [12, 22, 22]);
    app.press("XF86Back Down Down Down Return")
        .sees("Against the run of");
    assert_eq!(
        app.labels()
            .iter()
            .filter(|label| label.ends_with("%)"))
            .count(),
        1
    );
}

#[test]
fn all_runs_every_scenario_and_each_has_a_result_page() {
    let device = Device::with_profiles(SMALL);
    let mut app = device.start();
    app.finish().press("Return Return");
    for _ in 0..=scenarios::ALL.len() {
        app.press("Down");
    }
    app.press("Return").sees("Quick runs on").press("Up Return");
    for ended in 1..=scenarios::ALL.len() {
        eventually("the next scenario's end", || {
            device
                .records()
                .get(ended)
                .filter(|record| record.status != Status::Running)
                .map(drop)
        });
    }
    let summary = app.finish().text();
    for (scenario, record) in scenarios::ALL.iter().zip(&device.records()[1..]) {
        let line = format!("{} {}", scenario.name, Answer::of(record).figure);
        assert!(summary.contains(&line), "{line} is not in {summary}");
        assert_eq!(
            (&*record.scenario, record.status),
            (scenario.name, Status::Completed),
            "{:?}",
            record.error
        );
        app.press("Return")
            .sees(scenario.name)
            .sees("Peak memory")
            .press("XF86Back Down");
    }
    assert_eq!(device.records().len(), 1 + scenarios::ALL.len());
}

#[test]
fn holding_ok_starts_one_run_and_a_repeat_ends_on_a_line_for_each() {
    let device = Device::with_profiles(TINY);
    let mut app = device.start();
    app.finish()
        .press("Return Return Down Down Down Down Down Down Down Down Return");
    app.press("Up Up Up Up Up Up Up Up").tell("key Return 200");
    app.finish().sees("Run 5").sees("Median");
    let statuses: Vec<_> = device
        .records()
        .iter()
        .map(|record| record.status)
        .collect();
    assert_eq!(statuses, [Status::Completed; 6]);
}

#[test]
fn a_run_is_not_charged_with_the_memory_of_the_one_before() {
    let device = Device::with_profiles(SMALL);
    fs::create_dir(device.path("data")).unwrap();
    let options =
        r#"{"options": {"handles": {"part": "stress", "handles": "200000", "loops": "1"}}}"#;
    fs::write(device.path("data/settings.json"), options).unwrap();
    let mut app = device.start();
    app.finish().press("Return Return Down Return").finish();
    app.press("Return Up Return").finish();
    let [fresh, handles, after] = &device.records()[..] else {
        panic!()
    };
    let [fresh_peak, handles_peak, after_peak] =
        [fresh, handles, after].map(|record| record.peak_rss_bytes.unwrap());
    let [fresh_start, after_start] = [fresh, after].map(|record| record.start_rss_bytes.unwrap());
    // About 15 MiB stay: the runtime's list of pinned objects, and compiled code.
    assert!(
        after_start < fresh_start + (24 << 20),
        "{after_start} after {fresh_start}"
    );
    // A peak varies by 10 MiB with the threads' turns, and that of `handles` is about 75 MiB higher.
    assert!(handles_peak > fresh_peak + (48 << 20), "{handles_peak}");
    assert!(
        (after_start..fresh_peak + (36 << 20)).contains(&after_peak),
        "{after_peak} after {fresh_peak}"
    );
}
