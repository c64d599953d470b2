//! An absolute goal for a metric, such as `p99<8ms`.

use std::fmt;

use gctest_record::Record;
use serde::Serialize;

use crate::metric::{self, UnknownMetric};
use crate::units::{Unit, parse_bytes, parse_nanos};

/// Longest first, so that `<=` is not read as `<`.
const RELATIONS: [&str; 5] = ["<=", ">=", "<", ">", "="];

#[derive(Debug, thiserror::Error)]
pub enum RequirementError {
    #[error(
        "{0:?} is not a goal; write a metric, one of < <= > >= =, and a limit, in quotes: 'p99<8ms,memory<120MiB'"
    )]
    Malformed(String),
    #[error("in the goal {goal:?}, {error}")]
    Unknown { goal: String, error: UnknownMetric },
    #[error("the goal {goal:?} {fault}: {metric} is {expected}")]
    BadLimit {
        goal: String,
        fault: &'static str,
        metric: String,
        expected: &'static str,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Requirement {
    /// As it was typed, without spaces.
    pub goal: String,
    /// The metric's exact name.
    pub metric: String,
    pub unit: Unit,
    pub relation: &'static str,
    pub limit: f64,
}

impl Requirement {
    /// Reads goals parted by commas. `records` give the names of a scenario's own measurements.
    pub fn list(text: &str, records: &[&Record]) -> Result<Vec<Self>, RequirementError> {
        let goals = text.trim().trim_end_matches(',').split(',');
        goals
            .map(|goal| Self::parse(goal.trim(), records))
            .collect()
    }

    fn parse(goal: &str, records: &[&Record]) -> Result<Self, RequirementError> {
        let malformed = || RequirementError::Malformed(goal.into());
        let at = goal
            .find(['<', '>', '='])
            .filter(|&at| at > 0)
            .ok_or_else(malformed)?;
        let (name, rest) = goal.split_at(at);
        let relation = RELATIONS
            .into_iter()
            .find(|relation| rest.starts_with(relation))
            .ok_or_else(malformed)?;
        let typed = rest[relation.len()..].trim();
        if !typed.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
            return Err(malformed());
        }
        let metric = metric::resolve(name, records.iter().copied()).map_err(|error| {
            RequirementError::Unknown {
                goal: goal.into(),
                error,
            }
        })?;
        let unit = unit_of(&metric, records);
        let plain = typed
            .parse::<f64>()
            .ok()
            .filter(|number| number.is_finite());
        let bytes = |text: &str| parse_bytes(text).map(|bytes| bytes as f64);
        let (limit, expected) = match unit {
            Unit::Ns => (parse_nanos(typed), "a time, in ns, us, ms or s"),
            Unit::NsPerOp => (
                parse_nanos(typed.trim_end_matches("/op")),
                "a time, in ns, us, ms or s",
            ),
            Unit::Bytes => (bytes(typed), "a size, in B, KiB, MiB or GiB"),
            Unit::BytesPerSecond => (
                typed.strip_suffix("/s").and_then(bytes),
                "a rate, such as 10MiB/s",
            ),
            Unit::Count | Unit::Number => (plain, "a plain number"),
        };
        let limit = limit.ok_or_else(|| RequirementError::BadLimit {
            goal: goal.into(),
            fault: if plain.is_some() {
                "has no unit"
            } else {
                "has the wrong unit"
            },
            metric: metric::label(&metric).into(),
            expected,
        })?;
        Ok(Self {
            goal: format!("{}{relation}{}", name.trim(), typed.replace(' ', "")),
            metric,
            unit,
            relation,
            limit,
        })
    }

    pub fn is_on_size(&self) -> bool {
        self.unit == Unit::Bytes
    }

    pub fn is_met_by(&self, value: f64) -> bool {
        match self.relation {
            "<" => value < self.limit,
            "<=" => value <= self.limit,
            ">" => value > self.limit,
            ">=" => value >= self.limit,
            _ => value == self.limit,
        }
    }

    /// The logarithm of the factor by which `value` misses the limit; negative inside it.
    pub(crate) fn excess(&self, value: f64) -> f64 {
        // One more on both sides keeps a count of 0 finite.
        let above = ((value.max(0.0) + 1.0) / (self.limit + 1.0)).ln();
        match self.relation {
            "<" | "<=" => above,
            ">" | ">=" => -above,
            _ => above.abs(),
        }
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.goal)
    }
}

fn unit_of(name: &str, records: &[&Record]) -> Unit {
    let measured = || {
        let mut metrics = records.iter().flat_map(|&record| metric::metrics([record]));
        metrics
            .find(|metric| metric.name == name)
            .map(|metric| metric.unit)
    };
    let unit = metric::definition(name).map(|row| row.unit);
    unit.or_else(measured).unwrap_or(Unit::Number)
}
