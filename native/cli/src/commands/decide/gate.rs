//! What `compare` and `sweep` judge, and which results fail a CI job.

use gctest_analysis::{Launches, Verdict, metric};
use gctest_record::Record;

use crate::exit::{Exit, Failure};
use crate::launch::Subject;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum FailOn {
    /// A metric got worse, or launches failed on that side alone
    Worse,
    /// A metric could not be decided
    Inconclusive,
    /// A launch did not complete
    Failed,
    /// Nothing does
    None,
}

#[derive(clap::Args)]
pub struct Gate {
    /// Judge only this metric, such as p99, memory or allocated; repeatable
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub metric: Vec<String>,
    /// Which results exit 1 [default: for compare, worse; for sweep, failed]
    #[arg(
        long,
        value_name = "LIST",
        value_enum,
        ignore_case = true,
        value_delimiter = ','
    )]
    fail_on: Vec<FailOn>,
}

impl Gate {
    /// The exact names for `--metric`, each once. Every launch of `sets` has them.
    pub fn metrics(&self, sets: &[&Launches]) -> Result<Vec<String>, Failure> {
        let mut names = Vec::new();
        for typed in &self.metric {
            let name = cost("--metric", typed, sets)?;
            if !names.contains(&name) {
                names.push(name);
            }
        }
        Ok(names)
    }

    pub fn exit(&self, default: FailOn, verdicts: &[Verdict], sets: &[&Launches]) -> Exit {
        let happened = |condition: &FailOn| match condition {
            FailOn::Worse => verdicts.contains(&Verdict::Worse),
            // With no verdict at all, nothing was shown to be safe.
            FailOn::Inconclusive => {
                verdicts.contains(&Verdict::Inconclusive) || verdicts.is_empty()
            }
            FailOn::Failed => sets.iter().any(|set| !set.all_completed()),
            FailOn::None => false,
        };
        let conditions = if self.fail_on.is_empty() {
            &[default]
        } else {
            &self.fail_on[..]
        };
        if conditions.iter().any(happened) {
            Exit::Failed
        } else {
            Exit::Done
        }
    }
}

/// The exact name of a cost that every launch of `sets` has. With no sets, only the table's are known.
pub fn cost(option: &str, typed: &str, sets: &[&Launches]) -> Result<String, Failure> {
    let refuse = |why| Failure::bad_input(format!("{option} {}: {why}", typed.trim()));
    let records: Vec<&Record> = sets.iter().flat_map(|set| set.records()).collect();
    let name = metric::resolve(typed, records.iter().copied())
        .map_err(|error| refuse(error.to_string()))?;
    if !metric::is_cost(&name, records) {
        return Err(refuse(
            "it only explains a result, and neither more nor less is better; name a cost".into(),
        ));
    }
    match sets.iter().find_map(|set| set.why_lacking(&name)) {
        Some(why) => Err(refuse(why)),
        None => Ok(name),
    }
}

/// Whether a name that the table lacks may be a scenario's own, which only a launch can show.
pub fn may_be_measurement(typed: &str, subject: &Subject) -> bool {
    let has_own = matches!(subject, Subject::Scenario(request) if request.scenario != "trees");
    has_own
        && metric::find(typed).is_err_and(|error| error.nearest.is_none() || typed.contains('/'))
}
