use std::ops::ControlFlow;
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use gctest_heap::{FEWEST_FOLLOWED, Naming, Series};
use gctest_program::{
    Attached, Configuration, Exit, Failure, LaunchOptions, Program, Runtime, Scope, Service,
    Subject, prepare_folder,
};
use gctest_record::{Stacks, Status};
use gctest_session::Outcome;

use super::files::{self, pid_in};
use super::hunt::{Hunt, HuntArgs};
use super::target::Local;
use crate::args::{ConditionArgs, PROGRAM_HEADING, first_given, parse_seconds};
use crate::output;

const EXAMPLES: &str = "\
Examples:
  gctest leaks 4242                              a running process; `gctest attach` lists them
  gctest leaks 4242 --every 60 -o leaks.html     a slow leak, with a page to explore
  gctest leaks --allocations -- dotnet app.dll   with the line that allocates what leaks
  gctest leaks dumps/*.gcdump                    five or more files, oldest first
  gctest leaks --ready 8080 --load 'wrk -d60s http://127.0.0.1:8080/' -o leaks.xml -- dotnet service.dll

Exit status: 1 if something keeps growing, or if the program fails, or ends or refuses before it can be judged; otherwise 0.";

/// Find what keeps growing in a .NET process, and who holds it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A process; or its snapshots, oldest first, or a folder of them
    #[arg(
        value_name = "PID|FILE",
        required_unless_present = "command",
        conflicts_with = "command"
    )]
    sources: Vec<PathBuf>,
    #[command(flatten)]
    hunt: HuntArgs,
    /// Wait this long before the first snapshot [default: for a command, one interval]
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true, value_parser = parse_seconds)]
    skip: Option<u64>,
    /// Also find the lines that allocate what leaks; this slows the program
    #[arg(long)]
    allocations: bool,
    /// A .NET program to start, or a script that starts one. It is ended after the last snapshot
    #[arg(last = true, help_heading = PROGRAM_HEADING)]
    command: Vec<String>,
    /// Which of the command's .NET processes to watch [default: the busiest that is no SDK tool]
    #[arg(long, value_name = "NAME|N", help_heading = PROGRAM_HEADING, conflicts_with = "sources")]
    process: Option<String>,
    /// Start counting only once this port takes a connection, or this http URL answers
    #[arg(long, value_name = "PORT|URL", help_heading = PROGRAM_HEADING, conflicts_with = "sources")]
    ready: Option<String>,
    /// Run this in a shell meanwhile, to keep the program at work. It must outlast the snapshots
    #[arg(long, value_name = "COMMAND", help_heading = PROGRAM_HEADING, conflicts_with = "sources")]
    load: Option<String>,
    /// Run the load this many times first
    #[arg(long, value_name = "N", help_heading = PROGRAM_HEADING, requires = "load", default_value_t = 0, hide_default_value = true)]
    warmup: u8,
    /// The most that the wait or one run of the load may take [default: 60 and 300]
    #[arg(long, value_name = "N", help_heading = PROGRAM_HEADING, requires = "load", value_parser = parse_seconds)]
    seconds: Option<u64>,
    #[command(flatten, next_help_heading = PROGRAM_HEADING)]
    conditions: ConditionArgs,
}

impl Args {
    pub fn run(self) -> Result<Exit, Failure> {
        let naming = self.hunt.check()?;
        let conditions = self.conditions.conditions()?;
        if !self.sources.is_empty() && conditions != Default::default() {
            return Err(crate::args::needs_command(
                "each of --gc, --env, --dotnet and --runtime",
            ));
        }
        match &self.sources[..] {
            [] => self.launch(naming),
            [word] if let Some(pid) = pid_in(word) => self.attach(pid, naming),
            _ => self.compare(naming),
        }
    }

    fn scope(&self) -> Scope {
        Scope {
            allocations: self.allocations,
            ..Scope::default()
        }
    }

    fn attach(&self, pid: u32, naming: Naming) -> Result<Exit, Failure> {
        let runtime = Runtime::attach(pid)?;
        prepare_folder(&self.hunt.out)?;
        let scope = Scope {
            limit_ms: Some(0),
            ..self.scope()
        };
        let recording = self
            .allocations
            .then(|| Attached::start(&runtime, scope, |_, _| {}))
            .transpose()?;
        let (target, mut hunt) = (Local::new(runtime), Hunt::new(&self.hunt, naming));
        hunt.restart(Duration::from_millis(self.skip.unwrap_or(0)));
        hunt.run(&target);
        let early_end = hunt.refusal.as_ref().map(|refusal| target.failure(refusal));
        let recorded = recording.map(|recording| recording.finish(&self.hunt.out, None, || false));
        let stacks = recorded.map(|outcome| self.stacks(outcome)).transpose()?;
        hunt.finish(early_end, stacks.flatten())
    }

    fn launch(&self, naming: Naming) -> Result<Exit, Failure> {
        let program = Program {
            command: self.command.clone(),
            scope: Scope {
                limit_ms: self.seconds,
                ..self.scope()
            },
            service: Service {
                ready: self.ready.clone(),
                load: self.load.clone(),
                warmups: self.warmup.into(),
            },
            process: self.process.clone(),
            is_launched_once: true,
            ..Program::default()
        };
        let configuration = Configuration::new(
            Subject::Program(program.clone()),
            self.conditions.conditions()?,
        )?;
        prepare_folder(&self.hunt.out)?;
        let options = LaunchOptions {
            out: &self.hunt.out,
            timeout: None,
            verbose: false,
            trace: None,
        };
        let (mut hunt, mut target) = (Hunt::new(&self.hunt, naming), None::<Local>);
        let mut has_lost_target = false;
        let mut step = |runtime: &Runtime| {
            has_lost_target = target
                .as_ref()
                .is_some_and(|one| !one.runtime.process.is_alive());
            if has_lost_target && hunt.taken() >= FEWEST_FOLLOWED {
                return ControlFlow::Break(());
            }
            // A build can outlast all the snapshots.
            if program.is_prepared_by(runtime) || !runtime.process.is_alive() {
                return ControlFlow::Continue(());
            }
            // A script may run other .NET programs first.
            target.take_if(|target| target.runtime.process != runtime.process);
            let target = target.get_or_insert_with(|| {
                hunt.restart(
                    self.skip
                        .map_or(self.hunt.interval(), Duration::from_millis),
                );
                Local::new(runtime.clone())
            });
            let flow = hunt.step(target);
            match hunt.refusal.take_if(|_| is_ending(runtime)) {
                Some(_) => ControlFlow::Continue(()),
                None => flow,
            }
        };
        let outcome = program.launch(
            &configuration.conditions,
            &options,
            &mut |_| {},
            Some(&mut step),
        )?;
        let was_ended = outcome.record.app.as_ref().is_some_and(|app| app.timed);
        let refusal = hunt.refusal.as_ref().filter(|_| was_ended);
        // What filled the heap may have come after the last snapshot.
        let has_failed = matches!(outcome.record.status, Status::Failed | Status::OutOfMemory)
            && (!was_ended || has_lost_target);
        let early_end = Failure::failed(match (refusal, &outcome.record.error) {
            (Some(refusal), _) => format!("cannot take a snapshot: {refusal}"),
            (None, Some(error)) => error.clone(),
            (None, None) => format!(
                "the {} ended after {} of the snapshots\n  make it run for longer, or take them sooner with --every",
                if self.load.is_some() {
                    "load"
                } else {
                    "program"
                },
                hunt.taken()
            ),
        });
        let exit = hunt.finish(Some(early_end), self.stacks(outcome)?)?;
        Ok(if has_failed {
            exit.max(Exit::Failed)
        } else {
            exit
        })
    }

    /// Says where the recording is, and gives its stacks.
    fn stacks(&self, mut outcome: Outcome) -> Result<Option<Stacks>, Failure> {
        output::files_of(&outcome);
        self.hunt.symbols.add_lines([&mut outcome.record])?;
        Ok(outcome.record.stacks.filter(|_| self.allocations))
    }

    fn compare(&self, mut naming: Naming) -> Result<Exit, Failure> {
        let only_live = [
            ("--every", self.hunt.every.is_some()),
            ("--snapshots", self.hunt.snapshots.is_some()),
            ("--skip", self.skip.is_some()),
            ("--allocations", self.allocations),
        ];
        if let Some(option) = first_given(only_live) {
            return Err(Failure::bad_input(format!(
                "{option} is for one process or a command, not for saved snapshots"
            )));
        }
        let (paths, mut series) = (files::in_order(&self.sources)?, Series::default());
        for path in &paths {
            files::each(path, &mut naming, |snapshot| series.add(&snapshot))?;
        }
        self.hunt.report(
            series.verdict(),
            paths.last().map(PathBuf::as_path),
            &mut naming,
        )
    }
}

/// A runtime that shuts down refuses a snapshot, a moment before it has gone.
fn is_ending(runtime: &Runtime) -> bool {
    (0..100).any(|_| {
        thread::sleep(Duration::from_millis(20));
        !runtime.process.is_alive()
    })
}
