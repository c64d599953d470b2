//! Results go to standard output, and all else to standard error. A closed pipe or terminal is no error.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};

use gctest_program::notice::printable;
pub use gctest_program::notice::{note, warn};
use gctest_program::{Exit, Failure};
use gctest_record::Record;
use gctest_session::Outcome;
use gctest_system::interrupt;
use serde::Serialize;

fn write_result(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
    let mut stdout = BufWriter::new(io::stdout().lock());
    match write(&mut stdout).and_then(|()| stdout.flush()) {
        Err(error) if !interrupt::is_unread(&error) => Err(Failure::failed(format!(
            "cannot write to standard output: {error}"
        ))),
        _ => Ok(()),
    }
}

/// Prints `text`, with no newline added.
pub fn text(text: impl Display) -> Result<(), Failure> {
    write_result(|stdout| stdout.write_all(printable(text).as_bytes()))
}

pub fn json(value: &impl Serialize) -> Result<(), Failure> {
    write_result(|stdout| {
        serde_json::to_writer_pretty(&mut *stdout, value)?;
        writeln!(stdout)
    })
}

/// The summary of `records`, or their JSON: an array if `several` were asked for.
pub fn records(records: &[Record], as_json: bool, several: bool) -> Result<(), Failure> {
    match records {
        _ if !as_json => text(gctest_report::launches_summary(records)),
        [record] if !several => json(record),
        _ => json(&records),
    }
}

/// Prints one launch and says where its files are. Gives the exit status that it calls for.
pub fn outcome(outcome: &Outcome, as_json: bool) -> Result<Exit, Failure> {
    files_of(outcome);
    records(std::slice::from_ref(&outcome.record), as_json, false).map(|()| Exit::of(outcome))
}

/// Says where a launch's files are, and which could not be written.
pub fn files_of(outcome: &Outcome) {
    outcome.problems.iter().for_each(warn);
    for file in outcome.record_files.iter().chain(&outcome.text_file) {
        note(format_args!("saved {}", file.display()));
    }
}

pub fn unless_interrupted(exit: Exit) -> Exit {
    match interrupt::requested() {
        true => Exit::Interrupted,
        false => exit,
    }
}
