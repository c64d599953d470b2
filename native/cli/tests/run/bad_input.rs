use std::process::Command;

use crate::case;
use crate::support::{Ran, Sandbox};

#[test]
fn a_bad_profile_is_refused_before_anything_runs() {
    let (clean, _) = case("default-2t");
    let sandbox = Sandbox::new();
    for (from, to, words) in [
        ("total_size", "totl_size", ["totl_size", "total_size"]),
        ("0.0436", "0,0436", ["size_dist", "decimal comma"]),
        (
            r#""bucket_size">1"#,
            r#""bucket_size">60"#,
            ["bucket_size", "thread's share"],
        ),
    ] {
        sandbox.write("mine.xml", clean.replace(from, to));
        for command in ["plan", "run --out out"] {
            let ran = sandbox
                .gctest(&format!("{command} --profile mine.xml"))
                .exits(2)
                .says(&words)
                .says(&["mine.xml"]);
            assert_eq!(ran.stdout, "");
        }
    }
    assert!(!sandbox.path("out").exists());
}

#[test]
fn bad_arguments_are_named() {
    let sandbox = Sandbox::new();
    for (line, words) in [
        ("--profile nowhere.xml", &["nowhere.xml"][..]),
        ("--name defalt", &["defalt", "default"]),
        ("tress", &["tress", "trees"]),
        ("--threads -1", &["--threads", "1024"]),
        ("--iterations 0", &["--iterations"]),
        ("--seconds 3", &["--seconds", "frames"]),
        ("frames --rate 0", &["--rate", "from 1"]),
        ("--heap native --gc concurrent=off", &["--gc", "native"]),
        (
            "--dotnet /nowhere/dotnet",
            &["/nowhere/dotnet", "dotnet.microsoft.com"],
        ),
    ] {
        sandbox.run(line).exits(2).says(words);
    }
    assert!(sandbox.saved().is_empty());
}

#[test]
fn oversized_input_is_refused_within_256_mb() {
    let sandbox = Sandbox::new();
    let entities: String = (1..30)
        .map(|n| format!("<!ENTITY e{n} '&e{0};&e{0};&e{0};'>", n - 1))
        .collect();
    sandbox.write(
        "entities.xml",
        format!("<!DOCTYPE p [<!ENTITY e0 '1'>{entities}]><profile name='&e29;'/>"),
    );
    sandbox.write("deep.xml", "<profile>".repeat(400_000));
    for (file, word) in [
        ("/dev/zero", "4 MiB"),
        ("entities.xml", "DOCTYPE"),
        ("deep.xml", "unknown element"),
    ] {
        let mut capped = Command::new("sh");
        capped.args([
            "-c",
            r#"ulimit -v 262144 && exec "$@""#,
            "sh",
            env!("CARGO_BIN_EXE_gctest"),
            "plan",
            "--profile",
        ]);
        Ran::of(capped.arg(sandbox.path(file)))
            .exits(2)
            .says(&[word]);
    }
}

#[test]
fn a_plan_that_takes_long_shows_progress_from_the_start() {
    use std::io::{BufRead, BufReader};
    use std::process::Stdio;

    let sandbox = Sandbox::new();
    let profile = r#"<profile name="big"><item name="total_size">65536</item>
        <item name="bucket_size">256</item></profile>"#;
    sandbox.write("big.xml", profile);
    let mut plan = sandbox.command("plan --profile big.xml --threads 250".split(' '));
    let mut plan = plan.stderr(Stdio::piped()).spawn().unwrap();
    let first = BufReader::new(plan.stderr.take().unwrap()).lines().next();
    plan.kill().and_then(|()| plan.wait()).unwrap();
    assert_eq!(first.unwrap().unwrap(), "planning: 0%");
}
