use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use gctest_analysis::{CompareOptions, Comparison, Goal, Launch, Launches, Ranking, grouping};
use gctest_program::{Exit, Failure};
use gctest_report::full::{self, Report};
use gctest_study::records;

use super::gate::Margin;
use crate::args::SymbolsArgs;
use crate::output;
use crate::output_file::Content;

const EXAMPLES: &str = "\
Examples:
  gctest report run.json --open                 one launch, in the browser
  gctest report run.json -o run.trace.json      its pauses, for Perfetto
  gctest report run.json -o a.speedscope.json   its allocation stacks
  gctest report before/ after/ -o change.md     a comparison: two sides with the same workload
  gctest report sweep/ -o sweep.csv             the folder of sweep, tune or min-heap";

/// Write records, a comparison or a sweep as HTML, Markdown, text, CSV or a trace
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Records, or folders of them
    #[arg(required = true, value_name = "RECORD")]
    paths: Vec<PathBuf>,
    /// The file to write, ending in .html, .md, .txt, .csv, .trace.json or .speedscope.json [default: text on standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Show the page in the browser: $BROWSER, or else the system's own
    #[arg(long)]
    open: bool,
    /// Also print the figures that have no verdict
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    margin: Margin,
    #[command(flatten)]
    symbols: SymbolsArgs,
}

type Render = fn(&[Report]) -> Result<Vec<u8>, Failure>;

const PAGE: Render = |reports| Ok(full::combined(reports).to_html().into());
/// Each ending of a file's name, with its format.
const FORMATS: [(&str, Render); 7] = [
    (".html", PAGE),
    (".htm", PAGE),
    (".txt", |reports| {
        Ok(full::combined_without_charts(reports)
            .unfolded(true)
            .to_text()
            .into())
    }),
    (".md", |reports| {
        Ok(full::combined_without_charts(reports).to_markdown().into())
    }),
    (".csv", |reports| {
        gctest_report::to_csv(&launches(reports)).map_err(Failure::failed)
    }),
    (".trace.json", |reports| {
        let mut trace = Vec::new();
        gctest_report::write_trace(&launches(reports), &mut trace).map_err(Failure::failed)?;
        Ok(trace)
    }),
    (".speedscope.json", |reports| {
        let none = "no record has allocation stacks; measure with --allocations";
        gctest_report::to_speedscope(&launches(reports)).ok_or(Failure::bad_input(none))
    }),
];

fn launches(reports: &[Report]) -> Vec<&Launches> {
    reports.iter().flat_map(Report::launches).collect()
}

/// The browser outlives us, and keeps out of our output.
fn open(page: &Path) -> Result<(), Failure> {
    let browser = env::var_os("BROWSER")
        .filter(|name| !name.is_empty())
        .unwrap_or(gctest_system::conventions::OPENER.into());
    let page = std::path::absolute(page).map_err(Failure::failed)?;
    let mut command = Command::new(&browser);
    command
        .arg(&page)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    command.spawn().map(drop).map_err(|error| {
        Failure::failed(format!(
            "cannot start {}: {error}. Open {} yourself, or set BROWSER to your browser's program.",
            browser.display(),
            page.display()
        ))
    })
}

impl Args {
    pub fn run(self) -> Result<Exit, Failure> {
        match &self.output {
            Some(path) => self.write(path)?,
            None if self.open => {
                let page = PAGE(&self.findings()?)?;
                let fresh = tempfile::Builder::new()
                    .prefix("gctest-report-")
                    .suffix(".html")
                    .tempfile();
                let path = fresh.and_then(|file| Ok(file.into_temp_path().keep()?));
                let path = path.map_err(|error| {
                    Failure::failed(format!(
                        "cannot make a file for the page: {error}; name one with -o"
                    ))
                })?;
                Content::Report.save(&path, &page)?;
                open(&path)?;
            }
            None => output::text(
                full::combined_without_charts(&self.findings()?)
                    .unfolded(self.verbose)
                    .to_text(),
            )?,
        }
        Ok(Exit::Done)
    }

    fn write(&self, path: &Path) -> Result<(), Failure> {
        let name = path.to_string_lossy().to_lowercase();
        let refuse = |rule| {
            Err(Failure::bad_input(format!(
                "{} must end in {rule}",
                path.display()
            )))
        };
        let Some((ending, render)) = FORMATS.iter().find(|(ending, _)| name.ends_with(ending))
        else {
            return refuse(
                ".md, .trace.json, .speedscope.json, .html, .txt or .csv, which gives its format",
            );
        };
        if self.open && !ending.starts_with(".htm") {
            return refuse(".html, since --open shows a page");
        }
        Content::Report.save(path, &render(&self.findings()?)?)?;
        if self.open { open(path) } else { Ok(()) }
    }

    fn findings(&self) -> Result<Vec<Report>, Failure> {
        if let [path] = &self.paths[..]
            && gctest_study::holds_study(path)
        {
            return Ok(vec![gctest_study::findings(path)?]);
        }
        let mut loaded: Vec<_> = self
            .paths
            .iter()
            .map(|path| records::load(path))
            .collect::<Result<_, _>>()?;
        let launches = loaded.iter_mut().flatten();
        self.symbols
            .add_lines(launches.map(|launch| &mut launch.record))?;
        if let Some(comparison) = self.comparison(&loaded) {
            return Ok(vec![Report::Comparison(Box::new(super::compare::named(
                comparison,
            )))]);
        }
        let workloads = grouping::by_workload(loaded.into_iter().flatten().collect())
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
