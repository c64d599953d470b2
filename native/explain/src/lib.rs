//! Why a launch paused or used so much memory, and what to do. docs/causes.md states the rules.
//!
//! - `blame` splits each collection's pause among the causes, from the collector's own figures.
//! - `growth` tells a heap that keeps growing from one whose objects only die late.
//! - `evidence` adds those parts up, with start-up apart.
//! - `findings` keeps the causes that matter, and `advice` gives each its cure.
//! - `spikes`, `memory`, `large_growth`, `finalizer` and `unexplained` look beyond the sum of the pauses.
//! - `found` ranks them all, and `answer` concludes.
//! - `sites` names the lines that are guilty of each, and `cures` knows what to do about some.
//! - [`why`] and [`time_spent`] describe one collection.

mod advice;
mod answer;
mod blame;
mod cause;
mod collection;
mod cures;
mod evidence;
mod finalizer;
mod finding;
mod findings;
mod found;
mod growth;
mod large_growth;
mod marks;
mod memory;
mod out_of_memory;
pub mod rerun;
mod sites;
mod spikes;
mod unexplained;

use gctest_record::{Collection, EventSource, Measure, Record, Site};
use serde::Serialize;

pub use cause::Cause;
pub use collection::{Why, time_spent, why};
pub use finding::Finding;
pub use marks::AfterMark;
pub use memory::MemoryAccount;
pub use out_of_memory::OutOfMemory;
pub use sites::whole_percent;
pub use spikes::Spikes;

use gctest_analysis::metric;
use gctest_analysis::stalls::{self, ExplainedStall};

use crate::answer::has_figures;

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Explanation {
    /// The conclusion in a sentence or two.
    pub answer: String,
    /// The part of `answer` that follows what it says of the UI's stalls.
    #[serde(skip)]
    pub on_pauses: String,
    /// Of a Tizen app's UI thread, the longest first. Null where it was not watched.
    pub stalls: Option<Vec<ExplainedStall>>,
    pub out_of_memory: Option<OutOfMemory>,
    /// The most costly first. Empty when nothing stands out.
    pub findings: Vec<Finding>,
    /// Null if no pauses stand far above the others, or if they have no one cause.
    pub spikes: Option<Spikes>,
    /// Null without samples of the resident memory.
    pub memory: Option<MemoryAccount>,
    /// Where the most bytes come from, guilty or not. Empty without stacks.
    pub sites: Vec<Site>,
    /// How to allocate less at `sites`, where what they do is recognised and no finding has said so.
    pub sites_advice: Option<String>,
    /// What limits the sites here and in the findings, such as a missing PDB.
    pub site_notes: Vec<String>,
    /// What this record lacks, and so which causes it cannot show.
    pub missing: Option<String>,
    /// The pauses after each name that the program gave to `Recorder.Mark`, the most paused first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub marks: Vec<AfterMark>,
    /// By the collection's `index`, in order.
    #[serde(skip)]
    main_causes: Vec<(u64, Cause)>,
}

/// The one conclusion on a launch, which every view shows.
pub fn explain(record: &Record) -> Explanation {
    let memory = MemoryAccount::of(record);
    let found = match record.why_invalid() {
        None => found::find(record, memory.as_ref()),
        Some(_) => Default::default(),
    };
    let allocating = sites::allocating(record);
    let guilty = found.findings.iter().flat_map(|finding| &finding.sites);
    let of_bytes = |finding: &&Finding| {
        matches!(
            sites::measure(finding.cause, record),
            Some(Measure::Small | Measure::Large)
        )
    };
    let cured = found
        .findings
        .iter()
        .filter(of_bytes)
        .flat_map(|finding| &finding.sites);
    let mut uncured = allocating.clone();
    uncured.retain(|site| cured.clone().all(|other| other.place != site.place));
    let out_of_memory = out_of_memory::explain(record);
    let on_pauses = match out_of_memory {
        Some(_) => "The heap ran out of memory.".into(),
        None => answer::conclude(record, &found),
    };
    Explanation {
        site_notes: sites::notes(
            record,
            guilty.chain(allocating.iter().filter(|_| found.findings.is_empty())),
        ),
        sites_advice: cures::particular(Measure::Allocated, &uncured)
            .map(|(text, share)| format!("{text} That is {} of all bytes.", whole_percent(share))),
        sites: allocating,
        answer: match stalls::conclusion(record) {
            Some(on_stalls) => {
                let (first, rest) = on_pauses.split_at(1);
                format!(
                    "{on_stalls} As for the pauses, {}{rest}",
                    first.to_lowercase()
                )
            }
            None => on_pauses.clone(),
        },
        on_pauses,
        stalls: stalls::explain(record),
        out_of_memory,
        spikes: found.spikes,
        memory,
        findings: found.findings,
        missing: missing(record),
        marks: marks::summarise(record),
        main_causes: found.main_causes,
    }
}

/// The cause of at least half of a collection's pause, as far as that collection alone tells.
pub fn cause_alone(record: &Record, collection: &Collection) -> Option<Cause> {
    let alone = evidence::Evidence::gather(record, std::slice::from_ref(collection));
    Some(alone.main_causes.first()?.1)
}

impl Explanation {
    /// The cause of at least half of a collection's pause, whether or not it matters in the whole launch.
    pub fn cause_of(&self, collection: &Collection) -> Option<Cause> {
        let place = self
            .main_causes
            .binary_search_by_key(&collection.index, |&(index, _)| index);
        Some(self.main_causes[place.ok()?].1)
    }
}

fn missing(record: &Record) -> Option<String> {
    let gc = record
        .gc
        .as_ref()
        .filter(|_| metric::collection_count(record) > Some(0))?;
    let text = match gc.source {
        EventSource::Counters => {
            "This record has only the runtime's counters, which can show no cause but a small gen0. Record with an event source for the rest."
        }
        _ if !has_figures(record) => {
            "This record is from an earlier gctest. It lacks what survived and where each pause went, so it cannot show survival, old-to-young references, pinning, finalizers, handles, stacks, memory load or waits. Run it again for those."
        }
        EventSource::EventListener => {
            "An EventListener gave these events, without fragmentation, allocation, the phases of a pause or waits for a background collection. Survival is estimated from the gen0 budget."
        }
        EventSource::EventPipe
            if record.environment.is_windows()
                && record.why_unavailable("gc.events.waits").is_none() =>
        {
            "On Windows, resident memory is not split by kind, so growth outside the heap cannot be seen here. `gctest leaks` notices it."
        }
        EventSource::EventPipe => {
            record.why_unavailable("gc.events.waits")?;
            "This trace cannot show threads that waited for a background collection. Add the provider Microsoft-Windows-DotNETRuntimePrivate:1:4, or record with gctest."
        }
    };
    Some(text.into())
}
