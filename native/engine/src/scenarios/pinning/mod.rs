//! `pinning`: arrays pinned for Rust amid garbage, beside the same garbage with nothing pinned.

mod churn;
mod heap;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};

use gctest_record::Record;

use self::churn::{Churn, Outcome};
pub use self::heap::{Pin, PinningHeap};
use super::findings::{Findings, collections_during};
use crate::run::Run;
use crate::{OptionSpec, Runtime, Scenario, Stop};

const PIN: OptionSpec = OptionSpec {
    name: "pin",
    help: "How the arrays are pinned",
    words: &["all", "none", "handle", "pinned-heap"],
    ..OptionSpec::PLAIN
};
const PINS: OptionSpec = OptionSpec {
    name: "pins",
    help: "Arrays pinned in one run, at even intervals",
    default: 1,
    quick: 1,
    range: 1..=100_000,
    ..OptionSpec::PLAIN
};
const PIN_BYTES: OptionSpec = OptionSpec {
    name: "pin-bytes",
    help: "Bytes in each pinned array",
    default: 40,
    quick: 40,
    range: 4..=1 << 20,
    multiple_of: 4,
    ..OptionSpec::PLAIN
};
const RUNS: OptionSpec = OptionSpec {
    name: "runs",
    help: "Timed runs with each kind of pin",
    default: 1000,
    quick: 30,
    range: 1..=1_000_000,
    ..OptionSpec::PLAIN
};
const SLOTS: OptionSpec = OptionSpec {
    name: "slots",
    help: "Slots that hold the live items and the pinned arrays",
    default: 1024,
    quick: 1024,
    range: 2..=1_000_000,
    ..OptionSpec::PLAIN
};
const REPLACEMENTS: OptionSpec = OptionSpec {
    name: "replacements",
    help: "Items replaced in one run, which sets how long the pins last",
    default: 262_144,
    quick: 262_144,
    range: 1..=1_000_000_000,
    ..OptionSpec::PLAIN
};

pub(super) const SCENARIO: Scenario = Scenario {
    name: "pinning",
    summary: "The time and memory that pinned arrays cost amid garbage",
    uses_profile: false,
    options: &[PIN, PINS, PIN_BYTES, RUNS, SLOTS, REPLACEMENTS],
    check: pins_fit,
    run,
};

/// The kinds of pin take turns in blocks this long. Run by run, one would collect another's garbage.
const BLOCK_RUNS: u64 = 100;
const MOST_PINNED_BYTES: u64 = 1 << 30;
const NO_PINNED_HEAP: &str = "the pinned object heap needs .NET 5 or later";
const NO_COLLECTION: &str = "no collection ran while the arrays were held; raise --replacements";

fn pins_fit(options: &BTreeMap<String, u64>) -> Result<(), String> {
    let [pins, bytes, slots] = [PINS, PIN_BYTES, SLOTS].map(|spec| options[spec.name]);
    if pins >= slots {
        Err(format!(
            "--pins {pins} leaves no slot for garbage; use fewer, or more than --slots {slots}"
        ))
    } else if pins * bytes > MOST_PINNED_BYTES {
        Err(format!(
            "--pins {pins} of --pin-bytes {bytes} come to more than 1 GiB"
        ))
    } else {
        Ok(())
    }
}

fn run(run: &mut Run) -> Result<(), Stop> {
    let (runtime, heap) = run.runtime_with(Runtime::pinning)?;
    let control = run.control;
    let pins = run.chosen(&PIN, Pin::ALL);
    let mut series: Vec<_> = pins
        .iter()
        .map(|&pin| Series::new(pin, pins.len() == 1))
        .collect();
    if !heap.has_pinned_heap()? {
        if pins == [Pin::PinnedHeap] {
            return Err(Stop::Failed(NO_PINNED_HEAP.into()));
        }
        if let Some(lacking) = series.pop_if(|series| series.pin == Pin::PinnedHeap) {
            run.record
                .explain_absence(&lacking.name("run"), NO_PINNED_HEAP);
        }
    }
    let runs = run.option(&RUNS);
    let [slots, arrays, bytes] = [SLOTS, PINS, PIN_BYTES].map(|spec| run.option(&spec) as u32);
    let replacements = run.option(&REPLACEMENTS);
    control.expect_steps(series.len() as u64 * runs);

    heap::prime(heap)?;
    let outcome = run.measure(|phase, record| {
        let churn = Churn {
            runtime,
            heap,
            control,
            phase,
            slots,
            arrays,
            words: bytes / 4,
            replacements,
        };
        series
            .iter()
            .try_for_each(|series| series.rehearse(&churn, record))?;
        let mut turns: Vec<_> = series.iter_mut().collect();
        for first in (0..runs).step_by(BLOCK_RUNS as usize) {
            let block = first..runs.min(first + BLOCK_RUNS);
            turns
                .iter_mut()
                .try_for_each(|series| series.run_block(&churn, block.clone(), record))?;
            turns.reverse();
        }
        Ok(())
    });
    series
        .iter()
        .for_each(|series| series.conclude(&mut run.record));
    outcome
}

/// The runs with one kind of pin.
struct Series {
    pin: Pin,
    /// Run alone, it leaves its kind out of its measurements' names, so that two kinds can be compared.
    alone: bool,
    /// The collections of each run.
    collections: Vec<RangeInclusive<u64>>,
    collections_while_held: u64,
    moved: u64,
}

impl Series {
    fn new(pin: Pin, alone: bool) -> Self {
        Self {
            pin,
            alone,
            collections: Vec::new(),
            collections_while_held: 0,
            moved: 0,
        }
    }

    fn name(&self, figure: &str) -> String {
        if self.alone {
            format!("pinning/{figure}")
        } else {
            format!("pinning/{}/{figure}", self.pin.name())
        }
    }

    /// The warm-up. It forces collections, so the pin is tested even if no other run meets one.
    fn rehearse(&self, churn: &Churn, record: &mut Record) -> Result<(), Stop> {
        let outcome = churn.run(self.pin, 0, || {
            (0..=2).try_for_each(|generation| churn.runtime.collect(generation))
        })?;
        self.check(&outcome, record);
        record.check(
            &format!("{}/met_a_collection", self.pin.name()),
            1,
            outcome.collections_while_held.min(1),
        );
        churn.runtime.collect(2)
    }

    fn run_block(
        &mut self,
        churn: &Churn,
        seeds: Range<u64>,
        record: &mut Record,
    ) -> Result<(), Stop> {
        for seed in seeds.clone() {
            let watch_if_last = || {
                if seed + 1 == seeds.end {
                    churn.heap.watch_arrays()
                } else {
                    Ok(())
                }
            };
            let mut outcome = Outcome::default();
            let once = || {
                churn
                    .run(self.pin, seed, watch_if_last)
                    .map(|found| outcome = found)
            };
            self.collections
                .push(collections_during(churn.runtime, once)?);
            self.collections_while_held += outcome.collections_while_held;
            self.moved += outcome.moved;
            self.check(&outcome, record);
            self.add_samples(&outcome, record);
            churn.control.advance(1);
        }
        // Also gives the next block a clean heap.
        churn.runtime.collect(2)?;
        record.check(
            &format!("{}/arrays_left_alive", self.pin.name()),
            0,
            churn.heap.arrays_alive()?.into(),
        );
        Ok(())
    }

    fn check(&self, outcome: &Outcome, record: &mut Record) {
        let mut expect_none =
            |what, count| record.check(&format!("{}/{what}", self.pin.name()), 0, count);
        expect_none("arrays_out_of_slot", outcome.out_of_slot);
        if self.pin != Pin::None {
            expect_none("arrays_moved", outcome.moved);
            expect_none("arrays_changed", outcome.changed);
        }
    }

    fn add_samples(&self, outcome: &Outcome, record: &mut Record) {
        record.sample(&self.name("run"), "ns", outcome.ns as f64);
        for (figure, bytes) in heap_figures(outcome) {
            bytes.inspect(|&bytes| record.sample(&self.name(figure), "bytes", bytes as f64));
        }
    }

    fn conclude(&self, record: &mut Record) {
        if self.collections.is_empty() {
            return record.explain_absence(&self.name("run"), "the run stopped before it");
        }
        let collections = self
            .collections
            .iter()
            .flat_map(|indexes| record.collections_in(indexes));
        let pauses: Vec<f64> = collections
            .flat_map(|each| &each.pauses)
            .map(|pause| pause.duration_ns as f64)
            .collect();
        let total = pauses.iter().copied().reduce(|sum, pause| sum + pause);
        record.pause_samples(&self.name("pause"), pauses);
        record.pause_samples(&self.name("pause_total"), total.into_iter().collect());
        record.sample(
            &self.name("collections_while_held"),
            "count",
            self.collections_while_held as f64,
        );
        if self.pin == Pin::None {
            record.sample(&self.name("arrays_moved"), "count", self.moved as f64);
        }
        let reason = if self.collections_while_held == 0 {
            NO_COLLECTION
        } else {
            "this runtime does not report it"
        };
        for (figure, _) in heap_figures(&Outcome::default()) {
            record.explain_absence(&self.name(figure), reason);
        }
        if self.collections_while_held == 0 {
            record.warnings.push(format!(
                "In the timed runs of {}, {NO_COLLECTION}.",
                self.pin.name()
            ));
        }
    }
}

fn heap_figures(outcome: &Outcome) -> [(&'static str, Option<u64>); 4] {
    let heap = outcome.heap.unwrap_or_default();
    [
        ("live", heap.survived_bytes()),
        ("fragmented", heap.fragmented_bytes),
        ("heap_size", heap.heap_size_bytes),
        ("committed", heap.committed_bytes),
    ]
}
