use crate::fixtures::bare_record;
use crate::support::Sandbox;

#[test]
fn the_extension_gives_the_format() {
    let sandbox = Sandbox::new();
    sandbox.write("run.json", bare_record(100_000_000).to_string());
    for (file, expected) in [
        ("r.HTML", "<h2>Pause timeline</h2>"),
        ("r.txt", "96.0% of any 100 ms"),
        ("r.csv", ",100000000,"),
    ] {
        sandbox
            .gctest(&format!("report run.json -o {file}"))
            .exits(0);
        assert!(
            sandbox.read(file).contains(expected),
            "{}",
            sandbox.read(file)
        );
    }
    sandbox
        .gctest("report run.json -o r.pdf")
        .exits(2)
        .says(&["r.pdf", ".html, .txt or .csv"]);
    sandbox
        .gctest("report run.json -o missing/r.txt")
        .exits(2)
        .says(&["cannot write missing/r.txt"]);
}

#[test]
fn the_paths_give_the_kind_of_report() {
    let sandbox = Sandbox::new();
    sandbox.side("old", 1000);
    sandbox.side("new", 500);
    let mut other = bare_record(7_000_000);
    other["scenario"] = "handles".into();
    sandbox.write("other.json", other.to_string());
    for (paths, answer) in [
        ("old/0.json", "Completed in 1.00 s"),
        ("old/0.json old/1.json", "2 of 2 launches completed"),
        ("old", "6 of 6 launches completed"),
        ("old new", "B is better than A"),
        ("old other.json", "2 different workloads"),
    ] {
        sandbox
            .gctest(&format!("report {paths}"))
            .exits(0)
            .prints(&[answer]);
    }
}

#[test]
fn loose_records_of_several_runtimes_are_ranked_and_never_pooled() {
    let sandbox = Sandbox::new();
    let records = [("6", 3), ("8", 1), ("9", 2)].map(|(version, seconds)| {
        let mut record = bare_record(seconds * 1_000_000_000);
        record["environment"] =
            serde_json::json!({"runtime": {"description": format!(".NET {version}")}});
        record
    });
    sandbox.write("all.json", serde_json::json!(records).to_string());
    sandbox
        .gctest("report all.json")
        .exits(0)
        .prints(&[".NET 8 ranks first by time"]);
}
