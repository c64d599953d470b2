//! Launching every cell in turn, round after round.

use std::fs;
use std::path::Path;
use std::time::Duration;

use gctest_analysis::order;
use gctest_analysis::units::counted;
use gctest_record::{Record, Status};
use gctest_session::interrupt;

use super::folder::cannot_write;
use super::records;
use super::study::{Cell, cell_folder};
use crate::exit::{Exit, Failure};
use crate::launch::{LaunchOptions, prepare_folder};
use crate::output;
use crate::progress::Progress;

const ORDER_SEED: u64 = 1;
const INTERRUPTED_FOLDER: &str = "interrupted";

/// One launch, saved in `out`. An interruption is a failure with its own exit status.
pub fn launch_cell(
    cell: &Cell,
    out: &Path,
    timeout: Option<Duration>,
    progress: &mut dyn FnMut(f64),
) -> Result<Record, Failure> {
    let options = LaunchOptions {
        out,
        timeout,
        verbose: false,
    };
    let outcome = cell.configuration.launch(&options, progress)?;
    if interrupt::requested() {
        return Err(Failure {
            exit: Exit::Interrupted,
            message: "interrupted".into(),
        });
    }
    outcome.problems.iter().for_each(output::warn);
    if outcome.record_files.is_empty() {
        return Err(Failure::failed(format!(
            "a launch could not be saved in {}",
            out.display()
        )));
    }
    Ok(outcome.record)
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
    let finished: Vec<usize> = folders
        .iter()
        .map(|folder| count_finished(folder))
        .collect::<Result<_, _>>()?;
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
            count_finished(&folders[cell])?;
            return Err(failure);
        }
    }
    progress.show(1.0);
    Ok(())
}

/// Moves interrupted launches aside, to be repeated. One that failed by itself stays, and counts.
fn count_finished(folder: &Path) -> Result<usize, Failure> {
    prepare_folder(folder)?;
    let mut finished = 0;
    for file in records::files_in(folder)? {
        let launches = records::load_files(std::slice::from_ref(&file))?;
        let record = &launches[0].record;
        if record.status == Status::Cancelled
            || record.status == Status::Running && record.error.is_none()
        {
            let aside = folder.join(INTERRUPTED_FOLDER);
            prepare_folder(&aside)?;
            let moved = aside.join(file.file_name().unwrap_or_default());
            fs::rename(&file, &moved).map_err(|error| cannot_write(&aside, &error))?;
            output::note(format_args!(
                "an interrupted launch does not count; it is kept as {}",
                moved.display()
            ));
        } else {
            finished += launches.len();
        }
    }
    Ok(finished)
}
