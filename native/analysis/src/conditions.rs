//! What a launch ran on, as opposed to the work that it did.

use std::collections::BTreeSet;

use gctest_record::{Environment, Record, SettingVerdict};
use serde::Serialize;

use crate::Launches;

type Describe = fn(&Record) -> Option<String>;

const CONDITIONS: [(&str, Describe); 4] = [
    ("runtime", |record| {
        Some(record.environment.runtime.as_ref()?.description.clone())
    }),
    ("settings", |record| Some(settings(record))),
    ("device", device),
    ("GC events", |record| {
        Some(format!("{:?}", record.gc.as_ref()?.source))
    }),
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
    let mut each: Vec<_> = each.collect();
    each.sort();
    if each.is_empty() {
        "default".into()
    } else {
        each.join(" ")
    }
}

/// Names each record by the conditions in which they are not all alike.
pub(crate) fn distinguishing_labels(records: &[&Record]) -> Vec<String> {
    let varying: Vec<_> = CONDITIONS
        .iter()
        .filter(|(_, describe)| distinct(records.iter().copied(), *describe).len() > 1)
        .collect();
    let label = |record: &&Record| {
        let parts: Vec<_> = varying
            .iter()
            .map(|(_, describe)| describe(record).unwrap_or("unknown".into()))
            .collect();
        parts.join(", ")
    };
    records.iter().map(label).collect()
}

fn distinct<'a>(records: impl Iterator<Item = &'a Record>, describe: Describe) -> Vec<String> {
    let values: BTreeSet<_> = records
        .map(|record| describe(record).unwrap_or("unknown".into()))
        .collect();
    values.into_iter().collect()
}

pub(crate) fn contrasts(baseline: &Launches, candidate: &Launches) -> Vec<Contrast> {
    let contrast = |(what, describe): (&'static str, Describe)| {
        let [baseline, candidate] =
            [baseline, candidate].map(|side| distinct(side.records(), describe).join(" or "));
        (baseline != candidate).then_some(Contrast {
            what,
            baseline,
            candidate,
        })
    };
    CONDITIONS.into_iter().filter_map(contrast).collect()
}

/// A warning for each condition that varies among launches that should be alike.
pub(crate) fn mixed(launches: &Launches) -> impl Iterator<Item = String> {
    CONDITIONS.into_iter().filter_map(|(what, describe)| {
        let values = distinct(launches.records(), describe);
        (values.len() > 1).then(|| format!("the launches differ in {what}: {}", values.join("; ")))
    })
}
