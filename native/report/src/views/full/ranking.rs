//! A sweep.

use std::collections::BTreeSet;

use gctest_analysis::units::counted;
use gctest_analysis::{Cell, Change, Failures, Launches, Ranking, Verdict, metric};
use gctest_record::SettingVerdict;

use super::{
    change_text, explain_changes, failed_launches, is_always_zero, labelled, labels, measured,
    median, paste, title, verdict_cell,
};
use crate::chart::runs::Scatter;
use crate::document::{self, Document, Table, Tone};
use crate::views::{NO_VALUE, metric_label};

const LONGEST_REPEATED_LABEL: usize = 24;

/// A cell, and its index in the grid.
type Entry<'a> = (usize, &'a Cell);

pub(super) fn ranking(ranking: &Ranking) -> Document {
    let groups = ranking.groups();
    let entries = groups.concat();
    let sets: Vec<&Launches> = entries.iter().map(|(_, cell)| &cell.launches).collect();
    let mut document = Document::new(title(sets.iter().copied()), answer(ranking, &groups));
    if let (true, Some(launch)) = (
        groups.len() > 1,
        sets.iter().flat_map(|set| set.all()).next(),
    ) {
        document.title = format!(
            "{}: {} of work",
            launch.record.scenario,
            counted(groups.len(), "kind")
        );
    }
    document.warnings(ranking.warnings.clone());

    let contested = groups.iter().any(|group| group.len() > 1);
    let traded = measured(&ranking.traded(), &sets);
    let marked = contested && marks_tell(ranking, &groups);
    document.table(standings(&entries, &traded, contested, marked));
    let trade_off = match marked {
        true => {
            " A best trade-off is a cell that no other beats in one figure and matches in the rest, within the margin."
        }
        false => "",
    };
    if contested {
        document.note(format!(
            "Medians, but for the highest peak of any launch.{trade_off}"
        ));
    }
    let scatter = |name, best: bool| {
        let members = entries
            .iter()
            .filter(|(_, cell)| (cell.best_trade_off || !marked) == best);
        Scatter {
            name,
            members: members
                .map(|(index, cell)| (Some(number(*index)), cell.launches.metrics.clone()))
                .collect(),
        }
    };
    let best_name = if marked { "best trade-off" } else { "cell" };
    document.charts(
        &labelled(&sets),
        &[scatter(best_name, true), scatter("other", false)],
    );

    document.table(details(ranking));
    if let Some(note) = unverifiable(&entries) {
        document.note(note);
    }
    let table = changes(ranking, &entries);
    if !table.rows.is_empty() {
        document.table(table);
        let cells = ranking.cells.iter().flat_map(|cell| &cell.changes);
        let steps = ranking.steps.iter().flat_map(|step| &step.changes);
        explain_changes(&mut document, cells.chain(steps), ranking.margin);
    }
    let rivals = groups.iter().filter(|group| group.len() > 1).flatten();
    for (_, cell) in rivals.filter(|(_, cell)| cell.best_trade_off) {
        if let Some(record) = cell.launches.typical() {
            paste::lines_to_ship(&mut document, &cell.launches.label, record);
        }
    }
    document
}

/// The marks say nothing if every cell has one, or if no two cells differ by more than the margin.
fn marks_tell(ranking: &Ranking, groups: &[Vec<Entry>]) -> bool {
    let tells = |group: &Vec<Entry>| {
        let differs = |name: &&str| {
            let medians = group
                .iter()
                .map(|(_, cell)| cell.launches.median(name).unwrap_or(0.0));
            let least = medians.clone().fold(f64::INFINITY, f64::min);
            medians
                .into_iter()
                .any(|median| median > least * (1.0 + ranking.margin))
        };
        let unmarked = group.iter().any(|(_, cell)| !cell.best_trade_off);
        unmarked && ranking.traded().iter().any(differs)
    };
    groups.iter().any(tells)
}

fn number(index: usize) -> String {
    format!("#{}", index + 1)
}

fn name((index, cell): Entry) -> String {
    format!("{} {}", number(index), cell.launches.label)
}

/// For the tables after the first, which a long label would make too wide.
fn reference(entries: &[Entry], entry: Entry) -> String {
    let fits = |(_, cell): &Entry| cell.launches.label.len() <= LONGEST_REPEATED_LABEL;
    if entries.iter().all(fits) {
        name(entry)
    } else {
        number(entry.0)
    }
}

fn answer(ranking: &Ranking, groups: &[Vec<Entry>]) -> String {
    let goal = ranking.rank_by.as_str();
    let [group] = groups else {
        let figures: Vec<_> = groups
            .iter()
            .map(|group| {
                let best = &group[0].1.launches;
                format!("{} with {}", median(best, goal), best.label)
            })
            .collect();
        return format!(
            "The cells did {} of work, and are ranked only within each; the least {} was {}.",
            counted(groups.len(), "kind"),
            metric_label(goal),
            figures.join(", ")
        );
    };
    let (index, winner) = group[0];
    if winner.rank.is_none() {
        return "No cell completed all its launches.".into();
    }
    if winner.launches.metric(goal).is_none() {
        return format!(
            "{} ranks first, with no {} to measure.",
            winner.launches.label,
            metric_label(goal)
        );
    }
    let opening = format!(
        "{} ranks first by {}, at {}",
        winner.launches.label,
        metric_label(goal),
        median(&winner.launches, goal)
    );
    // Every verdict is against the baseline, so a winning baseline is judged through the runner-up.
    let (rival, judged, wanted) = match group.get(1) {
        None => return opening + ".",
        Some(&(_, second)) if winner.baseline == index => (second, second, Verdict::Worse),
        Some(_) => (&ranking.cells[winner.baseline], winner, Verdict::Better),
    };
    let strength = match judged
        .changes
        .iter()
        .find(|change| change.name == goal)
        .map(|change| change.verdict)
    {
        Some(verdict) if verdict == wanted => "a clear lead",
        Some(Verdict::Same) => "the same within the margin",
        _ if rival.rank.is_none() => "which did not always complete",
        _ => "a lead that these launches do not prove",
    };
    format!(
        "{opening} against {} for {}: {strength}.{}{}",
        median(&rival.launches, goal),
        rival.launches.label,
        price(ranking, winner, rival),
        worse_steps(ranking)
    )
}

/// The other objectives in which the winner trails its rival by more than the margin.
fn price(ranking: &Ranking, winner: &Cell, rival: &Cell) -> String {
    let trails = |name: &&str| {
        let [own, theirs] = [winner, rival].map(|cell| cell.launches.median(name));
        own.zip(theirs)
            .is_some_and(|(own, theirs)| own > theirs * (1.0 + ranking.margin))
    };
    let describe = |name| {
        let [own, theirs] = [winner, rival].map(|cell| median(&cell.launches, name));
        format!("{} {own} against {theirs}", metric_label(name))
    };
    let each: Vec<_> = ranking
        .traded()
        .into_iter()
        .filter(trails)
        .map(describe)
        .collect();
    match each.is_empty() {
        true => String::new(),
        false => format!(" It pays for that: {}.", each.join(", ")),
    }
}

/// Where a list of values or runtimes takes a turn for the worse.
fn worse_steps(ranking: &Ranking) -> String {
    let mut worse = ranking.steps.iter().filter_map(|step| {
        let change = step
            .changes
            .iter()
            .find(|change| change.verdict == Verdict::Worse)?;
        Some((step, change))
    });
    let Some((step, change)) = worse.next() else {
        return String::new();
    };
    let [from, to] = [step.from, step.to].map(|index| &ranking.cells[index].launches.label);
    let more = match worse.count() {
        0 => String::new(),
        count => format!(", as in {}", counted(count, "other step")),
    };
    let label = metric_label(&change.name);
    format!(
        " From {from} to {to}, {label} gets worse ({}){more}.",
        change_text(change).0
    )
}

fn standings(entries: &[Entry], objectives: &[&str], contested: bool, marked: bool) -> Table {
    let has_memory = objectives.contains(&metric::PEAK_RSS);
    let rows = entries.iter().map(|&(index, cell)| {
        let launches = &cell.launches;
        let rank = cell.rank.map_or(NO_VALUE.into(), |rank| rank.to_string());
        let completed = format!("{} of {}", launches.counted.len(), launches.all().count());
        let mut row = vec![name((index, cell)), completed];
        row.extend(objectives.iter().map(|metric| median(launches, metric)));
        let memory = launches.metric(metric::PEAK_RSS);
        let highest = memory.map_or(NO_VALUE.into(), |memory| {
            memory.unit.format(memory.sample.max())
        });
        row.extend(has_memory.then_some(highest));
        row.extend(contested.then_some(rank));
        let mut row: Vec<_> = row.into_iter().map(document::Cell::from).collect();
        let best = cell.best_trade_off.then(|| Tone::Good.of("best"));
        row.extend(marked.then(|| best.unwrap_or(NO_VALUE.into())));
        row
    });
    let optional = [
        ("highest peak", has_memory),
        ("rank", contested),
        ("trade-off", marked),
    ];
    let optional = optional
        .into_iter()
        .filter_map(|(name, shown)| shown.then_some(name));
    Table::new(
        ["cell", "completed"]
            .into_iter()
            .chain(labels(objectives))
            .chain(optional),
        rows,
    )
}

fn unverifiable(entries: &[Entry]) -> Option<String> {
    let each = entries.iter().flat_map(|&(index, cell)| {
        let settings = cell
            .launches
            .typical()
            .into_iter()
            .flat_map(|record| &record.settings);
        let unseen = settings.filter(|setting| setting.verdict == SettingVerdict::Unverifiable);
        unseen.map(move |setting| format!("{} in {}", setting.name, number(index)))
    });
    let each: Vec<_> = each.collect();
    (!each.is_empty()).then(|| {
        format!(
            "Whether these settings took effect cannot be seen: {}.",
            each.join(", ")
        )
    })
}

/// Each cell against its baseline, and then against the step before it.
fn changes(ranking: &Ranking, entries: &[Entry]) -> Table {
    let mut rows = Vec::new();
    for &(index, cell) in entries {
        let mut add = |against: usize, changes: &[Change], failures: Failures| {
            let mut row = |label: &str, (estimate, interval): (String, String), verdict| {
                let texts = [
                    reference(entries, (index, cell)),
                    number(against),
                    label.into(),
                    estimate,
                    interval,
                ];
                rows.push([&texts.map(Into::into)[..], &[verdict]].concat());
            };
            if let Some(verdict) = failures.verdict {
                let failed = failed_launches(failures.candidate, &cell.launches);
                row(
                    "launches",
                    (failed, NO_VALUE.into()),
                    document::Cell::verdict(verdict),
                );
            }
            for change in changes {
                row(
                    metric_label(&change.name),
                    change_text(change),
                    verdict_cell(change),
                );
            }
        };
        add(cell.baseline, &cell.changes, cell.failures);
        for step in ranking.steps.iter().filter(|step| step.to == index) {
            add(step.from, &step.changes, step.failures);
        }
    }
    Table {
        word_columns: 3,
        ..Table::new(
            ["cell", "against", "metric", "change", "interval", "verdict"],
            rows,
        )
    }
}

/// The metrics that are not objectives, with a column for each cell.
fn details(ranking: &Ranking) -> Table {
    let sets = || ranking.cells.iter().map(|cell| &cell.launches);
    let mut seen = BTreeSet::new();
    let names = sets()
        .flat_map(|launches| &launches.metrics)
        .map(|metric| metric.name.as_str());
    let traded = ranking.traded();
    let own = names.filter(|name| {
        !traded.contains(name) && seen.insert(*name) && !is_always_zero(name, sets())
    });
    let rows = own.map(|name| {
        [metric_label(name).to_owned()]
            .into_iter()
            .chain(sets().map(|launches| median(launches, name)))
            .collect()
    });
    Table::new(
        ["median".into()]
            .into_iter()
            .chain((0..ranking.cells.len()).map(number)),
        rows,
    )
}
