use gctest_record::SettingVerdict::{self, Confirmed, Ignored, Unverifiable};
use gctest_record::{
    Collection, EventSource, Gc, GcSetting, Heap, Record, RuntimeInfo, SettingOrigin,
};
use gctest_settings::{Setting, read_back};

const MIB: u64 = 1 << 20;

/// Workstation GC on a machine with 1,000 MiB, with no limit, and these gen0 budgets in MiB.
fn record(version: &str, budgets: &[u64]) -> Record {
    let collection = |budget: &u64| Collection {
        gen0_budget_bytes: Some(budget * MIB),
        ..Collection::default()
    };
    let mut record = Record {
        gc: Some(Gc {
            source: EventSource::EventPipe,
            source_reason: None,
            collections: [budgets.len() as u64, 0, 0],
            pause_total_ns: None,
            events: Some(budgets.iter().map(collection).collect()),
        }),
        ..Record::default()
    };
    record.environment.memory_bytes = Some(1000 * MIB);
    record.environment.runtime = Some(RuntimeInfo {
        version: version.into(),
        latency_mode: "Interactive".into(),
        available_memory_bytes: Some(1000 * MIB),
        high_memory_load_bytes: Some(900 * MIB),
        ..RuntimeInfo::default()
    });
    record
}

fn runtime(record: &mut Record) -> &mut RuntimeInfo {
    record.environment.runtime.as_mut().unwrap()
}

fn verdict(text: &str, record: &Record) -> SettingVerdict {
    read_back(&[text.parse().unwrap()], record)[0].verdict
}

fn inherited(version: &str, variables: &[(&str, &str)]) -> Vec<GcSetting> {
    let mut record = record(version, &[16]);
    record.environment.gc_variables = variables
        .iter()
        .map(|&(name, value)| (name.into(), value.into()))
        .collect();
    read_back(&[], &record)
}

#[test]
fn gen0_settings_are_judged_by_the_budgets() {
    for (text, budgets, expected) in [
        ("gen0size=64MiB", &[64, 64][..], Confirmed),
        ("gen0size=1MiB", &[6, 6], Confirmed),
        ("gen0size=1MiB", &[18, 18], Unverifiable),
        ("gen0size=64MiB", &[16, 16], Ignored),
        ("gen0size=64MiB", &[], Unverifiable),
        ("gen0maxbudget=2MiB", &[1, 2], Confirmed),
        ("gen0maxbudget=2MiB", &[2, 18], Ignored),
        ("gen0maxbudget=64MiB", &[18], Unverifiable),
    ] {
        assert_eq!(
            verdict(text, &record("8.0.1", budgets)),
            expected,
            "{text} {budgets:?}"
        );
    }
}

#[test]
fn limits_are_judged_by_the_memory_available() {
    let mut limited = record("3.1.0", &[]);
    runtime(&mut limited).available_memory_bytes = Some(200 * MIB);
    for text in ["heaphardlimit=200MiB", "heaphardlimitpercent=20"] {
        assert_eq!(
            [
                verdict(text, &limited),
                verdict(text, &record("3.1.0", &[]))
            ],
            [Confirmed, Ignored]
        );
    }
}

#[test]
fn being_listed_is_not_taking_effect() {
    let mut record = record("8.0.1", &[]);
    let listed = [
        ("NoAffinitize", "true"),
        ("RetainVM", "true"),
        ("GCHeapHardLimitPercent", "100"),
    ];
    runtime(&mut record).gc_configuration = Some(
        listed
            .map(|(name, value)| (name.into(), value.into()))
            .into(),
    );
    assert_eq!(verdict("retainvm=on", &record), Confirmed);
    assert_eq!(verdict("noaffinitize=on", &record), Ignored);
    assert_eq!(verdict("heaphardlimitpercent=100", &record), Ignored);
}

#[test]
fn older_runtimes_lack_settings_or_do_not_show_them() {
    assert_eq!(verdict("conservememory=5", &record("3.1.32", &[])), Ignored);
    assert_eq!(
        verdict("conservememory=5", &record("6.0.36", &[])),
        Unverifiable
    );
    assert_eq!(verdict("concurrent=off", &record("6.0.36", &[])), Ignored);
    assert_eq!(verdict("concurrent=on", &record("6.0.36", &[])), Confirmed);
    let mut native = Record::default();
    native.workload.heap = Heap::Native;
    assert_eq!(verdict("server=on", &native), Ignored);
}

#[test]
fn an_inherited_value_is_read_as_the_runtime_reads_it() {
    let found = inherited("8.0.1", &[("DOTNET_GCHeapHardLimitPercent", "64")]).remove(0);
    assert_eq!(found.requested, "64 (hexadecimal for 100%)");
    assert_eq!(
        (found.origin, found.verdict),
        (SettingOrigin::Inherited, Ignored)
    );
    for (version, variable, value, expected, note) in [
        (
            "8.0.1",
            "DOTNET_GCgen0size",
            "1000000",
            Confirmed,
            "16.0 MiB",
        ),
        (
            "3.1.0",
            "COMPlus_GCgen0size",
            "1000000",
            Confirmed,
            "16.0 MiB",
        ),
        (
            "3.1.0",
            "DOTNET_GCgen0size",
            "1000000",
            Ignored,
            "COMPlus_GCgen0size",
        ),
        (
            "8.0.1",
            "DOTNET_GCGen0Size",
            "1000000",
            Ignored,
            "spelt exactly",
        ),
        ("8.0.1", "DOTNET_gcServer", "true", Ignored, "hexadecimal"),
        (
            "8.0.1",
            "DOTNET_GCName",
            "libclrgc.so",
            Unverifiable,
            "does not know",
        ),
    ] {
        let found = inherited(version, &[(variable, value)]).remove(0);
        assert!(
            found.verdict == expected && found.note.contains(note),
            "{found:?}"
        );
    }
    let both = inherited(
        "8.0.1",
        &[("COMPlus_gcServer", "1"), ("DOTNET_gcServer", "0")],
    );
    assert_eq!([both[0].verdict, both[1].verdict], [Ignored, Confirmed]);
}

#[test]
fn our_own_variables_are_not_reported_as_inherited() {
    let setting: Setting = "server=off".parse().unwrap();
    let mut record = record("8.0.1", &[]);
    record.environment.gc_variables = setting.variables().into_iter().collect();
    assert_eq!(read_back(&[setting], &record).len(), 1);
}
