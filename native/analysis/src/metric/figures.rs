//! The figures of a record that several metrics and views are made from.

use gctest_record::{AppOrigin, Collection, Pause, Record, total};

use crate::{PausedTime, Sample};

/// Whether its length was fixed from outside, so that its time measures no work.
pub fn is_paced(record: &Record) -> bool {
    record.frames.is_some() || is_open_ended(record)
}

/// Whether it is a program that did as much work as it could while it was watched.
pub(crate) fn is_open_ended(record: &Record) -> bool {
    let app = record.app.as_ref();
    app.is_some_and(|app| app.timed || app.origin == AppOrigin::Attach)
}

pub fn pause_total_ns(record: &Record) -> Option<u64> {
    record.gc.as_ref()?.pause_total_ns
}

pub fn collection_count(record: &Record) -> Option<u64> {
    Some(total(record.gc.as_ref()?.collections))
}

/// The mean allocation between two collections.
pub fn bytes_per_collection(record: &Record) -> Option<u64> {
    record
        .audit
        .allocated_bytes?
        .checked_div(collection_count(record)?)
}

/// The budget that the collector gave gen0 at the end of each blocking collection.
pub fn gen0_budgets(record: &Record) -> Option<Sample> {
    let budgets = record
        .collections()?
        .iter()
        .filter(|collection| !collection.background)
        .filter_map(|collection| collection.gen0_budget_bytes);
    Sample::new(budgets.map(|bytes| bytes as f64))
}

/// Each pause of a background collection counts apart.
pub fn pause_lengths<'a>(collections: impl IntoIterator<Item = &'a Collection>) -> Option<Sample> {
    let pauses = collections
        .into_iter()
        .flat_map(|collection| &collection.pauses);
    Sample::new(pauses.map(|pause| pause.duration_ns as f64))
}

/// `None` for a record without pauses.
pub fn paused_time(record: &Record) -> Option<PausedTime> {
    let pauses = record
        .gc
        .as_ref()?
        .pauses()
        .filter(|pauses| !pauses.is_empty())?;
    let span = |pause: &Pause| pause.start_ns..pause.end_ns();
    Some(PausedTime::new(record.wall_ns?, pauses.iter().map(span)))
}
