//! What a launch ran on, as opposed to the work that it did.

use std::collections::BTreeSet;

use gctest_record::{Environment, Record, SettingVerdict};
use itertools::Itertools;
use serde::Serialize;

use crate::Launches;
use crate::units::bytes;

type Describe = fn(&Record) -> Option<String>;

const CONDITIONS: [(&str, Describe); 11] = [
    ("command", crate::work::program),
    ("load", |record| record.app.as_ref()?.load.clone()),
    ("runtime", runtime),
    ("settings", |record| {
        let known = record.why_unavailable("settings").is_none();
        known.then(|| settings(record))
    }),
    ("runtimeconfig.json", |record| {
        let properties = record.app.as_ref()?.gc_properties.as_ref()?;
        Some(match properties.is_empty() {
            true => "none".into(),
            false => properties
                .iter()
                .map(|(name, value)| format!("{name}={value}"))
                .join(" "),
        })
    }),
    ("device", device),
    ("memory", |record| {
        record.environment.memory_bytes.map(bytes)
    }),
    ("CPU limit", |record| {
        record.environment.variables.as_ref()?;
        Some(cpu_limit(record).unwrap_or("none".into()))
    }),
    ("variables", |record| {
        let known = record.environment.variables.is_some();
        variables(record).or(known.then(|| "none".into()))
    }),
    ("code", compilation),
    ("GC events", |record| {
        Some(format!("{:?}", record.gc.as_ref()?.source))
    }),
];

/// Older records lack these, which is no sign of a difference.
const NOT_ALWAYS_RECORDED: [&str; 7] = [
    "command",
    "load",
    "runtimeconfig.json",
    "memory",
    "CPU limit",
    "variables",
    "code",
];

/// A condition in which two sides differ.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Contrast {
    pub what: &'static str,
    pub baseline: String,
    pub candidate: String,
}

/// The machine in a line; `None` if the record does not say.
pub fn device(record: &Record) -> Option<String> {
    let Environment {
        model,
        os,
        os_version,
        architecture,
        cpus,
        ..
    } = &record.environment;
    let cpus = crate::units::counted(*cpus as usize, "CPU");
    (!model.is_empty()).then(|| format!("{model}, {cpus}, {os} {os_version} {architecture}"))
}

/// How the workload's code was compiled; `None` if the record does not say.
pub fn compilation(record: &Record) -> Option<String> {
    let runtime = record.environment.runtime.as_ref()?;
    let origin = ["compiled as it ran", "precompiled"][usize::from(runtime.precompiled?)];
    let tiers = ["no tiering", "tiered"][usize::from(runtime.tiered_compilation?)];
    Some(format!("{origin}, {tiers}"))
}

fn cpu_limit(record: &Record) -> Option<String> {
    let cpus = (record.environment.cpu_limit? * 100.0).round() / 100.0;
    Some(format!("{cpus} CPU{}", if cpus == 1.0 { "" } else { "s" }))
}

/// The cgroup's limits in a line; `None` if it had none.
pub fn limits(record: &Record) -> Option<String> {
    let memory = record.environment.memory_limit_bytes;
    let memory = memory.map(|limit| format!("{} of memory", bytes(limit)));
    let each: Vec<_> = memory.into_iter().chain(cpu_limit(record)).collect();
    (!each.is_empty()).then(|| format!("{}, by its cgroup", each.join(" and ")))
}

/// The variables that were given or that change a result, but for the GC's; `None` if there were none.
pub fn variables(record: &Record) -> Option<String> {
    let environment = &record.environment;
    let all = environment
        .variables
        .iter()
        .flatten()
        .chain(&environment.given_variables);
    let each: BTreeSet<_> = all
        .filter(|(name, _)| !environment.gc_variables.contains_key(*name))
        .map(|(name, value)| format!("{name}={value}"))
        .collect();
    (!each.is_empty()).then(|| Vec::from_iter(each).join(" "))
}

/// The requested and inherited settings in a line.
pub fn settings(record: &Record) -> String {
    let each = record.settings.iter().map(|setting| {
        let remark = if setting.verdict == SettingVerdict::Ignored {
            " (ignored)"
        } else {
            ""
        };
        format!("{}={}{remark}", setting.name, setting.requested)
    });
    match record.settings.is_empty() {
        true => "default".into(),
        false => each.sorted().join(" "),
    }
}

/// Names each record by the conditions in which they are not all alike.
pub(crate) fn distinguishing_labels(records: &[&Record]) -> Vec<String> {
    let varying: Vec<_> = CONDITIONS
        .iter()
        .filter(|&&condition| distinct(records.iter().copied(), condition).len() > 1)
        .collect();
    let label = |record: &&Record| {
        let part = |&&(what, describe): &&(&str, Describe)| match describe(record) {
            Some(value) if NOT_ALWAYS_RECORDED.contains(&what) => format!("{what} {value}"),
            value => value.unwrap_or("unknown".into()),
        };
        varying.iter().map(part).join(", ")
    };
    records.iter().map(label).collect()
}

fn distinct<'a>(
    records: impl Iterator<Item = &'a Record>,
    (what, describe): (&str, Describe),
) -> Vec<String> {
    let unknown = || (!NOT_ALWAYS_RECORDED.contains(&what)).then(|| "unknown".into());
    let values = records.filter_map(|record| describe(record).or_else(unknown));
    values.sorted().dedup().collect()
}

/// The conditions in which two sets of records differ.
pub fn differences(baseline: &[&Record], candidate: &[&Record]) -> Vec<Contrast> {
    let contrast = |(what, describe): (&'static str, Describe)| {
        let [baseline, candidate] = [baseline, candidate]
            .map(|side| distinct(side.iter().copied(), (what, describe)).join(" or "));
        let known = !baseline.is_empty() && !candidate.is_empty();
        (known && baseline != candidate).then_some(Contrast {
            what,
            baseline,
            candidate,
        })
    };
    CONDITIONS.into_iter().filter_map(contrast).collect()
}

/// What to call two sides in a sentence: their runtimes or settings if only those differ, else their labels.
pub(crate) fn names(sides: [&Launches; 2]) -> [String; 2] {
    let varies = |what: &&str| {
        let condition = CONDITIONS.into_iter().find(|(name, _)| name == what);
        let records = sides.into_iter().flat_map(Launches::records);
        condition.is_some_and(|condition| distinct(records, condition).len() > 1)
    };
    let chosen = [
        "runtime",
        "settings",
        "command",
        "runtimeconfig.json",
        "device",
        "variables",
    ];
    let chosen = Vec::from_iter(chosen.into_iter().filter(varies));
    let by = |name: Describe| {
        let [a, b] = sides.map(|side| distinct(side.records(), ("", name)));
        let ([a], [b]) = (<[_; 1]>::try_from(a).ok()?, <[_; 1]>::try_from(b).ok()?);
        (a != b).then_some([a, b])
    };
    let labels = sides.map(|side| side.label.trim_end_matches(['/', '\\']).to_owned());
    let named = match chosen[..] {
        ["runtime"] => by(release).or_else(|| by(runtime)),
        ["settings"] => by(|record| match record.settings[..] {
            [] => Some("the default".into()),
            _ => Some(settings(record)),
        }),
        _ => None,
    };
    named.unwrap_or(match labels[0] == labels[1] {
        true => ["the first", "the second"].map(String::from),
        false => labels,
    })
}

fn runtime(record: &Record) -> Option<String> {
    Some(record.environment.runtime.as_ref()?.description.clone())
}

/// Such as `.NET 8` or `.NET Core 3.1`.
fn release(record: &Record) -> Option<String> {
    let mut numbers = record.environment.runtime.as_ref()?.version.split('.');
    match (numbers.next()?, numbers.next()?) {
        ("3", minor) => Some(format!(".NET Core 3.{minor}")),
        (major, _) => Some(format!(".NET {major}")),
    }
}

/// A warning for each condition that varies among launches that should be alike.
pub(crate) fn mixed(launches: &Launches) -> impl Iterator<Item = String> {
    CONDITIONS.into_iter().filter_map(|(what, describe)| {
        let values = distinct(launches.records(), (what, describe));
        (values.len() > 1).then(|| format!("the launches differ in {what}: {}", values.join("; ")))
    })
}
