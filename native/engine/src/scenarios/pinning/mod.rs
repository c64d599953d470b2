//! `pinning`: arrays pinned for Rust amid garbage, beside the same garbage with nothing pinned.

mod churn;
pub(crate) mod heap;
mod series;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use gctest_record::Workload;

use self::churn::Churn;
pub use self::heap::{Pin, PinningHeap};
use self::series::Series;
use super::measure::Measure;
use crate::context::Context;
use crate::fit::Fit;
use crate::memory::young_heap_bytes;
use crate::{OptionSpec, Runtime, Scenario, Stop};

const PIN: OptionSpec = OptionSpec::word("pin", &["all", "none", "handle", "pinned-heap"])
    .help("How the arrays are pinned");
const PINS: OptionSpec =
    OptionSpec::number("pins", 1, 1..=100_000).help("Arrays pinned in one run, at even intervals");
const PIN_BYTES: OptionSpec = OptionSpec::number("pin-bytes", 40, 4..=1 << 20)
    .multiple_of(4)
    .help("Bytes in each pinned array");
const RUNS: OptionSpec = OptionSpec::number("runs", 1000, 1..=1_000_000)
    .quick(30)
    .help("Timed runs with each kind of pin");
const SLOTS: OptionSpec = OptionSpec::number("slots", 1024, 2..=1_000_000)
    .help("Slots that hold the live items and the pinned arrays");
const REPLACEMENTS: OptionSpec = OptionSpec::number("replacements", 262_144, 1..=1_000_000_000)
    .help("Items replaced in one run, which sets how long the pins last");

pub(super) const SCENARIO: Scenario = Scenario {
    name: "pinning",
    summary: "The time and memory that pinned arrays cost amid garbage",
    uses_profile: false,
    options: &[PIN, PINS, PIN_BYTES, RUNS, SLOTS, REPLACEMENTS],
    check: pins_fit,
    fit: Fit::new(need_bytes, &[]),
    run,
};

fn need_bytes(work: &Workload) -> u64 {
    young_heap_bytes()
        + 4 * PINS.value_in(work) * PIN_BYTES.value_in(work)
        + 256 * SLOTS.value_in(work)
}

/// The kinds of pin take turns in blocks this long. Run by run, one would collect another's garbage.
const BLOCK_RUNS: u64 = 100;
const MOST_PINNED_BYTES: u64 = 1 << 30;
const NO_PINNED_HEAP: &str = "the pinned object heap needs .NET 5 or later";

fn pins_fit(options: &mut BTreeMap<String, u64>) -> Result<(), String> {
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

fn run(run: &mut Context) -> Result<(), Stop> {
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
            .try_for_each(|series| series.warm_up(&churn, record))?;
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
