use std::fs;

use gctest_record::Status;

use crate::device::{App, Device, TINY};
use crate::support::{eventually, records_in};

#[derive(Debug)]
struct Holdings {
    threads: i64,
    descriptors: i64,
    views: i64,
    gc_handles: i64,
    managed_bytes: i64,
    native_bytes: i64,
}

fn holdings(app: &mut App) -> Holdings {
    let mut facts = app.facts("holdings");
    facts.extend(app.facts("state"));
    let entries = |folder| {
        fs::read_dir(format!("/proc/{}/{folder}", app.id()))
            .unwrap()
            .count() as i64
    };
    let fact = |name: &str| facts[name].parse().unwrap();
    Holdings {
        threads: entries("task"),
        descriptors: entries("fd"),
        views: fact("views"),
        gc_handles: fact("gc_handles"),
        managed_bytes: fact("managed_bytes"),
        native_bytes: fact("native_bytes"),
    }
}

fn run(app: &mut App, times: usize) {
    for _ in 0..times {
        app.press("Return");
        eventually("the end of the run", || {
            app.tell("tick");
            (app.facts("state")["screen_off_mode"] != "Never").then_some(())
        });
        app.press("Right XF86Back");
    }
}

#[test]
fn two_hundred_runs_leak_nothing() {
    let device = Device::with_profiles(TINY);
    let steady_compiler = [
        // Tiered compilation would go on taking memory as methods grow hot.
        ("DOTNET_TieredCompilation", "0"),
        // The compiler would give its scratch memory back later, and so hide a leak of that size.
        ("DOTNET_JitHostMaxSlabCache", "0"),
    ];
    let mut app = device.start_with("8", &steady_compiler);
    app.finish().press("Return Return");
    run(&mut app, 9);
    // The first look compiles and loads what looking needs.
    holdings(&mut app);
    let before = holdings(&mut app);
    run(&mut app, 190);
    let after = holdings(&mut app);

    let records = device.records();
    assert_eq!(
        records
            .iter()
            .filter(|record| record.status == Status::Completed)
            .count(),
        200
    );
    // A device's /tmp is memory, so it has the newest records only, and every run's text.
    assert_eq!(records_in(&device.path("tmp")), records[192..]);
    let text = fs::read_to_string(device.path("tmp").join(gctest_session::RESULT_FILE)).unwrap();
    assert_eq!(text.matches("TizenGCTest is done by").count(), 200);
    let report = format!("before: {before:?}\nafter: {after:?}");
    println!("{report}");
    // The runtime starts and ends a few threads of its own. A leak would add one for each run.
    assert!(
        after.threads - before.threads <= 3 && after.descriptors - before.descriptors <= 3,
        "{report}"
    );
    assert!(
        after.views == before.views && after.gc_handles - before.gc_handles < 19,
        "{report}"
    );
    assert!(
        after.managed_bytes - before.managed_bytes < 190 * 24,
        "{report}"
    );
    assert!(
        after.native_bytes - before.native_bytes < 190 * 1024,
        "{report}"
    );
}
