//! What a user wants of the settings.

use itertools::Itertools;

use crate::{Launches, Outcome, Requirement, metric};

#[derive(Clone, Debug)]
pub struct Aim {
    pub goals: Vec<Requirement>,
    /// The exact name of a metric to make as good as the goals allow: a cost low, or a gain high.
    pub minimize: Option<String>,
    /// A change smaller than this share is not worth a setting.
    pub margin: f64,
}

impl Aim {
    /// The metrics that it names, each once.
    pub fn metrics(&self) -> Vec<&str> {
        let named = self.minimize.iter();
        let named = named.chain(self.goals.iter().map(|goal| &goal.metric));
        named.map(String::as_str).unique().collect()
    }

    /// Those, and the costs that a setting may raise.
    pub(super) fn metrics_and_costs<'a>(&'a self, defaults: &'a Launches) -> Vec<&'a str> {
        let (speed, _) = metric::speed(&defaults.metrics);
        let costs = [
            speed,
            metric::CPU,
            metric::PEAK_RSS,
            metric::PAUSE_TOTAL,
            metric::PAUSE_MAX,
        ];
        let is_app = defaults.records().all(|record| record.app.is_some());
        let own = defaults
            .metrics
            .iter()
            .filter(|one| is_app && one.is_users());
        let own = own.map(|one| one.name.as_str());
        let all = self.metrics().into_iter().chain(own).chain(costs);
        all.unique().filter(|name| is_tunable(name)).collect()
    }

    /// Each goal that `set` has a value for, and whether it meets them all.
    pub fn outcomes(&self, set: &Launches, defaults: &Launches) -> (Vec<Outcome>, bool) {
        let outcome = |goal: &Requirement| {
            let set = if is_tunable(&goal.metric) {
                set
            } else {
                defaults
            };
            // One launch over a memory limit is killed. A time varies with the machine, so its median counts.
            Outcome::new(goal, set, !goal.is_on_size())
        };
        let each: Vec<_> = self.goals.iter().filter_map(outcome).collect();
        let met = each.iter().filter(|outcome| outcome.met).count() == self.goals.len();
        (each, met && set.all_completed() && set.unsound() == 0)
    }
}

/// No setting changes what a program allocates, though a larger gen0 hides more of it from the events.
pub(super) fn is_tunable(name: &str) -> bool {
    name != metric::ALLOCATED
}
