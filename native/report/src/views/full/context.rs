//! What a reader who was sent a report needs: what was measured, where, and how to repeat it.

use std::collections::BTreeSet;

use gctest_analysis::units::{self, counted};
use gctest_analysis::{Launches, conditions, metric};
use gctest_explain::rerun::{command, profile_file};
use gctest_record::{Record, SettingOrigin};
use gctest_system::shell::Shell;
use gctest_workload::scenarios::Scenario;

use crate::document::{Block, Document};
use crate::figures;

/// The most configurations whose commands are listed.
const MOST_COMMANDS: usize = 24;

const WORDS: [(&str, &str); 9] = [
    (
        "pause",
        "A time for which .NET's garbage collector stopped all of the program's threads.",
    ),
    (
        "gen0, gen1, gen2",
        "New objects are in gen0, and survivors move to gen1, then gen2. A collection is named for the oldest that it collects.",
    ),
    (
        "LOH, POH",
        "The heaps for large objects, and for objects that were allocated as pinned.",
    ),
    (
        "background",
        "A gen2 collection that does most of its work while the program runs.",
    ),
    ("launch", "One run, in a process of its own."),
    (
        "median, p99",
        "The value that half of the values stay within, and the one that 99 in 100 do.",
    ),
    (
        "MMU",
        "Minimum mutator utilisation: the least share of any stretch of time in which the program ran.",
    ),
    (
        "audit",
        "A check of these figures against the runtime's own totals.",
    ),
    (
        "units",
        "1 s is 1,000 ms, 1 ms is 1,000 µs, and 1 µs is 1,000 ns. 1 MiB is 1,024 KiB.",
    ),
];

pub(super) fn add_context(document: &mut Document, sets: &[&Launches]) {
    let records: Vec<_> = sets
        .iter()
        .flat_map(|set| set.all())
        .map(|launch| &launch.record)
        .collect();
    let Some(first) = records.first() else { return };
    document.about = Some(match Scenario::named(&first.scenario) {
        Some(scenario) => format!("{}, measured by gctest.", scenario.summary),
        None => "A program's garbage collections, measured by gctest.".into(),
    });
    document.appendix = vec![
        Block::Heading("How it was measured".into()),
        Block::Facts(facts(&records)),
    ];
    document.appendix.extend(commands(sets));
}

/// The fixed words, then the meaning of each metric that `sets` have.
pub(super) fn glossary(sets: &[&Launches]) -> Vec<(String, String)> {
    // A metric with no alias on a shared line is a part of the one before it.
    let rows = metric::TABLE
        .iter()
        .filter(|row| sets.iter().any(|set| set.metric(row.name).is_some()));
    let rows = rows.filter(|row| row.summary_line.is_none() || !row.aliases.is_empty());
    let words = WORDS
        .into_iter()
        .chain(rows.map(|row| (row.label, row.meaning)));
    words
        .map(|(word, meaning)| (word.into(), meaning.into()))
        .collect()
}

fn facts(records: &[&Record]) -> Vec<(String, String)> {
    let distinct = |describe: &dyn Fn(&Record) -> Option<String>| -> Vec<String> {
        let values = records
            .iter()
            .filter_map(|record| describe(record))
            .filter(|value| !value.is_empty());
        values.collect::<BTreeSet<_>>().into_iter().collect()
    };
    let when = match &distinct(&|record| Some(local_time(&record.started_at)))[..] {
        [first, .., last] => format!(
            "{} from {first} to {last}",
            counted(records.len(), "launch")
        ),
        times => times.concat(),
    };
    let machine = |record: &Record| {
        let memory = record
            .environment
            .memory_bytes
            .map(|bytes| format!(", {} of memory", units::bytes(bytes)));
        Some(conditions::device(record)? + &memory.unwrap_or_default())
    };
    let facts = [
        ("when", when),
        ("machine", distinct(&machine).join("; ")),
        ("runtime", distinct(&figures::runtime).join("; ")),
        (
            "gctest",
            distinct(&|record| Some(record.gctest_version.clone())).join(", "),
        ),
    ];
    let inherited = distinct(&|record| {
        let settings = record
            .settings
            .iter()
            .filter(|setting| setting.origin == SettingOrigin::Inherited);
        let each: Vec<_> = settings
            .map(|setting| format!("{}={}", setting.name, setting.requested))
            .collect();
        Some(each.join(" "))
    });
    let inherited = (!inherited.is_empty()).then(|| ("from the environment", inherited.join("; ")));
    let known = |value: String| {
        if value.is_empty() {
            "not recorded".into()
        } else {
            value
        }
    };
    let facts = facts.into_iter().chain(inherited);
    facts
        .map(|(label, value)| (label.into(), known(value)))
        .collect()
}

/// From RFC 3339, such as `2026-01-31 23:59:59 +01:00`.
fn local_time(started_at: &str) -> String {
    let Some((seconds, rest)) = started_at.split_at_checked("2000-01-01T00:00:00".len()) else {
        return started_at.into();
    };
    let zone = rest.trim_start_matches(|c: char| c == '.' || c.is_ascii_digit());
    format!("{} {zone}", seconds.replace('T', " "))
}

/// The runtime's version, if the same command also ran on another. Without it, both lines would measure one runtime.
fn telling_version<'a>(record: &'a Record, all: &[&Record]) -> Option<&'a str> {
    let own = &record.environment.runtime.as_ref()?.version;
    let words = |record: &Record| record.app.as_ref().map(|app| app.command.clone());
    let rivals = all.iter().filter(|other| words(other) == words(record));
    let mut runtimes = rivals.filter_map(|other| other.environment.runtime.as_ref());
    runtimes
        .any(|other| other.version != *own)
        .then_some(own.as_str())
}

fn commands(sets: &[&Launches]) -> Vec<Block> {
    if let Some(study) = &sets[0].study
        && sets.iter().all(|set| set.study == sets[0].study)
    {
        let lines = vec![crate::printable(&Shell::USUAL.join(study))];
        let caption = "To measure it again:".into();
        return vec![Block::Code { caption, lines }];
    }
    let (mut lines, mut profiles) = (Vec::new(), Vec::new());
    let firsts = Vec::from_iter(
        sets.iter()
            .filter_map(|set| Some(&set.all().next()?.record)),
    );
    for set in sets.iter().take(MOST_COMMANDS) {
        let Some(launch) = set.all().next() else {
            continue;
        };
        let version = telling_version(&launch.record, &firsts);
        let Some(command) = command(&launch.record, set.all().count(), version, &mut profiles)
        else {
            continue;
        };
        let runtime = launch
            .record
            .environment
            .runtime
            .as_ref()
            .map(|runtime| format!(", on {}", runtime.description));
        lines.extend(
            (sets.len() > 1).then(|| {
                crate::printable(&format!("# {}{}", set.label, runtime.unwrap_or_default()))
            }),
        );
        lines.push(crate::printable(&command));
    }
    let caption = match sets.len() {
        ..=MOST_COMMANDS => "To measure it again, on that runtime:".into(),
        _ => format!("To measure the first {MOST_COMMANDS} again:"),
    };
    let commands = (!lines.is_empty()).then_some(Block::Code { caption, lines });
    let files = profiles
        .iter()
        .enumerate()
        .map(|(at, profile)| Block::Code {
            caption: format!("{}:", profile_file(at)),
            lines: profile.to_xml().lines().map(String::from).collect(),
        });
    commands.into_iter().chain(files).collect()
}
