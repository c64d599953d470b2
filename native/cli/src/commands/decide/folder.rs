//! Writing to the folder of a study.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use gctest_analysis::Launches;
use gctest_report::full::Report;
use gctest_session::DEFAULT_FOLDER;

use super::study::{PLAN_FILE, Study, holds_study};
use crate::exit::Failure;
use crate::launch::prepare_launch_folder;
use crate::output;

const REPORT_FILE: &str = "report.html";

/// A folder that no other gctest writes to while this lives.
pub struct Folder {
    pub path: PathBuf,
    _lock: File,
}

impl Folder {
    /// The folder that `--out` named, or a new one.
    pub fn claim(out: Option<&Path>, command: &str) -> Result<Self, Failure> {
        let path = match out {
            Some(path) => path.to_owned(),
            None => {
                let fresh = tempfile::Builder::new()
                    .prefix(&format!("gctest-{command}-"))
                    .tempdir_in(DEFAULT_FOLDER);
                fresh
                    .map_err(|error| cannot_write(DEFAULT_FOLDER.as_ref(), &error))?
                    .keep()
            }
        };
        prepare_launch_folder(&path)?;
        let lock = File::open(&path).map_err(|error| cannot_write(&path, &error))?;
        if let Err(fs::TryLockError::WouldBlock) = lock.try_lock() {
            return Err(Failure::bad_input(format!(
                "another gctest is writing to {}",
                path.display()
            )));
        }
        // Without its plan, nothing says which dotnet program made a cell's records.
        if !holds_study(&path)
            && let Some(cell) = cell_with_records(&path)
        {
            return Err(Failure::bad_input(format!(
                "{} holds records of an earlier study, whose {PLAN_FILE} is gone; \
                 remove the cell-N folders, or choose another folder with --out",
                cell.display()
            )));
        }
        Ok(Self { path, _lock: lock })
    }

    pub fn save(&self, study: &Study) -> Result<(), Failure> {
        self.write(
            PLAN_FILE,
            &serde_json::to_vec_pretty(study).map_err(Failure::failed)?,
        )
    }

    /// Adds to a failure how to go on.
    pub fn resumable(&self, failure: Failure) -> Failure {
        let message = format!(
            "{}\nThe finished launches are kept. To resume, run the same command with --out {}",
            failure.message,
            self.path.display()
        );
        Failure { message, ..failure }
    }

    /// Prints the findings, and leaves them in the folder as a page.
    pub fn publish(&self, findings: &Report, as_json: bool) -> Result<(), Failure> {
        let document = findings.document();
        if as_json {
            Launches::warnings_of(findings.launches())
                .iter()
                .for_each(output::warn);
            output::json(&gctest_analysis::Versioned::new(findings))?;
        } else {
            output::text(document.to_text())?;
        }
        self.write(REPORT_FILE, document.to_html().as_bytes())?;
        output::note(format_args!(
            "saved the records and {REPORT_FILE} in {}",
            self.path.display()
        ));
        Ok(())
    }

    fn write(&self, name: &str, contents: &[u8]) -> Result<(), Failure> {
        gctest_files::replace(&self.path.join(name), |file| file.write_all(contents))
            .map_err(|error| cannot_write(&self.path, &error))
    }
}

fn cell_with_records(folder: &Path) -> Option<PathBuf> {
    let entries = fs::read_dir(folder).ok()?.flatten();
    entries
        .filter(|entry| entry.file_name().to_string_lossy().starts_with("cell-"))
        .map(|entry| entry.path())
        .filter(|cell| gctest_files::json_files(cell).is_ok_and(|files| !files.is_empty()))
        .min()
}

pub fn cannot_write(folder: &Path, error: &io::Error) -> Failure {
    Failure::failed(format!("cannot write to {}: {error}", folder.display()))
}
