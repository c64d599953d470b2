//! What `compare` and `sweep` judge, and which results fail a CI job.

use gctest_analysis::{Launches, Verdict};
use gctest_program::Exit;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum FailOn {
    Worse,
    Inconclusive,
    Failed,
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
        let is_unsound = conditions != [FailOn::None] && sets.iter().any(|set| set.unsound() > 0);
        if is_unsound || conditions.iter().any(happened) {
            Exit::Failed
        } else {
            Exit::Done
        }
    }
}

#[derive(clap::Args)]
pub struct Margin {
    /// The smallest change that matters
    #[arg(long = "margin", value_name = "PERCENT", default_value = "5", allow_negative_numbers = true, value_parser = parse_margin)]
    pub share: f64,
}

/// From a percentage to a share.
fn parse_margin(text: &str) -> Result<f64, &'static str> {
    match text.trim().trim_end_matches('%').trim_end().parse::<f64>() {
        Ok(percent) if (0.0..=1000.0).contains(&percent) => Ok(percent / 100.0),
        _ => Err("it takes a percentage from 0 to 1000, such as 5 or 2.5"),
    }
}
