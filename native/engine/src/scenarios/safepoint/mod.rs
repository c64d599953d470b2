//! `safepoint`: how long the runtime takes to stop threads that are busy.

mod case;
mod request;
pub(crate) mod spinners;
#[cfg(test)]
mod tests;

use std::iter::successors;
use std::time::{Duration, Instant};

use self::case::Case;
use self::request::Requester;
use self::spinners::Shape;
pub use self::spinners::{ManagedLoop, Spinners};

use super::threads::with_pool;
use crate::context::Context;
use crate::fit::Fit;
use crate::memory::young_heap_bytes;
use crate::{OptionSpec, Runtime, Scenario, Stop, cpu_count};

const SHAPE: OptionSpec = OptionSpec::word(
    "shape",
    &["all", "plain", "calling", "allocating", "native"],
)
.help("What the spinners do");
const CALLEE: OptionSpec = OptionSpec::word("callee", &["empty", "increment"])
    .help("The method that the calling shape calls");
const SPINNERS: OptionSpec = OptionSpec::number("spinners", 0, 0..=MOST_SPINNERS)
    .help("Spinning threads; 0 for each of 1, 2, 4 and on to twice the cores");
const SAMPLES: OptionSpec = OptionSpec::number("samples", 200, 1..=100_000)
    .quick(20)
    .help("Samples of each figure, after a warm-up");
const DEADLINE: OptionSpec = OptionSpec::number("deadline", 2000, 1..=600_000)
    .quick(250)
    .help("Milliseconds after which a request is a stall, and the spinners are told to end");
const BUDGET: OptionSpec = OptionSpec::number("budget", 3000, 1..=3_600_000)
    .quick(300)
    .help("Milliseconds after which a shape and thread count takes no more samples, once it has 3");

pub(super) const SCENARIO: Scenario = Scenario {
    name: "safepoint",
    summary: "The time to stop busy threads for a collection",
    uses_profile: false,
    options: &[SHAPE, CALLEE, SPINNERS, SAMPLES, DEADLINE, BUDGET],
    check: |_| Ok(()),
    fit: Fit {
        // A stall stops the UI thread too, so Back has to wait for the deadline.
        ceilings: &[(DEADLINE, 500)],
        ..Fit::new(|_| young_heap_bytes(), &[])
    },
    run,
};

const MOST_SPINNERS: u64 = 256;
const FEWEST_SAMPLES: u64 = 3;
const WARM_UP_DEADLINE: Duration = Duration::from_millis(20);

fn thread_counts(cores: u64) -> Vec<u64> {
    let most = MOST_SPINNERS.min(2 * cores);
    successors(Some(1), |&count| {
        (count < most).then_some(most.min(2 * count))
    })
    .collect()
}

fn run(run: &mut Context) -> Result<(), Stop> {
    let (runtime, spinners) = run.runtime_with(Runtime::spinners)?;
    let control = run.control;
    let calling =
        [ManagedLoop::CallingEmpty, ManagedLoop::CallingIncrement][run.option(&CALLEE) as usize];
    let shapes = run.chosen(&SHAPE, Shape::all(calling));
    let counts = match run.option(&SPINNERS) {
        0 => thread_counts(cpu_count().into()),
        count => vec![count],
    };
    let samples = run.option(&SAMPLES);
    let [deadline, budget] =
        [DEADLINE, BUDGET].map(|spec| Duration::from_millis(run.option(&spec)));
    let case = |shape, threads| Case {
        shape,
        threads: threads as usize,
        requests: Vec::new(),
        stalls: 0,
    };
    let mut cases: Vec<_> = shapes
        .iter()
        .flat_map(|&shape| counts.iter().map(move |&count| case(shape, count)))
        .collect();
    control.expect_steps(cases.len() as u64 * samples);

    let outcome = run.measure(|phase, record| {
        for case in &mut cases {
            // One more thread keeps the deadline.
            with_pool(case.threads + 1, |pool| {
                let requester = Requester {
                    runtime,
                    spinners,
                    control,
                    pool,
                    shape: case.shape,
                };
                requester.attach_spinners()?;
                requester.request(deadline.min(WARM_UP_DEADLINE), record)?;
                let start = Instant::now();
                for taken in 0..samples {
                    if taken >= FEWEST_SAMPLES && start.elapsed() > budget {
                        control.advance(samples - taken);
                        break;
                    }
                    let answer = requester.request(deadline, record)?;
                    case.requests.push(answer.collections);
                    case.stalls += u64::from(answer.stalled);
                    control.advance(1);
                }
                Ok(())
            })?;
            phase.sample_heap()?;
        }
        Ok(())
    });
    let reached = || cases.iter().filter(|case| !case.requests.is_empty());
    reached().for_each(|case| case.add_suspensions(&mut run.record));
    reached().for_each(|case| case.add_context(&mut run.record));
    outcome
}
