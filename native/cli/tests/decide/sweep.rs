use std::fs;

use gctest_record::Record;

use crate::fixtures::{SMALL, median};
use crate::support::Sandbox;

const MIB: f64 = (1 << 20) as f64;

/// The start time and cell of each launch that counts, in order.
fn launches(sandbox: &Sandbox) -> Vec<(String, u32)> {
    let mut launches = Vec::new();
    for cell in [1, 2] {
        for file in fs::read_dir(sandbox.path(&format!("out/cell-{cell}")))
            .unwrap()
            .map(|entry| entry.unwrap().path())
        {
            if file.extension() == Some("json".as_ref()) {
                launches.push((Record::load(&file).unwrap().remove(0).started_at, cell));
            }
        }
    }
    launches.sort();
    launches
}

#[test]
fn each_cell_gets_its_gen0_budget() {
    let sandbox = Sandbox::new();
    let line = "sweep --quick --threads 1 --iterations 5 --gc gen0size=1MiB,64MiB --launches 1 --out out --json";
    let result = sandbox.gctest(line).exits(0).json();
    let (small, large) = (&result["cells"][0], &result["cells"][1]);
    assert!(
        median(small, "collections") > 5.0 * median(large, "collections"),
        "{result}"
    );
    assert!(median(small, "gen0_budget_bytes") <= 6.0 * MIB, "{result}");
    assert_eq!(median(large, "gen0_budget_bytes"), 64.0 * MIB);
    sandbox.gctest("report out -v").exits(0).prints(&[
        "is proved",
        "gen0 budget",
        "export DOTNET_GCgen0size=0x",
    ]);
    assert!(sandbox.read("out/report.html").contains("Trade-off"));
}

#[test]
fn an_interrupted_sweep_resumes_in_the_same_order() {
    let sandbox = Sandbox::new();
    // The third launch interrupts gctest. With counters, no audit of pauses can have a launch repeated.
    sandbox.scripted_dotnet(
        "counting",
        "echo >> count; [ $(wc -l < count) = 3 ] && kill -INT $PPID",
    );
    let line = format!(
        "sweep {SMALL} --events counters --gc concurrent=on,off --dotnet ./counting --launches 2 --out out"
    );
    sandbox.gctest(&line).exits(130).says(&["--out out"]);
    let kept = launches(&sandbox);
    // The third may have completed before the request to stop reached it.
    assert!(matches!(kept.len(), 2 | 3), "{kept:?}");

    sandbox
        .gctest(&line.replace("on,off", "off,on"))
        .exits(2)
        .says(&["another sweep"]);
    sandbox
        .gctest(&line)
        .exits(0)
        .says(&["resuming after"])
        .prints(&["2 of 2"]);
    let again = line.strip_suffix(" --out out").unwrap();
    for sides in ["out", "out/cell-1 out/cell-2"] {
        sandbox
            .gctest(&format!("report {sides} -o again.md"))
            .exits(0);
        let report = sandbox.read("again.md");
        assert!(report.contains(&format!("\ngctest {again}\n")), "{report}");
    }
    let all = launches(&sandbox);
    assert_eq!(all[..kept.len()], kept);
    assert_eq!(
        all.iter().map(|launch| launch.1).collect::<Vec<_>>(),
        [1, 2, 2, 1]
    );
    assert_eq!(
        sandbox
            .gctest("compare out/cell-1 out/cell-2 --json")
            .exits(0)
            .json()["interleaved"],
        true
    );
}

#[test]
fn options_and_threads_multiply() {
    let line = "sweep frames --heap native --quick --seconds 1 --rate 1,2 --threads 1,2 --launches 1 --out out --json";
    let result = Sandbox::new().gctest(line).exits(0).json();
    let labels: Vec<_> = result["cells"]
        .as_array()
        .unwrap()
        .iter()
        .map(|cell| cell["label"].as_str().unwrap())
        .collect();
    assert_eq!(
        labels,
        [
            "rate=1 threads=1",
            "rate=1 threads=2",
            "rate=2 threads=1",
            "rate=2 threads=2"
        ]
    );
}

#[test]
fn a_cell_that_runs_out_of_memory_is_named_and_loses() {
    let line = format!("sweep {SMALL} --gc heaphardlimit=2MiB,default --launches 1 --out out");
    Sandbox::new().gctest(&line).exits(1).prints(&[
        "heaphardlimit=default ranks first",
        "it ran out of memory",
        "0 of 1",
    ]);
}

#[test]
fn a_bad_grid_is_refused_before_any_launch() {
    let sandbox = Sandbox::new();
    let many = ["1"; 17].join(",");
    for (line, advice) in [
        ("--gc gen0sise=1MiB,2MiB", "did you mean gen0size"),
        ("--gc gen0size=1MiB,lots", "\"lots\""),
        ("--gc server=on --gc gcServer=off", "twice"),
        ("--gc server=on", "two or more"),
        ("all --gc server=on,off", "one scenario"),
        ("frames --rate 1,000", "comma"),
        ("frames --rate 1,fast", "fast"),
        ("--dotnet nowhere,elsewhere", "nowhere"),
        ("--heap native --gc server=on,off", "no collector"),
        (
            &format!("--gc server={many} --gc concurrent={many}"),
            "256 cells",
        ),
    ] {
        sandbox
            .gctest(&format!("sweep {line} --out out"))
            .exits(2)
            .says(&[advice]);
    }
    assert!(!sandbox.path("out").exists());
}
