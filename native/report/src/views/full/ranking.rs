//! A sweep.

use gctest_analysis::units::counted;
use gctest_analysis::{Cell, Change, Failures, Launches, Ranking, Verdict, metric};
use gctest_record::SettingVerdict;
use gctest_settings::Collector;
use itertools::Itertools;

use super::verdict::Contest;
use super::{
    LINES, change_label, change_text, completed, explain_changes, explain_collectors, median,
    number, other_figures, paste, title, verdict_cell,
};
use crate::document::{self, Block, Document, Table, Tone};
use crate::views::{NO_VALUE, metric_label};

const LONGEST_REPEATED_LABEL: usize = 24;

/// A cell, and its index in the grid.
type Entry<'a> = (usize, &'a Cell);

pub(super) fn ranking(ranking: &Ranking) -> Document {
    let groups = ranking.groups();
    let entries = groups.concat();
    let sets: Vec<&Launches> = entries.iter().map(|(_, cell)| &cell.launches).collect();
    let mut document = Document::new(title(sets.iter().copied()), answer(ranking, &groups));
    let first = sets.iter().flat_map(|set| set.all()).next();
    if let Some(launch) = first.filter(|_| groups.len() > 1) {
        let kinds = counted(groups.len(), "kind");
        document.title = format!("{}: {kinds} of work", launch.record.scenario);
    }
    document.warnings(ranking.warnings.clone());

    // Two cells are a comparison, and read as one.
    let rival = entries.iter().find(|(index, cell)| cell.baseline != *index);
    let pair = rival
        .filter(|_| entries.len() == 2)
        .map(|(_, cell)| contest(ranking, cell));
    if let Some(pair) = pair.as_ref().filter(|pair| !pair.changes.is_empty()) {
        pair.evidence(&mut document);
    }
    let contested = groups.iter().any(|group| group.len() > 1);
    let traded = ranking.traded();
    // An order that nothing proves would be taken for a result.
    let is_proof = |change: &Change| change.name == ranking.rank_by && has_moved(change);
    let is_told_apart = |cell: &Cell| cell.rank.is_none() || cell.changes.iter().any(is_proof);
    let ranked = contested && (pair.is_none() || ranking.cells.iter().any(is_told_apart));
    let marked = ranked && marks_tell(ranking, &groups);
    document.table(standings(&entries, &traded, ranked, marked));
    let trade_off = match marked {
        true => {
            " A best trade-off is a cell that no other beats in one figure and matches in the rest, within the margin."
        }
        false => "",
    };
    if ranked {
        document.note(format!(
            "Medians, but for the highest peak of any launch. Ranks go by the medians alone, so chance can order close cells.{trade_off}"
        ));
    }
    if let Some(note) = unverifiable(&entries) {
        document.note(note);
    }
    explain_collectors(&mut document, &sets);
    lines_to_copy(&mut document, &groups);
    if pair.is_none_or(|pair| pair.changes.is_empty()) {
        changes(&mut document, ranking, &entries);
        let cells = ranking.cells.iter().enumerate();
        let cells = Vec::from_iter(cells.map(|(index, cell)| (number(index), &cell.launches)));
        other_figures(&mut document, &cells, &traded);
        // Cells that did different work have nothing but these figures to tell them apart.
        document = document.unfolded(!contested);
    }
    let points = entries.iter().map(|&(index, cell)| {
        let series = match cell.best_trade_off {
            _ if !marked => "cell",
            true => "best trade-off",
            false => "other",
        };
        (series, number(index), &cell.launches)
    });
    document.study_charts(&sets, points);
    document
}

fn has_moved(change: &Change) -> bool {
    matches!(change.verdict, Verdict::Better | Verdict::Worse)
}

fn contest<'a>(ranking: &'a Ranking, cell: &'a Cell) -> Contest<'a> {
    let sides = [&ranking.cells[cell.baseline].launches, &cell.launches];
    Contest {
        names: sides.map(|side| side.label.as_str()),
        sides,
        changes: &cell.changes,
        failures: cell.failures,
        sites: &cell.sites,
        margin: ranking.margin,
    }
}

fn lines_to_copy(document: &mut Document, groups: &[Vec<Entry>]) {
    let start = document.blocks.len();
    // Between runtimes or builds, there is nothing to set.
    let chosen = |(_, cell): &Entry| {
        let record = &cell.launches.all().next()?.record;
        Some((
            Collector::requested(record),
            record.environment.given_variables.clone(),
        ))
    };
    let varies = |group: &&Vec<Entry>| group.iter().any(|one| chosen(one) != chosen(&group[0]));
    let rivals = groups.iter().filter(varies).flatten();
    for (_, cell) in rivals.filter(|(_, cell)| cell.best_trade_off && !only_loses(cell)) {
        if let Some(record) = cell.launches.typical() {
            paste::lines_to_ship(document, &cell.launches.label, record);
        }
    }
    if document.blocks.len() > start {
        document.blocks.insert(start, Block::Heading(LINES.into()));
    }
}

/// A median can put a cell on the front by chance, while its verdicts show only harm.
fn only_loses(cell: &Cell) -> bool {
    let has = |verdict| cell.changes.iter().any(|change| change.verdict == verdict);
    has(Verdict::Worse) && !has(Verdict::Better)
}

/// Whether a cell was given no setting and no variable.
fn is_default(cell: &Cell) -> bool {
    cell.launches.all().all(|one| {
        Collector::requested(&one.record).is_empty()
            && one.record.environment.given_variables.is_empty()
    })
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
        let mut figures = groups.iter().map(|group| {
            let best = &group[0].1.launches;
            format!("{} with {}", median(best, goal), best.label)
        });
        return format!(
            "The cells did {} of work, and are ranked only within each; the best {} was {}.",
            counted(groups.len(), "kind"),
            metric_label(goal),
            figures.join(", ")
        );
    };
    let (index, winner) = group[0];
    if winner.rank.is_none() {
        return "No cell completed all its launches.".into();
    }
    let Some(&(_, second)) = group.get(1) else {
        return format!("{} has no rival.", winner.launches.label);
    };
    // Every verdict is against the baseline, so a winning baseline is judged through the runner-up.
    let (judged, wanted) = match winner.baseline == index {
        true => (second, Verdict::Worse),
        false => (winner, Verdict::Better),
    };
    let is_proof = |change: &Change| change.name == goal && change.verdict == wanted;
    let (name, by) = (&winner.launches.label, metric_label(goal));
    let own = winner.launches.median(goal).unwrap_or_default();
    let is_level = |median: f64| (median - own).abs() <= own.abs() * ranking.margin;
    let lead = if second.rank.is_none() {
        format!("{name} ranks first, as no other cell completed all its launches.")
    } else if !judged.changes.iter().any(is_proof) {
        format!("No cell has a proved lead in {by}.")
    } else if second.launches.median(goal).is_some_and(is_level) {
        format!(
            "{name} and {} share the first rank by {by}.",
            second.launches.label
        )
    } else if is_default(winner) && !is_default(second) {
        format!("{name} ranks first by {by}: the defaults win, so there is nothing to set.")
    } else {
        format!(
            "{name} ranks first by {by}, at {}.",
            median(&winner.launches, goal)
        )
    };
    let verdict = contest(ranking, judged).answer();
    match group.len() {
        _ if judged.changes.is_empty() => lead,
        2 if judged.changes.iter().any(is_proof) => format!("{verdict} {lead}"),
        2 => verdict,
        // What is proved comes first, since a page has only the first sentence as its heading.
        _ if !judged.changes.iter().any(is_proof) && judged.changes.iter().any(has_moved) => {
            format!("{verdict} {lead}{}", worse_steps(ranking))
        }
        _ => format!("{lead} {verdict}{}", worse_steps(ranking)),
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

fn standings(entries: &[Entry], objectives: &[&str], ranked: bool, marked: bool) -> Table {
    let cells = || entries.iter().map(|(_, cell)| cell);
    let sets = Vec::from_iter(cells().map(|cell| &cell.launches));
    let mut table = Table::of("cell", entries.iter().copied().map(name));
    table.column("completed", sets.iter().copied().map(completed));
    table.medians(objectives, &sets);
    let or_none = |text: Option<String>| text.unwrap_or(NO_VALUE.into());
    let peaks = sets.iter().map(|set| set.metric(metric::PEAK_RSS));
    let peaks = peaks.map(|peak| peak.map(|peak| peak.unit.format(peak.sample.max())));
    if peaks.clone().any(|peak| peak.is_some()) {
        table.column("highest peak", peaks.map(or_none));
    }
    if ranked {
        let ranks = cells().map(|cell| cell.rank.map(|rank| rank.to_string()));
        table.column("rank", ranks.map(or_none));
    }
    if marked {
        let marks = cells().map(|cell| cell.best_trade_off.then(|| Tone::Good.of("best")));
        table.column(
            "trade-off",
            marks.map(|mark| mark.unwrap_or(NO_VALUE.into())),
        );
    }
    table
}

fn unverifiable(entries: &[Entry]) -> Option<String> {
    let mut each = entries.iter().flat_map(|&(index, cell)| {
        let settings = cell
            .launches
            .typical()
            .into_iter()
            .flat_map(|record| &record.settings);
        let unseen = settings.filter(|setting| setting.verdict == SettingVerdict::Unverifiable);
        unseen.map(move |setting| format!("{} in {}", setting.name, number(index)))
    });
    let each = Some(each.join(", ")).filter(|each| !each.is_empty())?;
    Some(format!(
        "Whether these settings took effect cannot be seen: {each}."
    ))
}

/// Each cell against its baseline, and then against the step before it. What shows no change is folded.
fn changes(document: &mut Document, ranking: &Ranking, entries: &[Entry]) {
    let (mut shown, mut folded) = (Vec::new(), Vec::new());
    for &(index, cell) in entries {
        let mut add = |against: usize, changes: &[Change], failures: Failures| {
            let row = |label, (estimate, interval): (String, String), verdict| {
                let texts = [
                    reference(entries, (index, cell)),
                    number(against),
                    label,
                    estimate,
                    interval,
                ];
                [&texts.map(Into::into)[..], &[verdict]].concat()
            };
            if let Some(verdict) = failures.verdict {
                let failed = format!(
                    "{} of {} failed",
                    failures.candidate,
                    cell.launches.all().count()
                );
                shown.push(row(
                    "launches".into(),
                    (failed, NO_VALUE.into()),
                    document::Cell::verdict(verdict),
                ));
            }
            for change in changes {
                let tells = has_moved(change) || change.name == ranking.rank_by;
                let rows = if tells { &mut shown } else { &mut folded };
                rows.push(row(
                    change_label(change),
                    change_text(change),
                    verdict_cell(change, ranking.margin),
                ));
            }
        };
        add(cell.baseline, &cell.changes, cell.failures);
        for step in ranking.steps.iter().filter(|step| step.to == index) {
            add(step.from, &step.changes, step.failures);
        }
    }
    if shown.is_empty() && folded.is_empty() {
        return;
    }
    let header = ["cell", "against", "metric", "change", "interval", "verdict"];
    let table = |rows| Table::new(header, rows).words(3);
    document.heading("What changed");
    document.table(table(shown));
    let cells = ranking.cells.iter().flat_map(|cell| &cell.changes);
    let steps = ranking.steps.iter().flat_map(|step| &step.changes);
    explain_changes(document, cells.chain(steps), ranking.margin);
    document.fold("The rows that are the same or undecided", table(folded));
}
