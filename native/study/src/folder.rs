//! A study under way: claiming its folder, resuming it, launching its cells and publishing its report.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use gctest_analysis::units::counted;
use gctest_analysis::{Launch, Launches, order};
use gctest_files::Readers;
use gctest_program::notice::note;
use gctest_program::{Conditions, Failure, Subject, prepare_launch_folder};
use gctest_report::full::Report;
use gctest_session::default_folder;
use gctest_system::file::claim_folder;

use crate::findings::findings;
use crate::fingerprint::Fingerprint;
use crate::launch::{self, cannot_write};
use crate::layout::{PLAN_FILE, cell_folder, holds_study};
use crate::plan::{Cell, Plan, Question};

const REPORT_FILE: &str = "report.html";
/// A file that changes in a command's first launches is one that the program writes: it comes, and is written again.
const SETTLING_LAUNCHES: usize = 2;
const ORDER_SEED: u64 = 1;

/// Where a study keeps its launches, and shows how far it is.
pub struct Place<'a> {
    /// `None` for a new folder.
    pub out: Option<&'a Path>,
    /// The command that would run it again, in a new folder.
    pub command: Vec<String>,
    /// Takes a share from 0 to 1.
    pub progress: &'a mut dyn FnMut(f64),
}

pub struct Published {
    pub report: Report,
    /// The report, in the study's folder.
    pub page: PathBuf,
}

/// No other gctest writes to the folder while this lives.
pub struct Study<'a> {
    pub path: PathBuf,
    pub plan: Plan,
    /// The finished launches of each cell, oldest first.
    pub launches: Vec<Vec<Launch>>,
    pub progress: &'a mut dyn FnMut(f64),
    /// The cell of each launch that we have made.
    made: Vec<usize>,
    /// Files of the program that its own launches write, as a compiler's do.
    written: BTreeSet<String>,
    _lock: File,
}

impl<'a> Study<'a> {
    /// Takes over the cells and launches that the folder has, if they serve `plan` and its program is the same.
    pub fn open(place: Place<'a>, mut plan: Plan) -> Result<Self, Failure> {
        let (command, other) = match plan.question {
            Question::Sweep(_) => (
                "sweep",
                "another sweep; repeat its options to resume it, or",
            ),
            Question::Tune(_) => ("tune", "another study; repeat its options to resume it, or"),
            Question::MinHeap { .. } => ("min-heap", "earlier results;"),
        };
        plan.command = Some(place.command);
        let path = match place.out {
            Some(path) => path.to_owned(),
            None => tempfile::Builder::new()
                .prefix(&format!("gctest-{command}-"))
                .tempdir_in(default_folder())
                .map_err(|error| cannot_write(&default_folder(), &error))?
                .keep(),
        };
        prepare_launch_folder(&path)?;
        let name = path.display();
        let lock = claim_folder(&path)
            .map_err(|error| cannot_write(&path, &error))?
            .ok_or_else(|| Failure::bad_input(format!("another gctest is writing to {name}")))?;
        if holds_study(&path) {
            let earlier = Plan::load(&path)?;
            if !plan.goes_on_from(&earlier) {
                return Err(Failure::bad_input(format!(
                    "{name} holds {other} choose another folder with --out"
                )));
            }
            let known = earlier.fingerprint.clone().unwrap_or_default();
            let now = known.renewed(plan.cells.iter().map(|cell| &cell.configuration), false);
            let changed = match earlier.fingerprint {
                Some(_) => {
                    let file = now.changes_since(&known).next().map(|(file, _)| file);
                    file.or(now.changed_variable(&known))
                }
                None => {
                    let saved =
                        fs::metadata(path.join(PLAN_FILE)).and_then(|found| found.modified());
                    saved.ok().and_then(|time| now.newer_than(time))
                }
            };
            match changed {
                Some(file) => retire(&path, earlier.cells.len(), file)?,
                None => {
                    plan.adopt_cells(earlier);
                    plan.fingerprint = Some(now);
                }
            }
        } else if let Some(cell) = cell_with_records(&path) {
            // Without its plan, nothing says which dotnet program made a cell's records.
            return Err(Failure::bad_input(format!(
                "{} holds records of an earlier study, whose {PLAN_FILE} is gone; \
                 remove the cell-N folders, or choose another folder with --out",
                cell.display()
            )));
        }
        let cells = std::mem::take(&mut plan.cells);
        let mut study = Self {
            path,
            plan,
            launches: Vec::new(),
            progress: place.progress,
            made: Vec::new(),
            written: BTreeSet::new(),
            _lock: lock,
        };
        study.add(cells).map(|()| study)
    }

    pub fn add(&mut self, cells: impl IntoIterator<Item = Cell>) -> Result<(), Failure> {
        for cell in cells {
            let folder = cell_folder(&self.path, self.launches.len());
            launch::await_earlier(&folder);
            self.launches.push(launch::finished(&cell, &folder)?);
            self.plan.cells.push(cell);
        }
        if self.plan.fingerprint.is_none() && !self.plan.cells.is_empty() {
            self.plan.fingerprint = Some(self.renewed(&Fingerprint::default()));
        }
        self.save()
    }

    fn renewed(&self, known: &Fingerprint) -> Fingerprint {
        known.renewed(self.plan.cells.iter().map(|cell| &cell.configuration), true)
    }

    /// Takes in what a launch of `cell` did to the files. Fails if something else changed the program.
    fn follow_files(&mut self, cell: usize, launch: Option<&Launch>) -> Result<(), Failure> {
        let known = self.plan.fingerprint.clone().unwrap_or_default();
        let mut now = self.renewed(&known);
        self.made.push(cell);
        let subject = |cell: usize| &self.plan.cells[cell].configuration.subject;
        let alike = self
            .made
            .iter()
            .filter(|&&made| subject(made) == subject(cell));
        let is_early = alike.count() <= SETTLING_LAUNCHES;
        for (file, _) in now
            .changes_since(&known)
            .filter(|&(_, is_program)| is_program)
        {
            if is_early {
                self.written.insert(file.into());
            } else if !self.written.contains(file) {
                return Err(Failure::failed(format!(
                    "{file} changed during the study, so its launches are not of one program; \
                     run the same command again to start afresh"
                )));
            }
        }
        let assembly = launch.and_then(|one| one.record.app.as_ref()?.assembly.clone());
        if assembly.is_some_and(|path| now.assemblies.insert(path)) {
            now = self.renewed(&now);
        }
        if now == known {
            return Ok(());
        }
        self.plan.fingerprint = Some(now);
        self.save()
    }

    /// A plan with no cell yet has nothing to resume, and is not saved.
    pub fn save(&self) -> Result<(), Failure> {
        let plan = serde_json::to_vec_pretty(&self.plan.masked()).map_err(Failure::failed)?;
        match self.plan.cells[..] {
            [] => Ok(()),
            _ => self.write(PLAN_FILE, &plan),
        }
    }

    pub fn set(&self, cell: usize) -> Launches {
        Launches::new(&self.plan.cells[cell].label, self.launches[cell].clone())
    }

    /// `overall` turns the launch's own progress into the study's.
    pub fn launch(
        &mut self,
        index: usize,
        timeout: Option<Duration>,
        overall: impl Fn(f64) -> f64,
    ) -> Result<&Launch, Failure> {
        let (cell, folder) = (&self.plan.cells[index], cell_folder(&self.path, index));
        let mut show = |fraction| (self.progress)(overall(fraction));
        let launched = launch::one(&cell.configuration, &folder, timeout, &mut show);
        self.follow_files(index, launched.as_ref().ok())?;
        match launched {
            Ok(launch) => Ok(self.launches[index].push_mut(launch)),
            Err(mut failure) => {
                launch::finished(&self.plan.cells[index], &folder)?;
                if !matches!(self.plan.question, Question::MinHeap { .. }) {
                    failure.message += &format!(
                        "\nThe finished launches are kept. To resume, run the same command with --out {}",
                        self.path.display()
                    );
                }
                Err(failure)
            }
        }
    }

    /// Moves the cell's latest launch aside, so that it does not count.
    pub fn forget(&mut self, cell: usize, subfolder: &str, reason: &str) -> Result<(), Failure> {
        let launch = self.launches[cell].pop();
        launch.map_or(Ok(()), |one| {
            launch::set_aside(one.name.as_ref(), subfolder, reason)
        })
    }

    /// Those of `cells` that lack their launch of this round, in its order.
    pub fn due(&self, cells: &[usize], round: usize) -> Vec<usize> {
        let turns = order::round(cells.len(), round, ORDER_SEED).into_iter();
        let turns = turns.map(|turn| cells[turn]);
        Vec::from_iter(turns.filter(|&cell| self.launches[cell].len() <= round))
    }

    /// Launches every cell in turn, until each has `launches`.
    pub fn rounds(&mut self, launches: usize, timeout: Option<Duration>) -> Result<(), Failure> {
        let each = self
            .plan
            .cells
            .iter()
            .map(|cell| &cell.configuration.conditions);
        for name in BTreeSet::from_iter(each.flat_map(Conditions::withheld_variables)) {
            note(format_args!(
                "the inherited {name} is removed where a cell asks for the default"
            ));
        }
        let cells = Vec::from_iter(0..self.launches.len());
        let due = Vec::from_iter((0..launches).flat_map(|round| self.due(&cells, round)));
        let all = cells.len() * launches;
        let found = (all - due.len()).saturating_sub(self.made.len());
        let resuming = (found > 0).then(|| format!(", resuming after {found}"));
        note(format_args!(
            "{} of {} in {}{}",
            counted(all, "launch"),
            counted(cells.len(), "cell"),
            self.path.display(),
            resuming.unwrap_or_default()
        ));
        for (done, &cell) in due.iter().enumerate() {
            self.launch(cell, timeout, |own| (done as f64 + own) / due.len() as f64)?;
        }
        Ok(())
    }

    /// Leaves the findings in the folder as a page.
    pub fn publish(mut self) -> Result<Published, Failure> {
        (self.progress)(1.0);
        self.launches.clear();
        // An earlier launch that we gave up waiting for may have saved its record since.
        for (index, cell) in self.plan.cells.iter().enumerate() {
            launch::finished(cell, &cell_folder(&self.path, index))?;
        }
        self.save()?;
        let report = findings(&self.path)?;
        self.write(REPORT_FILE, report.document().to_html().as_bytes())?;
        let page = self.path.join(REPORT_FILE);
        Ok(Published { report, page })
    }

    fn write(&self, name: &str, contents: &[u8]) -> Result<(), Failure> {
        let is_program = |cell: &Cell| matches!(cell.configuration.subject, Subject::Program(_));
        let readers = match self.plan.cells.iter().any(is_program) {
            true => Readers::Owner,
            false => Readers::Anyone,
        };
        gctest_files::replace_for(&self.path.join(name), readers, |file| {
            file.write_all(contents)
        })
        .map_err(|error| cannot_write(&self.path, &error))
    }
}

/// Moves a whole study into a folder of its own, where `report` still opens it.
fn retire(folder: &Path, cells: usize, changed: &str) -> Result<(), Failure> {
    let mut names = (1..).map(|number| folder.join(format!("earlier-{number}")));
    let aside = names.find(|name| !name.exists()).unwrap_or_default();
    fs::create_dir(&aside).map_err(|error| cannot_write(folder, &error))?;
    let cells = (0..cells).map(|index| cell_folder(folder, index));
    let files = [REPORT_FILE, PLAN_FILE].map(|name| folder.join(name));
    for path in cells.chain(files).filter(|path| path.exists()) {
        launch::await_earlier(&path);
        let moved = aside.join(path.file_name().unwrap_or_default());
        fs::rename(&path, moved).map_err(|error| cannot_write(folder, &error))?;
    }
    note(format_args!(
        "{changed} has changed since the earlier launches, so the study starts afresh; they are kept in {}",
        aside.display()
    ));
    Ok(())
}

fn cell_with_records(folder: &Path) -> Option<PathBuf> {
    let entries = fs::read_dir(folder).ok()?.flatten();
    entries
        .filter(|entry| entry.file_name().to_string_lossy().starts_with("cell-"))
        .map(|entry| entry.path())
        .filter(|cell| gctest_files::json_files(cell).is_ok_and(|files| !files.is_empty()))
        .min()
}
