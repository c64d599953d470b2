use std::path::{Path, PathBuf};

use gctest_analysis::{CompareError, CompareOptions, Comparison, Launches};
use gctest_program::{Exit, Failure};
use gctest_study::records;

use super::gate::{FailOn, Gate, Margin};
use crate::output;
use crate::output_file::Content;

const EXAMPLES: &str = "\
Examples:
  gctest compare before/ after/
  gctest compare before/ after/ --margin 10 --junit gc.xml
  gctest compare before/ after/ --metric allocated --fail-on worse,inconclusive

Exit status: 1 if any metric is worse or only the candidate has failed launches, or if a launch is partial
or failed its audit; else 0. --fail-on changes that.";

/// Say whether a candidate is better or worse than a baseline, metric by metric
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The baseline: a record, or a folder of them
    #[arg(value_name = "BASELINE")]
    a: PathBuf,
    /// The candidate
    #[arg(value_name = "CANDIDATE")]
    b: PathBuf,
    #[command(flatten)]
    margin: Margin,
    #[command(flatten)]
    gate: Gate,
    /// Take only this scenario's records, from folders that hold several
    #[arg(long, value_name = "NAME")]
    scenario: Option<String>,
    /// Go on when the sides ran the scenario with different options or profiles
    #[arg(long)]
    allow_different_work: bool,
    /// Print the comparison as JSON
    #[arg(long)]
    json: bool,
    /// Also print the figures that have no verdict
    #[arg(short, long)]
    verbose: bool,
    /// Also write a JUnit report, with a test for each metric
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

impl Args {
    pub fn run(self) -> Result<Exit, Failure> {
        let options = CompareOptions {
            margin: self.margin.share,
            allow_different_work: self.allow_different_work,
        };
        let (a, b) = (self.side(&self.a)?, self.side(&self.b)?);
        let metrics = gctest_study::names::metrics(&self.gate.metric, &[&a, &b])?;
        let comparison = Comparison::of_metrics(a, b, options, &metrics).map_err(with_advice)?;
        let comparison = named(comparison);
        if self.json {
            comparison.warnings.iter().for_each(output::warn);
            output::json(&gctest_analysis::Versioned::new(&comparison))?;
        } else {
            let document = gctest_report::full::comparison(&comparison);
            output::text(document.unfolded(self.verbose).to_text())?;
        }
        if let Some(path) = &self.junit {
            let report = gctest_report::to_junit(&comparison).map_err(Failure::failed)?;
            Content::Report.save(path, &report)?;
        }
        let verdicts = comparison.metrics.iter().map(|change| change.verdict);
        let verdicts: Vec<_> = verdicts.chain([comparison.verdict]).collect();
        let sides = [&comparison.baseline, &comparison.candidate];
        Ok(self.gate.exit(FailOn::Worse, &verdicts, &sides))
    }

    fn side(&self, path: &Path) -> Result<Launches, Failure> {
        let launches = records::of_scenario(path, self.scenario.as_deref())?;
        Ok(Launches::new(path.display().to_string(), launches))
    }
}

/// Two cells of a study go by what it varied, unless that leaves out the runtime.
pub fn named(mut comparison: Comparison) -> Comparison {
    let sides = [&comparison.baseline, &comparison.candidate];
    let is_of_runtimes = comparison
        .differences
        .iter()
        .any(|one| one.what == "runtime");
    let cells = sides.map(|side| gctest_study::cell_of(side.label.as_ref()));
    let [Some((a, first)), Some((b, second))] = cells else {
        return comparison;
    };
    (comparison.baseline.study, comparison.candidate.study) = (first, second);
    if a != b && !a.is_empty() && !b.is_empty() && !is_of_runtimes {
        comparison.names = [a, b];
    }
    comparison
}

fn with_advice(error: CompareError) -> Failure {
    let advice = match error {
        CompareError::MixedSide { .. } => {
            "\nKeep each program or workload in a folder of its own, or pick one with --scenario."
        }
        CompareError::DifferentWork(_) => {
            "\nRun both with the same options. Within one scenario, --allow-different-work goes on."
        }
        _ => "",
    };
    Failure::bad_input(format!("{error}{advice}"))
}
