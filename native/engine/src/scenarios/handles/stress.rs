//! The sequence of Mono's gchandle-stress, with every count checked and every step timed.

use std::ops::RangeInclusive;

use gctest_handles::Table;
use gctest_record::Record;

use super::part::{Part, PartContext};
use super::rust_table::RustTable;
use super::tables::{HandleList, HandleTable};
use crate::Stop;
use crate::scenarios::measure::{Measure, collections_during, timed};

const CHURN_ROUNDS: u64 = 10;
const WARM_UP_HANDLES: u64 = 4000;

#[derive(Clone, Copy)]
enum Action {
    Allocate,
    Collect,
    /// Frees each remaining handle whose number the stride divides.
    Free {
        stride: u32,
    },
    /// Allocates and frees half as many handles again, over and over.
    Churn,
}

/// One step, and the counts that must hold after it.
struct Step {
    name: &'static str,
    action: Action,
    freed: u64,
    allocated: u64,
    has_target: RangeInclusive<u64>,
}

fn steps(handles: u64) -> [Step; 8] {
    let tenths = handles.div_ceil(10);
    let fourths = handles / 4 - handles.div_ceil(20);
    let (rest, strong) = (handles - tenths - fourths, handles / 2 - (handles + 9) / 20);
    let step = |name, action, freed, allocated, targets| Step {
        name,
        action,
        freed,
        allocated,
        has_target: targets..=targets,
    };
    [
        // A weak handle keeps its target until the collector happens to run.
        Step {
            has_target: handles / 2..=handles,
            ..step("allocate", Action::Allocate, 0, handles, 0)
        },
        step("collect_full", Action::Collect, 0, handles, handles / 2),
        step(
            "free_tenths",
            Action::Free { stride: 10 },
            tenths,
            handles - tenths,
            strong,
        ),
        step(
            "free_fourths",
            Action::Free { stride: 4 },
            fourths,
            rest,
            strong,
        ),
        step("collect_thinned", Action::Collect, 0, rest, strong),
        step(
            "churn",
            Action::Churn,
            CHURN_ROUNDS * (handles / 2),
            rest,
            strong,
        ),
        step("free_rest", Action::Free { stride: 1 }, rest, 0, 0),
        step("collect_empty", Action::Collect, 0, 0, 0),
    ]
}

pub(super) struct Stress {
    handles: u64,
    loops: u64,
    /// For each loop, the runtime's collections with the table full and with it empty.
    full_and_empty: Vec<[RangeInclusive<u64>; 2]>,
}

impl Stress {
    pub(super) fn new(handles: u64, loops: u64) -> Self {
        Self {
            handles,
            loops,
            full_and_empty: Vec::new(),
        }
    }
}

impl Part for Stress {
    fn units(&self) -> u64 {
        2 * (1 + self.loops) * steps(self.handles).len() as u64
    }

    fn run(&mut self, bench: PartContext, record: &mut Record) -> Result<(), Stop> {
        let table = Table::new();
        let ours = RustTable::new(&table, 0)?;
        let mut both_tables = |handles, record: &mut Record| {
            let mut collections = Vec::new();
            let collect = || collections_during(bench.runtime, || bench.runtime.collect(2));
            Sequence {
                bench,
                name: "gchandle",
                table: bench.managed,
                handles,
            }
            .run(record, || {
                collect().map(|indexes| collections.push(indexes))
            })?;
            if let [full, _, empty] = &collections[..] {
                self.full_and_empty.push([full.clone(), empty.clone()]);
            }
            Sequence {
                bench,
                name: "table",
                table: &ours,
                handles,
            }
            .run(record, || {
                table.collect();
                Ok(())
            })
        };
        both_tables(WARM_UP_HANDLES.min(self.handles), &mut Record::default())?;
        (0..self.loops).try_for_each(|_| both_tables(self.handles, record))
    }

    fn add_pauses(&self, record: &mut Record) {
        let pause_ns = |indexes| Some(record.collections_in(indexes).last()?.pause_ns() as f64);
        let after_warm_up = self.full_and_empty.iter().skip(1);
        let added = after_warm_up
            .filter_map(|[full, empty]| Some(pause_ns(full)? - pause_ns(empty)?))
            .collect();
        record.pause_samples("handles/gchandle/added_pause", added);
    }
}

/// One loop on one table.
struct Sequence<'a> {
    bench: PartContext<'a>,
    name: &'static str,
    table: &'a dyn HandleTable,
    handles: u64,
}

impl Sequence<'_> {
    fn run(
        &self,
        record: &mut Record,
        mut collect: impl FnMut() -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let mut list = HandleList::new(self.table, self.bench.control, self.handles);
        let mut extra = HandleList::new(self.table, self.bench.control, self.handles / 2);
        for step in steps(self.handles) {
            let mut freed = 0;
            let ns = timed(|| match step.action {
                Action::Allocate => list.alloc_fresh(),
                Action::Collect => collect(),
                Action::Free { stride } => list.free(stride).map(|count| freed = count),
                Action::Churn => (0..CHURN_ROUNDS).try_for_each(|_| {
                    extra.alloc_fresh()?;
                    extra.free(1).map(|count| freed += count)
                }),
            })? as f64;
            let measurement = format!("handles/{}/stress/{}", self.name, step.name);
            match step.action {
                Action::Allocate => {
                    record.sample(&measurement, "ns_per_op", ns / self.handles as f64)
                }
                Action::Collect => record.sample(&measurement, "ns", ns),
                Action::Free { .. } | Action::Churn => {
                    record.sample(&measurement, "ns_per_op", ns / step.freed as f64);
                    record.check(
                        &format!("{}/{}/freed", self.name, step.name),
                        step.freed,
                        freed,
                    );
                }
            }
            self.take_census(record, &mut list, &step)?;
            self.bench.advance()?;
        }
        Ok(())
    }

    fn take_census(
        &self,
        record: &mut Record,
        list: &mut HandleList,
        step: &Step,
    ) -> Result<(), Stop> {
        let mut census = Default::default();
        let ns = timed(|| list.census().map(|found| census = found))?;
        let (table, name) = (self.name, step.name);
        if step.allocated == self.handles {
            record.sample(
                &format!("handles/{table}/stress/read"),
                "ns_per_op",
                ns as f64 / self.handles as f64,
            );
        }
        let nearest_allowed = census
            .has_target
            .clamp(*step.has_target.start(), *step.has_target.end());
        record.check(
            &format!("{table}/normal_reclaimed"),
            0,
            census.normal_reclaimed,
        );
        record.check(&format!("{table}/wrong_targets"), 0, census.wrong_targets);
        record.check(
            &format!("{table}/{name}/allocated"),
            step.allocated,
            census.allocated,
        );
        record.check(
            &format!("{table}/{name}/has_target"),
            nearest_allowed,
            census.has_target,
        );
        Ok(())
    }
}
