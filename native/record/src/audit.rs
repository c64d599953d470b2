//! A run's figures, set against the runtime's own counters.

use crate::{Condition, EventSource, Record, Warning};

const BYTES_TOLERANCE: f64 = 0.005;
const PAUSE_TOLERANCE: f64 = 0.02;
/// Small runs may miss by this much: the runtime's threads allocate a little of their own.
const BYTES_SLACK: u64 = 64 << 10;
/// The runtime starts and stops its own clock a few microseconds apart from its events.
const SLACK_PER_PAUSE_NS: u64 = 25_000;
/// One delay between those clocks, which a run with few pauses cannot average out.
const SLACK_PER_RUN_NS: u64 = 100_000;

/// One comparison of the audit.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AuditCheck {
    pub passed: bool,
    /// Such as "recorded 41 of 41 collections".
    pub text: String,
}

impl Record {
    /// The comparisons that this record's figures allow.
    pub fn audit_findings(&self) -> Vec<AuditCheck> {
        [
            self.bytes_check(),
            self.collections_check(),
            self.audit.lost_events.map(|lost| AuditCheck {
                passed: lost == 0,
                text: format!("lost {lost} events"),
            }),
            self.pause_check(),
            self.partial.as_ref().map(|_| AuditCheck {
                passed: false,
                text: "the recording is partial".into(),
            }),
            // The runtime's clocks run on through a stop as ours do, so the totals still agree.
            self.resumed_from_stop_at_ns.map(|_| AuditCheck {
                passed: false,
                text: "the process was stopped".into(),
            }),
        ]
        .into_iter()
        .flatten()
        .collect()
    }

    /// The text of each comparison that failed.
    pub fn audit_failures(&self) -> impl Iterator<Item = String> + use<> {
        let checks = self.audit_findings().into_iter();
        checks.filter(|check| !check.passed).map(|check| check.text)
    }

    /// Whether every comparison passed; `None` if there is none.
    pub fn audit_verdict(&self) -> Option<bool> {
        let checks = self.audit_findings();
        (!checks.is_empty()).then(|| checks.iter().all(|check| check.passed))
    }

    /// Says that the record holds only part of the run, unless it already does. `reason` follows "because".
    pub fn mark_partial(&mut self, reason: String) {
        if self.partial.is_none() {
            self.warn(Warning::Partial(reason.clone()));
            (self.partial, self.audit.passed) = (Some(reason), Some(false));
        }
    }

    fn bytes_check(&self) -> Option<AuditCheck> {
        let (planned, allocated) = (self.audit.planned_bytes?, self.audit.allocated_bytes?);
        let listener = self.audit.listener_bytes;
        let allocated = allocated.saturating_sub(listener.unwrap_or(0));
        let apart = listener.and_then(|bytes| percent(bytes, planned, 3));
        let apart = apart.map_or(String::new(), |share| {
            format!(", and the listener {share} more")
        });
        Some(AuditCheck {
            passed: agrees(allocated, planned, BYTES_TOLERANCE, BYTES_SLACK),
            text: format!(
                "allocated {} of the planned bytes{apart}",
                percent(allocated, planned, 3)?
            ),
        })
    }

    fn collections_check(&self) -> Option<AuditCheck> {
        let (counted, recorded) = (
            self.audit.counted_collections?,
            self.audit.recorded_collections?,
        );
        Some(AuditCheck {
            passed: recorded == counted,
            text: format!("recorded {recorded} of {counted} collections"),
        })
    }

    fn pause_check(&self) -> Option<AuditCheck> {
        // With counters alone, the total is the runtime's own figure.
        let gc = self
            .gc
            .as_ref()
            .filter(|gc| gc.source != EventSource::Counters)?;
        let (summed, total) = (gc.pause_total_ns?, self.audit.runtime_pause_total_ns?);
        let slack = SLACK_PER_RUN_NS + gc.pauses()?.len() as u64 * SLACK_PER_PAUSE_NS;
        let events = || gc.events.iter().flatten().filter(|each| !each.background);
        // The runtime's total leaves out the pauses in which DATAS changes the heap count.
        let resizing = crate::total(
            events()
                .flat_map(|each| each.pauses.iter().skip(1))
                .map(|pause| pause.duration_ns),
        );
        // It stops its clock somewhere between a collection's closing report and the restart.
        let restarting = crate::total(
            events()
                .filter(|each| !each.conditions.contains(&Condition::BeforeBackground))
                .filter_map(|each| each.restart_ns),
        );
        let most = summed.saturating_sub(resizing);
        let comparable = total.clamp(most.saturating_sub(restarting), most);
        let passed = agrees(comparable, total, PAUSE_TOLERANCE, slack);

        let mut text = format!(
            "pauses sum to {} of the runtime's total",
            percent(summed, total, 1)?
        );
        if summed > total && !agrees(summed, total, PAUSE_TOLERANCE, slack) {
            let apart = [
                (resizing, "changing the heap count"),
                (most - comparable, "restarting threads"),
            ];
            let named: Vec<_> = apart
                .into_iter()
                .filter(|&(ns, _)| ns > total / 2000)
                .filter_map(|(ns, what)| Some(format!("{} spent {what}", percent(ns, total, 1)?)))
                .collect();
            if !named.is_empty() {
                text += &format!(", which leaves out {}", named.join(" and "));
            }
        }
        // The runtime reads its clock before it sends the event that a pause has begun.
        let gap = comparable.abs_diff(total);
        let waited = self.disturbance.and_then(|seen| {
            let by_others = seen.cpu_wait_ns?.min(seen.other_cpu_ns.unwrap_or(u64::MAX));
            Some(by_others.saturating_add(seen.stolen_ns.unwrap_or(0)))
        });
        if !passed && waited >= Some(gap) {
            text += ", on a busy machine: threads waited for a CPU for longer than the gap, and such a wait can fall between the runtime's clock and its events";
        }
        Some(AuditCheck { passed, text })
    }
}

fn agrees(figure: u64, truth: u64, tolerance: f64, slack: u64) -> bool {
    figure.abs_diff(truth) <= slack.max((truth as f64 * tolerance) as u64)
}

fn percent(part: u64, whole: u64, decimals: usize) -> Option<String> {
    (whole > 0).then(|| format!("{:.decimals$}%", part as f64 * 100.0 / whole as f64))
}
