use std::path::PathBuf;

use gctest_analysis::{Checklist, Launches, Requirement, Versioned};
use gctest_program::{Exit, Failure};
use gctest_study::records;

use crate::output;
use crate::output_file::Content;

const EXAMPLES: &str = "\
Examples:
  gctest check run.json --require 'p99<8ms,paused<2%,memory<120MiB'
  gctest check results/ --require 'missed=0' --median --junit gc.xml

Exit status: 1 if a goal is not met, or a launch did not complete, is partial or failed its audit; else 0.";

/// Hold records against absolute goals
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Records, traces or recordings, or folders of them
    #[arg(required = true, value_name = "RECORD")]
    paths: Vec<PathBuf>,
    /// The goals, in quotes, such as 'p99<8ms,memory<120MiB'; repeatable
    #[arg(long, required = true, value_name = "GOALS")]
    require: Vec<String>,
    /// Hold only the median launch of each folder to the goals, not every launch
    #[arg(long)]
    median: bool,
    /// Take only this scenario's records, from folders that hold several
    #[arg(long, value_name = "NAME")]
    scenario: Option<String>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    /// Also write a JUnit report, with a test for each goal
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

impl Args {
    pub fn run(self) -> Result<Exit, Failure> {
        let mut sets = Vec::new();
        for path in &self.paths {
            let found = records::of_scenario(path, self.scenario.as_deref())?;
            // A median over different work would mean nothing.
            let workloads = gctest_analysis::grouping::by_workload(found);
            let several = workloads.len() > 1;
            sets.extend(workloads.into_iter().map(|launches| {
                let which =
                    several.then(|| format!(" ({})", gctest_analysis::grouping::name(&launches)));
                Launches::new(
                    format!("{}{}", path.display(), which.unwrap_or_default()),
                    launches,
                )
            }));
        }
        let all: Vec<_> = sets.iter().flat_map(Launches::records).collect();
        let goals = Requirement::list(&self.require.join(","), &all).map_err(Failure::bad_input)?;
        let checklist = Checklist::new(sets, &goals, self.median).map_err(Failure::bad_input)?;
        if self.json {
            checklist.warnings.iter().for_each(output::warn);
            output::json(&Versioned::new(&checklist))?;
        } else {
            output::text(gctest_report::full::checklist(&checklist).to_text())?;
        }
        if let Some(path) = &self.junit {
            let report = gctest_report::checklist_to_junit(&checklist).map_err(Failure::failed)?;
            Content::Report.save(path, &report)?;
        }
        Ok(if checklist.met {
            Exit::Done
        } else {
            Exit::Failed
        })
    }
}
