use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::value_parser;
use gctest_analysis::min_heap::{self, Boundary};
use gctest_analysis::units::bytes;
use gctest_analysis::{HeapSearch, Probe};
use gctest_record::{Record, SettingVerdict, Status};
use gctest_settings::Setting;

use super::folder::Folder;
use super::study::{Cell, Question, Study, holds_study};
use super::{grid, rounds};
use crate::args::{ConditionArgs, SubjectArgs};
use crate::exit::{Exit, Failure};
use crate::launch::prepare_folder;
use crate::output;

const LIMIT_KEY: &str = "heaphardlimit";
/// A launch that takes this many times as long as one without a limit is thrashing.
const TIMEOUT_FACTOR: u32 = 10;
const LEAST_TIMEOUT: Duration = Duration::from_secs(10);

const EXAMPLES: &str = "\
Examples:
  gctest min-heap --iterations 3
  gctest min-heap frames --gc conservememory=5 --step 4MiB --multiples 1.5,3
  gctest min-heap --step 8MiB -- dotnet app.dll input.csv";

/// Find the smallest heap limit at which a run completes, and what more memory buys
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The grid of limits to try
    #[arg(long, value_name = "SIZE", default_value = "1MiB", value_parser = parse_size)]
    step: u64,
    /// A limit that is too small [default: one step]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    min: Option<u64>,
    /// A limit that is enough [default: twice the peak memory of a launch with no limit]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    max: Option<u64>,
    /// The multiples of the minimum to measure
    #[arg(long, value_name = "M1,M2", value_delimiter = ',', default_value = "1,1.5,2,3", value_parser = parse_multiple)]
    multiples: Vec<f64>,
    /// Launches at each limit; all must complete
    #[arg(long, value_name = "N", default_value_t = 3, allow_negative_numbers = true, value_parser = value_parser!(u16).range(1..=100))]
    launches: u16,
    /// A launch that takes longer has too small a heap [default: 10 times a launch with no limit]
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true, value_parser = value_parser!(u32).range(1..))]
    timeout: Option<u32>,
    #[command(flatten)]
    conditions: ConditionArgs,
    /// The folder for the results [default: a new one in /tmp]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    subject: SubjectArgs,
}

fn parse_size(text: &str) -> Result<u64, gctest_settings::SettingError> {
    format!("{LIMIT_KEY}={text}")
        .parse::<Setting>()
        .map(|setting| setting.value())
}

fn parse_multiple(text: &str) -> Result<f64, &'static str> {
    let multiple = text.trim().trim_end_matches(['x', '×']).parse().ok();
    multiple
        .filter(|multiple| (1.0..=100.0).contains(multiple))
        .ok_or("it takes a number from 1 to 100")
}

impl Args {
    pub fn run(self) -> Result<Exit, Failure> {
        let unlimited = self.check()?;
        let folder = Folder::claim(self.out.as_deref(), "min-heap")?;
        if holds_study(&folder.path) {
            return Err(Failure::bad_input(format!(
                "{} holds earlier results; choose another folder with --out",
                folder.path.display()
            )));
        }
        let probes_folder = folder.path.join("probes");
        prepare_folder(&probes_folder)?;

        output::note(format_args!(
            "launching once with no limit; the probes go to {}",
            probes_folder.display()
        ));
        let started = Instant::now();
        let reference = rounds::launch_cell(&unlimited, &probes_folder, None, &mut |_| {})?.record;
        if reference.status != Status::Completed {
            return Err(Failure::failed(format!(
                "the run does not complete even with no limit. {}",
                gctest_report::outcome(&reference)
            )));
        }
        let timeout = self.timeout.map_or(
            (started.elapsed() * TIMEOUT_FACTOR).max(LEAST_TIMEOUT),
            |seconds| Duration::from_secs(seconds.into()),
        );
        let enough = self.max.or(reference.peak_rss_bytes.map(|peak| 2 * peak));
        let enough = enough
            .ok_or_else(|| Failure::failed("the peak memory could not be measured; give --max"))?;
        let search = self.search(&unlimited, &probes_folder, enough, timeout)?;

        let study = self.study(unlimited, search)?;
        folder.save(&study)?;
        rounds::run(
            &study.cells,
            &folder.path,
            self.launches.into(),
            Some(timeout),
        )?;
        folder
            .publish(&study.findings(&folder.path)?, self.json)
            .map(|()| Exit::Done)
    }

    /// The cell with no limit, if the options fit together.
    fn check(&self) -> Result<Cell, Failure> {
        let mut conditions = self.conditions.conditions()?;
        let is_limit = |name: &str| {
            Setting::key_for(name)
                .ok()
                .filter(|key| key.starts_with(LIMIT_KEY))
        };
        let mut given = conditions
            .settings
            .iter()
            .map(Setting::key)
            .chain(conditions.variables.keys().cloned());
        if let Some(name) = given.find(|name| is_limit(name).is_some()) {
            return Err(Failure::bad_input(format!(
                "{name}: min-heap sets the heap limit itself; bound it with --min and --max"
            )));
        }
        // An inherited limit would stay in the row that has none, or outrank ours.
        let inherited = conditions.environment().into_keys();
        conditions.default_settings = inherited.filter_map(|name| is_limit(&name)).collect();
        if self
            .max
            .is_some_and(|max| max <= self.min.unwrap_or(self.step))
        {
            return Err(Failure::bad_input(
                "--max must be more than --min, which is one --step unless given",
            ));
        }
        let cell = grid::cell("no limit".into(), &self.subject, conditions)?;
        if !cell.configuration.subject.has_collector() {
            return Err(Failure::bad_input(
                "--heap native has no collector, and so no heap limit",
            ));
        }
        Ok(cell)
    }

    fn search(
        &self,
        unlimited: &Cell,
        out: &Path,
        enough: u64,
        timeout: Duration,
    ) -> Result<HeapSearch, Failure> {
        let lower = (self.min.unwrap_or(0) / self.step).max(1);
        let upper = enough.div_ceil(self.step).max(lower + 1);
        let mut probes = Vec::new();
        let boundary = min_heap::search(lower, upper, |steps| {
            let probe = self.probe(unlimited, steps * self.step, out, timeout)?;
            output::note(format_args!(
                "{}: {}",
                bytes(probe.limit_bytes),
                probe.failure.as_deref().unwrap_or("completed")
            ));
            let passed = probe.failure.is_none();
            probes.push(probe);
            Ok::<_, Failure>(passed)
        })?;
        match boundary {
            Boundary::Found { passes, flaky } => Ok(HeapSearch {
                minimum_bytes: passes * self.step,
                step_bytes: self.step,
                flaky,
                probes,
            }),
            Boundary::LowerBoundPasses => Err(Failure::failed(format!(
                "the run completes even in {}; lower --min or --step",
                bytes(lower * self.step)
            ))),
            Boundary::UpperBoundFails => Err(Failure::failed(format!(
                "the run does not complete in {}; raise --max",
                bytes(upper * self.step)
            ))),
        }
    }

    fn probe(
        &self,
        unlimited: &Cell,
        limit_bytes: u64,
        out: &Path,
        timeout: Duration,
    ) -> Result<Probe, Failure> {
        let cell = limited(unlimited, limit_bytes, String::new())?;
        let mut probe = Probe {
            limit_bytes,
            completed: 0,
            failure: None,
        };
        while probe.failure.is_none() && probe.completed < self.launches.into() {
            let launch = || rounds::launch_cell(&cell, out, Some(timeout), &mut |_| {});
            let mut record = launch()?.record;
            // One slow or failed launch may have another cause, and would lead the search astray.
            if record.status == Status::Cancelled
                || record.status == Status::Failed && record.app.is_some()
            {
                record = launch()?.record;
            }
            probe.failure = why_too_small(&record, limit_bytes)?;
            probe.completed += u32::from(probe.failure.is_none());
        }
        Ok(probe)
    }

    fn study(&self, unlimited: Cell, search: HeapSearch) -> Result<Study, Failure> {
        let (mut cells, mut limits) = (Vec::new(), Vec::new());
        for multiple in &self.multiples {
            let limit = (search.minimum_bytes as f64 * multiple).round() as u64;
            cells.push(limited(&unlimited, limit, format!("{multiple}× minimum"))?);
            limits.push(Some(limit));
        }
        cells.push(unlimited);
        limits.push(None);
        Ok(Study {
            cells,
            question: Question::MinHeap { search, limits },
        })
    }
}

fn limited(unlimited: &Cell, limit_bytes: u64, label: String) -> Result<Cell, Failure> {
    let mut cell = Cell {
        label,
        ..unlimited.clone()
    };
    let conditions = &mut cell.configuration.conditions;
    conditions.default_settings.retain(|key| key != LIMIT_KEY);
    conditions.settings.push(
        format!("{LIMIT_KEY}={limit_bytes}")
            .parse()
            .map_err(Failure::bad_input)?,
    );
    Ok(cell)
}

/// A program may catch its `OutOfMemoryException`, and then only its exit status tells.
fn program_failed(record: &Record) -> bool {
    let exit_code = record.app.as_ref().and_then(|app| app.exit_code);
    record.status == Status::Failed
        && record.gc.is_some()
        && exit_code.is_some_and(|code| (1..128).contains(&code))
}

/// `None` if the launch completed. Fails where going on would give a wrong minimum.
fn why_too_small(record: &Record, limit_bytes: u64) -> Result<Option<String>, Failure> {
    let limit = bytes(limit_bytes);
    if let Some(ignored) = record
        .settings
        .iter()
        .find(|setting| setting.name == LIMIT_KEY && setting.verdict == SettingVerdict::Ignored)
    {
        return Err(Failure::failed(format!(
            "the heap limit did not take effect\n  asked for {limit}, but {}\n  min-heap needs a runtime that honours GCHeapHardLimit; without one, `gctest sweep --rank-by memory` finds the settings that use least",
            ignored.note
        )));
    }
    match record.status {
        Status::Completed => Ok(None),
        Status::OutOfMemory => Ok(Some("ran out of memory".into())),
        Status::Cancelled => Ok(record.error.clone()),
        Status::Failed if program_failed(record) => Ok(record.error.clone()),
        Status::Failed | Status::Running => Err(Failure::failed(format!(
            "the launch {} with a limit of {limit} ended for another reason than the limit, so the search stops. {}",
            record.id,
            gctest_report::outcome(record)
        ))),
    }
}
