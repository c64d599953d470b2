use std::collections::{BTreeMap, BTreeSet};

use gctest_analysis::Sample;
use gctest_analysis::units::{Unit, count};

use super::{Answer, Grade, Measured, Results, cell, ratio, time, times};
use crate::document::Table;

/// Each kind's name in a measurement, its heading, and its handles in a sentence.
const KINDS: [(&str, &str, &str); 5] = [
    ("weak", "weak", "weak handles"),
    ("weak_track_resurrection", "long weak", "long weak handles"),
    ("normal", "normal", "normal handles"),
    ("pinned", "pinned", "pinned handles"),
    (
        "dependent",
        "dependent",
        "dependent handles (ConditionalWeakTable entries)",
    ),
];
const STEPS: [(&str, &str); 5] = [
    ("allocate", "allocate, with a new target"),
    ("read", "read the target"),
    ("free_tenths", "free, every tenth handle"),
    ("free_rest", "free, in order"),
    ("churn", "allocate and free, with a new target"),
];
/// Medians of a few short pauses differ by less than this with no cause.
const CLEARLY_LONGER: f64 = 1.5;

/// The median pause for each kind, by the number of live handles.
type Pauses = BTreeMap<u64, [Option<f64>; KINDS.len()]>;

/// Those of one conclusion. The first can stand alone.
type Sentences = Vec<String>;

pub(super) fn results(measured: Measured) -> Results {
    let pauses = pauses(measured);
    let each = [
        on_pauses(measured, &pauses),
        on_full_pauses(measured),
        on_speed(measured),
    ];
    let conclusions = Vec::from_iter(each.into_iter().flatten());
    let answer = (conclusions.first()).and_then(|first| answer(measured, &pauses, &first[0]));

    let headings = ["gen0 pause with this many handles"]
        .into_iter()
        .chain(KINDS.map(|kind| kind.1));
    let none = measured
        .median("gen0_pause/none")
        .map(|ns| (0, [Some(ns); KINDS.len()]));
    let rows = none.into_iter().chain(pauses).map(|(live, row)| {
        let cells = row.map(|ns| cell(Unit::Ns, ns));
        [&[count(live)][..], &cells].concat()
    });
    let note = "Medians. The Rust table is gctest's own, for comparison.";
    Results {
        answer,
        conclusions: Vec::from_iter(conclusions.iter().map(|one| one.join(" "))),
        tables: vec![
            (Table::new(headings, rows), String::new()),
            (operations(measured), note.into()),
        ],
        ..Results::default()
    }
}

/// The figure of the first conclusion, whichever parts ran.
fn answer(measured: Measured, pauses: &Pauses, sentence: &str) -> Option<Answer> {
    let pause = |ns, caption| {
        // The sentence gives a ratio, which can be large where the grade is good.
        let (grade, verdict) = match Grade::of_pause(ns) {
            Grade::Good => (Grade::Good, "That is still within a 60 Hz frame."),
            grade => (grade, "That outlasts a 60 Hz frame."),
        };
        Answer::new(
            Unit::Ns,
            ns,
            caption,
            grade,
            &format!("{sentence} {verdict}"),
        )
    };
    let gen0 = pauses
        .values()
        .last()
        .and_then(|row| row.iter().flatten().copied().reduce(f64::max));
    let added = measured
        .median("gchandle/added_pause")
        .filter(|&ns| ns > 0.0);
    let speed = || {
        let ns = measured.median("gchandle/alloc_free")?;
        Some(Answer::new(
            Unit::Ns,
            ns,
            "for one handle",
            Grade::Unjudged,
            sentence,
        ))
    };
    gen0.map(|ns| pause(ns, "gen0 pause"))
        .or(added.map(|ns| pause(ns, "added pause")))
        .or_else(speed)
}

fn pauses(measured: Measured) -> Pauses {
    let mut pauses = Pauses::new();
    for (name, measurement) in measured.under("gen0_pause/") {
        // With one step, the name leaves the number out.
        let (kind, live) = match name.split_once("/live=") {
            Some((kind, live)) => (kind, live.parse().ok()),
            None => (name, measured.option("live-handles")),
        };
        if let Some((live, column)) = live.zip(KINDS.iter().position(|each| each.0 == kind)) {
            let sample = Sample::new(measurement.samples.iter().copied());
            pauses.entry(live).or_default()[column] = sample.as_ref().map(super::median);
        }
    }
    pauses
}

fn on_pauses(measured: Measured, pauses: &Pauses) -> Option<Sentences> {
    let (none, (&live, row)) = (
        measured.median("gen0_pause/none")?,
        pauses.last_key_value()?,
    );
    let mut kinds: Vec<_> = KINDS
        .iter()
        .zip(row)
        .filter_map(|(kind, ns)| Some((kind.2, (*ns)?)))
        .collect();
    kinds.sort_by(|a, b| b.1.total_cmp(&a.1));
    let (&(kind, ns), handles) = (kinds.first()?, count(live));
    let longer = ratio(ns, none)?;
    if longer < CLEARLY_LONGER {
        return Some(vec![format!(
            "{handles} handles hardly lengthen a gen0 pause: at most {}, against {} with none.",
            time(ns),
            time(none)
        )]);
    }
    let mut sentences = vec![
        format!(
            "{handles} {kind} make a gen0 pause {} longer: {}, against {} with none.",
            times(longer),
            time(ns),
            time(none)
        ),
        format!("Each adds about {}.", time((ns - none) / live as f64)),
    ];
    let other = |ns| {
        format!(
            "With as many of another kind, it takes at most {}.",
            time(ns)
        )
    };
    sentences.extend(kinds.get(1).map(|&(_, ns)| other(ns)));
    Some(sentences)
}

fn on_full_pauses(measured: Measured) -> Option<Sentences> {
    let added = measured
        .median("gchandle/added_pause")
        .filter(|&ns| ns > 0.0)?;
    Some(vec![format!(
        "{} GCHandles, with the objects that they keep alive, add {} to a full collection's pause.",
        count(measured.option("handles")?),
        time(added)
    )])
}

fn thread_counts(measured: Measured) -> BTreeSet<u32> {
    let counts = measured.under("gchandle/alloc_free/threads=");
    counts
        .filter_map(|(threads, _)| threads.parse().ok())
        .collect()
}

fn on_speed(measured: Measured) -> Option<Sentences> {
    let alone = measured.median("gchandle/alloc_free")?;
    let takes = format!("Allocating and freeing a GCHandle takes {}.", time(alone));
    let together = thread_counts(measured).last().and_then(|threads| {
        let ns = measured.median(&format!("gchandle/alloc_free/threads={threads}"))?;
        Some(format!(
            "{threads} threads together get {} as many done as one.",
            times(ratio(alone, ns)?)
        ))
    });
    Some([takes].into_iter().chain(together).collect())
}

fn operations(measured: Measured) -> Table {
    let both = |label: &str, name: &str| {
        (
            label.to_owned(),
            ["gchandle", "table"].map(|table| measured.median(&format!("{table}/{name}"))),
        )
    };
    let from_csharp = ["gchandle", "table_from_csharp"]
        .map(|table| measured.median(&format!("{table}/alloc_free")));
    let mut rows = vec![
        both("allocate and free", "alloc_free"),
        ("allocate and free, both called from C#".into(), from_csharp),
    ];
    rows.extend(thread_counts(measured).iter().map(|threads| {
        both(
            &format!("allocate and free, over {threads} threads"),
            &format!("alloc_free/threads={threads}"),
        )
    }));
    rows.extend(STEPS.map(|(step, label)| both(label, &format!("stress/{step}"))));
    let rows = rows.into_iter().filter(|(_, row)| row != &[None; 2]);
    let rows = rows
        .map(|(label, [theirs, ours])| vec![label, cell(Unit::Ns, theirs), cell(Unit::Ns, ours)]);
    Table::new(["time for one handle", "GCHandle", "Rust table"], rows)
}
