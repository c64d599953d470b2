use std::time::Duration;

use clap::{ArgGroup, value_parser};
use gctest_program::{Exit, Failure};
use gctest_report::full::Report;
use gctest_study::{Tune, TunePlan};

use super::gate::Margin;
use super::grid;
use super::study::StudyArgs;
use crate::args::{ConditionArgs, SubjectArgs, parse_seconds};

const EXAMPLES: &str = "\
A setting that you give with --gc stays as it is.

Examples:
  gctest tune frames --require 'missed=0,memory<120MiB'
  gctest tune --require 'p99<8ms' -- dotnet app.dll
  gctest tune --minimize time --require 'memory<200MiB' --seconds-budget 120 -- dotnet app.dll

Exit status: 1 if no setting is confirmed to meet the goals, else 0.";

/// Search for the GC settings that meet your goals, and print the lines to ship
#[derive(clap::Args)]
#[command(
    after_help = EXAMPLES,
    override_usage = "gctest tune <--require|--minimize|--maximize> [OPTIONS] [SCENARIO] [-- COMMAND]",
    group = ArgGroup::new("aim").args(["require", "minimize", "maximize"]).required(true).multiple(true),
)]
pub struct Args {
    /// The goals, in quotes, such as 'p99<8ms,memory<120MiB'; repeatable
    #[arg(long, value_name = "GOALS")]
    require: Vec<String>,
    /// A cost to bring as low as the goals allow, such as time, paused or memory
    #[arg(long, alias = "minimise", value_name = "METRIC")]
    minimize: Option<String>,
    /// A figure of --gain to bring as high as the goals allow
    #[arg(
        long,
        alias = "maximise",
        value_name = "NAME",
        conflicts_with = "minimize"
    )]
    maximize: Option<String>,
    /// The most time to take, confirming included
    #[arg(long, value_name = "N", default_value = "600", allow_negative_numbers = true, value_parser = parse_budget)]
    seconds_budget: Duration,
    /// Fresh launches of the choice, and of the defaults, to confirm it with
    #[arg(long, value_name = "N", default_value_t = 6, allow_negative_numbers = true, value_parser = value_parser!(u16).range(3..=500))]
    launches: u16,
    #[command(flatten)]
    margin: Margin,
    #[command(flatten)]
    conditions: ConditionArgs,
    #[command(flatten)]
    study: StudyArgs,
    #[command(flatten)]
    subject: SubjectArgs,
}

fn parse_budget(text: &str) -> Result<Duration, &'static str> {
    match parse_seconds(text)? {
        0 => Err("it must be more than 0"),
        ms => Ok(Duration::from_millis(ms)),
    }
}

impl Args {
    pub fn run(self) -> Result<Exit, Failure> {
        let tune = Tune {
            defaults: grid::configuration(&self.subject, self.conditions.conditions()?)?,
            plan: TunePlan {
                require: self.require,
                minimize: self.minimize,
                maximize: self.maximize,
                margin: self.margin.share,
                ..TunePlan::default()
            },
            budget: self.seconds_budget,
            launches: self.launches.into(),
        };
        match self.study.conduct("tuning", |place| tune.run(place))? {
            Report::Tuning(tuning) if tuning.met => Ok(Exit::Done),
            _ => Ok(Exit::Failed),
        }
    }
}
