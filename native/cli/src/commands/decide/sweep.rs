use std::path::{Path, PathBuf};

use clap::{ArgAction, value_parser};
use gctest_analysis::{Goal, Launches, MAX_LAUNCHES, RankingOptions, metric};
use gctest_report::full::Report;

use super::folder::Folder;
use super::gate::{self, FailOn, Gate};
use super::grid::{self, ConditionLists, ThreadCounts};
use super::study::{Question, Study, cell_folder, holds_study};
use super::{Margin, rounds};
use crate::args::SubjectArgs;
use crate::exit::{Exit, Failure};

const EXAMPLES: &str = "\
--gc, --env, --dotnet, --runtime, --threads and a scenario's own options take lists, and every combination is run.

Examples:
  gctest sweep --gc gen0size=default,4MiB,64MiB --gc concurrent=on,off
  gctest sweep --dotnet old/dotnet,new/dotnet --out ab   then: gctest compare ab/cell-1 ab/cell-2
  gctest sweep --param build=old,new --gc server=off,on -- dotnet {build}/app.dll";

/// Try a grid of GC settings, runtimes and options, and rank them
#[derive(clap::Args)]
#[command(
    after_help = EXAMPLES,
    after_long_help = format!("GC settings:\n{}\n\n{EXAMPLES}", gctest_settings::help()),
    mut_arg("threads", |threads| threads.value_delimiter(',').action(ArgAction::Append)),
)]
pub struct Args {
    #[command(flatten)]
    lists: ConditionLists,
    /// Launches of each cell [default: the fewest that can decide, and at least 6]
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = value_parser!(u16).range(1..=MAX_LAUNCHES as i64))]
    launches: Option<u16>,
    /// The cost that decides the rank, such as pause, paused or memory [default: time; for frames, missed; for a command with --seconds, pause]
    #[arg(long, value_name = "METRIC")]
    rank_by: Option<String>,
    #[command(flatten)]
    margin: Margin,
    #[command(flatten)]
    gate: Gate,
    /// The folder for the results; an unfinished sweep in it is resumed [default: a new one in /tmp]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print the ranking as JSON
    #[arg(long)]
    json: bool,
    // Before the workload, which takes `--threads` out of the matches.
    #[command(flatten)]
    thread_counts: ThreadCounts,
    #[command(flatten)]
    subject: SubjectArgs,
}

impl Args {
    pub fn run(self) -> Result<Exit, Failure> {
        let grid = grid::grid(&self.subject, &self.thread_counts, &self.lists)?;
        let (steps, cells) = (grid.steps(), grid.cells()?);
        if cells.len() < 2 {
            return Err(Failure::bad_input(
                "a sweep needs two or more values of something, such as --gc gen0size=default,4MiB",
            ));
        }
        let subject = &cells[0].configuration.subject;
        let typed: Vec<_> = self.gate.metric.iter().chain(&self.rank_by).collect();
        let is_timed = subject.is_timed();
        let mut options = match self.options(&[], is_timed) {
            Err(_)
                if typed
                    .iter()
                    .any(|typed| gate::may_be_measurement(typed, subject)) =>
            {
                RankingOptions::default()
            }
            options => options?,
        };
        let folder = Folder::claim(self.out.as_deref(), "sweep")?;
        let path = folder.path.display();
        if holds_study(&folder.path) && !Study::load(&folder.path)?.has_cells(&cells) {
            return Err(Failure::bad_input(format!(
                "{path} holds another sweep; repeat its options to resume it, or choose another folder with --out"
            )));
        }
        let needs_launch = !typed.is_empty();
        let mut study = Study {
            cells,
            question: Question::Sweep(options.clone()),
        };
        let resumable = |failure| folder.resumable(failure);
        if needs_launch {
            folder.save(&study)?;
            let first = first_launch(&study, &folder.path).map_err(resumable)?;
            options = self.options(&[&first], is_timed)?;
        }
        options.steps = steps;
        let launches = self
            .launches
            .map_or(options.launches_for(study.cells.len()), usize::from);
        study.question = Question::Sweep(options);
        folder.save(&study)?;
        rounds::run(&study.cells, &folder.path, launches, None).map_err(resumable)?;

        let findings = study.findings(&folder.path)?;
        folder.publish(&findings, self.json)?;
        let Report::Ranking(ranking) = &findings else {
            unreachable!("a sweep is reported as a ranking");
        };
        let sets = findings.launches();
        self.gate.metrics(&sets)?;
        Ok(self
            .gate
            .exit(FailOn::Failed, &Vec::from_iter(ranking.verdicts()), &sets))
    }

    fn options(&self, sets: &[&Launches], is_timed: bool) -> Result<RankingOptions, Failure> {
        let rank_by = self
            .rank_by
            .as_ref()
            .map(|typed| gate::cost("--rank-by", typed, sets));
        let (goal, rank_by) = match rank_by.transpose()?.as_deref() {
            Some(metric::WALL | metric::MISSED_FRAMES) => (Goal::Time, None),
            Some(metric::PAUSE_MAX) => (Goal::Pause, None),
            Some(metric::PEAK_RSS) => (Goal::Memory, None),
            other if is_timed => (Goal::Pause, other.map(String::from)),
            other => (Goal::Time, other.map(String::from)),
        };
        Ok(RankingOptions {
            goal,
            rank_by,
            metrics: self.gate.metrics(sets)?,
            steps: Vec::new(),
            margin: self.margin.share,
        })
    }
}

/// Only a launch shows which metrics there are, so one is made before all the others.
fn first_launch(study: &Study, folder: &Path) -> Result<Launches, Failure> {
    let (cell, folder) = (&study.cells[0], cell_folder(folder, 0));
    if rounds::finished(cell, &folder)?.is_empty() {
        rounds::launch_cell(cell, &folder, None, &mut |_| {})?;
    }
    Ok(Launches::new(&cell.label, rounds::finished(cell, &folder)?))
}
