//! From the app grid and from a computer, and what can go wrong on the way.

use std::fs;
use std::net::TcpListener;
use std::time::Duration;

use gctest_record::{Record, Status};
use gctest_remote::{Client, LaunchFile, RunOrder, State};
use gctest_session::RESULT_FILE;
use gctest_workload::BUILT_IN_PROFILES;

use crate::device::{Device, SMALL};
use crate::support::{eventually, records_in, undisturbed};

#[test]
fn the_app_grid_runs_the_default_profile_and_the_screen_costs_next_to_nothing() {
    let budget = ["COMPlus_GCgen0size", "COMPlus_GCGen0MaxBudget"].map(|name| (name, "4000000"));
    let mut latest = None;
    let record = undisturbed(|| {
        let device = Device::with_profiles(BUILT_IN_PROFILES);
        let (_, device) = latest.insert((device.start_with("8", &budget), device));
        device.wait_for_record(|record| record.status != Status::Running)
    });
    let (mut app, device) = latest.unwrap();
    assert_eq!(record.status, Status::Completed, "{:?}", record.error);
    assert_eq!(record.workload.profile.as_ref().unwrap().name, "default");
    assert_eq!(
        (&*record.environment.model, &*record.environment.os),
        ("test double", "Tizen")
    );
    let (planned, allocated) = (
        record.audit.planned_bytes.unwrap(),
        record.audit.allocated_bytes.unwrap(),
    );
    assert!(
        allocated.abs_diff(planned) < planned / 10_000,
        "{allocated} bytes for {planned} planned"
    );

    app.finish()
        .sees("longest pause")
        .sees("at the start")
        .sees("with 2 GC settings")
        .finds("COMPlus_GCgen0size")
        .finds("audit: passed")
        .finds("compiled as it ran, tiered")
        .sees("Tizen 0.0");
    assert_eq!(records_in(&device.path("tmp")), [record]);
    assert!(
        fs::read_to_string(device.path("tmp").join(RESULT_FILE))
            .unwrap()
            .contains("TizenGCTest is done by")
    );
    for line in ["TizenGCTest Start!!", "init done", "100%", "Total GC count"] {
        assert!(app.log().contains(line), "{line} is not in:\n{}", app.log());
    }
    assert!(app.press("XF86Back").exit_status().success());
}

const DLOG_STAND_IN: &str = r#"
#include <stdarg.h>
#include <stdio.h>

int dlog_print(int priority, const char *tag, const char *format, ...) {
    char text[2048];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    return fprintf(stderr, "%d/%s: %s\n", priority, tag, text);
}
"#;

#[test]
fn the_log_goes_to_dlog_where_there_is_one_and_a_profile_is_no_format() {
    let device = Device::with_profiles(&SMALL.replace(">8<", ">8%d<"));
    let mut app = device.start_with("8", &[device.stand_in("libdlog.so.0", DLOG_STAND_IN)]);
    let log = app.sees("Cannot run").log();
    assert!(
        log.lines().all(|line| line.starts_with("4/TizenGCTest: ")),
        "{log}"
    );
    assert!(log.contains("8%d"), "{log}");
}

#[test]
fn a_bad_profile_is_explained_on_screen_and_in_the_log() {
    let device = Device::with_profiles(&SMALL.replace(">8<", ">-8<"));
    let mut app = device.start();
    app.sees("Cannot run")
        .sees("profile.xml")
        .sees("total_size")
        .sees("-8");
    assert!(app.log().contains("Cannot get profile data"));
    assert!(app.press("Escape").exit_status().success());
    assert!(device.records().is_empty());
}

#[test]
fn a_library_that_cannot_be_loaded_is_explained_on_screen() {
    let device = Device::with_profiles(SMALL);
    fs::remove_file(device.library()).unwrap();
    device
        .start()
        .sees("Cannot load the native library")
        .sees("libgctest.so")
        .sees("No such file");
    fs::write(device.library(), [0; 4096]).unwrap();
    let mut app = device.start();
    assert!(
        app.sees("invalid ELF header")
            .press("XF86Back")
            .exit_status()
            .success()
    );
}

#[test]
fn another_fault_at_the_start_does_not_blame_the_library() {
    let device = Device::with_profiles(SMALL);
    let mut app = device.start_with("8", &[("DALI_WINDOW_WIDTH", "0")]);
    let text = app
        .sees("The app cannot start")
        .sees("a window cannot be 0 by")
        .text();
    assert!(!text.contains("library"));
}

#[test]
fn a_result_that_cannot_go_to_tmp_is_shown_and_kept() {
    let device = Device::with_profiles(SMALL);
    fs::remove_dir(device.path("tmp")).unwrap();
    fs::write(device.path("tmp"), "").unwrap();
    device
        .start()
        .finish()
        .sees("on the next page")
        .press("Right")
        .sees(RESULT_FILE);
    assert_eq!(device.records()[0].status, Status::Completed);
}

fn push(device: &Device, order: RunOrder) -> Client {
    let listen = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let launch = LaunchFile {
        run_id: "one".into(),
        token: "secret".into(),
        listen,
        run: Some(order),
    };
    fs::write(
        device.path("pushed").join(LaunchFile::file_name()),
        launch.to_bytes(),
    )
    .unwrap();
    Client::new(listen, &launch, Duration::from_secs(30))
}

#[test]
fn a_computer_orders_a_run_and_hears_of_that_run_alone() {
    let device = Device::with_profiles(SMALL);
    let profile_text = Some(SMALL.replace("default", "pushed"));
    let order = RunOrder {
        scenario: "trees".into(),
        profile_text,
        iterations: Some(3),
        ..RunOrder::default()
    };
    let client = push(&device, order);
    let mut app = device.start();
    let finished = eventually("the record", || {
        client
            .state()
            .ok()
            .filter(|state| matches!(state, State::Finished { .. }))
    });
    let State::Finished { record } = &finished else {
        unreachable!()
    };
    let profile = Record::parse(record.as_bytes())
        .unwrap()
        .remove(0)
        .workload
        .profile
        .unwrap();
    assert_eq!((&*profile.name, profile.iterations), ("pushed", 3));

    app.press("Return Return Return")
        .finish()
        .sees("trees, default");
    assert_eq!(client.state().unwrap(), finished);
    assert_eq!(client.record_names().unwrap().len(), 2);
}

#[test]
fn an_order_that_cannot_be_met_is_refused_to_the_computer_and_on_screen() {
    let device = Device::with_profiles(SMALL);
    let order = RunOrder {
        scenario: "trees".into(),
        profile_name: Some("defualt".into()),
        ..RunOrder::default()
    };
    let client = push(&device, order);
    let mut app = device.start();
    app.sees("did you mean \"default\"");
    assert!(
        matches!(client.state().unwrap(), State::Refused { message } if message.contains("defualt"))
    );
}

#[test]
fn the_computer_is_told_of_a_library_that_cannot_be_loaded() {
    let device = Device::with_profiles(SMALL);
    fs::remove_file(device.library()).unwrap();
    let client = push(&device, RunOrder::default());
    let _app = device.start();
    let told =
        || Some(client.state().err()?.to_string()).filter(|text| text.contains("Cannot load"));
    assert!(eventually("the error", told).contains("é "));
}

/// DALi's thread, which draws without a rest.
const BINDER: &str = r"
#include <pthread.h>
#include <unistd.h>
static void (*update)(void *, float);
static void *draw(void *proxy) { for (;; usleep(1000)) update(proxy, 0); }
void *CSharp_Dali_new_FrameCallbackInterface(void) { return &update; }
void *CSharp_Dali_Stage_GetCurrent(void) { return &update; }
void *CSharp_Dali_Layer_New(void) { return &update; }
void CSharp_Dali_FrameCallbackInterface_director_connect(void *own, void *callback) { update = callback; }
void CSharp_Dali_FrameCallbackInterface_AddFrameCallback(void *stage, void *own, void *actor) {
    pthread_t thread;
    pthread_create(&thread, 0, draw, 0);
}
";

#[test]
fn frames_are_drawn_on_the_ui_thread_and_miss_when_it_stalls() {
    let device = Device::with_profiles(SMALL);
    let options = [("seconds".into(), "4".into())].into();
    push(
        &device,
        RunOrder {
            scenario: "frames".into(),
            options,
            ..RunOrder::default()
        },
    );
    let binder = device.stand_in("libdali2-csharp-binder.so", BINDER);
    let mut app = device.start_with("8", &[binder]);
    device.wait_for_record(|record| record.progress_percent > Some(0));
    app.tell("stall 300");
    let record = device.wait_for_record(|record| record.status != Status::Running);
    assert_eq!(
        (record.status, record.workload.ui_thread),
        (Status::Completed, true)
    );
    let mut measurements = record.measurements.iter();
    let drawn = measurements.find(|each| each.name == "frames/drawn");
    assert!(drawn.unwrap().samples[0] > 0.0);
    let frames = record.frames.unwrap();
    assert!(
        frames.count == 240 && frames.missed.len() >= 16,
        "{frames:?}"
    );
    assert!(
        frames
            .missed
            .iter()
            .any(|miss| miss.latency_ns > 280_000_000)
    );
    let (planned, allocated) = (
        record.audit.planned_bytes.unwrap(),
        record.audit.allocated_bytes.unwrap(),
    );
    assert!(
        allocated - planned < planned / 1000,
        "{allocated} bytes for {planned} planned"
    );
    app.finish().sees("of 240").finds("Drawn by the UI thread");
}
