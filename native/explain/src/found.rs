//! All the findings of a launch, in the order in which they deserve the user's time.

use std::cmp::Reverse;

use gctest_record::{Record, Status};

use crate::cause::Cause;
use crate::evidence::{Evidence, FRAME_NS};
use crate::finalizer::SYMPTOMS;
use crate::finding::Finding;
use crate::findings::from_counters;
use crate::large_growth;
use crate::memory::{self, MemoryAccount};
use crate::spikes::Spikes;

#[derive(Default)]
pub(crate) struct Found {
    pub findings: Vec<Finding>,
    pub spikes: Option<Spikes>,
    /// The pause time that went into building the heap at the start.
    pub start_up_ns: u64,
    pub main_causes: Vec<(u64, Cause)>,
}

pub(crate) fn find(record: &Record, account: Option<&MemoryAccount>) -> Found {
    let mut found = match record.collections() {
        Some(collections) => Evidence::gather(record, collections).found(),
        None => Found {
            findings: Vec::from_iter(from_counters(record)),
            ..Found::default()
        },
    };
    let findings = &mut found.findings;
    if !findings.iter().any(|one| one.cause == Cause::Growth) {
        findings.extend(large_growth::find(record));
    }
    findings.extend(memory::native_growth(record));
    findings.extend(account.and_then(|account| memory::uncollected(record, account)));
    if findings
        .iter()
        .any(|one| one.cause == Cause::BlockedFinalizer)
    {
        findings.retain(|one| !SYMPTOMS.contains(&one.cause));
    }
    // The account of running out has the limit, what was alive, and the limit to try.
    findings
        .retain(|one| one.cause != Cause::MemoryPressure || record.status != Status::OutOfMemory);
    // What will end the process comes before what only slows it.
    findings.sort_by_key(|one| match one.cause {
        Cause::BlockedFinalizer | Cause::NativeGrowth => 0,
        Cause::Uncollected => 2,
        Cause::Unexplained => 3,
        _ => 1,
    });
    found
        .spikes
        .take_if(|spikes| !findings.iter().any(|one| one.cause == spikes.cause));
    found
}

impl Evidence<'_> {
    fn found(self) -> Found {
        let spikes = self.spikes();
        // One long pause may be chance, and a few of a frame's length are not worth a change.
        let recurring = spikes
            .as_ref()
            .filter(|spikes| spikes.collections.len() >= 2 && spikes.longest_ns >= 2 * FRAME_NS);
        let finding = |cause: Cause| {
            let tally = Some(self.whole.of(cause)).filter(|tally| !tally.collections.is_empty())?;
            let makes_spikes = recurring.is_some_and(|spikes| spikes.cause == cause);
            let judged = self.judge(cause, makes_spikes)?;
            let finding = Finding {
                collections: tally.collections.iter().map(|found| found.index).collect(),
                ..Finding::new(self.record, cause, tally.ns, judged)
            };
            Some(finding.with_background(self.background_cpu_ns(tally)))
        };
        let mut findings = Vec::from_iter(Cause::ALL.into_iter().filter_map(finding));
        findings.sort_by_cached_key(|one| {
            let cost_ns = one
                .pause_ns
                .saturating_add(one.background_cpu_ns.unwrap_or(0));
            Reverse((self.stutters(self.whole.of(one.cause)), cost_ns))
        });
        findings.extend(self.unexplained(&findings));
        findings.extend(self.blocked_finalizer());
        let early = |cause: Cause| self.whole.of(cause).ns - self.late.of(cause).ns;
        Found {
            findings,
            spikes,
            start_up_ns: early(Cause::Survival).saturating_add(early(Cause::LargeObjects)),
            main_causes: self.main_causes,
        }
    }
}
