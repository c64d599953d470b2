use std::path::PathBuf;

use gctest_analysis::{CompareOptions, Comparison, Goal, Launch, Launches, Ranking, grouping};
use gctest_report::full::{self, Report};

use super::study::{Study, holds_study};
use super::{Margin, records, write_file};
use crate::exit::{Exit, Failure};
use crate::output;

const EXAMPLES: &str = "\
Examples:
  gctest report run.json -o run.html            one launch
  gctest report before/ after/ -o change.html   a comparison: two sides with the same workload
  gctest report sweep/ -o sweep.csv             the folder of a sweep or of min-heap";

/// Write records, a comparison or a sweep as HTML, text or CSV
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Records, or folders of them
    #[arg(required = true, value_name = "RECORD")]
    paths: Vec<PathBuf>,
    /// The file to write, ending in .html, .txt or .csv [default: text on standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    margin: Margin,
}

type Render = fn(&[Report]) -> Result<Vec<u8>, Failure>;

impl Args {
    pub fn run(self) -> Result<Exit, Failure> {
        let Some(path) = &self.output else {
            return output::text(full::combined(&self.findings()?).to_text()).map(|()| Exit::Done);
        };
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let render: Render = match extension.to_str() {
            Some("html" | "htm") => |findings| Ok(full::combined(findings).to_html().into()),
            Some("txt") => |findings| Ok(full::combined(findings).to_text().into()),
            Some("csv") => |findings| {
                let sets: Vec<_> = findings.iter().flat_map(Report::launches).collect();
                gctest_report::to_csv(&sets).map_err(Failure::failed)
            },
            _ => {
                return Err(Failure::bad_input(format!(
                    "{} must end in .html, .txt or .csv, which gives its format",
                    path.display()
                )));
            }
        };
        write_file(path, &render(&self.findings()?)?).map(|()| Exit::Done)
    }

    fn findings(&self) -> Result<Vec<Report>, Failure> {
        if let [path] = &self.paths[..]
            && holds_study(path)
        {
            return Ok(vec![Study::load(path)?.findings(path)?]);
        }
        let loaded: Vec<_> = self
            .paths
            .iter()
            .map(|path| records::load(path))
            .collect::<Result<_, _>>()?;
        if let Some(comparison) = self.comparison(&loaded) {
            return Ok(vec![Report::Comparison(Box::new(comparison))]);
        }
        let workloads = grouping::by_workload(loaded.concat())
            .into_iter()
            .map(|launches| {
                let mut cells = grouping::by_conditions(launches);
                match cells.len() {
                    1 => Report::Launches(cells.remove(0)),
                    _ => Report::Ranking(Ranking::new(cells, Goal::Time, self.margin.share)),
                }
            });
        Ok(workloads.collect())
    }

    /// Two paths make a comparison if `compare` would take them, unless they are just two like launches.
    fn comparison(&self, loaded: &[Vec<Launch>]) -> Option<Comparison> {
        let [a, b] = loaded else {
            return None;
        };
        let side = |index: usize| {
            Launches::new(
                self.paths[index].display().to_string(),
                loaded[index].clone(),
            )
        };
        let options = CompareOptions {
            margin: self.margin.share,
            allow_different_work: false,
        };
        let comparison = Comparison::new(side(0), side(1), options).ok()?;
        (a.len() + b.len() > 2 || !comparison.differences.is_empty()).then_some(comparison)
    }
}
