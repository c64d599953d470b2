//! Why a launch paused or used so much memory: its causes, then single collections.

mod guilty;
mod live;
mod stalls;

use gctest_analysis::units::{self, bytes, count, nanos};
pub use gctest_explain::{Cause, Explanation, Why, explain, time_spent, why};
use gctest_explain::{Finding, MemoryAccount};
use gctest_record::{Collection, CompactReason, Record, Survival};

pub(super) use self::guilty::allocating;
pub use self::live::{Live, Tick};
use super::{NO_VALUE, present};
use crate::document::{Block, Document, Table};
use crate::figures;

const LONGEST_SHOWN: usize = 5;
const MARKS_SHOWN: usize = 20;
/// A part of a pause that is smaller than this share goes unnamed in the list of the longest.
const LEAST_PART: u64 = 20;
const HEAPS: [&str; 5] = ["gen0", "gen1", "gen2", "large", "pinned"];

/// What `gctest explain` prints.
pub fn causes(record: &Record, explanation: &Explanation) -> Document {
    let mut document = Document::new(figures::workload(record), explanation.answer.clone());
    document.warnings(figures::warnings(record));
    document.stalls(record, explanation.stalls.as_deref());
    document.causes(explanation);
    let account = explanation.memory.as_ref();
    let outside = account.map(|of| ("outside the GC".into(), sizes(of.parts_outside())));
    document.facts(memory(account).into_iter().chain(outside).collect());
    document.marks(explanation);

    guilty::add_allocating(&mut document, record, explanation);

    for (rank, (pause, collection)) in record.longest_pauses(LONGEST_SHOWN).into_iter().enumerate()
    {
        let all = collection.pause_ns();
        let parts = time_spent(collection)
            .into_iter()
            .filter(|&(_, ns)| ns >= all / LEAST_PART);
        let parts: Vec<_> = parts
            .map(|(name, ns)| format!("{name} {}", nanos(ns)))
            .collect();
        let whole = match collection.pauses.len() {
            1 => String::new(),
            pauses => format!("over its {pauses} pauses, "),
        };
        let label = if rank == 0 {
            "longest pause".into()
        } else {
            format!("number {}", rank + 1)
        };
        let mark = record
            .mark_before(pause.start_ns)
            .map_or(String::new(), |mark| format!(", after {:?}", mark.name));
        let cause = explanation
            .cause_of(collection)
            .map_or(String::new(), |cause| format!("; mostly {}", cause.label()));
        document.facts(vec![
            (
                format!("{label:13}"),
                format!(
                    "{} at {}{mark}: collection {}, {}{cause}",
                    nanos(pause.duration_ns),
                    figures::with_clock(record, pause.start_ns),
                    collection.index,
                    kind(collection)
                ),
            ),
            ("  why".into(), why(collection).to_string()),
            ("  time".into(), whole + &parts.join(", ")),
        ]);
    }
    add_missing(&mut document, explanation);
    document
}

impl Document {
    /// Each cause with its evidence and its cure.
    pub(super) fn causes(&mut self, explanation: &Explanation) {
        if let Some(found) = &explanation.out_of_memory {
            self.blocks.push(Block::Finding(crate::Finding {
                title: "Out of memory".into(),
                evidence: found.evidence.clone(),
                details: Vec::new(),
                advice: found.advice.clone(),
            }));
        }
        for (rank, finding) in (1..).zip(&explanation.findings) {
            let is_alike = |other: &Finding| {
                !other.sites.is_empty()
                    && other.sites == finding.sites
                    && other.advice == finding.advice
            };
            let (details, advice) = match explanation.findings[..rank - 1].iter().position(is_alike)
            {
                Some(place) => (
                    Vec::new(),
                    format!(
                        "The same as for finding {}, whose lines cause this too.",
                        place + 1
                    ),
                ),
                None => (guilty::lines(finding), finding.advice.clone()),
            };
            self.blocks.push(Block::Finding(crate::Finding {
                title: format!("{rank}. {}", finding.heading()),
                evidence: finding.evidence.clone(),
                details,
                advice,
            }));
            let command = finding.command.as_deref().map(crate::printable);
            self.code("To name the line:", Vec::from_iter(command));
        }
    }

    /// The pauses after each of the program's marks.
    pub(super) fn marks(&mut self, explanation: &Explanation) {
        let time = |ns: Option<u64>| ns.map_or(NO_VALUE.into(), nanos);
        let rows = explanation.marks.iter().take(MARKS_SHOWN).map(|after| {
            vec![
                after.name.clone(),
                count(after.times),
                nanos(after.wall_ns),
                after.pauses.map_or(NO_VALUE.into(), count),
                time(after.pause_ns),
                time(after.longest_pause_ns),
            ]
        });
        self.table(Table::new(
            [
                "after the mark",
                "times",
                "lasted",
                "pauses",
                "paused",
                "longest",
            ],
            rows,
        ));
        if let more @ 1.. = explanation.marks.len().saturating_sub(MARKS_SHOWN) {
            let text = format!("{more} that paused less; `gctest explain --json` has them all");
            self.facts(vec![("other marks".into(), text)]);
        }
    }

    /// The conclusion, among the lines that open a summary.
    pub(super) fn top_finding(&mut self, record: &Record) {
        let explanation = explain(record);
        let text = match &explanation.out_of_memory {
            Some(found) => format!("{} {}", found.evidence, found.advice),
            None if !explanation.findings.is_empty() => format!(
                "{} `gctest explain` has the evidence and the cure.",
                explanation.on_pauses
            ),
            None if record.gc.is_some() && super::conclusions(record).is_empty()
                || record.frames.is_some() =>
            {
                explanation.on_pauses
            }
            None => return,
        };
        let place = self
            .blocks
            .iter()
            .take_while(|block| matches!(block, Block::Note(_)))
            .count();
        self.blocks.insert(place, Block::Note(text));
    }
}

/// For each side on which something stands out, the conclusion on its typical launch. A cure can trade the total for spikes.
#[cfg(feature = "files")]
pub(crate) fn causes_by_side(
    sides: &[(&str, &gctest_analysis::Launches)],
) -> Vec<(String, String)> {
    let of_side = |(name, launches): &(&str, &gctest_analysis::Launches)| {
        let record = &launches.shown()?.record;
        let explanation = explain(record);
        let top = explanation.findings.first()?;
        let spikes = explanation
            .spikes
            .map(|spikes| match spikes.cause == top.cause {
                true => " The longest pauses have the same cause.".into(),
                false => format!(
                    " The longest pauses have another cause: {}.",
                    spikes.cause.title()
                ),
            });
        Some((
            format!("in {name}"),
            format!("{}.{}", top.lead(record), spikes.unwrap_or_default()),
        ))
    };
    sides.iter().filter_map(of_side).collect()
}

/// What the resident memory was made of, as a label and its text.
pub(super) fn memory(account: Option<&MemoryAccount>) -> Option<(String, String)> {
    let text = format!(
        "at its highest sample, {} in: {}",
        nanos(account?.at_ns),
        sizes(account?.parts())
    );
    Some(("memory".into(), text))
}

fn sizes(parts: Vec<(u64, &str)>) -> String {
    let each = parts
        .iter()
        .map(|(size, words)| format!("{} {words}", bytes(*size)));
    Vec::from_iter(each).join(", ")
}

fn kind(collection: &Collection) -> String {
    let manner = match collection.compacting {
        Some(true) => ", compacting",
        Some(false) if !collection.background => ", sweeping",
        _ => "",
    };
    figures::kind(collection) + manner
}

/// All that is known of one collection.
pub fn one_collection(explanation: &Explanation, collection: &Collection) -> Document {
    let paused = match collection.pauses.len() {
        0 => "It shared its pause with the next collection".into(),
        1 => format!("It paused the program for {}", nanos(collection.pause_ns())),
        pauses => format!(
            "It paused the program {pauses} times, for {} in all",
            nanos(collection.pause_ns())
        ),
    };
    let at = collection
        .began_ns()
        .map_or(String::new(), |ns| format!(" at {}", nanos(ns)));
    let title = format!("collection {}{at}: {}", collection.index, kind(collection));
    let mut document = Document::new(
        title,
        format!("{paused}. It ran because {}.", why(collection)),
    );

    let waits = collection.waits.iter().map(|wait| wait.duration_ns).max();
    let number = |figure: Option<u32>| figure.map(|figure| count(figure.into()));
    let waits = waits.map(|ns| format!("{}, the longest {}", collection.waits.len(), nanos(ns)));
    let cause = explanation.cause_of(collection).map(Cause::label);
    let compacted = collection.compact_reason.and_then(compact_reason);
    let compacted = compacted.filter(|_| collection.compacting == Some(true));
    let ran_ns = collection.total_ns.filter(|_| collection.background);
    let load = collection.memory_load_percent;
    document.facts(present([
        ("main cause", cause.map(String::from)),
        ("compacted since", compacted.map(String::from)),
        ("ran for", ran_ns.map(nanos)),
        ("waits", waits),
        ("allocated before", collection.allocated_bytes.map(bytes)),
        ("promoted", collection.promoted_bytes.map(bytes)),
        ("next gen0 budget", collection.gen0_budget_bytes.map(bytes)),
        ("pinned objects", number(collection.pinned_objects)),
        ("handles", number(collection.handles)),
        ("sync blocks", number(collection.sync_blocks)),
        ("to be finalized", number(collection.finalizer_survivors)),
        ("heaps", number(collection.heaps.filter(|&heaps| heaps > 1))),
        ("memory load", load.map(|load| format!("{load}%"))),
    ]));

    let of_pause = |ns: u64| units::percent(ns as f64 / collection.pause_ns() as f64);
    let parts = time_spent(collection)
        .into_iter()
        .map(|(name, ns)| vec![name.into(), nanos(ns), of_pause(ns)]);
    document.table(Table::new(["where the time went", "time", "share"], parts));
    let size = |figure: Option<u64>| figure.map_or(NO_VALUE.into(), bytes);
    // .NET Core 3 reports no gaps for the generations that it left alone.
    let touched = |place: usize| {
        collection.generations.len() == HEAPS.len() || collection.generation > 0 || place < 2
    };
    let heaps = HEAPS.iter().zip(&collection.generations).enumerate().map(
        |(place, (&name, generation))| {
            let survival = collection.survival.get(place);
            let rate = survival.and_then(Survival::rate);
            let gaps = generation.fragmentation_after_bytes;
            vec![
                name.into(),
                size(generation.before_bytes),
                bytes(generation.after_bytes),
                size(gaps.filter(|_| touched(place))),
                size(survival.map(|found| found.survived_bytes)),
                rate.map_or(NO_VALUE.into(), units::percent),
            ]
        },
    );
    document.table(Table::new(
        [
            "heap",
            "before",
            "after",
            "gaps after",
            "survived",
            "survival",
        ],
        heaps,
    ));
    add_missing(&mut document, explanation);
    document
}

fn compact_reason(reason: CompactReason) -> Option<&'static str> {
    Some(match reason {
        CompactReason::ShortOfYoungSpace => "the young generations were short of space",
        CompactReason::Fragmented => "sweeping would have left too many gaps",
        CompactReason::LargeHeap => "the large object heap was to be compacted",
        CompactReason::BeforeOutOfMemory => "memory was about to run out",
        CompactReason::Induced => "the program asked for it",
        CompactReason::MemoryLoad => "memory was short",
        CompactReason::Other => return None,
    })
}

fn add_missing(document: &mut Document, explanation: &Explanation) {
    let line = |text: &String| ("missing".into(), text.clone());
    document.facts(explanation.missing.iter().map(line).collect());
}
