//! One set of launches against another, as `compare` and `sweep` both say it.

use gctest_analysis::allocation::sites::SiteChange;
use gctest_analysis::units::{self, Unit, counted};
use gctest_analysis::{Change, Failures, Launches, Verdict, metric};

use super::{change_header, change_row, explain_changes, other_figures, verdict_cell};
use crate::document::{Block, Document, Table};
use crate::views::{NO_VALUE, metric_label};

/// The most items that a list in the sentence names.
const NAMED: usize = 5;
const MOST_SITES: usize = 8;
/// In a column's heading.
const LONGEST_NAME: usize = 24;

/// The baseline comes first in each pair.
pub(super) struct Contest<'a> {
    pub names: [&'a str; 2],
    pub sides: [&'a Launches; 2],
    pub changes: &'a [Change],
    pub failures: Failures,
    pub sites: &'a [SiteChange],
    pub margin: f64,
}

impl Contest<'_> {
    /// One sentence that can be forwarded, and then what weakens it.
    pub fn answer(&self) -> String {
        let [a, b] = self.names;
        let [gains, losses] =
            [Verdict::Better, Verdict::Worse].map(|verdict| self.effects(verdict));
        let (baseline, candidate) = (self.failures.baseline, self.failures.candidate);
        let rest = self.rest();
        let unsound = self.sides[0].unsound() + self.sides[1].unsound();
        let is_sure = self.with(Verdict::Inconclusive).next().is_none() && candidate + unsound == 0;
        let mut answer = match (gains, losses) {
            (Some(gains), Some(losses)) => {
                format!("Compared with {a}, {b} is a trade: it {gains}, but {losses}{rest}.")
            }
            (None, Some(losses)) => format!("{b} is worse than {a}: it {losses}{rest}."),
            (Some(gains), None) if is_sure => format!("{b} is better than {a}: it {gains}{rest}."),
            (Some(gains), None) => format!("Compared with {a}, {b} {gains}{rest}."),
            (None, None) if is_sure => format!(
                "{b} is the same as {a}, within {} on every metric.",
                units::percent(self.margin)
            ),
            (None, None) => format!(
                "No difference between {a} and {b} is proved{rest}.{}",
                self.what_would_decide()
            ),
        };
        if self.failures.verdict.is_none() && baseline + candidate > 0 {
            answer += &format!(
                " That leaves out the launches that failed: {baseline} of {a}, and {candidate} of {b}."
            );
        }
        if unsound > 0 {
            answer += &format!(
                " No gate passes, because of {} with a partial recording or a failed audit.",
                counted(unsound, "launch")
            );
        }
        answer
    }

    fn with(&self, verdict: Verdict) -> impl Iterator<Item = &Change> + Clone {
        self.changes
            .iter()
            .filter(move |change| change.verdict == verdict)
    }

    /// What the candidate does, such as `uses 21% less memory and takes 8% less time`.
    fn effects(&self, verdict: Verdict) -> Option<String> {
        let [a, b] = self.sides.map(|side| side.all().count());
        let (baseline, candidate) = (self.failures.baseline, self.failures.candidate);
        let failed = (self.failures.verdict == Some(verdict)).then(|| {
            format!(
                "fails in {candidate} of {} (against {baseline} of {a})",
                counted(b, "launch")
            )
        });
        // The longest pause says what p99 would.
        let has_longest = self
            .with(verdict)
            .any(|change| change.name == metric::PAUSE_MAX);
        let told = self
            .with(verdict)
            .filter(|change| !has_longest || change.name != metric::PAUSE_P99);
        let mut told = Vec::from_iter(told);
        // In a long list, these are the ones to go unnamed: the time and the pause total tell of them.
        if told.len() > NAMED {
            told.sort_by_key(|change| {
                [metric::CPU, metric::PAUSE_MAX, metric::PAUSE_P99].contains(&&*change.name)
            });
        }
        let each = failed.into_iter().chain(told.into_iter().map(effect));
        listed(each.collect(), |more| {
            format!("is {verdict} in {}", counted(more, "other metric"))
        })
    }

    /// The subjects in which nothing got better or worse, such as `; speed and pauses are undecided`.
    fn rest(&self) -> String {
        let moved = self.with(Verdict::Better).chain(self.with(Verdict::Worse));
        let moved = moved.filter(|change| change.name != metric::CPU);
        // Without the time, the CPU time does not tell the speed.
        let has_time = self
            .changes
            .iter()
            .any(|change| change.name == metric::WALL);
        let subject = |change| subject(change, has_time);
        let mut told = Vec::from_iter(moved.map(subject));
        let states = [
            (Verdict::Inconclusive, "undecided"),
            (Verdict::Same, "the same"),
        ];
        let clauses = states.map(|(verdict, state)| {
            let before = told.len();
            for name in self.with(verdict).map(subject) {
                told.extend((!told.contains(&name)).then_some(name));
            }
            let verb = match told[before..] {
                [only] if only != PAUSES => "is",
                _ => "are",
            };
            let own = Vec::from_iter(told[before..].iter().map(|&name| name.into()));
            Some(format!(
                "; {} {verb} {state}",
                listed(own, |more| counted(more, "other"))?
            ))
        });
        clauses.into_iter().flatten().collect()
    }

    fn what_would_decide(&self) -> String {
        let open = self.with(Verdict::Inconclusive);
        let needs = open.clone().filter_map(|change| change.launches_to_decide);
        match (
            open.clone().find_map(|change| change.reason.as_ref()),
            needs.min(),
        ) {
            (Some(reason), _) => format!(" That is because {reason}."),
            (None, Some(least)) => {
                format!(" It takes at least {least} launches a side to decide more.")
            }
            (None, None) if open.count() > 0 => {
                " Only a quieter machine or a wider --margin can decide more.".into()
            }
            (None, None) => String::new(),
        }
    }

    /// The rows that are judged, the sites, and the rest folded away.
    pub fn evidence(&self, document: &mut Document) {
        self.main_site(document);
        let [a, b] = self.names.map(shortened);
        let rows = self
            .changes
            .iter()
            .map(|change| change_row(change, verdict_cell(change, self.margin)));
        document.table(Table::new(change_header([&a, &b], "verdict"), rows));
        explain_changes(document, self.changes.iter(), self.margin);
        let sites = self.sites.iter().take(MOST_SITES).map(|site| {
            let [before, after] = [site.baseline_bytes, site.candidate_bytes].map(units::bytes);
            let place = site.place.location().unwrap_or(NO_VALUE.into());
            vec![
                site.place.short_method(),
                place,
                type_of(site),
                before,
                after,
                signed(site),
            ]
        });
        let header = ["allocated by", "line", "type", &a, &b, "change"];
        document.table(Table::new(header, sites).words(3));
        let judged = Vec::from_iter(self.changes.iter().map(|change| change.name.as_str()));
        other_figures(document, &[(a, self.sides[0]), (b, self.sides[1])], &judged);
    }

    /// Such as "allocated +23%: 96% of it at `Export.cs:17`".
    fn main_site(&self, document: &mut Document) {
        let judged = self
            .changes
            .iter()
            .find(|change| change.name == metric::ALLOCATED);
        let [before, after] = self.sides.map(|side| side.median(metric::ALLOCATED));
        let ratio = judged.map_or_else(|| Some(after? / before?), |change| change.ratio);
        let rise = ratio
            .map(|ratio| ratio - 1.0)
            .filter(|rise| rise.abs() > self.margin && rise.is_finite());
        let explains =
            |site: &&SiteChange| rise.is_none_or(|rise| rise * site.change_bytes as f64 > 0.0);
        let Some(site) = self.sites.iter().find(explains) else {
            if judged.is_some_and(|change| change.verdict == Verdict::Worse)
                && self.sides[1]
                    .records()
                    .all(|record| record.app.is_some() && record.stacks.is_none())
            {
                document.note(
                    "To see which lines allocate more, measure both sides with --allocations.",
                );
            }
            return;
        };
        let lead = match rise {
            Some(rise) => format!(
                "allocated {:+.0}%: {:.0}% of it",
                rise * 100.0,
                site.share * 100.0
            ),
            None => format!("The largest change in allocation is {}", signed(site)),
        };
        let (method, of) = (site.place.short_method(), type_of(site));
        let word = if site.place.exact { "at" } else { "near" };
        document.blocks.push(Block::Mention(
            match site.place.file.as_ref().zip(site.place.line) {
                Some((file, line)) => [
                    format!("{lead} {word}"),
                    format!("{file}:{line}"),
                    format!(", in {method} ({of})."),
                ],
                None => [format!("{lead} in"), method, format!(", as {of}.")],
            },
        ));
    }
}

const PAUSES: &str = "pauses";

/// What a metric is about, in a word.
fn subject(change: &Change, has_time: bool) -> &str {
    match &*change.name {
        metric::WALL | metric::CPU if has_time => "speed",
        metric::MISSED_FRAMES => "smoothness",
        metric::PEAK_RSS => "memory",
        metric::PAUSE_TOTAL | metric::PAUSE_P99 | metric::PAUSE_MAX => PAUSES,
        metric::ALLOCATED => "allocation",
        name => metric_label(name),
    }
}

fn effect(change: &Change) -> String {
    let (rise, amount) = match change.difference.map(|difference| difference.estimate) {
        Some(rise) => (rise, change.unit.format(rise.abs())),
        None => {
            let rise = change.ratio.unwrap_or(1.0) - 1.0;
            let decimals = usize::from(!(0.05..0.99).contains(&rise.abs()) && rise < 0.99);
            (rise, format!("{:.decimals$}%", rise.abs() * 100.0))
        }
    };
    let word = |up, down| if rise > 0.0 { up } else { down };
    let more = word("more", "less");
    let effect = match &*change.name {
        metric::WALL => format!("takes {amount} {more} time"),
        metric::CPU => format!("uses {amount} {more} CPU time"),
        metric::PEAK_RSS => format!("uses {amount} {more} memory"),
        metric::PAUSE_TOTAL => format!("spends {amount} {more} time paused"),
        metric::PAUSE_MAX => format!(
            "{} the longest pause by {amount}",
            word("lengthens", "shortens")
        ),
        metric::MISSED_FRAMES => format!("misses {amount} {} frames", word("more", "fewer")),
        metric::ALLOCATED => format!("allocates {amount} {more}"),
        name => format!(
            "{} {} by {amount}",
            word("raises", "lowers"),
            metric_label(name)
        ),
    };
    effect
        + if change.for_equal_work {
            " for equal work"
        } else {
            ""
        }
}

/// Such as `a, b and c`. `others` words the number of those that are not named.
fn listed(mut items: Vec<String>, others: impl Fn(usize) -> String) -> Option<String> {
    if items.len() > NAMED + 1 {
        let more = items.split_off(NAMED).len();
        items.push(others(more));
    }
    let last = items.pop()?;
    Some(match items[..] {
        [] => last,
        _ => format!("{} and {last}", items.join(", ")),
    })
}

/// Paths differ at their ends.
fn shortened(name: &str) -> String {
    match name.char_indices().nth_back(LONGEST_NAME) {
        Some((start, _)) if start > 0 => format!("…{}", &name[start..]),
        _ => name.into(),
    }
}

fn type_of(site: &SiteChange) -> String {
    site.type_name
        .as_deref()
        .map_or("an unknown type".into(), gctest_record::short_type)
}

fn signed(site: &SiteChange) -> String {
    let sign = if site.change_bytes > 0 { "+" } else { "" };
    format!("{sign}{}", Unit::Bytes.format(site.change_bytes as f64))
}
