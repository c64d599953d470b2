use std::path::PathBuf;

use clap::value_parser;
use gctest_program::{Configuration, Exit, Failure, LaunchOptions, Subject, prepare_launch_folder};
use gctest_record::Status;
use gctest_session::{Outcome, default_folder, interrupt};

use crate::args::{ConditionArgs, PROGRAM_HEADING, SubjectArgs, TraceArgs, needs_command};
use crate::output;
use crate::progress::Progress;

const EXAMPLES: &str = "\
Examples:
  gctest run --gc gen0size=4MiB --launches 6 --out small-gen0
  gctest run frames --rate 60 --dotnet /opt/dotnet6/dotnet
  gctest run --seconds 60 --skip 10 -- dotnet service.dll --port 8080";

/// Run a scenario, or your own program, and print its result
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    conditions: ConditionArgs,
    /// How many times to run, each in a fresh process
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..=1000))]
    launches: u32,
    /// The folder for the result files
    #[arg(long, value_name = "DIR", default_value_os_t = default_folder())]
    out: PathBuf,
    /// Print the record, or an array of them, in place of the summary
    #[arg(long)]
    json: bool,
    /// Also print the finer figures, and the run's log
    #[arg(long, short)]
    verbose: bool,
    #[command(flatten)]
    subject: SubjectArgs,
    #[command(flatten, next_help_heading = PROGRAM_HEADING)]
    trace: TraceArgs,
}

impl Args {
    pub fn run(self) -> Result<Exit, Failure> {
        let mut subjects = self.subject.subjects()?;
        if let [Subject::Program(program)] = &mut subjects[..] {
            program.is_launched_once = self.launches == 1;
        }
        if self.trace.file.is_some() && !matches!(subjects[0], Subject::Program(_)) {
            return Err(needs_command("--trace"));
        }
        let warning = subjects.iter().find_map(Subject::memory_warning);
        let configure = |subject| Configuration::new(subject, self.conditions.conditions()?);
        let all: Vec<_> = subjects
            .into_iter()
            .map(configure)
            .collect::<Result<_, _>>()?;
        self.trace.check(self.launches)?;
        prepare_launch_folder(&self.out)?;
        warning.iter().for_each(output::warn);

        let mut records = Vec::new();
        let mut exit = Exit::Done;
        let launched = (1..=self.launches)
            .flat_map(|round| all.iter().map(move |one| (round, one)))
            .take_while(|_| !interrupt::requested())
            .try_for_each(|(round, configuration)| {
                let outcome = self.launch(configuration, round)?;
                output::files_of(&outcome);
                exit = exit.max(Exit::of(&outcome));
                records.push(outcome.record);
                Ok(())
            });
        if let ([record], true, false) = (&records[..], self.verbose, self.json) {
            output::text(gctest_report::detailed_summary(record))?;
        } else if !records.is_empty() {
            output::records(&records, self.json, self.launches > 1 || all.len() > 1)?;
        }
        launched.map(|()| output::unless_interrupted(exit))
    }

    fn launch(&self, configuration: &Configuration, round: u32) -> Result<Outcome, Failure> {
        let name = configuration.subject.name();
        let mut progress = Progress::new(match self.launches {
            1 => name.into(),
            launches => format!("{name} {round}/{launches}"),
        });
        let trace = self.trace.file_for(round, self.launches);
        let options = LaunchOptions {
            trace: trace.as_deref(),
            out: &self.out,
            timeout: None,
            verbose: self.verbose,
        };
        let outcome = configuration.launch(&options, &mut |fraction| progress.show(fraction))?;
        if outcome.record.status == Status::Completed && outcome.record.app.is_none() {
            progress.show(1.0);
        }
        Ok(outcome)
    }
}
