//! Earlier records, each set against the run before it of the same work.

use std::io;
use std::path::{Path, PathBuf};

use gctest_analysis::{metric, units, why_left_out, workload_difference};
use gctest_record::{Record, Status};
use gctest_report::outcome;

use crate::draw::color;
use crate::menu::{Command, Item, Menu};
use crate::result::{start_time, workload_name};

/// Older records stay in the folder. Each one listed has to be read first.
const MOST_LISTED: usize = 100;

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

    let (mut items, mut damaged, mut baselines) = (Vec::new(), Vec::new(), Vec::new());
    for path in paths.split_off(paths.len().saturating_sub(MOST_LISTED)) {
        match load(&path) {
            Ok(mut record) => {
                let sound =
                    why_left_out(&record).is_none() && record.audit_verdict() != Some(false);
                let same =
                    |earlier: &&Record| sound && workload_difference(earlier, &record).is_none();
                items.push(item(path, &record, baselines.iter().rfind(same), round));
                // A hundred whole records would not fit a watch's memory.
                record.gc.iter_mut().for_each(|gc| gc.events = None);
                (record.heap_samples, record.measurements) = Default::default();
                baselines.extend(sound.then_some(record));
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

/// `before` is the previous run of the same work, if the two can be compared.
fn item(path: PathBuf, record: &Record, before: Option<&Record>, round: bool) -> Item {
    let (started, work) = (
        start_time(record),
        workload_name(&record.scenario, &record.workload),
    );
    let (value, color) = match record.status {
        Status::Completed if record.was_hidden() => ("hidden".into(), color::CAUTION),
        Status::Completed if record.audit_verdict() == Some(false) => {
            ("audit failed".into(), color::BAD)
        }
        Status::Completed => (main_figure(record, before), color::QUIET),
        Status::Cancelled => ("cancelled".into(), color::CAUTION),
        Status::OutOfMemory => ("no memory".into(), color::BAD),
        Status::Failed => ("failed".into(), color::BAD),
        // The history cannot be opened during a run, so this checkpoint's process is gone.
        Status::Running => ("killed".into(), color::BAD),
    };
    let comparison = before.map_or(String::new(), |before| {
        let line = |(word, name)| Some(format!("\n{word} {}", change(record, before, name)?));
        let lines = [("time", metric::WALL), ("paused", metric::PAUSE_TOTAL)].map(line);
        let lines: String = lines.into_iter().flatten().collect();
        format!("\nAgainst the run of {}:{lines}", start_time(before))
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
fn main_figure(record: &Record, before: Option<&Record>) -> String {
    let (figure, name) = match &record.frames {
        Some(frames) => (
            format!("{} missed", frames.missed.len()),
            metric::MISSED_FRAMES,
        ),
        None => (
            record.wall_ns.map_or("completed".into(), units::nanos),
            metric::WALL,
        ),
    };
    let change = before.and_then(|before| change(record, before, name));
    change.map_or(figure.clone(), |change| format!("{figure} ({change})"))
}

fn change(now: &Record, before: &Record, name: &str) -> Option<String> {
    let row = metric::definition(name)?;
    let (now, before) = ((row.value)(now)?, (row.value)(before)?);
    match row.unit {
        units::Unit::Count => Some(format!("{:+}", now - before)),
        _ => (before > 0.0).then(|| format!("{:+.1}%", (now / before - 1.0) * 100.0)),
    }
}
