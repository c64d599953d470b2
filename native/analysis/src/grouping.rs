//! Sorting loose records into sets that belong together.

use gctest_record::Status;

use crate::{Launch, Launches, conditions, workload_difference};

fn grouped<Item>(items: Vec<Item>, alike: impl Fn(&Item, &Item) -> bool) -> Vec<Vec<Item>> {
    let mut groups: Vec<Vec<Item>> = Vec::new();
    for item in items {
        match groups.iter_mut().find(|group| alike(&group[0], &item)) {
            Some(group) => group.push(item),
            None => groups.push(vec![item]),
        }
    }
    groups
}

/// Launches that did the same work.
pub fn by_workload(mut launches: Vec<Launch>) -> Vec<Vec<Launch>> {
    launches.sort_by_key(|launch| launch.record.status != Status::Completed);
    grouped(launches, |first, other| {
        workload_difference(&first.record, &other.record).is_none()
    })
}

/// Launches with the same runtime, settings and device, each set labelled by what sets it apart.
pub fn by_conditions(launches: Vec<Launch>) -> Vec<Launches> {
    let records: Vec<_> = launches.iter().map(|launch| &launch.record).collect();
    let labelled = conditions::distinguishing_labels(&records)
        .into_iter()
        .zip(launches)
        .collect();
    let groups = grouped(labelled, |a, b| a.0 == b.0).into_iter();
    groups
        .map(|group| {
            Launches::new(
                group[0].0.clone(),
                group.into_iter().map(|(_, launch)| launch),
            )
        })
        .collect()
}
