//! Allocating plus freeing a handle to an existing object, on one thread and on several.

use std::collections::BTreeSet;

use gctest_handles::Table;
use gctest_record::Record;

use gctest_workload::scenarios::handles::IN_FLIGHT;

use super::part::{Part, PartContext};
use super::rust_table::RustTable;
use super::table_client::TableClient;
use super::tables::{HandleList, with_targets};
use crate::scenarios::measure::{Figure, Measure, cost};
use crate::scenarios::threads::ThreadGroup;
use crate::{Stop, cpu_count};

const ALLOC_FREE: Figure = cost(
    "ns_per_op",
    "Elapsed time for each handle allocated and freed",
);

pub(super) struct Throughput {
    pub operations: u64,
    pub samples: u64,
}

fn thread_counts() -> BTreeSet<usize> {
    BTreeSet::from([1, 2, cpu_count() as usize])
}

impl Part for Throughput {
    fn units(&self) -> u64 {
        thread_counts().len() as u64 * (1 + self.samples)
    }

    fn run(&mut self, bench: PartContext, record: &mut Record) -> Result<(), Stop> {
        let table = Table::new();
        let ours = RustTable::new(&table, IN_FLIGHT as u32)?;
        with_targets(bench.managed, IN_FLIGHT, || {
            thread_counts().into_iter().try_for_each(|threads| {
                ThreadGroup::with(threads, |group| {
                    self.sample_each_table(bench, &ours, group, &mut Record::default())?;
                    (0..self.samples)
                        .try_for_each(|_| self.sample_each_table(bench, &ours, group, record))
                })
            })
        })
    }
}

impl Throughput {
    /// The tables take turns, so that a slow moment of the machine falls on both.
    fn sample_each_table(
        &self,
        bench: PartContext,
        ours: &RustTable,
        group: &ThreadGroup,
        record: &mut Record,
    ) -> Result<(), Stop> {
        let threads = group.size() as u64;
        let suffix = if threads == 1 {
            String::new()
        } else {
            format!("/threads={threads}")
        };
        let mut time = |table: &str, job: &(dyn Fn() -> Result<(), Stop> + Sync)| {
            let ns_per_op = group.run(|_| job())? as f64 / (self.operations * threads) as f64;
            let name = format!("handles/{table}/alloc_free{suffix}");
            record.sample(&name, ALLOC_FREE, ns_per_op);
            Ok::<_, Stop>(())
        };
        time("gchandle", &|| self.cycle_gchandles(bench))?;
        time("table", &|| self.cycle_ours(bench, ours, cycle_from_rust))?;
        if threads == 1 {
            let cycle = |table: &mut TableClient, handles: &mut [u64]| {
                bench.managed.cycle_through(table, handles)
            };
            time("table_from_csharp", &|| self.cycle_ours(bench, ours, cycle))?;
        }
        bench.advance()
    }

    fn cycle_gchandles(&self, bench: PartContext) -> Result<(), Stop> {
        let mut list = HandleList::new(bench.managed, bench.control, IN_FLIGHT);
        (0..self.operations / IN_FLIGHT).try_for_each(|_| {
            list.in_batches(0..IN_FLIGHT as usize, |first, batch| {
                bench.managed.alloc_existing(None, first, batch)
            })?;
            expect_all_freed(list.free(1)?)
        })
    }

    fn cycle_ours(
        &self,
        bench: PartContext,
        ours: &RustTable,
        cycle: impl Fn(&mut TableClient, &mut [u64]) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let (mut client, mut handles) = (ours.client(), vec![0; IN_FLIGHT as usize]);
        (0..self.operations / IN_FLIGHT).try_for_each(|_| {
            bench.control.proceed()?;
            cycle(&mut client, &mut handles)
        })
    }
}

fn cycle_from_rust(table: &mut TableClient, handles: &mut [u64]) -> Result<(), Stop> {
    for (number, handle) in (0..).zip(handles.iter_mut()) {
        *handle = table.alloc(number);
    }
    let freed = handles.iter().filter(|&&handle| table.free(handle));
    expect_all_freed(freed.count() as u64)
}

fn expect_all_freed(freed: u64) -> Result<(), Stop> {
    match freed {
        IN_FLIGHT => Ok(()),
        _ => Err(Stop::Failed(format!(
            "expected to free {IN_FLIGHT} handles, but found {freed}"
        ))),
    }
}
