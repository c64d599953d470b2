//! The launches of a tuning: kept in its folder, and made only while its time lasts.

use std::time::{Duration, Instant};

use gctest_analysis::{Launch, Launches, order};
use gctest_record::{Record, Status};
use gctest_settings::Setting;

use crate::commands::decide::folder::Folder;
use crate::commands::decide::rounds;
use crate::commands::decide::study::{Cell, Study, cell_folder};
use crate::exit::Failure;
use crate::progress::Progress;

/// The start of the label of a cell that confirms.
pub const FRESH: &str = "fresh: ";
pub const DEFAULTS: &str = "defaults";
/// A candidate is ended once it has taken this many times as long as the defaults, and a little more.
const SLOWEST: u32 = 5;
const PATIENCE: Duration = Duration::from_secs(5);
/// A launch is begun only if there is time for one this much longer than usual.
const ROOM: f64 = 1.25;
/// For the progress bar: about how many launches a search takes.
const USUAL_SEARCH: usize = 30;

pub enum Stop {
    OutOfTime,
    Failed(Failure),
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

pub struct Lab<'a> {
    pub study: Study,
    folder: &'a Folder,
    /// The finished launches of each cell, oldest first.
    launches: Vec<Vec<Launch>>,
    started: Instant,
    budget: Duration,
    /// Launches a side to confirm with.
    rounds: usize,
    /// What a launch takes beyond its measured time.
    overhead: Duration,
    progress: Progress,
    /// Launches made or found so far, and how many there will probably be.
    steps: (usize, usize),
}

impl<'a> Lab<'a> {
    /// The first cell of `study` is the defaults.
    pub fn open(
        study: Study,
        folder: &'a Folder,
        budget: Duration,
        rounds: usize,
    ) -> Result<Self, Failure> {
        let started = Instant::now();
        folder.save(&study)?;
        let finished = |(index, cell)| rounds::finished(cell, &cell_folder(&folder.path, index));
        Ok(Self {
            launches: study
                .cells
                .iter()
                .enumerate()
                .map(finished)
                .collect::<Result<_, _>>()?,
            study,
            folder,
            started,
            budget,
            rounds,
            overhead: Duration::ZERO,
            progress: Progress::new("tuning"),
            steps: (0, USUAL_SEARCH + 2 * rounds),
        })
    }

    pub fn launch_count(&self) -> usize {
        self.launches.iter().map(Vec::len).sum()
    }

    pub fn set(&self, cell: usize) -> Launches {
        Launches::new(
            &self.study.cells[cell].label,
            self.launches[cell].iter().cloned(),
        )
    }

    /// The search's launch of this number, made now unless the folder has it. Leaves time to confirm.
    pub fn trial(&mut self, settings: &[Setting], number: usize) -> Result<Record, Stop> {
        let label = label(settings);
        if self
            .find(&label)
            .is_none_or(|cell| self.launches[cell].len() <= number)
        {
            let usual = self.usual(0);
            let reserve = usual
                .mul_f64(2.0 * self.rounds as f64 * ROOM)
                .min(self.budget / 2);
            let left = self.left().saturating_sub(reserve);
            if left <= usual.mul_f64(ROOM) {
                return Err(Stop::OutOfTime);
            }
            let cell = self.cell(label.clone(), settings)?;
            let too_slow = (cell > 0).then(|| usual * SLOWEST + PATIENCE);
            self.launch(cell, left, too_slow)?;
        }
        self.steps.0 += 1;
        self.steps.1 = self.steps.1.max(self.steps.0 + 2 * self.rounds + 2);
        let cell = self.cell(label, settings)?;
        Ok(self.launches[cell][number].record.clone())
    }

    /// The cells for fresh launches of the defaults, and of these settings.
    pub fn pair(&mut self, settings: &[Setting]) -> Result<[usize; 2], Failure> {
        let own = label(settings);
        Ok([
            self.cell(format!("{FRESH}{DEFAULTS}, against {own}"), &[])?,
            self.cell(format!("{FRESH}{own}"), settings)?,
        ])
    }

    /// Brings both cells up to `rounds` launches, in turns.
    pub fn confirm(&mut self, pair: [usize; 2], rounds: usize) -> Result<(), Stop> {
        for round in 0..rounds {
            let turns = order::round(2, round, 0).into_iter().map(|side| pair[side]);
            let due: Vec<_> = turns
                .filter(|&cell| self.launches[cell].len() <= round)
                .collect();
            if self.left() < due.iter().map(|&cell| self.usual(cell)).sum::<Duration>() {
                return Err(Stop::OutOfTime);
            }
            self.steps.1 = self.steps.0 + 2 * (rounds - round);
            for cell in due {
                self.launch(cell, self.left(), None)?;
                self.steps.0 += 1;
            }
        }
        Ok(())
    }

    /// Moves the defaults' failed first launch aside, so that the next try does not find it.
    pub fn forget_first(&mut self) -> Result<(), Failure> {
        let launch = self.launches[0].remove(0);
        rounds::set_aside(launch.name.as_ref(), "failed", "it did not complete")
    }

    pub fn finish(mut self) -> Study {
        self.progress.show(1.0);
        self.study
    }

    fn left(&self) -> Duration {
        self.budget.saturating_sub(self.started.elapsed())
    }

    /// How long the cell's latest launch took; failing that, the defaults'.
    fn usual(&self, cell: usize) -> Duration {
        let latest = |cell: usize| self.launches[cell].last()?.record.wall_ns;
        self.overhead + Duration::from_nanos(latest(cell).or(latest(0)).unwrap_or(0))
    }

    fn find(&self, label: &str) -> Option<usize> {
        self.study.cells.iter().position(|cell| cell.label == label)
    }

    fn cell(&mut self, label: String, settings: &[Setting]) -> Result<usize, Failure> {
        if let Some(index) = self.find(&label) {
            return Ok(index);
        }
        let mut configuration = self.study.cells[0].configuration.clone();
        configuration
            .conditions
            .settings
            .extend_from_slice(settings);
        let (index, cell) = (
            self.launches.len(),
            Cell {
                label,
                configuration,
            },
        );
        self.launches.push(rounds::finished(
            &cell,
            &cell_folder(&self.folder.path, index),
        )?);
        self.study.cells.push(cell);
        self.folder.save(&self.study).map(|()| index)
    }

    /// A launch that outlasts `too_slow` counts against its cell. One that outlasts `left` is only cut short.
    fn launch(
        &mut self,
        index: usize,
        left: Duration,
        too_slow: Option<Duration>,
    ) -> Result<(), Stop> {
        let (cell, folder) = (
            &self.study.cells[index],
            cell_folder(&self.folder.path, index),
        );
        let timeout = too_slow.map_or(left, |limit| limit.min(left));
        let (started, (done, all)) = (Instant::now(), self.steps);
        let mut show = |fraction: f64| {
            let of_time = self.started.elapsed().div_duration_f64(self.budget);
            let of_launches = (done as f64 + fraction) / all as f64;
            self.progress.show(of_time.max(of_launches).min(0.99));
        };
        show(0.0);
        let launch = rounds::launch_cell(cell, &folder, Some(timeout), &mut show)?;
        if launch.record.status == Status::Cancelled && timeout == left {
            rounds::set_aside(
                launch.name.as_ref(),
                rounds::INTERRUPTED_FOLDER,
                "the time budget ran out",
            )?;
            return Err(Stop::OutOfTime);
        } else if let Some(wall_ns) = launch.record.wall_ns {
            self.overhead = started
                .elapsed()
                .saturating_sub(Duration::from_nanos(wall_ns));
        }
        self.launches[index].push(launch);
        Ok(())
    }
}

fn label(settings: &[Setting]) -> String {
    match settings {
        [] => DEFAULTS.into(),
        _ => Vec::from_iter(settings.iter().map(Setting::to_string)).join(" "),
    }
}
