use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use crate::PLANTED;
use crate::support::{Ran, Sandbox, dotnet};

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let each = |path: PathBuf| {
        if path.is_dir() {
            files_below(&path)
        } else {
            vec![path]
        }
    };
    paths.flat_map(each).collect()
}

#[test]
fn no_secret_is_stored_or_shown_and_a_study_still_notices_a_change() {
    let sandbox = Sandbox::new();
    fs::set_permissions(sandbox.path("."), Permissions::from_mode(0o1777)).unwrap();
    // The program fails unless it gets the real value.
    let gctest = |line: &str, password: &str| {
        let mut command = sandbox.command(line.split(' '));
        let script = "[ ${#DB_PASSWORD} = 7 ] && exec \"$@\"";
        command.env("XDG_STATE_HOME", sandbox.path("state"));
        command.args([
            "--",
            "sh",
            "-c",
            script,
            "sh",
            &dotnet("8"),
            &PLANTED,
            "healthy",
            "50",
        ]);
        let ran = Ran::of(command.arg(format!("--password={password}")));
        assert!(!format!("{ran:?}").contains("hunter"), "{ran:?}");
        ran
    };
    let run = "run --env DB_PASSWORD=hunter1 --gc gen0maxbudget=256KiB --json --trace out/a.nettrace --out out";
    let record = gctest(run, "hunter2").exits(0).record();
    assert_eq!(
        record.app.unwrap().command.last().unwrap(),
        "--password=***"
    );

    let sweep = "sweep --env DB_PASSWORD=hunter3,hunter4 --launches 1 --out out/sweep";
    let labels = gctest(sweep, "hunter5").exits(0).stdout;
    assert!(labels.contains("DB_PASSWORD=*** (cell 2)"), "{labels}");
    gctest(sweep, "hunter5")
        .exits(0)
        .says(&["resuming after 2"]);
    gctest(sweep, "hunter6").exits(2);
    gctest(&sweep.replace("hunter4", "hunter7"), "hunter5").exits(2);
    sandbox.gctest("report out/sweep -o out/r.md").exits(0);
    sandbox.gctest("import out/a.nettrace --out out").exits(0);

    for file in files_below(&sandbox.path("out")) {
        // A trace holds UTF-16.
        let text = String::from_utf8_lossy(&fs::read(&file).unwrap()).replace('\0', "");
        assert!(!text.contains("hunter"), "{file:?}");
        assert_eq!(file.metadata().unwrap().mode() & 0o777, 0o600, "{file:?}");
    }

    // A plan from before secrets were masked.
    let plan = sandbox.path("out/sweep/study.plan");
    let older = fs::read_to_string(&plan).unwrap().replace("***", "hunter8");
    fs::write(plan, older).unwrap();
    let mut report = sandbox.command(["report", "out/sweep"]);
    let shown = Ran::of(report.env("XDG_STATE_HOME", sandbox.path("state")))
        .exits(0)
        .stdout;
    assert!(
        shown.contains("DB_PASSWORD=***") && !shown.contains("hunter"),
        "{shown}"
    );
}

#[test]
fn a_refusal_repeats_no_secret() {
    for options in [
        "--env DB_PASSWORD:hunter2",
        "--ready ftp://me:hunter2@localhost/ --load true",
        "--ready http://me:hunter2@localhost:port/ --load true",
    ] {
        let ran = Sandbox::new()
            .gctest(&format!("run {options} -- true"))
            .exits(2);
        assert!(!ran.stderr.contains("hunter"), "{}", ran.stderr);
    }
}
