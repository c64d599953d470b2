//! The folder of a sweep or of min-heap: a plan, and a folder of records for each cell.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use gctest_analysis::{Goal, HeapSearch, HeapStudy, Launches, Ranking};
use gctest_engine::Request;
use gctest_report::full::Findings;
use gctest_session::DEFAULT_FOLDER;
use gctest_settings::Setting;
use serde::{Deserialize, Serialize};

use super::records;
use crate::exit::Failure;
use crate::launch::prepare_folder;
use crate::output;

/// JSON, under a name that no `*.json` picks up as a record.
const PLAN_FILE: &str = "study.plan";
/// Room for the largest grid of the largest profile.
const MAX_PLAN_MIB: u64 = 32;
const REPORT_FILE: &str = "report.html";

/// One configuration to launch.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    /// What sets it apart, but for its runtime.
    pub label: String,
    pub request: Request,
    pub dotnet: Option<PathBuf>,
    pub settings: Vec<Setting>,
}

#[derive(Serialize, Deserialize)]
pub struct Study {
    pub cells: Vec<Cell>,
    pub question: Question,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Question {
    Sweep {
        goal: Goal,
        margin: f64,
    },
    /// With the limit of each cell.
    MinHeap {
        search: HeapSearch,
        limits: Vec<Option<u64>>,
    },
}

/// A folder that no other gctest writes to while this lives.
pub struct Folder {
    pub path: PathBuf,
    _lock: File,
}

pub fn holds_study(folder: &Path) -> bool {
    folder.join(PLAN_FILE).is_file()
}

pub fn cell_folder(folder: &Path, index: usize) -> PathBuf {
    folder.join(format!("cell-{}", index + 1))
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
        prepare_folder(&path)?;
        let lock = File::open(&path).map_err(|error| cannot_write(&path, &error))?;
        if let Err(fs::TryLockError::WouldBlock) = lock.try_lock() {
            return Err(Failure::bad_input(format!(
                "another gctest is writing to {}",
                path.display()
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

    /// Prints the findings, and leaves them in the folder as a page.
    pub fn publish(&self, findings: &Findings, as_json: bool) -> Result<(), Failure> {
        let document = findings.document();
        if as_json {
            findings
                .launches()
                .iter()
                .flat_map(|launches| launches.labelled_warnings())
                .for_each(output::warn);
            output::json(findings)?;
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

pub fn cannot_write(folder: &Path, error: &io::Error) -> Failure {
    Failure::failed(format!("cannot write to {}: {error}", folder.display()))
}

impl Study {
    pub fn load(folder: &Path) -> Result<Self, Failure> {
        let path = folder.join(PLAN_FILE);
        let study = gctest_files::read_text(&path, MAX_PLAN_MIB)
            .and_then(|text| Ok(serde_json::from_str(&text)?));
        study.map_err(|error| {
            Failure::bad_input(format!(
                "{} is not a plan that this gctest can read: {error}",
                path.display()
            ))
        })
    }

    /// From the records that the folder holds now.
    pub fn findings(self, folder: &Path) -> Result<Findings, Failure> {
        let mut sets = Vec::new();
        for (index, cell) in self.cells.iter().enumerate() {
            let launches = records::load_files(&records::files_in(&cell_folder(folder, index))?)?;
            sets.push(Launches::new(&cell.label, launches));
        }
        self.name_runtimes(&mut sets);
        Ok(match self.question {
            Question::Sweep { goal, margin } => Findings::Ranking(Ranking::new(sets, goal, margin)),
            Question::MinHeap { search, limits } => Findings::HeapStudy(HeapStudy::new(
                search,
                limits.into_iter().zip(sets).collect(),
            )),
        })
    }

    /// Where runtimes vary, labels start with the version, or with the path if two share a version.
    fn name_runtimes(&self, sets: &mut [Launches]) {
        let version = |launches: &Launches| {
            launches.all().find_map(|launch| {
                Some(
                    launch
                        .record
                        .environment
                        .runtime
                        .as_ref()?
                        .description
                        .clone(),
                )
            })
        };
        let runtimes: Vec<_> = self
            .cells
            .iter()
            .zip(&*sets)
            .map(|(cell, launches)| (&cell.dotnet, version(launches)))
            .collect();
        if runtimes.iter().all(|(path, _)| *path == runtimes[0].0) {
            return;
        }
        for ((path, version), launches) in runtimes.iter().zip(sets) {
            let unique = runtimes
                .iter()
                .all(|(other, theirs)| other == path || theirs != version);
            let name = version
                .clone()
                .filter(|_| unique)
                .or(path.as_ref().map(|path| path.display().to_string()));
            launches.label = format!("{} {}", name.unwrap_or_default(), launches.label)
                .trim_end()
                .into();
        }
    }
}
