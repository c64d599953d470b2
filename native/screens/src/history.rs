//! Earlier records, each set against the run before it of the same work.

use std::io;
use std::path::{Path, PathBuf};

use gctest_record::{Record, Status, Workload};
use gctest_report::{outcome, units};

use crate::draw::color;
use crate::menu::{Command, Item, Menu};
use crate::result::{start_time, workload_name};

/// Older records stay in the folder. Each one listed has to be read first.
const MOST_LISTED: usize = 100;

/// What is kept of a record while the next ones are read.
struct Baseline {
    scenario: String,
    workload: Workload,
    started: String,
    wall_ns: Option<u64>,
    paused_ns: Option<u64>,
    missed_frames: Option<i64>,
}

impl Baseline {
    /// `None` for a run whose times say nothing of the collector's speed.
    fn of(record: &Record) -> Option<Self> {
        let sound = record.status == Status::Completed
            && !record.was_hidden()
            && record.audit_verdict() != Some(false);
        sound.then(|| Self {
            scenario: record.scenario.clone(),
            workload: record.workload.clone(),
            started: start_time(record),
            wall_ns: record.wall_ns,
            paused_ns: record.gc.as_ref().and_then(|gc| gc.pause_total_ns),
            missed_frames: record
                .frames
                .as_ref()
                .map(|frames| frames.missed.len() as i64),
        })
    }
}

/// The newest record comes first, and damaged files last.
pub fn menu(folder: &Path, round: bool) -> Result<Menu, String> {
    let mut paths = match gctest_files::json_files(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        Err(error) => return Err(format!("{} cannot be read: {error}", folder.display())),
        Ok(paths) => paths,
    };
    paths.retain(|path| path.is_file());
    // A name has the local time to the second; the file's own time also orders runs within one.
    paths.sort_by_cached_key(|path| path.metadata().and_then(|file| file.modified()).ok());

    let (mut items, mut damaged, mut baselines) = (Vec::new(), Vec::new(), Vec::<Baseline>::new());
    for path in paths.split_off(paths.len().saturating_sub(MOST_LISTED)) {
        match load(&path) {
            Ok(record) => {
                let own = Baseline::of(&record);
                let same = |earlier: &&Baseline| {
                    earlier.scenario == record.scenario && earlier.workload == record.workload
                };
                let pair = own.as_ref().zip(baselines.iter().rfind(same));
                items.push(item(path, &record, pair, round));
                baselines.extend(own);
            }
            Err(message) => {
                let detail = format!("A file in the history cannot be read.\n{message}");
                damaged.push(Item::new("Damaged file", Command::ShowRecord(path)).detail(detail));
            }
        }
    }
    items.reverse();
    items.append(&mut damaged);
    if items.is_empty() {
        return Err("No run has been recorded yet.".into());
    }
    Ok(Menu::new("History", items))
}

pub fn load(path: &Path) -> Result<Record, String> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let mut records =
        Record::load(path).map_err(|error| format!("{name} {error}. It was left in place."))?;
    Ok(records.swap_remove(0))
}

/// `pair` is this run and the one before it, if the two can be compared.
fn item(path: PathBuf, record: &Record, pair: Option<(&Baseline, &Baseline)>, round: bool) -> Item {
    let (started, work) = (
        start_time(record),
        workload_name(&record.scenario, &record.workload),
    );
    let (value, color) = match record.status {
        Status::Completed if record.was_hidden() => ("hidden".into(), color::CAUTION),
        Status::Completed if record.audit_verdict() == Some(false) => {
            ("audit failed".into(), color::BAD)
        }
        Status::Completed => (main_figure(record, pair), color::QUIET),
        Status::Cancelled => ("cancelled".into(), color::CAUTION),
        Status::OutOfMemory => ("no memory".into(), color::BAD),
        Status::Failed => ("failed".into(), color::BAD),
        // The history cannot be opened during a run, so this checkpoint's process is gone.
        Status::Running => ("killed".into(), color::BAD),
    };
    let comparison = pair.map_or(String::new(), |(now, before)| {
        let figures = [
            ("time", change(now.wall_ns, before.wall_ns)),
            ("paused", change(now.paused_ns, before.paused_ns)),
        ];
        let lines = figures
            .into_iter()
            .filter_map(|(name, change)| Some(format!("\n{name} {}", change?)));
        format!(
            "\nAgainst the run of {}:{}",
            before.started,
            lines.collect::<String>()
        )
    });
    let name = if round { &record.scenario } else { &work };
    Item::new(name, Command::ShowRecord(path))
        .value(value, color)
        .detail(format!(
            "{started}, {work}\n{}{comparison}",
            outcome(record)
        ))
}

/// A `frames` run always takes the same time, so it is known by the frames that it missed.
fn main_figure(record: &Record, pair: Option<(&Baseline, &Baseline)>) -> String {
    let (figure, change) = match &record.frames {
        Some(frames) => {
            let more =
                pair.and_then(|(now, before)| Some(now.missed_frames? - before.missed_frames?));
            (
                format!("{} missed", frames.missed.len()),
                more.map(|more| format!("{more:+}")),
            )
        }
        None => (
            record.wall_ns.map_or("completed".into(), units::nanos),
            pair.and_then(|(now, before)| change(now.wall_ns, before.wall_ns)),
        ),
    };
    change.map_or(figure.clone(), |change| format!("{figure} ({change})"))
}

fn change(now: Option<u64>, before: Option<u64>) -> Option<String> {
    let ratio = now? as f64 / before.filter(|&before| before > 0)? as f64;
    Some(format!("{:+.1}%", (ratio - 1.0) * 100.0))
}
