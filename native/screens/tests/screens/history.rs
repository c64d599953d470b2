use std::fs;

use gctest_record::{Record, Status, SystemEvent, SystemEventKind};
use gctest_screens::Key::{Down, Ok, Right};

use crate::user::{Device, HD, User, record};

fn values(user: &mut User, rows: usize) -> Vec<String> {
    let next = |_| {
        let value = user.focused()[1].clone();
        user.press(&[Down]);
        value
    };
    (0..rows).map(next).collect()
}

#[test]
fn a_run_is_set_against_the_last_sound_run_of_the_same_work() {
    let mut other_profile = record(9000);
    other_profile.workload.profile.as_mut().unwrap().total_mib = 7;
    let hidden = vec![SystemEvent {
        kind: SystemEventKind::Paused,
        at_ns: 1,
    }];
    let mut miscounted = record(6000);
    miscounted.audit.allocated_bytes = Some(1);
    let device = Device::new();
    device.keep([
        record(4000),
        record(2000),
        other_profile,
        Record {
            status: Status::Cancelled,
            ..record(100)
        },
        Record {
            system_events: hidden,
            ..record(8000)
        },
        miscounted,
        record(2500),
    ]);
    let mut user = device.start_at_menu(HD);
    user.choose("History")
        .sees("Against the run of 2026-03-01 00:01: time +25.0% paused +25.0%");
    let expected = [
        "2.50 s (+25.0%)",
        "audit failed",
        "hidden",
        "cancelled",
        "9.00 s",
        "2.00 s (-50.0%)",
        "4.00 s",
    ];
    assert_eq!(values(&mut user, 7), expected);
}

#[test]
fn a_checkpoint_shows_as_a_killed_run() {
    let device = Device::new();
    device.keep([Record {
        status: Status::Running,
        progress_percent: Some(41),
        ..record(1000)
    }]);
    device
        .start_at_menu(HD)
        .choose("History")
        .sees("killed")
        .press(&[Ok])
        .sees("killed")
        .sees("41%");
}

#[test]
fn a_damaged_record_is_reported_and_left_in_place() {
    let device = Device::new();
    device.keep([record(1000)]);
    let path = device.path("records/cut.json");
    fs::write(&path, "{\"format\": 1, \"scen").unwrap();
    let mut user = device.start_at_menu(HD);
    user.choose("History")
        .sees("1.00 s")
        .choose("Damaged file")
        .sees("cut.json is not a gctest record");
    assert_eq!(fs::read_to_string(path).unwrap(), "{\"format\": 1, \"scen");
}

#[test]
fn the_newest_hundred_are_listed() {
    let device = Device::new();
    let light = Record {
        gc: None,
        heap_samples: Vec::new(),
        ..record(0)
    };
    device.keep((1..=103).map(|seconds| Record {
        wall_ns: Some(seconds * 1_000_000),
        ..light.clone()
    }));
    device
        .start_at_menu(HD)
        .choose("History")
        .sees("1/100")
        .sees("103 ms");
}

#[test]
fn a_renamed_profile_is_the_same_work_as_it_is_for_compare() {
    let mut renamed = record(3000);
    renamed.workload.profile.as_mut().unwrap().name = "other".into();
    let device = Device::new();
    device.keep([record(2000), renamed]);
    device
        .start_at_menu(HD)
        .choose("History")
        .sees("3.00 s (+50.0%)");
}

#[test]
fn a_result_shows_the_metrics_of_the_table() {
    let mut promoting = record(1000);
    promoting.gc.as_mut().unwrap().events.as_mut().unwrap()[0].promoted_bytes = Some(3 << 20);
    let device = Device::new();
    device.keep([promoting]);
    let mut user = device.start_at_menu(HD);
    user.choose("History").press(&[Ok]);
    assert!((0..12).any(|_| user.press(&[Right]).text().contains("promoted: 3.00 MiB")));
}
