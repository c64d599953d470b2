//! A sweep.

use std::collections::BTreeSet;

use gctest_analysis::units::counted;
use gctest_analysis::{Cell, Launches, Ranking, Verdict};
use gctest_record::SettingVerdict;

use super::{change_text, labelled, labels, margin_note, measured, median, paste, title};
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
    document.table(standings(
        &entries,
        &measured(&ranking.objectives, &sets),
        contested,
    ));
    if contested {
        document.note("Medians. A best trade-off is a cell that no other matches in all three figures and beats in one.");
    }
    let scatter = |name, best: bool| {
        let members = entries
            .iter()
            .filter(|(_, cell)| cell.best_trade_off == best);
        Scatter {
            name,
            members: members
                .map(|(index, cell)| (Some(number(*index)), cell.launches.metrics.clone()))
                .collect(),
        }
    };
    let best_name = if contested { "best trade-off" } else { "cell" };
    document.charts(
        &labelled(&sets),
        &[scatter(best_name, true), scatter("other", false)],
    );

    document.table(details(ranking));
    if let Some(note) = unverifiable(&entries) {
        document.note(note);
    }
    if ranking.cells.iter().any(|cell| !cell.changes.is_empty()) {
        document.table(changes(&entries));
        document.note(margin_note(ranking.margin));
    }
    for group in groups
        .iter()
        .filter(|group| group.len() > 1 && group[0].1.rank.is_some())
    {
        let launches = &group[0].1.launches;
        if let Some(record) = launches.typical() {
            paste::lines_to_ship(&mut document, &launches.label, record);
        }
    }
    document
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
    let goal = ranking.objectives[0];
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
        "{opening} against {} for {}: {strength}.",
        median(&rival.launches, goal),
        rival.launches.label
    )
}

fn standings(entries: &[Entry], objectives: &[&str], contested: bool) -> Table {
    let rows = entries.iter().map(|&(index, cell)| {
        let launches = &cell.launches;
        let rank = cell.rank.map_or(NO_VALUE.into(), |rank| rank.to_string());
        let completed = format!("{} of {}", launches.counted.len(), launches.all().count());
        let mut row = vec![name((index, cell)), completed];
        row.extend(objectives.iter().map(|metric| median(launches, metric)));
        let mut row: Vec<_> = row.into_iter().map(document::Cell::from).collect();
        if contested {
            let best = cell.best_trade_off.then(|| Tone::Good.of("best"));
            row.extend([rank.into(), best.unwrap_or(NO_VALUE.into())]);
        }
        row
    });
    let verdicts = ["rank", "trade-off"].into_iter().filter(|_| contested);
    Table::new(
        ["cell", "completed"]
            .into_iter()
            .chain(labels(objectives))
            .chain(verdicts),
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

fn changes(entries: &[Entry]) -> Table {
    let rows = entries.iter().flat_map(|&(index, cell)| {
        cell.changes.iter().map(move |change| {
            let (estimate, interval) = change_text(change);
            let (name, against) = (reference(entries, (index, cell)), number(cell.baseline));
            let texts = [
                name,
                against,
                metric_label(&change.name).into(),
                estimate,
                interval,
            ];
            [
                &texts.map(Into::into)[..],
                &[document::Cell::verdict(change.verdict)],
            ]
            .concat()
        })
    });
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
    let own = names.filter(|name| !ranking.objectives.contains(name) && seen.insert(*name));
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
