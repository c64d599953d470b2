//! The pause of a gen0 collection with nothing to collect, against the number of live handles.

use std::ops::RangeInclusive;

use gctest_handles::Kind;
use gctest_record::Record;

use super::part::{Part, PartContext};
use super::tables::{HandleList, with_targets};
use crate::Stop;
use crate::calls::call;
use crate::scenarios::measure::{Figure, Measure, collections_during, cost};

const PAUSE: Figure = cost("ns", "A gen0 pause with only handles to visit");

/// `None` stands for dependent handles. They come last, since only a finalizer frees them.
const KINDS: [(&str, Option<Kind>); 5] = [
    ("weak", Some(Kind::Weak)),
    ("weak_track_resurrection", Some(Kind::WeakTrackResurrection)),
    ("normal", Some(Kind::Normal)),
    ("pinned", Some(Kind::Pinned)),
    ("dependent", None),
];

pub(super) struct Gen0Pauses {
    pub most: u64,
    pub steps: u64,
    pub samples: u64,
    /// Each measurement's name and collections.
    pub taken: Vec<(String, RangeInclusive<u64>)>,
}

impl Part for Gen0Pauses {
    fn units(&self) -> u64 {
        1 + KINDS.len() as u64 * self.steps
    }

    fn run(&mut self, bench: PartContext, record: &mut Record) -> Result<(), Stop> {
        with_targets(bench.managed, self.most, || {
            self.sample(bench, "handles/gen0_pause/none".into())?;
            KINDS
                .into_iter()
                .try_for_each(|(name, kind)| self.grow_and_sample(bench, name, kind))?;
            self.check_dependent_values(bench, record)
        })
    }

    fn add_pauses(&self, record: &mut Record) {
        for (name, indexes) in &self.taken {
            // The runtime may turn a request for gen0 into a larger collection.
            let gen0 = record
                .collections_in(indexes)
                .iter()
                .filter(|collection| collection.generation == 0);
            record.pause_samples(
                name,
                PAUSE,
                gen0.map(|collection| collection.pause_ns() as f64)
                    .collect(),
            );
        }
    }
}

impl Gen0Pauses {
    fn grow_and_sample(
        &mut self,
        bench: PartContext,
        name: &str,
        kind: Option<Kind>,
    ) -> Result<(), Stop> {
        let managed = bench.managed;
        let mut list = HandleList::new(managed, bench.control, self.most);
        for step in 0..self.steps {
            let [before, live] =
                [step, step + 1].map(|step| (self.most * step / self.steps) as usize);
            list.in_batches(before..live, |first, batch| match kind {
                Some(_) => managed.alloc_existing(kind, first, batch),
                // The runtime keeps these handles itself, so the list only cuts the work into batches.
                None => managed.add_dependents(first..first + batch.len() as u32),
            })?;
            // With one step the count is left out, so that runs at different counts can be compared.
            let suffix = if self.steps == 1 {
                String::new()
            } else {
                format!("/live={live}")
            };
            self.sample(bench, format!("handles/gen0_pause/{name}{suffix}"))?;
        }
        list.free(1).map(drop)
    }

    /// By now each value has met gen0 and gen1 collections, with only its handle to keep it alive.
    fn check_dependent_values(&self, bench: PartContext, record: &mut Record) -> Result<(), Stop> {
        if let Some(calls) = bench.runtime.calls() {
            let kept = call!(calls, "handles.count_dependent_values")?;
            record.check("dependent/values_alive", self.most, kept);
        }
        Ok(())
    }

    fn sample(&mut self, bench: PartContext, name: String) -> Result<(), Stop> {
        let collect = |generation| {
            bench
                .control
                .proceed()
                .and_then(|()| bench.runtime.collect(generation))
        };
        // The first two move every object and handle to gen2; the third is the warm-up.
        [1, 1, 0].into_iter().try_for_each(collect)?;
        let ((), indexes) = collections_during(bench.runtime, || {
            (0..self.samples).try_for_each(|_| collect(0))
        })?;
        self.taken.push((name, indexes));
        bench.advance()
    }
}
