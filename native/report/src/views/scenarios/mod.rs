//! What each scenario's own figures come to: conclusions in plain words, then tables.
//! They read only the record, so an old record gets as much as its figures allow.

mod frames;
mod handles;
mod native_memory;
mod pinning;
mod results;
mod safepoint;

use gctest_record::Record;
use gctest_workload::scenarios::{self, Scenario};

pub(super) use self::results::Results;
use self::results::{Measured, cell, median, ratio, time, times};
use super::NO_VALUE;
use super::grade::{Answer, Grade};
use crate::document::{Document, Table};

type View = fn(Measured) -> Results;

const VIEWS: [(Scenario, View); 4] = [
    (scenarios::handles::SCENARIO, handles::results),
    (scenarios::pinning::SCENARIO, pinning::results),
    (scenarios::safepoint::SCENARIO, safepoint::results),
    (scenarios::native_memory::SCENARIO, native_memory::results),
];

impl Results {
    /// A table has at most `most_rows`, if its length depends on the run's.
    pub(super) fn of(record: &Record, most_rows: usize) -> Self {
        let measured = Measured(record);
        let mut results = match VIEWS.iter().find(|view| view.0.name == record.scenario) {
            Some((_, results)) => results(measured),
            None => frames::results(record, most_rows).unwrap_or_default(),
        };
        results.tables.retain(|(table, _)| !table.rows.is_empty());
        results.replace_measurements = record.frames.is_none() && !results.tables.is_empty();
        if record.status == gctest_record::Status::Failed || record.why_invalid().is_some() {
            results.conclusions.clear();
        }
        results
    }

    pub(super) fn add_tables_to(self, document: &mut Document) {
        for (table, note) in self.tables {
            document.table(table);
            if !note.is_empty() {
                document.note(note);
            }
        }
    }
}

/// What a scenario's own figures show, a sentence or two each, the most telling first.
/// A launch that failed, or whose times are not valid, has none.
pub fn conclusions(record: &Record) -> Vec<String> {
    Results::of(record, 0).conclusions
}

/// The tables that the summary gives after the conclusions, each with its note. One whose length depends on the run's has at most `most_rows`.
pub fn tables(record: &Record, most_rows: usize) -> Vec<(Table, String)> {
    Results::of(record, most_rows).tables
}
