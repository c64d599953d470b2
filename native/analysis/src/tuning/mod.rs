//! Judging a search for settings. docs/methods.md states the rules.
//!
//! - [`Aim`] is what the user asked for, and [`Scorer`] steers the search towards it.
//! - [`Confirmation`] measures its choice afresh, and [`Tuning`] is the conclusion.

mod aim;
mod confirmation;
mod score;

use std::collections::BTreeMap;

pub use aim::Aim;
pub use confirmation::Confirmation;
use gctest_record::SettingVerdict;
pub use score::{Reading, Score, Scorer};
use serde::Serialize;

use crate::units::{counted, percent};
use crate::{Launches, Outcome, disturbance, metric};

/// With fewer collections, a run says little about the pauses of a longer one.
const FEW_COLLECTIONS: f64 = 3.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    /// The defaults meet the goals, and nothing was shown to be lower in the metric to minimise.
    Keep,
    /// The candidate meets the goals.
    Change,
    /// Nothing meets them, and the candidate comes nearest.
    Nearest,
    /// Nothing meets them, or comes nearer than the defaults.
    NotMet,
    /// It was interrupted.
    Unfinished,
}

/// A candidate's launches in the search. They chose it, so they flatter it.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Trial {
    #[serde(flatten)]
    pub launches: Launches,
    pub met: bool,
    /// Whether the runtime ignored one of its settings.
    pub ignored: bool,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Tuning {
    pub met: bool,
    pub decision: Decision,
    /// The variables to ship, as this runtime reads them; the nearest's if `met` is false. Empty for the defaults.
    pub environment: BTreeMap<String, String>,
    /// The same, as `--gc` takes them.
    pub settings: Vec<String>,
    pub minimize: Option<String>,
    /// How the decision meets each goal.
    pub goals: Vec<Outcome>,
    /// Null if the search found nothing to confirm, or had no time to.
    pub confirmation: Option<Confirmation>,
    /// The defaults first, then the candidates in the order tried.
    pub trials: Vec<Trial>,
    /// All that were made, for the search and to confirm it.
    pub launches: usize,
    /// Whether the time budget cut it short.
    pub out_of_time: bool,
    pub margin: f64,
    pub warnings: Vec<String>,
}

impl Tuning {
    /// `trials` start with the defaults. The caller fills in what to ship, and the number of launches.
    pub fn new(
        aim: &Aim,
        trials: Vec<Launches>,
        confirmation: Option<Confirmation>,
        finished: bool,
    ) -> Self {
        let met: Vec<_> = trials
            .iter()
            .map(|set| aim.outcomes(set, &trials[0]).1)
            .collect();
        let defaults = confirmation
            .as_ref()
            .map_or(&trials[0], |fresh| &fresh.defaults);
        let (default_goals, defaults_met) = aim.outcomes(defaults, defaults);
        let (decision, goals) = match &confirmation {
            _ if !finished => (Decision::Unfinished, default_goals),
            Some(fresh) if fresh.is_worth_shipping(aim) => {
                (Decision::Change, fresh.candidate_goals.clone())
            }
            _ if defaults_met => (Decision::Keep, default_goals),
            Some(fresh) if fresh.is_nearer(aim.margin) => {
                (Decision::Nearest, fresh.candidate_goals.clone())
            }
            _ => (Decision::NotMet, default_goals),
        };
        let mut warnings = Vec::from_iter(defaults.labelled_warnings());
        if let Some(fresh) = &confirmation {
            warnings.extend(fresh.candidate.labelled_warnings());
        }
        warnings.extend(disturbance::of_launches(
            trials.iter().flat_map(Launches::records),
        ));
        let trial = |(launches, met): (Launches, bool)| {
            // The label lists the settings that the search chose.
            let ignored = launches
                .records()
                .flat_map(|record| &record.settings)
                .any(|seen| {
                    seen.verdict == SettingVerdict::Ignored
                        && launches.label.contains(&format!("{}=", seen.name))
                });
            Trial {
                launches,
                met,
                ignored,
            }
        };
        let mut tuning = Self {
            met: matches!(decision, Decision::Keep | Decision::Change),
            decision,
            environment: BTreeMap::new(),
            settings: Vec::new(),
            minimize: aim.minimize.clone(),
            goals,
            confirmation,
            trials: trials.into_iter().zip(met).map(trial).collect(),
            launches: 0,
            out_of_time: false,
            margin: aim.margin,
            warnings,
        };
        tuning.warnings.extend(tuning.caveats());
        tuning
    }

    /// The confirmation, if its candidate is the one to show.
    pub fn choice(&self) -> Option<&Confirmation> {
        let is_shown = matches!(self.decision, Decision::Change | Decision::Nearest);
        self.confirmation.as_ref().filter(|_| is_shown)
    }

    /// Ways in which the result can flatter the decision.
    fn caveats(&self) -> Vec<String> {
        let tight = self
            .goals
            .iter()
            .filter(|one| one.met && one.launches_met < one.launches);
        let tight = tight.map(|one| {
            format!(
                "the median meets {}, but only {} of {} did",
                one.requirement,
                one.launches_met,
                counted(one.launches, "launch")
            )
        });
        let mut caveats: Vec<_> = tight.collect();
        let Some(Confirmation {
            defaults,
            candidate,
            ..
        }) = self.choice()
        else {
            return caveats;
        };
        let both = |name| defaults.median(name).zip(candidate.median(name));
        if both(metric::COLLECTIONS).is_some_and(|(before, now)| now < FEW_COLLECTIONS.min(before))
        {
            caveats.push("with these settings the run ends after hardly any collection, so a longer one can pause for longer and hold more; if your program runs for longer than this, tune on a longer run".into());
        }
        let timed = defaults
            .records()
            .any(|record| record.app.as_ref().is_some_and(|app| app.timed));
        if let Some((before, now)) = both(metric::ALLOCATED).filter(|_| timed) {
            let unseen = candidate
                .unseen_allocation()
                .map_or(0.0, |(bytes, _)| bytes);
            let less = 1.0 - (now + unseen) / before;
            caveats.extend((less > 2.0 * self.margin).then(|| {
                format!(
                    "in the same time the program allocated {} less, so it probably did less work",
                    percent(less)
                )
            }));
        }
        caveats
    }
}
