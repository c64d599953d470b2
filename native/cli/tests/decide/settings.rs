//! The verdicts on settings, against the real runtimes.

use gctest_record::SettingVerdict::{Confirmed, Ignored};
use gctest_record::{Record, SettingVerdict};

use crate::fixtures::SMALL;
use crate::support::{RUNTIMES, Ran, Sandbox, dotnet};

fn verdicts(record: &Record) -> Vec<SettingVerdict> {
    record
        .settings
        .iter()
        .map(|setting| setting.verdict)
        .collect()
}

#[test]
fn settings_are_confirmed_only_where_they_reach_the_runtime() {
    let sandbox = Sandbox::new();
    let settings = "--gc gen0maxbudget=1MiB --gc HeapHardLimit=200MB --gc concurrent=off --gc highmempercent=70";
    for version in RUNTIMES {
        let record = sandbox
            .run(&format!("{SMALL} {settings} --dotnet {}", dotnet(version)))
            .exits(0)
            .record();
        assert_eq!(verdicts(&record), [Confirmed; 4], "{:#?}", record.settings);
    }
    let names = "GCGen0MaxBudget GCHeapHardLimit gcConcurrent GCHighMemPercent";
    sandbox.scripted_dotnet("deaf", &format!("for name in {names}; do unset DOTNET_$name COMPlus_$name; done; export COMPlus_GCgen0size=800000"));
    let record = sandbox
        .run(&format!("{SMALL} {settings} --dotnet ./deaf"))
        .exits(0)
        .record();
    assert_eq!(
        verdicts(&record)[..4],
        [Ignored; 4],
        "{:#?}",
        record.settings
    );
}

#[test]
fn the_host_applies_the_latency_mode() {
    let record = Sandbox::new()
        .run(&format!("{SMALL} --gc latencymode=SustainedLowLatency"))
        .exits(0)
        .record();
    assert_eq!(verdicts(&record), [Confirmed]);
}

#[test]
fn an_inherited_variable_is_recorded_and_a_requested_one_outranks_it() {
    let sandbox = Sandbox::new();
    let mut command =
        sandbox.command(format!("run {SMALL} --gc concurrent=off --out out").split(' '));
    command.envs([
        ("DOTNET_GCHeapHardLimitPercent", "64"),
        ("DOTNET_gcConcurrent", "1"),
    ]);
    Ran::of(&mut command).exits(0).prints(&[
        "WARNING: the runtime IGNORED DOTNET_GCHeapHardLimitPercent=64 (hexadecimal for 100%)",
    ]);
    assert_eq!(verdicts(&sandbox.saved()[0]), [Confirmed, Ignored]);
}
