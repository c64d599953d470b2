//! The result of `gctest tune`.

use gctest_analysis::tuning::{Confirmation, Decision, Tuning};
use gctest_analysis::units::{counted, percent};
use gctest_analysis::{Change, Launches, Outcome, metric};
use gctest_settings::Collector;

use super::{
    LINES, change_header, change_row, change_text, check, explain_collectors, number, paste, title,
};
use crate::document::{Document, Table, Tone};
use crate::views::{NO_VALUE, metric_label};

const INCOMPLETE: &str =
    "the defaults do not always complete, and no setting that was tried was shown to cure that.";
const OUT_OF_TIME: &str = " The time budget was too short to finish the search and confirm it; run it again with the same --out to go on.";

pub(super) fn tuning(tuning: &Tuning) -> Document {
    let defaults = &tuning.trials[0].launches;
    let mut document = Document::new(title([defaults]), answer(tuning));
    document.warnings(tuning.warnings.clone());
    if let Some(fresh) = tuning.choice() {
        document.facts(trade(fresh, tuning.margin));
        if let Some(record) = fresh.candidate.typical() {
            document.heading(LINES);
            paste::lines_to_ship(&mut document, &fresh.candidate.label, record);
            let limit = |record| Collector::of(record).heap_limit();
            if limit(record) != defaults.typical().and_then(limit) {
                document.note("Nothing met the goal on memory without this heap limit. With it, the program runs out of memory if it ever needs much more than it did here.");
            }
        }
    }
    match &tuning.confirmation {
        Some(fresh) => confirmation(&mut document, fresh, tuning.margin),
        None => document.table(check::goals(&tuning.goals, false)),
    }
    if tuning.trials.len() > 1 {
        search(&mut document, tuning);
    }
    document
}

fn answer(tuning: &Tuning) -> String {
    let [met, missed] = [true, false].map(|met| goals_text(tuning, met));
    let fresh = tuning.confirmation.as_ref();
    let candidate = fresh.map_or("", |fresh| &fresh.candidate.label);
    let (aim, nothing) = (tuning.minimize.as_deref(), why_not_met(tuning));
    let mut answer = match tuning.decision {
        Decision::Unfinished => format!(
            "This tuning stopped after {}, so it has no result. Run the same command with this folder as --out to finish it.",
            counted(tuning.launches, "launch")
        ),
        Decision::Keep => {
            let mut answer = String::from("Change nothing.");
            if !met.is_empty() {
                answer += &format!(" The defaults already meet the goals: {met}.");
            }
            if let Some(name) = aim {
                let is_gain = tuning.trials[0].launches.is_gain(name);
                let verb = if is_gain { "raise" } else { "lower" };
                let (label, margin) = (metric_label(name), percent(tuning.margin));
                answer +=
                    &format!(" No setting was shown to {verb} {label} by more than {margin}.");
            }
            answer
        }
        Decision::Change => {
            let gained = fresh.zip(aim).and_then(|(fresh, name)| {
                let change = fresh.changes.iter().find(|change| change.name == name)?;
                fresh.gains.contains(&change.name).then(|| from_to(change))
            });
            let effect = match (gained, &*met) {
                (Some(gain), "") => format!("takes {gain}"),
                (Some(gain), _) => format!("takes {gain} and meets the goals: {met}"),
                (None, "") => "completes, as the defaults do not always".into(),
                (None, _) => format!("meets the goals: {met}"),
            };
            format!("Use {candidate}. It {effect}.")
        }
        Decision::Nearest => {
            format!("NOT MET: {nothing} The nearest is {candidate}, which misses {missed}.")
        }
        Decision::NotMet if missed.is_empty() => format!("NOT MET: {INCOMPLETE}"),
        Decision::NotMet => format!("NOT MET: {nothing} The defaults miss {missed}."),
    };
    answer.extend(tuning.out_of_time.then_some(OUT_OF_TIME));
    answer
}

fn why_not_met(tuning: &Tuning) -> String {
    let met = || tuning.trials.iter().filter(|trial| trial.met_in_search);
    match met().find(|trial| !trial.ignored && trial.confirmed.is_none()) {
        Some(trial) => format!(
            "nothing is confirmed. {} met the goals in the search, but has had no fresh launches to prove it.",
            trial.launches.label
        ),
        None if met().any(|trial| !trial.met) => {
            "every setting that met the goals in the search missed them on fresh launches.".into()
        }
        None => "no setting that was tried meets the goals.".into(),
    }
}

/// Each goal, with the value that it was judged by.
fn goals_text(tuning: &Tuning, met: bool) -> String {
    let goals = tuning.goals.iter().filter(|goal| goal.met == met);
    let each = goals.map(|goal| check::outcome_text(goal, !goal.requirement.is_on_size()));
    Vec::from_iter(each).join("; ")
}

/// Such as `time from 565 ms to 455 ms`. The change is not that of these medians, so beside them it would look wrong.
fn from_to(change: &Change) -> String {
    let [from, to] = [change.baseline, change.candidate].map(|value| change.unit.format(value));
    let medians = format!("{} from {from} to {to}", metric_label(&change.name));
    match change.for_equal_work {
        true => format!("{medians} ({} for equal work)", change_text(change).0),
        false => medians,
    }
}

fn trade(fresh: &Confirmation, margin: f64) -> Vec<(String, String)> {
    let mut lists = [vec![], vec![], vec![]];
    for change in &fresh.changes {
        match change.direction(margin) {
            _ if fresh.gains.contains(&change.name) => lists[0].push(from_to(change)),
            _ if fresh.prices.contains(&change.name) => lists[1].push(from_to(change)),
            1 => lists[2].push(from_to(change)),
            _ => {}
        }
    }
    for proved in lists[..2].iter_mut().filter(|list| list.is_empty()) {
        proved.push("nothing that these launches prove".into());
    }
    let facts = ["you gain", "you pay", "you may pay"]
        .into_iter()
        .zip(lists);
    let facts = facts.filter(|(_, list)| !list.is_empty());
    Vec::from_iter(facts.map(|(label, list)| (label.into(), list.join("; "))))
}

fn confirmation(document: &mut Document, fresh: &Confirmation, margin: f64) {
    document.heading("On fresh launches");
    let rows = fresh.changes.iter().map(|change| {
        let effect = match change.direction(margin) {
            _ if fresh.gains.contains(&change.name) => Tone::Good.of("gain"),
            _ if fresh.prices.contains(&change.name) => Tone::Bad.of("price"),
            0 => NO_VALUE.into(),
            _ => "unproved".into(),
        };
        change_row(change, effect)
    });
    let header = change_header(["defaults", "candidate"], "effect");
    document.table(Table::new(header, rows));
    document.note(format!(
        "Medians of {} with {} and {} with the defaults, made in turns after the search. The true change lies in its interval 19 times in 20.",
        counted(fresh.candidate.counted.len(), "launch"),
        fresh.candidate.label,
        fresh.defaults.counted.len(),
    ));
    let sides = [
        ("defaults", &fresh.default_goals),
        ("candidate", &fresh.candidate_goals),
    ];
    let outcomes = sides.into_iter().flat_map(|(of, outcomes)| {
        outcomes.iter().map(move |outcome| Outcome {
            of: of.into(),
            ..outcome.clone()
        })
    });
    document.table(check::goals(&Vec::from_iter(outcomes), true));
}

fn search(document: &mut Document, tuning: &Tuning) {
    document.heading("The search");
    let sets: Vec<&Launches> = tuning.trials.iter().map(|trial| &trial.launches).collect();
    let mut names = Vec::from_iter(tuning.minimize.as_deref());
    names.extend(tuning.goals.iter().map(|goal| &*goal.requirement.metric));
    let (speed, _) = metric::speed(&sets[0].metrics);
    names.extend([speed, metric::PAUSE_MAX, metric::PEAK_RSS]);
    let numbered = || sets.iter().enumerate().map(|(at, &set)| (number(at), set));
    let tried = numbered().map(|(number, set)| format!("{number} {}", set.label));
    let mut table = Table::of("tried", tried);
    let results = tuning.trials.iter().map(|trial| match trial.met {
        _ if !trial.launches.all_completed() => Tone::Bad.of("failed"),
        _ if trial.ignored => Tone::Bad.of("ignored"),
        _ if tuning.goals.is_empty() => NO_VALUE.into(),
        true if trial.confirmed.is_some() => Tone::Good.of("confirmed"),
        true => "met, not confirmed".into(),
        false if trial.met_in_search => "missed on fresh launches".into(),
        false => "not met".into(),
    });
    let results: Vec<crate::document::Cell> = results.collect();
    if results.iter().any(|result| result.text != NO_VALUE) {
        table.column("goals", results.into_iter());
        table.word_columns = 2;
    }
    let counts = sets.iter().map(|set| set.all().count().to_string());
    table.column("launches", counts);
    table.medians(&names, &sets);
    document.table(table);
    document.note(format!(
        "{} in all. Most candidates had one, so these figures are rough, and flatter the best.",
        counted(tuning.launches, "launch")
    ));
    explain_collectors(document, &sets);
    let choice = tuning.choice().map_or(sets[0], |fresh| &fresh.candidate);
    let points = numbered().map(|(number, set)| match set.label == choice.label {
        true => ("chosen", number, set),
        false => ("tried", number, set),
    });
    let fresh = tuning.confirmation.iter();
    let fresh = Vec::from_iter(fresh.flat_map(|fresh| [&fresh.defaults, &fresh.candidate]));
    document.study_charts(&fresh, points);
}
