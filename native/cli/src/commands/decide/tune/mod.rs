mod lab;
mod plan;

use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgGroup, value_parser};
use gctest_analysis::Launches;
use gctest_analysis::tuning::{Aim, Confirmation};
use gctest_analysis::units::counted;
use gctest_record::{Record, Status};
use gctest_report::full::Report;
use gctest_settings::{Search, Setting};

use self::lab::{DEFAULTS, Lab, Stop};
pub use self::plan::TunePlan;
use super::folder::Folder;
use super::study::{Cell, Question, Study, holds_study};
use super::{Margin, gate, grid};
use crate::args::{ConditionArgs, SubjectArgs, parse_seconds};
use crate::exit::{Exit, Failure};
use crate::output;

const EXAMPLES: &str = "\
A setting that you give with --gc stays as it is.

Examples:
  gctest tune frames --require 'missed=0,memory<120MiB'
  gctest tune --require 'p99<8ms' -- dotnet app.dll
  gctest tune --minimize time --require 'memory<200MiB' --seconds-budget 120 -- dotnet app.dll

Exit status: 1 if no setting meets the goals, else 0.";

/// Search for the GC settings that meet your goals, and print the lines to ship
#[derive(clap::Args)]
#[command(
    after_help = EXAMPLES,
    group = ArgGroup::new("aim").args(["require", "minimize"]).required(true).multiple(true),
)]
pub struct Args {
    /// The goals, in quotes, such as 'p99<8ms,memory<120MiB'; repeatable
    #[arg(long, value_name = "GOALS")]
    require: Vec<String>,
    /// A cost to bring as low as the goals allow, such as time, paused or memory
    #[arg(long, alias = "minimise", value_name = "METRIC")]
    minimize: Option<String>,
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
    /// The folder for the results; an unfinished tuning in it is resumed [default: a new one in /tmp]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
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
        let mut plan = TunePlan {
            require: self.require.clone(),
            minimize: self.minimize.clone(),
            margin: self.margin.share,
            ..TunePlan::default()
        };
        let defaults = self.defaults(&plan)?;
        let folder = Folder::claim(self.out.as_deref(), "tune")?;
        let study = Study {
            cells: cells_so_far(&folder, defaults)?,
            question: Question::Tune(plan.clone()),
        };
        let mut lab = Lab::open(study, &folder, self.seconds_budget, self.launches.into())?;
        let resuming = match lab.launch_count() {
            0 => String::new(),
            count => format!(", resuming after {}", counted(count, "launch")),
        };
        output::note(format_args!(
            "tuning for up to {} s in {}{resuming}",
            self.seconds_budget.as_secs_f64(),
            folder.path.display()
        ));
        match self.tune(&mut lab, &mut plan) {
            Ok(()) => {}
            Err(Stop::OutOfTime) => plan.out_of_time = true,
            Err(Stop::Failed(failure)) if failure.exit == Exit::Interrupted => {
                return Err(folder.resumable(failure));
            }
            Err(Stop::Failed(failure)) => return Err(failure),
        }
        plan.finished = true;
        let mut study = lab.finish();
        study.question = Question::Tune(plan);
        folder.save(&study)?;
        let findings = study.findings(&folder.path)?;
        folder.publish(&findings, self.json)?;
        Ok(match findings {
            Report::Tuning(tuning) if tuning.met => Exit::Done,
            _ => Exit::Failed,
        })
    }

    /// The cell with no setting of ours, if all is well that can be checked before a launch.
    fn defaults(&self, plan: &TunePlan) -> Result<Cell, Failure> {
        let cell = grid::cell(
            DEFAULTS.into(),
            &self.subject,
            self.conditions.conditions()?,
        )?;
        let subject = &cell.configuration.subject;
        if !subject.has_collector() {
            return Err(Failure::bad_input("--heap native has no collector to tune"));
        }
        let goals = self.require.iter().flat_map(|list| list.split(','));
        let names = goals.filter_map(|goal| goal.split(['<', '>', '=']).next());
        let mut names = names
            .chain(self.minimize.as_deref())
            .filter(|name| !name.trim().is_empty());
        if !names.any(|name| gate::may_be_measurement(name, subject)) {
            plan.aim(&[])?;
        }
        Ok(cell)
    }

    fn tune(&self, lab: &mut Lab, plan: &mut TunePlan) -> Result<(), Stop> {
        let first = self.first_launch(lab)?;
        let aim = plan.aim(&[&Launches::new(
            DEFAULTS,
            lab.set(0).counted.into_iter().take(1),
        )])?;
        let advice = advice(&first);
        let mut launcher = |settings: &[Setting], number| lab.trial(settings, number);
        let mut search = Search::new(&aim, first, &mut launcher);
        match search.run(&advice) {
            Err(Stop::OutOfTime) => plan.out_of_time = true,
            other => other?,
        }
        for settings in search.choices() {
            if self.confirm(lab, plan, &aim, &settings)?.candidate_met {
                break;
            }
        }
        Ok(())
    }

    fn first_launch(&self, lab: &mut Lab) -> Result<Record, Failure> {
        match lab.trial(&[], 0) {
            Ok(record) if record.status == Status::Completed => Ok(record),
            Ok(record) => {
                lab.forget_first()?;
                Err(Failure::failed(format!(
                    "there is nothing to tune from, since the run does not complete with the defaults. {}",
                    gctest_report::outcome(&record)
                )))
            }
            Err(Stop::Failed(failure)) => Err(failure),
            Err(Stop::OutOfTime) => Err(Failure::failed(format!(
                "one launch takes more than the whole budget of {} s; raise --seconds-budget, or shorten the run, as with --seconds",
                self.seconds_budget.as_secs_f64()
            ))),
        }
    }

    fn confirm(
        &self,
        lab: &mut Lab,
        plan: &mut TunePlan,
        aim: &Aim,
        settings: &[Setting],
    ) -> Result<Confirmation, Stop> {
        let pair = lab.pair(settings)?;
        let mut measure = |rounds: usize| {
            let ended = lab.confirm(pair, rounds);
            let [defaults, candidate] = pair.map(|cell| lab.set(cell));
            // One that was cut short does not replace a whole one.
            let fewest = if plan.confirmation.is_some() { 3 } else { 1 };
            if [&defaults, &candidate]
                .iter()
                .all(|set| set.all().count() >= fewest)
            {
                plan.confirmation = Some(pair);
            }
            ended.map(|()| Confirmation::new(aim, defaults, candidate))
        };
        let confirmation = measure(self.launches.into())?;
        match confirmation.needs_more_launches(aim) {
            true => measure(2 * usize::from(self.launches)),
            false => Ok(confirmation),
        }
    }
}

/// Other goals can use the same launches, so only the subject and its conditions must match.
fn cells_so_far(folder: &Folder, defaults: Cell) -> Result<Vec<Cell>, Failure> {
    if !holds_study(&folder.path) {
        return Ok(vec![defaults]);
    }
    match Study::load(&folder.path)? {
        Study {
            cells,
            question: Question::Tune(_),
        } if cells.first() == Some(&defaults) => Ok(cells),
        _ => Err(Failure::bad_input(format!(
            "{} holds another study; repeat its options to resume it, or choose another folder with --out",
            folder.path.display()
        ))),
    }
}

/// The settings that `explain` advises, for each cause that has some.
fn advice(record: &Record) -> Vec<Vec<Setting>> {
    let findings = gctest_report::explain::explain(record).findings.into_iter();
    let each = findings
        .map(|finding| Vec::from_iter(finding.settings.iter().flat_map(|text| text.parse())));
    each.filter(|settings| !settings.is_empty()).collect()
}
