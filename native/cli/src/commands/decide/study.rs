//! A sweep or a min-heap as it is kept: a plan, and a folder of records for each cell.

use std::path::{Path, PathBuf};

use gctest_analysis::{Goal, HeapSearch, HeapStudy, Launches, Ranking};
use gctest_report::full::Report;
use serde::{Deserialize, Serialize};

use super::records;
use crate::exit::Failure;
use crate::launch::Configuration;

/// JSON, but not named `*.json`, which would be taken for a record.
pub const PLAN_FILE: &str = "study.plan";
/// Room for the largest grid of the largest profile.
const MAX_PLAN_MIB: u64 = 32;

/// One configuration of a study.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    /// How it differs from the other cells, the runtime aside.
    pub label: String,
    #[serde(flatten)]
    pub configuration: Configuration,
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

pub fn holds_study(folder: &Path) -> bool {
    folder.join(PLAN_FILE).is_file()
}

pub fn cell_folder(folder: &Path, index: usize) -> PathBuf {
    folder.join(format!("cell-{}", index + 1))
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
    pub fn findings(self, folder: &Path) -> Result<Report, Failure> {
        let mut sets = Vec::new();
        for (index, cell) in self.cells.iter().enumerate() {
            let launches = records::load_files(&records::files_in(&cell_folder(folder, index))?)?;
            sets.push(Launches::new(&cell.label, launches));
        }
        self.name_runtimes(&mut sets);
        Ok(match self.question {
            Question::Sweep { goal, margin } => Report::Ranking(Ranking::new(sets, goal, margin)),
            Question::MinHeap { search, limits } => Report::HeapStudy(HeapStudy::new(
                search,
                limits.into_iter().zip(sets).collect(),
            )),
        })
    }

    /// Where runtimes vary, labels start with the version, or with the path if two share a version.
    fn name_runtimes(&self, sets: &mut [Launches]) {
        let version = |launches: &Launches| {
            let mut runtimes = launches
                .all()
                .flat_map(|one| &one.record.environment.runtime);
            runtimes.next().map(|runtime| runtime.description.clone())
        };
        let runtimes: Vec<_> = self
            .cells
            .iter()
            .zip(&*sets)
            .map(|(cell, launches)| (&cell.configuration.dotnet, version(launches)))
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
