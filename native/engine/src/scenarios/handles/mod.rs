//! `handles`: what handles cost, in the runtime's `GCHandle` table and in ours.

mod gen0_pauses;
mod part;
mod rust_table;
mod stress;
mod table_client;
pub(crate) mod tables;
#[cfg(test)]
mod tests;
mod throughput;

use gctest_record::Workload;

use self::part::{Part, PartContext};
pub use self::table_client::TableClient;
pub use self::tables::{Census, HandleTable, ManagedHandles};
use self::throughput::{IN_FLIGHT, Throughput};
use self::{gen0_pauses::Gen0Pauses, stress::Stress};
use crate::context::Context;
use crate::fit::Fit;
use crate::{OptionSpec, Runtime, Scenario, Stop};

const PART: OptionSpec = OptionSpec::word("part", &["all", "stress", "throughput", "pauses"])
    .help("The part of the scenario to run");
const HANDLES: OptionSpec = OptionSpec::number("handles", 1_600_000, 20..=6_400_000)
    .quick(80_000)
    .multiple_of(4)
    .help("Handles in the stress sequence");
const LOOPS: OptionSpec =
    OptionSpec::number("loops", 2, 1..=1000).help("Times that the stress sequence runs");
const OPERATIONS: OptionSpec = OptionSpec::number("operations", 500_000, IN_FLIGHT..=1_000_000_000)
    .quick(100_000)
    .multiple_of(IN_FLIGHT)
    .help("Handles that each thread allocates and frees in one throughput sample");
const LIVE_HANDLES: OptionSpec = OptionSpec::number("live-handles", 700_000, 100..=2_000_000)
    .quick(40_000)
    .help("The most live handles at which the gen0 pause is measured");
const STEPS: OptionSpec = OptionSpec::number("steps", 7, 1..=100)
    .quick(2)
    .help("Equal steps in which the live handles grow");
const SAMPLES: OptionSpec = OptionSpec::number("samples", 15, 1..=10_000)
    .quick(5)
    .help("Samples of each figure, after a warm-up");

pub(super) const SCENARIO: Scenario = Scenario {
    name: "handles",
    summary: "The cost of GC handles, to allocate and in every collection",
    uses_profile: false,
    options: &[
        PART,
        HANDLES,
        LOOPS,
        OPERATIONS,
        LIVE_HANDLES,
        STEPS,
        SAMPLES,
    ],
    check: |_| Ok(()),
    fit: Fit::new(need_bytes, &[HANDLES, LIVE_HANDLES]),
    run,
};

/// Most of it is the targets that the churn leaves in our table until it is next collected.
fn need_bytes(work: &Workload) -> u64 {
    let of_part = |word: &str, bytes| match work.spell(PART.name) {
        Some(part) if part != "all" && part != word => 0,
        _ => bytes,
    };
    (16 << 20)
        + of_part("stress", 570 * HANDLES.value_in(work))
        + of_part("pauses", 150 * LIVE_HANDLES.value_in(work))
}

fn run(run: &mut Context) -> Result<(), Stop> {
    let (runtime, managed) = run.runtime_with(Runtime::handles)?;
    let control = run.control;
    let samples = run.option(&SAMPLES);
    let all: [Box<dyn Part>; 3] = [
        Box::new(Stress::new(run.option(&HANDLES), run.option(&LOOPS))),
        Box::new(Throughput {
            operations: run.option(&OPERATIONS),
            samples,
        }),
        Box::new(Gen0Pauses::new(
            run.option(&LIVE_HANDLES),
            run.option(&STEPS),
            samples,
        )),
    ];
    let mut parts = run.chosen(&PART, all);
    control.expect_steps(parts.iter().map(|part| part.units()).sum());

    let outcome = run.measure(|phase, record| {
        let bench = PartContext {
            runtime,
            managed,
            control,
            phase,
        };
        tables::prime(managed)?;
        parts
            .iter_mut()
            .try_for_each(|part| part.run(bench, record))
    });
    parts
        .iter()
        .for_each(|part| part.add_pauses(&mut run.record));
    outcome
}
