//! From what a user typed to a metric.

use gctest_record::Record;

use super::values::values;
use super::{Definition, TABLE};

/// A name that is no metric's.
#[derive(Debug, thiserror::Error)]
pub struct UnknownMetric {
    pub typed: String,
    /// A known name, if one is close.
    pub nearest: Option<String>,
}

impl std::fmt::Display for UnknownMetric {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "there is no metric {:?}; ", self.typed)?;
        let shortest = TABLE
            .iter()
            .map(|row| *row.aliases.first().unwrap_or(&row.name));
        match &self.nearest {
            Some(name) => write!(formatter, "did you mean {name}?"),
            None => write!(
                formatter,
                "the metrics are {}, a scenario's measurements, and those that --gain and --cost name",
                shortest.collect::<Vec<_>>().join(", ")
            ),
        }
    }
}

/// The table's row for a name, an alias or a label, in any letter case.
pub fn find(typed: &str) -> Result<&'static Definition, UnknownMetric> {
    let name = resolve(typed, [])?;
    Ok(super::definition(&name).expect("without records, every name is the table's"))
}

/// The exact name of a metric of the table, or of a measurement in one of `records`.
pub fn resolve<'a>(
    typed: &str,
    records: impl IntoIterator<Item = &'a Record>,
) -> Result<String, UnknownMetric> {
    // Each spelling, with the name that it stands for.
    let mut known: Vec<(String, String)> = Vec::new();
    for row in TABLE {
        let spellings = row.aliases.iter().chain([&row.name, &row.label]);
        known.extend(spellings.map(|&spelling| (spelling.into(), row.name.into())));
    }
    for record in records {
        let names = values(record).into_iter().map(|value| value.name);
        known.extend(names.map(|name| (name.clone(), name)));
        for (name, declared) in &record.declarations {
            known.extend(
                declared
                    .aliases
                    .iter()
                    .map(|alias| (alias.clone(), name.clone())),
            );
        }
    }
    let plain = |text: &str| text.trim().to_lowercase().replace([' ', '-'], "_");
    let wanted = plain(typed);
    if let Some((_, name)) = known.iter().find(|(spelling, _)| plain(spelling) == wanted) {
        return Ok(name.clone());
    }
    let likeness = |spelling: &str| strsim::jaro_winkler(&plain(spelling), &wanted);
    let scored = known.iter().rev().map(|(spelling, name)| {
        // A label has spaces, which a shell would split.
        (
            likeness(spelling),
            if spelling.contains(' ') {
                name
            } else {
                spelling
            },
        )
    });
    let nearest = scored
        .filter(|(score, _)| *score >= 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0));
    Err(UnknownMetric {
        typed: typed.trim().into(),
        nearest: nearest.map(|(_, spelling)| spelling.clone()),
    })
}

/// Whether one way is better for a metric of the table, or for a measurement in one of `records`.
pub fn has_verdict<'a>(name: &str, records: impl IntoIterator<Item = &'a Record>) -> bool {
    match super::definition(name) {
        Some(row) => row.role != super::Role::Context,
        None => {
            let mut all = records.into_iter().flat_map(values);
            all.any(|value| value.name == name && value.is_judged)
        }
    }
}
