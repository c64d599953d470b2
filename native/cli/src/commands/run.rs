use std::path::PathBuf;

use clap::value_parser;
use gctest_engine::Request;
use gctest_record::Status;
use gctest_session::{DEFAULT_FOLDER, Outcome, interrupt};

use crate::args::{ConditionArgs, WorkloadArgs};
use crate::exit::{Exit, Failure};
use crate::launch::{Configuration, LaunchOptions, Subject, prepare_launch_folder};
use crate::output;
use crate::progress::Progress;

const EXAMPLES: &str = "\
Examples:
  gctest run --threads 2 --json
  gctest run --gc gen0size=4MiB --launches 6 --out small-gen0
  gctest run frames --rate 60 --dotnet /opt/dotnet6/dotnet";

/// Run a scenario and print its result
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, after_long_help = format!("GC settings:\n{}\n\n{EXAMPLES}", gctest_settings::help()))]
pub struct Args {
    #[command(flatten)]
    conditions: ConditionArgs,
    /// How many times to run, each in a fresh process
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..=1000))]
    launches: u32,
    /// The folder for the result files
    #[arg(long, value_name = "DIR", default_value = DEFAULT_FOLDER)]
    out: PathBuf,
    /// Print the record, or an array of them, in place of the summary
    #[arg(long)]
    json: bool,
    /// Print the log lines that a device writes to dlog
    #[arg(long, short)]
    verbose: bool,
    #[command(flatten)]
    workload: WorkloadArgs,
}

impl Args {
    pub fn run(self) -> Result<Exit, Failure> {
        let requests = self.workload.requests()?;
        let configure = |request: &Request| {
            let subject = Subject::Scenario(request.clone());
            Configuration::new(subject, self.conditions.conditions()?)
        };
        let all: Vec<_> = requests.iter().map(configure).collect::<Result<_, _>>()?;
        prepare_launch_folder(&self.out)?;
        if let Some(warning) = requests.iter().find_map(Request::memory_warning) {
            output::warn(warning);
        }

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
        if !records.is_empty() {
            output::records(&records, self.json, self.launches > 1 || requests.len() > 1)?;
        }
        launched.map(|()| {
            if interrupt::requested() {
                Exit::Interrupted
            } else {
                exit
            }
        })
    }

    fn launch(&self, configuration: &Configuration, round: u32) -> Result<Outcome, Failure> {
        let Subject::Scenario(request) = &configuration.subject;
        let mut progress = Progress::new(match self.launches {
            1 => request.scenario.clone(),
            launches => format!("{} {round}/{launches}", request.scenario),
        });
        let options = LaunchOptions {
            out: &self.out,
            timeout: None,
            verbose: self.verbose,
        };
        let outcome = configuration.launch(&options, &mut |fraction| progress.show(fraction))?;
        if outcome.record.status == Status::Completed {
            progress.show(1.0);
        }
        Ok(outcome)
    }
}
