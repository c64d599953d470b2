//! Whether two launches did the same work.

use gctest_record::{App, Heap, Kind, Profile, Record, Status, Workload};

/// The first way in which two launches did different work. One that stopped early goes by the work that it was given.
pub fn workload_difference(a: &Record, b: &Record) -> Option<String> {
    if a.scenario != b.scenario {
        return Some(format!("scenario {} against {}", a.scenario, b.scenario));
    }
    // A record with only the fixed keys does not say what was asked for.
    let described = [a, b]
        .iter()
        .all(|record| record.workload != Workload::default());
    let asked = described.then(|| request_difference(&a.workload, &b.workload));
    asked
        .flatten()
        .or_else(|| allocation_difference(a, b))
        .or_else(|| process_difference(a, b))
}

/// Where a command runs several programs, the busiest need not be the same one each time.
fn process_difference(a: &Record, b: &Record) -> Option<String> {
    let (a, b) = (a.app.as_ref()?, b.app.as_ref()?);
    let (first, second) = (&a.process.as_ref()?.name, &b.process.as_ref()?.name);
    let also_ran = |app: &App, name| app.other_processes.iter().any(|other| &other.name == name);
    let how = unequal("the process", first, second)?;
    (also_ran(a, second) && also_ran(b, first)).then(|| format!("{how}; choose one with --process"))
}

/// As [`workload_difference`], for launches that are to be pooled. Two builds of a program can be
/// compared, but they are not launches of one thing.
pub(crate) fn pooling_difference(a: &Record, b: &Record) -> Option<String> {
    let load = |record: &Record| record.app.as_ref()?.load.clone();
    workload_difference(a, b)
        .or_else(|| unequal("the command", program(a)?, program(b)?))
        .or_else(|| unequal("the load", load(a)?, load(b)?))
        .or_else(|| unequal("the program's build", build(a)?, build(b)?))
}

pub(crate) fn build(record: &Record) -> Option<&str> {
    record.app.as_ref()?.build.as_deref()
}

/// The command of a program's record, or failing that its name.
pub(crate) fn program(record: &Record) -> Option<String> {
    let app = record.app.as_ref()?;
    let known = match &app.command[..] {
        [] => app.process.as_ref()?.name.clone(),
        words => words.join(" "),
    };
    (!known.is_empty()).then_some(known)
}

fn unequal<T: PartialEq + std::fmt::Display>(what: &str, a: T, b: T) -> Option<String> {
    (a != b).then(|| format!("{what} {a} against {b}"))
}

fn request_difference(a: &Workload, b: &Workload) -> Option<String> {
    let heap = |workload: &Workload| {
        if workload.heap == Heap::Native {
            "native"
        } else {
            "managed"
        }
    };
    let thread = |workload: &Workload| match workload.ui_thread {
        true => "the UI thread",
        false => "a plain thread",
    };
    let option = |name: &String| {
        let value = |workload: &Workload| workload.spell(name).unwrap_or("unset".into());
        unequal(name, value(a), value(b))
    };
    unequal("heap", heap(a), heap(b))
        .or_else(|| unequal("--quick", a.quick, b.quick))
        .or_else(|| unequal("frames on", thread(a), thread(b)))
        .or_else(|| a.options.keys().chain(b.options.keys()).find_map(option))
        .or_else(|| profile_difference(a.profile.as_ref()?, b.profile.as_ref()?))
}

/// A profile's name is no part of its work.
fn profile_difference(a: &Profile, b: &Profile) -> Option<String> {
    let shares_differ = a.size_shares != b.size_shares
        || a.element_shares != b.element_shares
        || a.lifetimes != b.lifetimes;
    unequal("threads", a.worker_count(1), b.worker_count(1))
        .or_else(|| unequal("iterations", a.iterations, b.iterations))
        .or_else(|| unequal("total_size", a.total_mib, b.total_mib))
        .or_else(|| unequal("bucket_size", a.bucket_mib, b.bucket_mib))
        .or_else(|| unequal("los_threshold", a.large_array_kib, b.large_array_kib))
        .or_else(|| shares_differ.then(|| "profiles with other sizes or lifetimes".into()))
}

/// Only `trees` allocates exactly the same objects in every launch.
fn allocation_difference(a: &Record, b: &Record) -> Option<String> {
    if a.kind() != Kind::Throughput || [a.status, b.status] != [Status::Completed; 2] {
        return None;
    }
    let nodes = |record: &Record| {
        let each = record.threads.iter().map(|thread| &thread.counts);
        gctest_record::total(each.flat_map(|counts| &counts.stress_nodes).copied())
    };
    // A 32-bit runtime plans fewer bytes for the same objects.
    let planned = || {
        unequal(
            "planned bytes",
            a.audit.planned_bytes?,
            b.audit.planned_bytes?,
        )
    };
    unequal("threads", a.threads.len(), b.threads.len())
        .or_else(|| unequal("nodes", nodes(a), nodes(b)))
        .or_else(|| planned().filter(|_| a.object_sizes == b.object_sizes))
}
