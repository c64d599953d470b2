use std::path::PathBuf;

use clap::{ArgAction, ValueEnum, value_parser};
use gctest_analysis::{Goal, MAX_LAUNCHES, Ranking};

use super::folder::Folder;
use super::grid::{self, ConditionLists, ThreadCounts};
use super::study::{Question, Study, holds_study};
use super::{Margin, rounds};
use crate::args::SubjectArgs;
use crate::exit::{Exit, Failure};

const EXAMPLES: &str = "\
--gc, --env, --dotnet, --runtime, --threads and a scenario's own options take lists, and every combination is run.

Examples:
  gctest sweep --gc gen0size=default,4MiB,64MiB --gc concurrent=on,off
  gctest sweep --dotnet old/dotnet,new/dotnet --out ab   then: gctest compare ab/cell-1 ab/cell-2
  gctest sweep --param build=old,new --gc server=off,on -- dotnet {build}/app.dll";

#[derive(Clone, Copy, ValueEnum)]
enum RankBy {
    /// Time; for frames, missed frames
    Time,
    /// The longest pause
    Pause,
    /// Peak resident memory
    Memory,
}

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
    /// What decides the rank [default: time; for a command with --seconds, pause]
    #[arg(long, value_enum, ignore_case = true, value_name = "GOAL")]
    rank_by: Option<RankBy>,
    #[command(flatten)]
    margin: Margin,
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
        let cells = grid::cells(&self.subject, &self.thread_counts, &self.lists)?;
        if cells.len() < 2 {
            return Err(Failure::bad_input(
                "a sweep needs two or more values of something, such as --gc gen0size=default,4MiB",
            ));
        }
        let folder = Folder::claim(self.out.as_deref(), "sweep")?;
        let path = folder.path.display();
        if holds_study(&folder.path) && !Study::load(&folder.path)?.has_cells(&cells) {
            return Err(Failure::bad_input(format!(
                "{path} holds another sweep; repeat its options to resume it, or choose another folder with --out"
            )));
        }
        let launches = self
            .launches
            .map_or(Ranking::launches_for(cells.len()), usize::from);
        let goal = match self.rank_by {
            None if cells[0].configuration.subject.is_timed() => Goal::Pause,
            None | Some(RankBy::Time) => Goal::Time,
            Some(RankBy::Pause) => Goal::Pause,
            Some(RankBy::Memory) => Goal::Memory,
        };
        let study = Study {
            cells,
            question: Question::Sweep {
                goal,
                margin: self.margin.share,
            },
        };
        folder.save(&study)?;
        rounds::run(&study.cells, &folder.path, launches, None).map_err(|failure| Failure {
            message: format!("{}\nThe finished launches are kept. To resume, run the same command with --out {path}", failure.message),
            ..failure
        })?;

        let findings = study.findings(&folder.path)?;
        folder.publish(&findings, self.json)?;
        let completed = findings.launches().iter().all(|cell| cell.all_completed());
        Ok(if completed { Exit::Done } else { Exit::Failed })
    }
}
