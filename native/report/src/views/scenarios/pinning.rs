use gctest_analysis::units::{Unit, counted};

use super::{Answer, Grade, Measured, Results, cell, ratio, time, times};
use crate::document::Table;

/// Each kind's name in a measurement, and in words.
const KINDS: [(&str, &str); 3] = [
    ("none", "not pinned"),
    ("handle", "pinned by a GCHandle"),
    ("pinned_heap", "on the pinned object heap"),
];
const COLUMNS: [(&str, &str, Unit); 6] = [
    ("run", "one run", Unit::Ns),
    ("pause", "one pause", Unit::Ns),
    ("pause_total", "all pauses", Unit::Ns),
    ("heap_size", "heap", Unit::Bytes),
    ("fragmented", "free gaps", Unit::Bytes),
    ("committed", "committed", Unit::Bytes),
];
/// Runs of the kinds take turns in blocks, so the machine's drift can make a smaller difference.
const CLEARLY_SLOWER: f64 = 1.1;
const CLEARLY_MORE_MEMORY: f64 = 1.25;
/// Gaps count once they are this many bytes, and twice the gaps with nothing pinned.
const NOTABLE_GAPS: f64 = (1 << 20) as f64;

pub(super) fn results(measured: Measured) -> Results {
    let rows = KINDS
        .iter()
        .filter(|(kind, _)| figure(measured, kind, "run").is_some());
    let rows: Vec<_> = rows
        .map(|(kind, label)| {
            let cells = COLUMNS.map(|(name, _, unit)| cell(unit, figure(measured, kind, name)));
            [&[label.to_string()][..], &cells].concat()
        })
        .collect();
    let mut note = "Medians; sizes are after a collection that met the arrays.".to_owned();
    if rows.len() > 1 {
        note += " The kinds share one heap, so committed memory carries over from one to the next.";
    }
    if figure(measured, "pinned_heap", "run").is_none() {
        let reason = measured
            .0
            .why_unavailable("measurements.pinning/pinned_heap/run");
        note.extend(reason.map(|reason| format!(" One kind is missing: {reason}.")));
    }
    let headings = ["arrays"].into_iter().chain(COLUMNS.map(|column| column.1));
    let mut conclusions: Vec<_> = KINDS
        .iter()
        .filter_map(|&(kind, label)| Some(on_kind(measured, kind, label)?.join(" ")))
        .collect();
    conclusions.extend(advice(measured));
    Results {
        answer: answer(measured),
        conclusions,
        tables: vec![(Table::new(headings, rows), note)],
        ..Results::default()
    }
}

/// What a `GCHandle` costs: its time, or its gaps if it costs only those.
fn answer(measured: Measured) -> Option<Answer> {
    let ran = |&(kind, label): &(&'static str, &str)| Some((kind, on_kind(measured, kind, label)?));
    let (kind, sentences) = KINDS.iter().find_map(ran)?;
    let of = |kind, name| figure(measured, kind, name);
    let run = of(kind, "run")?;
    let Some(unpinned) = of("none", "run").filter(|_| kind != "none") else {
        return Some(Answer::new(
            Unit::Ns,
            run,
            "for one run",
            Grade::Unjudged,
            &sentences[0],
        ));
    };
    let gaps = of(kind, "fragmented").zip(of("none", "fragmented"));
    let gaps = gaps.filter(|&(gaps, without)| leaves_gaps(gaps, without));
    let slower = ratio(run, unpinned)?;
    let grade = match (slower, gaps) {
        (..CLEARLY_SLOWER, None) => Grade::Good,
        (..CLEARLY_SLOWER, Some((gaps, _))) => {
            return Some(Answer::new(
                Unit::Bytes,
                gaps,
                "of gaps from pins",
                Grade::Borderline,
                sentences.last()?,
            ));
        }
        (..2.0, _) => Grade::Borderline,
        _ => Grade::Poor,
    };
    Some(Answer {
        figure: format!("{slower:.2}×"),
        ..Answer::new(
            Unit::Number,
            slower,
            "the unpinned time",
            grade,
            &sentences[0],
        )
    })
}

/// A kind that ran alone leaves its name out of its measurements'.
fn figure(measured: Measured, kind: &str, name: &str) -> Option<f64> {
    let chosen = measured.0.workload.spell("pin");
    match chosen.is_some_and(|word| word.replace('-', "_") == kind) {
        true => measured.median(name),
        false => measured.median(&format!("{kind}/{name}")),
    }
}

fn leaves_gaps(gaps: f64, without: f64) -> bool {
    gaps >= NOTABLE_GAPS.max(2.0 * without)
}

/// A sentence on its time, and one on its gaps if they are known.
fn on_kind(measured: Measured, kind: &str, label: &str) -> Option<Vec<String>> {
    let of = |kind, name| figure(measured, kind, name);
    let size = |bytes| Unit::Bytes.format(bytes);
    let (run, gaps) = (of(kind, "run")?, of(kind, "fragmented"));
    let arrays = measured
        .option("pins")
        .map_or("the arrays".into(), |pins| counted(pins as usize, "array"));
    let has_others = KINDS[1..].iter().any(|other| of(other.0, "run").is_some());
    let (against, gaps) = match of("none", "run") {
        Some(_) if kind == "none" && has_others => return None,
        Some(unpinned) if kind != "none" => {
            let slower = ratio(run, unpinned)?;
            let against = match slower {
                ..CLEARLY_SLOWER => format!(", no clear cost against {} unpinned", time(unpinned)),
                _ => format!(", {} as long as unpinned", times(slower)),
            };
            (
                against,
                gaps.zip(of("none", "fragmented")).map(|(gaps, without)| {
                    match leaves_gaps(gaps, without) {
                        true => format!(
                            "The heap is left with {} of free gaps, against {} unpinned.",
                            size(gaps),
                            size(without)
                        ),
                        false => "It leaves no large gaps in the heap.".into(),
                    }
                }),
            )
        }
        _ => (
            String::new(),
            gaps.map(|gaps| format!("The heap is left with {} of free gaps.", size(gaps))),
        ),
    };
    let takes = format!("With {arrays} {label}, a run takes {}{against}.", time(run));
    Some([takes].into_iter().chain(gaps).collect())
}

/// Only where this launch shows that the gaps took memory, and that the pinned object heap has none.
fn advice(measured: Measured) -> Option<String> {
    let [none, handle, pinned_heap] = KINDS.map(|(kind, _)| figure(measured, kind, "fragmented"));
    let [before, grown, _] = KINDS.map(|(kind, _)| figure(measured, kind, "committed"));
    let took_memory = grown? > before? * CLEARLY_MORE_MEMORY;
    (took_memory && leaves_gaps(handle?, none?.max(pinned_heap?))).then(|| {
        "To avoid the gaps, allocate buffers that stay pinned with GC.AllocateArray(length, pinned: true).".into()
    })
}
