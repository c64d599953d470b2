use clap::{ArgAction, value_parser};
use gctest_analysis::MAX_LAUNCHES;
use gctest_program::{Exit, Failure};
use gctest_report::full::Report;
use gctest_study::{Sweep, names};

use super::gate::{FailOn, Gate, Margin};
use super::grid::{self, ConditionLists, ThreadCounts};
use super::study::StudyArgs;
use crate::args::SubjectArgs;

const EXAMPLES: &str = "\
--threads and a scenario's own options take lists too. Every combination is run.

Examples:
  gctest sweep --gc gen0size=default,4MiB,64MiB --gc concurrent=on,off
  gctest sweep --dotnet old/dotnet,new/dotnet --out ab   then: gctest compare ab/cell-1 ab/cell-2
  gctest sweep --param build=old,new --gc server=off,on -- dotnet '{build}/app.dll'";

/// Try a grid of GC settings, runtimes and options, and rank them
#[derive(clap::Args)]
#[command(
    after_help = EXAMPLES,
    mut_arg("threads", |threads| threads.value_delimiter(',').action(ArgAction::Append)),
)]
pub struct Args {
    #[command(flatten)]
    lists: ConditionLists,
    /// Launches of each cell [default: the fewest that can decide, from 6]
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = value_parser!(u16).range(1..=MAX_LAUNCHES as i64))]
    launches: Option<u16>,
    /// The metric to rank by, such as pause or memory [default: the first --gain, else time; for a run of a fixed length, missed, a --cost or pause]
    #[arg(long, value_name = "METRIC")]
    rank_by: Option<String>,
    #[command(flatten)]
    margin: Margin,
    #[command(flatten)]
    gate: Gate,
    #[command(flatten)]
    study: StudyArgs,
    // Before the workload, which takes `--threads` out of the matches.
    #[command(flatten)]
    thread_counts: ThreadCounts,
    #[command(flatten)]
    subject: SubjectArgs,
}

impl Args {
    pub fn run(self) -> Result<Exit, Failure> {
        let grid = grid::grid(&self.subject, &self.thread_counts, &self.lists)?;
        let sweep = Sweep {
            steps: grid.steps(),
            cells: grid.cells()?,
            launches: self.launches.map(usize::from),
            rank_by: self.rank_by,
            metrics: self.gate.metric.clone(),
            margin: self.margin.share,
        };
        let report = self.study.conduct("launches", |place| sweep.run(place))?;
        let Report::Ranking(ranking) = &report else {
            unreachable!("a sweep is reported as a ranking");
        };
        let (sets, verdicts) = (report.launches(), Vec::from_iter(ranking.verdicts()));
        names::metrics(&self.gate.metric, &sets)?;
        Ok(self.gate.exit(FailOn::Failed, &verdicts, &sets))
    }
}
