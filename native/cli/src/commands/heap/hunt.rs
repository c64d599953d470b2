//! Taking snapshots of one target at intervals, and reporting the verdict.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use clap::value_parser;
use gctest_heap::live::{Refusal, Target, Watch};
use gctest_heap::{Census, FEWEST_FOLLOWED, FEWEST_UNFOLLOWED, Naming, Outcome, Verdict};
use gctest_program::{Exit, Failure};
use gctest_record::Stacks;
use gctest_report::units::{bytes, counted, nanos};
use gctest_session::default_folder;
use gctest_system::interrupt;

use super::files::{self, formats_of};
use super::target::warn_of_stop;
use crate::args::{SymbolsArgs, parse_seconds};
use crate::output;
use crate::output_file::Content;

const DEFAULT_INTERVAL: Duration = Duration::from_secs(5);
/// By default, the time that a person has to open some pages with a remote, and to go back.
const PERSONS_INTERVAL: Duration = Duration::from_secs(10);
/// By default, the program runs this many times as long as a snapshot has stopped it.
const RUNS_PER_STOP: u32 = 10;
/// By default, so many more are taken while an array may be about to double again.
const EXTRA_SNAPSHOTS: usize = 2;
const POLL_INTERVAL: Duration = Duration::from_millis(20);

#[derive(clap::Args)]
pub struct HuntArgs {
    /// The time from each snapshot to the next [default: 5, or ten times what one stops the program for]
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true, value_parser = parse_seconds)]
    pub every: Option<u64>,
    /// How many to take [default: 5, and up to 2 more while one is in doubt]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(FEWEST_FOLLOWED as i64..=1000))]
    pub snapshots: Option<u16>,
    /// A file to write too, ending in .html, .md, .txt or .xml for JUnit
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// The folder for the snapshots
    #[arg(long, value_name = "DIR", default_value_os_t = default_folder())]
    pub out: PathBuf,
    /// Print the verdict as JSON, in place of the summary
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    pub symbols: SymbolsArgs,
}

#[derive(Clone, Copy)]
enum Format {
    Page,
    Markdown,
    Text,
    Junit,
}

const FORMATS: [(&str, Format); 5] = [
    ("html", Format::Page),
    ("htm", Format::Page),
    ("md", Format::Markdown),
    ("txt", Format::Text),
    ("xml", Format::Junit),
];

impl HuntArgs {
    /// Refuses what would fail only after the snapshots.
    pub fn check(&self) -> Result<Naming, Failure> {
        formats_of(&self.output, &FORMATS, |_| Content::Report)?;
        self.symbols.naming()
    }

    pub fn interval(&self) -> Duration {
        self.every.map_or(DEFAULT_INTERVAL, Duration::from_millis)
    }

    /// Prints and writes `verdict`. A page explores the last snapshot of the file `last`.
    pub fn report(
        &self,
        verdict: &Verdict,
        last: Option<&Path>,
        naming: &mut Naming,
    ) -> Result<Exit, Failure> {
        match self.json {
            true => output::json(verdict)?,
            false => output::text(verdict.document().to_text())?,
        }
        for (path, format) in formats_of(&self.output, &FORMATS, |_| Content::Report)? {
            let contents = match format {
                Format::Page => {
                    let mut snapshot = None;
                    // A pipe cannot be read again.
                    if let Some(last) = last.filter(|last| last.is_file()) {
                        files::each(last, naming, |found| {
                            snapshot = Some(found);
                            Ok(())
                        })?;
                    }
                    verdict.page(snapshot.map(Census::of).as_ref()).into()
                }
                Format::Markdown => verdict.document().to_markdown().into(),
                Format::Text => verdict.document().to_text().into(),
                Format::Junit => verdict.to_junit().map_err(Failure::failed)?,
            };
            Content::Report.save(&path, &contents)?;
        }
        Ok(match verdict.outcome {
            Outcome::Leak => Exit::Failed,
            Outcome::TooFewSnapshots if interrupt::requested() => Exit::Interrupted,
            _ => Exit::Done,
        })
    }
}

pub struct Hunt<'a> {
    args: &'a HuntArgs,
    naming: Naming,
    watch: Watch,
    folder: PathBuf,
    last_file: Option<PathBuf>,
    due: Instant,
    /// The time that a person has after each snapshot, if one works the program.
    turn: Option<Duration>,
    /// Why it ended early.
    pub refusal: Option<Refusal>,
}

impl<'a> Hunt<'a> {
    /// `args.out` must exist.
    pub fn new(args: &'a HuntArgs, naming: Naming) -> Self {
        Self {
            args,
            naming,
            watch: Watch::default(),
            folder: files::fresh_name(&args.out, "leaks"),
            last_file: None,
            due: Instant::now(),
            turn: None,
            refusal: None,
        }
    }

    /// For an app that has just started, and whose pages a person opens when told to.
    pub fn with_a_person(args: &'a HuntArgs, naming: Naming) -> Self {
        let turn = args.every.map_or(PERSONS_INTERVAL, Duration::from_millis);
        Self {
            due: Instant::now() + turn,
            turn: Some(turn),
            ..Self::new(args, naming)
        }
    }

    /// Forgets the snapshots so far, and takes the first after `delay`.
    pub fn restart(&mut self, delay: Duration) {
        *self = Self {
            due: Instant::now() + delay,
            ..Self::new(self.args, std::mem::take(&mut self.naming))
        };
    }

    pub fn taken(&self) -> usize {
        self.watch.series.verdict().snapshots.len()
    }

    fn planned(&self) -> usize {
        let in_doubt =
            !self.watch.series.verdict().unsure.is_empty() && self.taken() >= FEWEST_UNFOLLOWED;
        match self.args.snapshots {
            Some(count) => count.into(),
            None if in_doubt => (self.taken() + 1).min(FEWEST_UNFOLLOWED + EXTRA_SNAPSHOTS),
            None => FEWEST_UNFOLLOWED.max(self.taken()),
        }
    }

    /// Takes a snapshot if one is due. It breaks when there are enough, or one is refused.
    pub fn step(&mut self, target: &dyn Target) -> ControlFlow<()> {
        self.watch.keep_up();
        if Instant::now() >= self.due {
            self.refusal = self.take(target).err();
        }
        if self.refusal.is_none() && self.taken() < self.planned() {
            return ControlFlow::Continue(());
        }
        self.watch.stop(target);
        ControlFlow::Break(())
    }

    /// Until there are enough, or Ctrl-C.
    pub fn run(&mut self, target: &dyn Target) {
        while !target.is_abandoned() && self.step(target).is_continue() {
            thread::sleep(POLL_INTERVAL);
        }
        self.watch.stop(target);
    }

    fn take(&mut self, target: &dyn Target) -> Result<(), Refusal> {
        if self.taken() == 0 && self.turn.is_none() {
            warn_of_stop(target);
            output::note("keep it at its usual work; Ctrl-C judges the snapshots so far");
        }
        let started = Instant::now();
        let snapshot = self.watch.take(target, &mut self.naming)?;
        let stopped_ns = snapshot.about.stopped_ns;
        output::note(format_args!(
            "snapshot {} of {}: {} in {}{}",
            self.taken(),
            self.planned(),
            bytes(snapshot.graph.bytes()),
            counted(snapshot.graph.objects(), "object"),
            stopped_ns
                .map(|ns| format!("; it was stopped for {}", nanos(ns)))
                .unwrap_or_default()
        ));
        let path = self.folder.join(format!("{}.gcheap", self.taken()));
        self.last_file = files::save(&snapshot, &path)
            .map_err(output::warn)
            .map(|()| path)
            .ok();
        if let Some(turn) = self.turn {
            // It counts from now, since a slow link can take longer than that to bring a snapshot.
            self.due = Instant::now() + turn;
            if self.taken() < self.planned() {
                let seconds = turn.as_secs_f64();
                output::note(format_args!(
                    "  open the pages and go back now; the next snapshot is in {seconds} s"
                ));
            }
            return Ok(());
        }
        let (stopped, interval) = (
            Duration::from_nanos(stopped_ns.unwrap_or(0)),
            self.args.interval(),
        );
        let least = if self.args.every.is_none() {
            stopped * RUNS_PER_STOP
        } else {
            Duration::ZERO
        };
        // The program cannot work while it is stopped.
        self.due = started + stopped + interval.max(least);
        Ok(())
    }

    /// `early_end` says why there are fewer snapshots than were planned, if that is so. `stacks` give the leaks their lines.
    pub fn finish(
        mut self,
        early_end: Option<Failure>,
        stacks: Option<Stacks>,
    ) -> Result<Exit, Failure> {
        let mut verdict = self.watch.series.verdict().clone();
        let early_end =
            early_end.filter(|_| self.taken() < self.planned() && !interrupt::requested());
        if self.taken() == 0 {
            return Err(early_end.unwrap_or(Failure::interrupted()));
        }
        early_end
            .iter()
            .for_each(|failure| output::warn(&failure.message));
        if self.last_file.is_some() {
            output::note(format_args!(
                "saved the snapshots in {}",
                self.folder.display()
            ));
        }
        if let Some(stacks) = stacks {
            verdict.find_sites(&stacks);
        }
        let exit = self
            .args
            .report(&verdict, self.last_file.as_deref(), &mut self.naming)?;
        // A gate must not pass because its program ended before it could be judged.
        let is_cut_short = self.refusal.is_some() || verdict.outcome == Outcome::TooFewSnapshots;
        let unjudged = early_end.is_some() && is_cut_short;
        Ok(if unjudged { Exit::Failed } else { exit })
    }
}
