//! Sorting loose records into sets that belong together.

use gctest_record::Status;

use crate::work::{build, pooling_difference, program};
use crate::{Launch, Launches, conditions};

fn grouped<Item>(
    items: impl IntoIterator<Item = Item>,
    alike: impl Fn(&Item, &Item) -> bool,
) -> Vec<Vec<Item>> {
    let mut groups: Vec<Vec<Item>> = Vec::new();
    for item in items {
        match groups.iter_mut().find(|group| alike(&group[0], &item)) {
            Some(group) => group.push(item),
            None => groups.push(vec![item]),
        }
    }
    groups
}

/// The values of each key, in the order in which the keys first come.
pub fn by_key<Key: PartialEq, Value>(
    pairs: impl IntoIterator<Item = (Key, Value)>,
) -> impl Iterator<Item = (Key, Vec<Value>)> {
    grouped(pairs, |a, b| a.0 == b.0).into_iter().map(|group| {
        let (mut keys, values): (Vec<_>, _) = group.into_iter().unzip();
        (keys.swap_remove(0), values)
    })
}

/// Launches of one program, that did the same work.
pub fn by_workload(mut launches: Vec<Launch>) -> Vec<Vec<Launch>> {
    launches.sort_by_key(|Launch { record, .. }| {
        (
            record.status != Status::Completed,
            record.app.is_some() && program(record).is_none(),
            // One that does not tell would take in every build.
            build(record).is_none(),
        )
    });
    grouped(launches, |first, other| {
        pooling_difference(&first.record, &other.record).is_none()
    })
}

/// What tells a group of [`by_workload`] from the others.
pub fn name(group: &[Launch]) -> String {
    let record = &group[0].record;
    let build = build(record).map(|build| format!(", build {build}"));
    program(record).unwrap_or(record.scenario.clone()) + &build.unwrap_or_default()
}

/// Launches with the same runtime, settings and device, each set labelled by what sets it apart.
pub fn by_conditions(launches: Vec<Launch>) -> Vec<Launches> {
    let records: Vec<_> = launches.iter().map(|launch| &launch.record).collect();
    let labels = conditions::distinguishing_labels(&records);
    let sets = by_key(labels.into_iter().zip(launches));
    sets.map(|(label, own)| Launches::new(label, own)).collect()
}
