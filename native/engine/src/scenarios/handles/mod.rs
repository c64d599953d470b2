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
use gctest_workload::scenarios::handles::{
    HANDLES, LIVE_HANDLES, LOOPS, OPERATIONS, PART, SAMPLES, SCENARIO, STEPS,
};

use self::part::{Part, PartContext};
pub use self::table_client::TableClient;
pub use self::tables::{Census, HandleTable, ManagedHandles};
use self::throughput::Throughput;
use self::{gen0_pauses::Gen0Pauses, stress::Stress};
use crate::context::{Context, Fit, Runner};
use crate::{Runtime, Stop};

pub(super) const RUNNER: Runner = Runner {
    scenario: &SCENARIO,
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
        + of_part("stress", 570 * HANDLES.value_in(&work.options))
        + of_part("pauses", 150 * LIVE_HANDLES.value_in(&work.options))
}

fn run(run: &mut Context) -> Result<(), Stop> {
    let (runtime, managed) = run.runtime_with(Runtime::handles)?;
    let control = run.control;
    let samples = run.option(&SAMPLES);
    let all: [Box<dyn Part>; 3] = [
        Box::new(Stress {
            handles: run.option(&HANDLES),
            loops: run.option(&LOOPS),
            full_and_empty: Vec::new(),
        }),
        Box::new(Throughput {
            operations: run.option(&OPERATIONS),
            samples,
        }),
        Box::new(Gen0Pauses {
            most: run.option(&LIVE_HANDLES),
            steps: run.option(&STEPS),
            samples,
            taken: Vec::new(),
        }),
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
