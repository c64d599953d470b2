//! The pages that show one record: its answer first, then only what bears on that scenario.

mod facts;
mod pauses;
pub mod series;

use gctest_analysis::units::{self, counted};
use gctest_analysis::{metric, record_warnings};
use gctest_record::{Kind, Record};
use gctest_report::explain::{Explanation, explain};
use gctest_report::{Answer, chart, conclusions, paused_share, tables};

pub use self::facts::{DATE_AND_MINUTE, start_time, workload_name};
use crate::draw::answer::{AnswerPage, Tile};
use crate::draw::pages::{Content, Entry, Pages};
use crate::draw::{self, color};

/// The worst stutters that are listed.
const STUTTERS: usize = 10;

/// `problems` are what went wrong with keeping the result, which the record cannot say itself.
pub fn pages(record: &Record, problems: &[String], round: bool) -> Pages {
    let mut pages = Pages::new(round);
    let cautions = cautions(record, problems);
    add_answer(&mut pages, record, cautions.len(), round);
    pages.add_text("Warnings", &paragraphs(cautions));
    pages.end_opening();
    pages.add_text("GC settings", &facts::settings(record));

    // The other scenarios force their collections, so the causes of their pauses say nothing.
    let allocates = record.kind() != Kind::Experiment;
    let explanation = allocates.then(|| explain(record));
    let own = conclusions(record)
        .into_iter()
        .map(|text| vec![Entry::sentence(text, color::TEXT)]);
    let causes = explanation.iter().flat_map(|found| causes(found, round));
    pages.add_text(
        if allocates { "Why" } else { "Conclusions" },
        &paragraphs(own.chain(causes)),
    );
    if let Some(page) = explanation.and_then(|found| pauses::page(record, &found, round)) {
        pages.add("Pauses", Content::Pauses(page));
    }
    for (table, note) in tables(record, STUTTERS).iter().filter(|_| !round) {
        pages.add_table(if allocates { "Stutters" } else { "Figures" }, table, note);
    }
    if record.kind() == Kind::Throughput {
        let limits = draw::chart::design(round, false).limits;
        for (title, chart) in [
            ("Heap", chart::heap_by_iteration(record, limits)),
            ("Thread times", chart::thread_times(record, limits)),
        ] {
            chart
                .into_iter()
                .for_each(|chart| pages.add(title, Content::Chart(chart)));
        }
    }
    pages.add_text("More figures", &facts::figures(record));
    pages.add_text("Runtime", &facts::runtime(record));
    pages.add_text("Details", &facts::work(record));
    pages
}

fn paragraphs(groups: impl IntoIterator<Item = Vec<Entry>>) -> Vec<Entry> {
    groups.into_iter().collect::<Vec<_>>().join(&Entry::gap())
}

fn add_answer(pages: &mut Pages, record: &Record, cautions: usize, round: bool) {
    let page = AnswerPage {
        answer: Answer::of(record),
        tiles: tiles(record),
        verdict: None,
        warnings: match cautions {
            0 => String::new(),
            _ if round => counted(cautions, "warning"),
            _ => format!("{} on the next page", counted(cautions, "warning")),
        },
    };
    if !round {
        return pages.add(
            &workload_name(&record.scenario, &record.workload),
            Content::Answer(page),
        );
    }
    let sentence = Entry::sentence(&page.answer.sentence, color::TEXT);
    let tile = |tile: &Tile| {
        let note = (!tile.note.is_empty()).then(|| Entry::figure("", &tile.note, color::QUIET));
        [Entry::figure(tile.name, &tile.value, color::TEXT)]
            .into_iter()
            .chain(note)
    };
    let figures: Vec<_> = page.tiles.iter().flat_map(tile).collect();
    pages.add(&record.scenario, Content::Answer(page));
    pages.add_text("Answer", &[sentence]);
    pages.add_text("Figures", &figures);
}

fn tiles(record: &Record) -> Vec<Tile> {
    let tile = |name, key, note: Option<String>| {
        let value = metric::text(record, key)?;
        Some(Tile {
            name,
            value,
            note: note.unwrap_or_default(),
        })
    };
    let share = paused_share(record).map(|share| units::percent(share) + " of the time");
    let paused = tile("Paused", metric::PAUSE_TOTAL, share);
    let start = record
        .start_rss_bytes
        .map(|bytes| format!("{} at the start", units::bytes(bytes)));
    let memory = tile("Peak memory", metric::PEAK_RSS, start);
    let settings = match record.settings.len() {
        0 => "default GC settings".into(),
        set => format!("with {}", counted(set, "GC setting")),
    };
    let collections = tile("Collections", metric::COLLECTIONS, Some(settings));
    let time = |note| tile("Time", metric::WALL, note);
    let first = match record.kind() {
        Kind::Experiment => return [time(None), memory].into_iter().flatten().collect(),
        Kind::Paced => tile("Longest pause", metric::PAUSE_MAX, None),
        _ => time(metric::text(record, metric::ALLOCATION_RATE)),
    };
    let tiles = [first, paused, collections, memory];
    tiles.into_iter().flatten().collect()
}

/// What `gctest explain` finds. A watch has room for each cause's cost, and for one cure.
fn causes(explanation: &Explanation, round: bool) -> Vec<Vec<Entry>> {
    let plain = |words: &str| Entry::sentence(words, color::TEXT);
    let mut groups = Vec::new();
    if explanation.findings.is_empty() {
        groups.push(vec![plain(&explanation.answer)]);
    }
    if let Some(short) = &explanation.out_of_memory {
        groups.push(vec![plain(&short.evidence), plain(&short.advice)]);
    }
    for (rank, finding) in explanation.findings.iter().enumerate() {
        let title = finding.heading() + ".";
        let mut group = vec![Entry::sentence(title, color::CAUTION)];
        group.extend((!round).then(|| plain(&finding.evidence)));
        group.extend((!round || rank == 0).then(|| Entry::sentence(&finding.advice, color::QUIET)));
        groups.push(group);
    }
    groups.extend(
        explanation
            .missing
            .iter()
            .map(|words| vec![Entry::sentence(words, color::QUIET)]),
    );
    groups
}

fn cautions(record: &Record, problems: &[String]) -> Vec<Vec<Entry>> {
    let failed = record.checks.iter().filter(|check| !check.passed());
    let failed = failed.map(|check| {
        format!(
            "{}: expected {}, got {}",
            check.name, check.expected, check.actual
        )
    });
    let faults = record
        .error
        .iter()
        .cloned()
        .chain(failed)
        .map(|words| (words, color::BAD));
    let warnings = record_warnings(record)
        .into_iter()
        .chain(problems.iter().cloned());
    faults
        .chain(warnings.map(|words| (words, color::CAUTION)))
        .map(|(words, color)| vec![Entry::sentence(words, color)])
        .collect()
}
