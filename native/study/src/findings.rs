//! What follows from the records in a study's folder.

use std::path::Path;

use gctest_analysis::tuning::{Confirmation, Tuning};
use gctest_analysis::{HeapStudy, Launches, LeftOut, Ranking};
use gctest_program::Failure;
use gctest_report::full::Report;
use gctest_settings::Collector;

use crate::layout::cell_folder;
use crate::plan::{Cell, Plan, Question, TunePlan};
use crate::{names, records};

/// From the records that the folder holds now.
pub fn findings(folder: &Path) -> Result<Report, Failure> {
    let Plan {
        cells,
        question,
        command,
        ..
    } = Plan::load(folder)?;
    let mut sets = Vec::new();
    for (index, cell) in cells.iter().enumerate() {
        let (mut own, mut foreign) = (Vec::new(), Vec::new());
        for launch in records::load_files(&records::files_in(&cell_folder(folder, index))?)? {
            match cell.mismatch(&launch.record) {
                Some(reason) => foreign.push(LeftOut { launch, reason }),
                None => own.push(launch),
            }
        }
        sets.push(Launches::new(&cell.label, own));
        sets[index].left_out.extend(foreign);
        sets[index].study = command.clone();
    }
    name_runtimes(&cells, &mut sets);
    Ok(match question {
        Question::Sweep(options) => Report::Ranking(Ranking::with_options(sets, &options)),
        Question::Tune(plan) => Report::Tuning(Box::new(tuning(&plan, &cells, sets)?)),
        Question::MinHeap { search, limits } => {
            let sizes = limits.into_iter().zip(sets).collect();
            Report::HeapStudy(HeapStudy::new(search, sizes))
        }
    })
}

/// Where runtimes vary, labels start with the version, or with the path if two share a version.
fn name_runtimes(cells: &[Cell], sets: &mut [Launches]) {
    let version = |launches: &Launches| {
        let mut runtimes = launches
            .all()
            .flat_map(|one| &one.record.environment.runtime);
        runtimes.next().map(|runtime| runtime.description.clone())
    };
    let choices = cells.iter().map(|cell| &cell.configuration.conditions);
    let runtimes: Vec<_> = choices
        .zip(&*sets)
        .map(|(chosen, launches)| ((&chosen.dotnet, &chosen.runtime), version(launches)))
        .collect();
    if runtimes.iter().all(|(choice, _)| *choice == runtimes[0].0) {
        return;
    }
    for ((choice, version), launches) in runtimes.iter().zip(sets) {
        let unique = runtimes
            .iter()
            .all(|(other, theirs)| other == choice || theirs != version);
        let path = choice.0.iter().map(|path| path.display().to_string());
        let as_chosen = Vec::from_iter(path.chain(choice.1.clone())).join(" ");
        let name = version.clone().filter(|_| unique).unwrap_or(as_chosen);
        launches.label = format!("{name} {}", launches.label).trim_end().into();
    }
}

/// `sets` are the launches of each cell, the defaults first.
fn tuning(plan: &TunePlan, cells: &[Cell], sets: Vec<Launches>) -> Result<Tuning, Failure> {
    let first = sets.first().and_then(|defaults| defaults.counted.first());
    let first = first.ok_or_else(|| {
        Failure::bad_input("this tuning has no completed launch with the defaults")
    })?;
    let aim = names::aim(plan, &[&Launches::new("", [first.clone()])])?;
    let launches = sets.iter().map(|set| set.all().count()).sum();
    let confirmation = plan.confirmation.and_then(|[defaults, candidate]| {
        let (mut defaults, candidate) = (sets.get(defaults)?.clone(), sets.get(candidate)?.clone());
        defaults.label = sets[0].label.clone();
        Some(Confirmation::new(&aim, defaults, candidate))
    });
    let of = |fresh| {
        cells
            .iter()
            .zip(&sets)
            .filter(move |(cell, _)| cell.fresh == fresh)
    };
    let trials = of(false).filter(|(_, set)| set.all().next().is_some());
    let trials = trials.enumerate().map(|(index, (cell, set))| {
        let repeat = of(true).find(|(other, _)| other.configuration == cell.configuration);
        let repeat = match (index, &confirmation) {
            (0, fresh) => fresh.as_ref().map(|fresh| &fresh.defaults),
            _ => repeat.map(|(_, fresh)| fresh),
        };
        (set.clone(), repeat.cloned())
    });
    let trials = trials.collect();
    let mut tuning = Tuning::new(&aim, trials, confirmation, plan.finished);
    (tuning.launches, tuning.out_of_time) = (launches, plan.out_of_time);
    if let Some(record) = tuning.choice().and_then(|fresh| fresh.candidate.typical()) {
        let (collector, settings) = (Collector::of(record), Collector::requested(record));
        let variables = settings.iter().filter_map(|one| collector.variable(one));
        let given = record.environment.plain_given_variables();
        tuning.environment = variables.chain(given).collect();
        tuning.settings = settings.into_iter().map(String::from).collect();
    }
    Ok(tuning)
}
