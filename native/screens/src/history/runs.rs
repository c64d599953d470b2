//! The records in the app's folder, cut down to what History needs of them.

use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use gctest_analysis::units;
use gctest_record::{Record, Status};
use gctest_report::Answer;

/// Older records stay in the folder. Each one listed has to be read first.
const MOST_LISTED: usize = 100;
/// Stopped runs are counted apart, so that they cannot push the others out.
const MOST_STOPPED: usize = 10;
const MOST_READ: usize = 2000;

pub struct Run {
    pub path: PathBuf,
    pub saved_at: SystemTime,
    /// Without its collections and samples: a hundred whole records would not fit a watch's memory.
    pub record: Record,
    pub answer: Answer,
    /// What it is compared by. `None` unless it is sound.
    pub figure: Option<Figure>,
    pub is_baseline: bool,
}

pub struct Figure {
    pub value: f64,
    pub text: String,
    pub name: &'static str,
}

/// Files that gave no record, each with the reason.
pub type Damaged = Vec<(PathBuf, String)>;

/// The newest first. A baseline is listed however old it is.
pub fn read(folder: &Path, baselines: &[String]) -> Result<(Vec<Run>, Damaged), String> {
    let paths = match gctest_files::json_files(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        Err(error) => return Err(format!("{} cannot be read: {error}", folder.display())),
        Ok(paths) => paths,
    };
    // A name has the local time to the second; the file's own time also orders runs within one.
    let dated = |path: PathBuf| {
        Some((
            path.metadata()
                .ok()
                .filter(|file| file.is_file())?
                .modified()
                .ok()?,
            path,
        ))
    };
    let mut files: Vec<_> = paths.into_iter().filter_map(dated).collect();
    files.sort_by(|a, b| b.cmp(a));

    let (mut runs, mut damaged, mut stopped) = (Vec::new(), Vec::new(), 0);
    for (position, (saved_at, path)) in files.into_iter().enumerate() {
        let is_baseline = baselines.contains(&file_name(&path));
        let listed = runs.len() + damaged.len() - stopped;
        if !is_baseline && (listed >= MOST_LISTED || position >= MOST_READ) {
            continue;
        }
        match load(&path) {
            Ok(record) if record.status == Status::Cancelled && stopped == MOST_STOPPED => {}
            Ok(record) => {
                stopped += usize::from(record.status == Status::Cancelled);
                runs.push(Run::new(path, saved_at, record, is_baseline));
            }
            Err(message) => damaged.push((path, message)),
        }
    }
    Ok((runs, damaged))
}

pub fn load(path: &Path) -> Result<Record, String> {
    let mut records = Record::load(path)
        .map_err(|error| format!("{} {error}. It was left in place.", file_name(path)))?;
    Ok(records.swap_remove(0))
}

pub fn file_name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into()
}

impl Run {
    fn new(path: PathBuf, saved_at: SystemTime, mut record: Record, is_baseline: bool) -> Self {
        let answer = Answer::of(&record);
        let figure = figure(&record, &answer).filter(|_| Answer::void(&record).is_none());
        record.gc.iter_mut().for_each(|gc| gc.events = None);
        (record.heap_samples, record.measurements, record.frames) = Default::default();
        (record.checks, record.declarations) = Default::default();
        Self {
            path,
            saved_at,
            record,
            answer,
            figure,
            is_baseline,
        }
    }
}

/// `trees` does a fixed amount of work, so its time is steadier than its longest pause.
fn figure(record: &Record, answer: &Answer) -> Option<Figure> {
    let (value, text, name) = match (&*record.scenario, &record.frames) {
        ("trees", _) => (
            record.wall_ns? as f64,
            units::nanos(record.wall_ns?),
            "time",
        ),
        (_, Some(frames)) => (
            answer.value?,
            format!("{} missed", frames.missed.len()),
            answer.caption,
        ),
        _ => (answer.value?, answer.figure.clone(), answer.caption),
    };
    Some(Figure { value, text, name })
}
