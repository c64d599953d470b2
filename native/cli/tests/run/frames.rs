use std::process::Stdio;

use gctest_record::Record;

use crate::support::{Ran, Sandbox, eventually};

#[test]
fn long_pauses_miss_frames_and_are_named_as_the_cause() {
    let sandbox = Sandbox::new();
    // A full collection of this many survivors outlasts several frames on any machine.
    sandbox.write("big.xml", r#"<profile><item name="total_size">1000</item><item name="bucket_size">32</item></profile>"#);
    let record = sandbox.run("frames --profile big.xml --threads 1 --seconds 2 --rate 200 --frame-work 500 --gc concurrent=off").exits(0).record();
    let (frames, events) = (
        record.frames.as_ref().unwrap(),
        record.collections().unwrap(),
    );
    assert_eq!(
        (frames.count, record.measurements[0].samples.len()),
        (120, 120)
    );
    assert!(
        record.measurements[0]
            .samples
            .iter()
            .all(|&latency_ns| latency_ns >= 500_000.0)
    );
    let blamed: Vec<_> = frames
        .missed
        .iter()
        .filter_map(|miss| Some((miss, miss.collection?)))
        .collect();
    assert!(!blamed.is_empty(), "{frames:?}");
    for (miss, index) in blamed {
        let cause = events.iter().find(|event| event.index == index).unwrap();
        assert!(
            miss.latency_ns > frames.period_ns
                && cause.pauses[0].start_ns < miss.due_ns + miss.latency_ns
        );
    }
}

#[test]
fn a_planted_stall_is_reported_at_its_length() {
    use rustix::process::{Pid, Signal, kill_process_group};
    use std::os::unix::process::CommandExt;

    let sandbox = Sandbox::new();
    let mut command = sandbox
        .command("run frames --heap native --seconds 4 --rate 1 --json --out out".split(' '));
    let child = command
        .process_group(0)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    eventually("frames", || {
        sandbox
            .saved()
            .pop()
            .filter(|record: &Record| record.progress_percent > Some(0))
    });
    kill_process_group(Pid::from_child(&child), Signal::STOP).unwrap();
    std::thread::sleep(std::time::Duration::from_millis(600));
    kill_process_group(Pid::from_child(&child), Signal::CONT).unwrap();

    let record = Ran::from(child.wait_with_output().unwrap())
        .exits(1)
        .record();
    assert!(record.error.unwrap().contains("was stopped"));
    let frames = record.frames.unwrap();
    // Every frame that was due in the stall is a miss, not just the one that it hit.
    assert!(
        frames.missed.len() >= 30
            && frames
                .missed
                .iter()
                .any(|miss| miss.latency_ns >= 500_000_000)
    );
    assert!(frames.missed.iter().all(|miss| miss.collection.is_none()));
}

#[test]
fn the_real_rate_is_what_the_runtime_counts() {
    let sandbox = Sandbox::new();
    let record = sandbox
        .run("frames --threads 1 --seconds 1 --real-rate 16")
        .exits(0)
        .record();
    assert!(!record.workload.options.contains_key("rate"));
    let long_lived = gctest_record::Counts {
        long_lived_nodes: record.threads[0].counts.long_lived_nodes.clone(),
        ..Default::default()
    };
    let before = record.object_sizes.unwrap().bytes_of(
        &long_lived,
        record.threads[0].long_lived_large_arrays,
        12 << 10,
    );
    let mib = (record.audit.allocated_bytes.unwrap() - before) as f64 / f64::from(1 << 20);
    // The last bucket of 1.5 MiB may overshoot. A machine too busy for the rate says so.
    assert!(
        mib < 18.0 && (mib > 15.0 || !record.warnings.is_empty()),
        "{mib}"
    );
    sandbox
        .run("frames --rate 5 --real-rate 8")
        .exits(2)
        .says(&["not both"]);
}
