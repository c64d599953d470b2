//! What a tuning's folder keeps beside its cells, and the conclusion that follows from them.

use gctest_analysis::tuning::{Aim, Confirmation, Tuning};
use gctest_analysis::{Launches, Requirement, metric};
use gctest_settings::Collector;
use serde::{Deserialize, Serialize};

use super::lab::{DEFAULTS, FRESH};
use crate::commands::decide::gate;
use crate::exit::Failure;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TunePlan {
    /// These two are as they were typed.
    pub require: Vec<String>,
    pub minimize: Option<String>,
    pub margin: f64,
    /// The cells with the fresh launches of the defaults and of the choice.
    pub confirmation: Option<[usize; 2]>,
    pub finished: bool,
    pub out_of_time: bool,
}

impl TunePlan {
    /// Refuses a metric that a launch of `sets` lacks. With no sets, only the table's metrics are known.
    pub fn aim(&self, sets: &[&Launches]) -> Result<Aim, Failure> {
        let records: Vec<_> = sets.iter().flat_map(|set| set.records()).collect();
        let mut goals = Vec::new();
        for text in &self.require {
            goals.extend(Requirement::list(text, &records).map_err(Failure::bad_input)?);
        }
        for goal in &goals {
            sets.iter()
                .try_for_each(|set| goal.check_measured(set))
                .map_err(Failure::bad_input)?;
        }
        let minimize = self
            .minimize
            .as_ref()
            .map(|typed| gate::cost("--minimize", typed, sets));
        let minimize = minimize.transpose()?;
        match minimize.as_deref() {
            Some(metric::ALLOCATED) => Err(Failure::bad_input(
                "--minimize allocated: no GC setting changes what a program allocates; try paused or cpu",
            )),
            Some(metric::WALL) if records.into_iter().any(metric::is_paced) => {
                Err(Failure::bad_input(
                    "--minimize time: this run lasts a set time, whatever the settings; try paused, cpu or, for frames, missed",
                ))
            }
            _ => Ok(Aim {
                goals,
                minimize,
                margin: self.margin,
            }),
        }
    }

    /// `sets` are the launches of each cell, the defaults first.
    pub fn conclude(&self, sets: Vec<Launches>) -> Result<Tuning, Failure> {
        let first = sets.first().and_then(|defaults| defaults.counted.first());
        let first = first.ok_or_else(|| {
            Failure::bad_input("this tuning has no completed launch with the defaults")
        })?;
        let aim = self.aim(&[&Launches::new(DEFAULTS, [first.clone()])])?;
        let launches = sets.iter().map(|set| set.all().count()).sum();
        let fresh = |[defaults, candidate]: [usize; 2]| {
            let (mut defaults, mut candidate) =
                (sets.get(defaults)?.clone(), sets.get(candidate)?.clone());
            (defaults.label, candidate.label) =
                (DEFAULTS.into(), candidate.label.replace(FRESH, ""));
            Some(Confirmation::new(&aim, defaults, candidate))
        };
        let confirmation = self.confirmation.and_then(fresh);
        let is_trial = |set: &Launches| !set.label.starts_with(FRESH) && set.all().next().is_some();
        let trials = sets.into_iter().filter(is_trial).collect();
        let mut tuning = Tuning::new(&aim, trials, confirmation, self.finished);
        (tuning.launches, tuning.out_of_time) = (launches, self.out_of_time);
        if let Some(record) = tuning.choice().and_then(|fresh| fresh.candidate.typical()) {
            let (collector, settings) = (Collector::of(record), Collector::requested(record));
            let variables = settings
                .iter()
                .filter_map(|setting| collector.variable(setting));
            tuning.environment = variables
                .chain(record.environment.given_variables.clone())
                .collect();
            tuning.settings = settings.into_iter().map(String::from).collect();
        }
        Ok(tuning)
    }
}
