use gctest_program::{Failure, Figure, Program, Service};
use itertools::Itertools;

pub const HEADING: &str = "A service under load, and your own metrics";
const MOST_WARMUPS: i64 = 100;

#[derive(clap::Args, Clone)]
pub struct ServiceArgs {
    /// Measure only once this port takes a connection, or this http URL answers
    #[arg(long, value_name = "PORT|URL")]
    ready: Option<String>,
    /// Run this in a shell, measure only meanwhile, and then stop the program
    #[arg(long, value_name = "COMMAND")]
    load: Option<String>,
    /// Run the load this many times first, unmeasured
    #[arg(long, value_name = "N", requires = "load", value_parser = clap::value_parser!(u32).range(..=MOST_WARMUPS))]
    warmup: Option<u32>,
    /// A metric from the output, in the regex's first group; higher is better
    #[arg(long, value_name = "NAME=REGEX", value_parser = |text: &str| Figure::parse(text, true))]
    gain: Vec<Figure>,
    /// The same, where lower is better
    #[arg(long, value_name = "NAME=REGEX", value_parser = |text: &str| Figure::parse(text, false))]
    cost: Vec<Figure>,
}

impl ServiceArgs {
    pub fn first_given(&self) -> Option<&'static str> {
        super::first_given([
            ("--ready", self.ready.is_some()),
            ("--load", self.load.is_some()),
            ("--gain", !self.gain.is_empty()),
            ("--cost", !self.cost.is_empty()),
        ])
    }

    pub fn apply(&self, program: Program) -> Result<Program, Failure> {
        let service = Service {
            ready: self.ready.as_ref().map(|typed| typed.trim().into()),
            load: self.load.clone(),
            warmups: self.warmup.unwrap_or(0),
        };
        if service
            .load
            .as_ref()
            .is_some_and(|line| line.trim().is_empty())
        {
            return Err(Failure::bad_input(
                "--load is empty; give the command that sends the requests",
            ));
        }
        if service.is_given() && program.scope.skip_ms > 0 {
            return Err(Failure::bad_input(
                "--skip does not go with --ready or --load, which leave the start out already; to leave out more, use --warmup",
            ));
        }
        let figures = [&self.gain[..], &self.cost].concat();
        // A goal may spell a name in any of these ways.
        let plain = |figure: &Figure| figure.name.to_lowercase().replace('-', "_");
        if let Some(again) = figures.iter().duplicates_by(|figure| plain(figure)).next() {
            let problem = format!("{}: that name is given twice", again.option());
            return Err(Failure::bad_input(problem));
        }
        Ok(Program {
            service,
            figures,
            ..program
        })
    }
}
