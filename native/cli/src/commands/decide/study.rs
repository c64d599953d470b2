//! A sweep, a tuning or a min-heap as it is kept: a plan, and a folder of records for each cell.

use std::path::{Path, PathBuf};

use gctest_analysis::{HeapSearch, HeapStudy, Launch, Launches, LeftOut, Ranking, RankingOptions};
use gctest_record::{Record, Status};
use gctest_report::full::Report;
use serde::{Deserialize, Serialize};

use super::records;
use super::tune::TunePlan;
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

impl Cell {
    /// Why a record in this cell's folder does not belong there. A checkpoint holds too little to tell.
    pub fn mismatch(&self, record: &Record) -> Option<String> {
        let is_checkpoint = record.status == Status::Running && record.error.is_none();
        let how = self
            .configuration
            .mismatch(record)
            .filter(|_| !is_checkpoint)?;
        Some(format!("it is not a launch of this cell: {how}"))
    }

    fn launches(&self, found: Vec<Launch>) -> Launches {
        let (mut own, mut foreign) = (Vec::new(), Vec::new());
        for launch in found {
            match self.mismatch(&launch.record) {
                Some(reason) => foreign.push(LeftOut { launch, reason }),
                None => own.push(launch),
            }
        }
        let mut launches = Launches::new(&self.label, own);
        launches.left_out.extend(foreign);
        launches
    }
}

#[derive(Serialize, Deserialize)]
pub struct Study {
    pub cells: Vec<Cell>,
    pub question: Question,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Question {
    Sweep(RankingOptions),
    Tune(TunePlan),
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

    /// Plans saved by gctest 0.1 do not list the settings left at their default; the labels tell.
    pub fn has_cells(&self, cells: &[Cell]) -> bool {
        let comparable = |cell: &Cell| {
            let mut cell = cell.clone();
            cell.configuration.conditions.default_settings.clear();
            cell
        };
        self.cells
            .iter()
            .map(comparable)
            .eq(cells.iter().map(comparable))
    }

    /// From the records that the folder holds now.
    pub fn findings(self, folder: &Path) -> Result<Report, Failure> {
        let mut sets = Vec::new();
        for (index, cell) in self.cells.iter().enumerate() {
            let launches = records::load_files(&records::files_in(&cell_folder(folder, index))?)?;
            sets.push(cell.launches(launches));
        }
        self.name_runtimes(&mut sets);
        Ok(match self.question {
            Question::Sweep(options) => Report::Ranking(Ranking::with_options(sets, &options)),
            Question::Tune(plan) => Report::Tuning(Box::new(plan.conclude(sets)?)),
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
        let choices = self.cells.iter().map(|cell| &cell.configuration.conditions);
        let runtimes: Vec<_> = choices
            .zip(&*sets)
            .map(|(chosen, launches)| ((&chosen.dotnet, &chosen.runtime), version(launches)))
            .collect();
        if runtimes.iter().all(|(choice, _)| *choice == runtimes[0].0) {
            return;
        }
        for ((choice, version), launches) in runtimes.iter().zip(sets) {
            let unique = runtimes
                .iter()
                .all(|(other, theirs)| other == choice || theirs != version);
            let path = choice.0.iter().map(|path| path.display().to_string());
            let as_chosen = Vec::from_iter(path.chain(choice.1.clone())).join(" ");
            let name = version.clone().filter(|_| unique).unwrap_or(as_chosen);
            launches.label = format!("{name} {}", launches.label).trim_end().into();
        }
    }
}
