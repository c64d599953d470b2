//! Whether each requested or inherited setting took effect.

use gctest_record::SettingVerdict::{Ignored, Unverifiable};
use gctest_record::{GcSetting, Heap, Record, SettingOrigin};

use crate::Setting;
use crate::evidence::{Finding, Run};
use crate::table::{self, LATENCY_MODE_VARIABLE};

/// The first version that reads variables with the `DOTNET_` prefix.
const DOTNET_PREFIX_SINCE: u32 = 6;

/// Judges the settings that were asked for, then every other GC variable that the process had.
pub fn read_back(requested: &[Setting], record: &Record) -> Vec<GcSetting> {
    let ours: Vec<String> = requested
        .iter()
        .flat_map(Setting::variables)
        .map(|(name, _)| name)
        .collect();
    let asked = requested.iter().map(|setting| {
        entry(
            setting.key(),
            setting.spelt(),
            SettingOrigin::Requested,
            judge(setting, record),
        )
    });
    let others = record
        .environment
        .gc_variables
        .iter()
        .filter(|(name, _)| !ours.contains(name));
    asked
        .chain(others.map(|(name, text)| inherited(name, text, record)))
        .collect()
}

fn entry(name: String, requested: String, origin: SettingOrigin, finding: Finding) -> GcSetting {
    GcSetting {
        name,
        requested,
        origin,
        effective: finding.effective,
        verdict: finding.verdict,
        note: finding.note,
    }
}

fn major_version(record: &Record) -> Option<u32> {
    record
        .environment
        .runtime
        .as_ref()?
        .version
        .split('.')
        .next()?
        .parse()
        .ok()
}

fn judge(setting: &Setting, record: &Record) -> Finding {
    if record.workload.heap == Heap::Native {
        return Finding::unseen(Ignored, "the native heap has no collector");
    }
    let Some(runtime) = &record.environment.runtime else {
        return Finding::unseen(Unverifiable, "the runtime did not start");
    };
    let since = setting.definition.since;
    if major_version(record).is_some_and(|major| major < since) {
        return Finding::unseen(Ignored, format!("it needs .NET {since} or later"));
    }
    (setting.definition.judge)(setting, &Run { record, runtime })
}

fn inherited(variable: &str, text: &str, record: &Record) -> GcSetting {
    let inherited = |requested, finding| {
        entry(
            variable.into(),
            requested,
            SettingOrigin::Inherited,
            finding,
        )
    };
    let Some(definition) = table::find(variable).filter(|_| variable != LATENCY_MODE_VARIABLE)
    else {
        return inherited(
            text.into(),
            Finding::unseen(Unverifiable, "gctest does not know this variable"),
        );
    };
    let digits = text
        .trim()
        .trim_start_matches("0x")
        .trim_start_matches("0X");
    let Ok(value) = u64::from_str_radix(digits, 16) else {
        let note = format!(
            "the runtime reads only hexadecimal here, so this does not mean what it says; use --gc {}=…",
            definition.key()
        );
        return inherited(text.into(), Finding::unseen(Ignored, note));
    };
    let setting = Setting { definition, value };
    let meaning = setting.spelt();
    let requested = if meaning == text {
        meaning
    } else {
        format!("{text} (hexadecimal for {meaning})")
    };
    let [modern, legacy] =
        ["DOTNET_", "COMPlus_"].map(|prefix| format!("{prefix}{}", definition.name));
    let reads_modern = major_version(record).is_none_or(|major| major >= DOTNET_PREFIX_SINCE);
    let outranked = reads_modern
        && record
            .environment
            .gc_variables
            .get(&modern)
            .is_some_and(|other| other != text);
    let finding = if variable != modern && variable != legacy {
        Finding::unseen(
            Ignored,
            format!("the runtime reads it only when spelt exactly {legacy} or {modern}"),
        )
    } else if variable == modern && !reads_modern {
        Finding::unseen(
            Ignored,
            format!("before .NET {DOTNET_PREFIX_SINCE} it must be spelt {legacy}"),
        )
    } else if outranked {
        Finding::unseen(Ignored, format!("{modern} outranks it"))
    } else {
        within_range(&setting, judge(&setting, record))
    };
    inherited(requested, finding)
}

/// The runtime lists a value out of range as it was given, and then clamps or drops it.
fn within_range(setting: &Setting, finding: Finding) -> Finding {
    let kind = &setting.definition.kind;
    if kind.allows(setting.value) || finding.verdict == Ignored && setting.value != 0 {
        finding
    } else if setting.value == 0 {
        Finding::unseen(Unverifiable, "0 leaves the runtime's default")
    } else {
        Finding::unseen(
            Unverifiable,
            format!(
                "the runtime may have clamped or dropped it: it takes {}",
                kind.describe()
            ),
        )
    }
}
