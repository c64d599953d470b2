//! A study as it is kept: a plan, and a folder of records for each cell.

use std::path::Path;

use gctest_analysis::{HeapSearch, RankingOptions};
use gctest_program::{Configuration, Failure};
use gctest_record::secrets::Masker;
use gctest_record::{Record, Status};
use serde::{Deserialize, Serialize};

use crate::fingerprint::Fingerprint;
use crate::layout::{PLAN_FILE, cell_folder};
use crate::seal;

/// Room for the largest grid of the largest profile.
const MAX_PLAN_MIB: u64 = 32;

#[derive(Clone, Serialize, Deserialize)]
pub struct Plan {
    pub cells: Vec<Cell>,
    pub question: Question,
    /// The command that runs the study again. A study with a secret keeps none.
    #[serde(default)]
    pub command: Option<Vec<String>>,
    /// The program's files after the latest launch.
    #[serde(default)]
    pub fingerprint: Option<Fingerprint>,
}

/// One configuration of a study.
#[derive(Clone, Serialize, Deserialize)]
pub struct Cell {
    /// How it differs from the other cells, the runtime aside.
    pub label: String,
    /// Its launches confirm a tuning's choice, and had no part in making it.
    #[serde(default)]
    pub fresh: bool,
    /// Changes with the secrets that are masked in the configuration, if any are.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    seal: Option<String>,
    #[serde(flatten)]
    pub configuration: Configuration,
}

#[derive(Clone, Serialize, Deserialize)]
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

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TunePlan {
    /// These three are as they were typed.
    pub require: Vec<String>,
    pub minimize: Option<String>,
    pub maximize: Option<String>,
    pub margin: f64,
    /// The cells with the fresh launches of the defaults and of the choice.
    pub confirmation: Option<[usize; 2]>,
    pub finished: bool,
    pub out_of_time: bool,
}

/// What its study calls the cell that has this folder, and that study's command.
pub fn cell_of(folder: &Path) -> Option<(String, Option<Vec<String>>)> {
    let plan = Plan::load(folder.parent()?).ok()?;
    let cells = plan.cells.into_iter().enumerate();
    let mut own = cells.filter(|(index, _)| folder.ends_with(cell_folder("".as_ref(), *index)));
    Some((own.next()?.1.label, plan.command))
}

impl Plan {
    pub fn new(cells: Vec<Cell>, question: Question) -> Self {
        Self {
            cells,
            question,
            command: None,
            fingerprint: None,
        }
    }

    pub fn load(folder: &Path) -> Result<Self, Failure> {
        let path = folder.join(PLAN_FILE);
        let plan = gctest_files::read_text(&path, MAX_PLAN_MIB)
            .and_then(|text| Ok(serde_json::from_str::<Self>(&text)?));
        let mut plan = plan.map_err(|error| {
            let path = path.display();
            Failure::bad_input(format!(
                "{path} is not a plan that this gctest can read: {error}"
            ))
        })?;
        // gctest 0.1 marked a tuning's fresh cells in their labels.
        for cell in &mut plan.cells {
            if let Some(label) = cell.label.strip_prefix("fresh: ") {
                (cell.label, cell.fresh) = (label.into(), true);
            }
        }
        Ok(plan.masked())
    }

    /// As it is stored and shown.
    pub fn masked(&self) -> Self {
        let mut plan = self.clone();
        for (index, cell) in plan.cells.iter_mut().enumerate() {
            cell.mask(index);
        }
        // A secret can be typed in a list or a --param, where no name gives it away.
        if plan.cells.iter().any(|cell| cell.seal.is_some()) {
            plan.command = None;
        }
        plan
    }

    /// Adds the cells that a tuning had come to. They take their secrets from our first.
    pub fn adopt_cells(&mut self, earlier: Self) {
        for mut cell in earlier.cells.into_iter().skip(self.cells.len()) {
            if cell.seal.take().is_some() {
                let (own, first) = (&mut cell.configuration, self.cells[0].configuration.clone());
                own.subject = first.subject;
                own.conditions.variables = first.conditions.variables;
            }
            self.cells.push(cell);
        }
    }

    /// Whether the launches that were made for `earlier` serve this plan.
    pub fn goes_on_from(&self, earlier: &Self) -> bool {
        // Plans saved by gctest 0.1 do not list the settings left at their default; the labels tell.
        let comparable = |cell: &Cell| {
            let mut configuration = cell.configuration.clone();
            configuration.conditions.default_settings.clear();
            (cell.label.clone(), cell.seal.clone(), configuration)
        };
        let masked = self.masked();
        let [own, theirs] = [&masked, earlier].map(|plan| plan.cells.iter().map(comparable));
        match (&self.question, &earlier.question) {
            (Question::Sweep(_), Question::Sweep(_)) => own.eq(theirs),
            // Other goals can use the same launches, so only the defaults must match.
            (Question::Tune(_), Question::Tune(_)) => own.take(1).eq(theirs.take(1)),
            _ => false,
        }
    }
}

impl Cell {
    pub fn new(label: impl Into<String>, configuration: Configuration) -> Self {
        Self {
            label: label.into(),
            fresh: false,
            seal: None,
            configuration,
        }
    }

    fn mask(&mut self, index: usize) {
        let mut masker = Masker::default();
        let masked = self.configuration.masked(&mut masker);
        if masked != self.configuration {
            let whole = serde_json::to_vec(&(
                &self.configuration.subject,
                &self.configuration.conditions.variables,
            ))
            .expect("every key is a string");
            (self.seal, self.configuration) = (Some(seal::of(&whole)), masked);
        }
        // Cells that differ only in a secret must still be told apart.
        let label = masker.message(&self.label);
        if label != self.label {
            self.label = format!("{label} (cell {})", index + 1);
        }
    }

    /// Why a record in this cell's folder does not belong there. A checkpoint holds too little to tell.
    pub(crate) fn mismatch(&self, record: &Record) -> Option<String> {
        let is_checkpoint = record.status == Status::Running && record.error.is_none();
        let how = self.configuration.mismatch(record);
        how.filter(|_| !is_checkpoint)
            .map(|how| format!("it is not a launch of this cell: {how}"))
    }
}
