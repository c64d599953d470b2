//! Launching every cell in turn, round after round.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use gctest_analysis::units::counted;
use gctest_analysis::{Launch, order};
use gctest_record::{Record, Status};
use gctest_session::host::CANCEL_PATIENCE;
use gctest_session::interrupt;
use rustix::fs::{Mode, OFlags};

use super::folder::cannot_write;
use super::records;
use super::study::{Cell, cell_folder};
use crate::exit::Failure;
use crate::launch::{Conditions, LaunchOptions, prepare_folder};
use crate::output;
use crate::progress::Progress;

const ORDER_SEED: u64 = 1;
pub const INTERRUPTED_FOLDER: &str = "interrupted";
/// For records that were found in the folder of a cell that did not make them.
const FOREIGN_FOLDER: &str = "foreign";
const MAX_ATTEMPTS: u32 = 3;
const LOCK_POLL: Duration = Duration::from_millis(50);

/// Why a launch says nothing about its cell, and must be repeated.
fn why_interrupted(record: &Record) -> Option<&str> {
    let unexplained = record.error.is_none();
    record.why_invalid().or(match record.status {
        Status::Cancelled if unexplained => Some("it was cancelled"),
        Status::Running if unexplained => Some("it did not end"),
        _ => None,
    })
}

/// One valid launch, saved in `out`. One that is stopped or cancelled from outside is repeated, so
/// the status `cancelled` means that it timed out. Ctrl-C is a failure with its own exit status.
pub fn launch_cell(
    cell: &Cell,
    out: &Path,
    timeout: Option<Duration>,
    progress: &mut dyn FnMut(f64),
) -> Result<Launch, Failure> {
    let options = LaunchOptions {
        out,
        timeout,
        verbose: false,
        trace: None,
    };
    for _ in 0..MAX_ATTEMPTS {
        let lock = inheritable_lock(out);
        let launched = cell.configuration.launch(&options, progress);
        // Also frees it in any process that the launch left behind.
        let _ = lock.map(|lock| lock.unlock());
        if interrupt::requested() {
            return Err(Failure::interrupted());
        }
        let outcome = launched?;
        outcome.problems.iter().for_each(output::warn);
        let file = outcome.record_files.first().ok_or_else(|| {
            Failure::failed(format!("a launch could not be saved in {}", out.display()))
        })?;
        match why_interrupted(&outcome.record) {
            Some(reason) => set_aside(file, INTERRUPTED_FOLDER, reason)?,
            None => {
                let name = file.display().to_string();
                return Ok(Launch {
                    name,
                    record: outcome.record,
                });
            }
        }
    }
    Err(Failure::failed(format!(
        "{MAX_ATTEMPTS} launches in a row were stopped or cancelled from outside"
    )))
}

/// A launch inherits this lock. If we are killed, it shows that the launch has not yet ended.
fn inheritable_lock(folder: &Path) -> Option<File> {
    let lock = File::from(rustix::fs::open(folder, OFlags::RDONLY, Mode::empty()).ok()?);
    lock.try_lock().ok().map(|()| lock)
}

/// A launch that outlived a killed study would disturb our first one, and is yet to save its record.
fn await_earlier_launch(folder: &Path) {
    let is_running = || {
        File::open(folder)
            .is_ok_and(|lock| matches!(lock.try_lock(), Err(TryLockError::WouldBlock)))
    };
    if !is_running() {
        return;
    }
    output::note("waiting for a launch of the earlier run to end");
    let started = Instant::now();
    while is_running() && !interrupt::requested() {
        if started.elapsed() > CANCEL_PATIENCE {
            return output::warn(format_args!(
                "a process that was launched for {} still runs, and may disturb the timings",
                folder.display()
            ));
        }
        thread::sleep(LOCK_POLL);
    }
}

/// Brings each cell's folder up to `launches` finished launches, keeping those that it has.
pub fn run(
    cells: &[Cell],
    folder: &Path,
    launches: usize,
    timeout: Option<Duration>,
) -> Result<(), Failure> {
    let folders: Vec<_> = (0..cells.len())
        .map(|index| cell_folder(folder, index))
        .collect();
    let count_all = || {
        let each = cells.iter().zip(&folders);
        each.map(|(cell, folder)| count_finished(cell, folder))
            .collect::<Result<Vec<usize>, _>>()
    };
    folders
        .iter()
        .for_each(|folder| await_earlier_launch(folder));
    let finished = count_all()?;
    note_withheld_variables(cells);
    let rounds = (0..launches).flat_map(|round| {
        order::round(cells.len(), round, ORDER_SEED)
            .into_iter()
            .map(move |cell| (round, cell))
    });
    let due: Vec<usize> = rounds
        .filter(|&(round, cell)| round >= finished[cell])
        .map(|(_, cell)| cell)
        .collect();
    let all = cells.len() * launches;
    let resuming = if due.len() < all {
        format!(", resuming after {}", all - due.len())
    } else {
        String::new()
    };
    output::note(format_args!(
        "{} of {} in {}{resuming}",
        counted(all, "launch"),
        counted(cells.len(), "cell"),
        folder.display()
    ));

    let mut progress = Progress::new("launches");
    for (done, &cell) in due.iter().enumerate() {
        let mut show = |fraction| progress.show((done as f64 + fraction) / due.len() as f64);
        if let Err(failure) = launch_cell(&cells[cell], &folders[cell], timeout, &mut show) {
            count_finished(&cells[cell], &folders[cell])?;
            return Err(failure);
        }
    }
    progress.show(1.0);
    // An earlier launch that we gave up waiting for may have saved its record since.
    count_all().map(drop)
}

/// The finished launches in a cell's folder, oldest first. What does not count is moved aside.
pub fn finished(cell: &Cell, folder: &Path) -> Result<Vec<Launch>, Failure> {
    await_earlier_launch(folder);
    count_finished(cell, folder)?;
    let mut launches = records::load_files(&records::files_in(folder)?)?;
    launches.sort_by(|a, b| a.record.started_at.cmp(&b.record.started_at));
    Ok(launches)
}

fn note_withheld_variables(cells: &[Cell]) {
    let each = cells.iter().map(|cell| &cell.configuration.conditions);
    for name in BTreeSet::from_iter(each.flat_map(Conditions::withheld_variables)) {
        output::note(format_args!(
            "the inherited {name} is removed where a cell asks for the default"
        ));
    }
}

/// Moves aside what does not count, to be repeated. A launch that failed by itself stays, and counts.
fn count_finished(cell: &Cell, folder: &Path) -> Result<usize, Failure> {
    prepare_folder(folder)?;
    let mut finished = 0;
    for file in records::files_in(folder)? {
        let launches = records::load_files(std::slice::from_ref(&file))?;
        let mut records = launches.iter().map(|launch| &launch.record);
        if let Some(reason) = records.clone().find_map(why_interrupted) {
            set_aside(&file, INTERRUPTED_FOLDER, reason)?;
        } else if let Some(reason) = records.find_map(|record| cell.mismatch(record)) {
            set_aside(&file, FOREIGN_FOLDER, &reason)?;
        } else {
            finished += launches.len();
        }
    }
    Ok(finished)
}

pub fn set_aside(file: &Path, subfolder: &str, reason: &str) -> Result<(), Failure> {
    let aside = file.with_file_name(subfolder);
    prepare_folder(&aside)?;
    let moved = aside.join(file.file_name().unwrap_or_default());
    fs::rename(file, &moved).map_err(|error| cannot_write(&aside, &error))?;
    output::note(format_args!(
        "a launch does not count, since {reason}; it is kept as {}",
        moved.display()
    ));
    Ok(())
}
