//! The sequence of Mono's gchandle-stress, with every count checked and every step timed.

use std::ops::RangeInclusive;

use gctest_handles::Table;
use gctest_record::Record;

use super::part::{Part, PartContext};
use super::rust_table::RustTable;
use super::tables::{HandleList, HandleTable};
use crate::Stop;
use crate::scenarios::measure::{Figure, Measure, collections_during, cost, timed};

const PER_HANDLE: Figure = cost("ns_per_op", "The step's time for one handle");
const COLLECTION: Figure = cost("ns", "The time of one full collection");
const ADDED_PAUSE: Figure = cost("ns", "A full pause with the handles, less one without");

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
    let free = |name, stride, freed, allocated, targets| {
        step(name, Action::Free { stride }, freed, allocated, targets)
    };
    let churned = CHURN_ROUNDS * (handles / 2);
    [
        // A weak handle keeps its target until the collector happens to run.
        Step {
            has_target: handles / 2..=handles,
            ..step("allocate", Action::Allocate, 0, handles, 0)
        },
        step("collect_full", Action::Collect, 0, handles, handles / 2),
        free("free_tenths", 10, tenths, handles - tenths, strong),
        free("free_fourths", 4, fourths, rest, strong),
        step("collect_thinned", Action::Collect, 0, rest, strong),
        step("churn", Action::Churn, churned, rest, strong),
        free("free_rest", 1, rest, 0, 0),
        step("collect_empty", Action::Collect, 0, 0, 0),
    ]
}

pub(super) struct Stress {
    pub handles: u64,
    pub loops: u64,
    /// For each loop, the runtime's collections with the table full and with it empty.
    pub full_and_empty: Vec<[RangeInclusive<u64>; 2]>,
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
            let sequence = |name, table| Sequence {
                bench,
                name,
                table,
                handles,
            };
            sequence("gchandle", bench.managed).run(record, || {
                collections.push(collections_during(bench.runtime, || bench.runtime.collect(2))?.1);
                Ok(())
            })?;
            if let [full, _, empty] = &collections[..] {
                self.full_and_empty.push([full.clone(), empty.clone()]);
            }
            sequence("table", &ours).run(record, || {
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
        record.pause_samples("handles/gchandle/added_pause", ADDED_PAUSE, added);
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
            let (freed, ns) = timed(|| match step.action {
                Action::Allocate => list.alloc_fresh().map(|()| 0),
                Action::Collect => collect().map(|()| 0),
                Action::Free { stride } => list.free(stride),
                Action::Churn => (0..CHURN_ROUNDS)
                    .map(|_| extra.alloc_fresh().and_then(|()| extra.free(1)))
                    .sum(),
            })?;
            let (census, census_ns) = timed(|| list.census())?;

            let (table, name) = (self.name, step.name);
            let mut sample = |name, figure, ns: u64, count: u64| {
                let name = format!("handles/{table}/stress/{name}");
                record.sample(&name, figure, ns as f64 / count as f64);
            };
            match step.action {
                Action::Allocate => sample(name, PER_HANDLE, ns, self.handles),
                Action::Collect => sample(name, COLLECTION, ns, 1),
                Action::Free { .. } | Action::Churn => sample(name, PER_HANDLE, ns, step.freed),
            }
            if step.allocated == self.handles {
                sample("read", PER_HANDLE, census_ns, self.handles);
            }

            let mut check = |what: &str, expected, actual| {
                record.check(&format!("{table}/{what}"), expected, actual);
            };
            if let Action::Free { .. } | Action::Churn = step.action {
                check(&format!("{name}/freed"), step.freed, freed);
            }
            let (fewest, most) = step.has_target.into_inner();
            let allowed = census.has_target.clamp(fewest, most);
            check("normal_reclaimed", 0, census.normal_reclaimed);
            check("wrong_targets", 0, census.wrong_targets);
            check(
                &format!("{name}/allocated"),
                step.allocated,
                census.allocated,
            );
            check(&format!("{name}/has_target"), allowed, census.has_target);
            self.bench.advance()?;
        }
        Ok(())
    }
}
