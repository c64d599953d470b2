//! The longest stalls of an app's UI thread.

use gctest_analysis::stalls::{ExplainedStall, StallCause};
use gctest_analysis::units::nanos;
use gctest_record::Record;

use super::NO_VALUE;
use crate::document::{Document, Table};
use crate::figures;

const SHOWN: usize = 10;

/// Whether it waited, and for most of that time was ready to run.
fn lacked_cpu(each: &ExplainedStall) -> bool {
    each.cause == StallCause::Waiting && each.stall.cpu_wait_ns > Some(each.stall.duration_ns / 2)
}

impl Document {
    /// With what to do about those that are not the collector's.
    pub(in crate::views) fn stalls(&mut self, record: &Record, stalls: Option<&[ExplainedStall]>) {
        let Some(stalls) = stalls else {
            if record.environment.os == "Tizen" && record.why_unavailable("stalls").is_some() {
                self.facts(vec![(
                    "UI stalls".into(),
                    figures::absent(record, "stalls"),
                )]);
            }
            return;
        };
        let time = |ns: Option<u64>| ns.map_or(NO_VALUE.into(), nanos);
        let has_marks = !record.marks.is_empty();
        let rows = stalls.iter().take(SHOWN).map(|each| {
            let cause = match (each.cause, each.collection) {
                (StallCause::Collection, Some(index)) => format!("collection {index}"),
                _ if lacked_cpu(each) => "waiting for a CPU".into(),
                (cause, _) => cause.label().into(),
            };
            vec![
                nanos(each.stall.start_ns),
                cause,
                each.after.clone().unwrap_or(NO_VALUE.into()),
                nanos(each.stall.duration_ns),
                time(each.paused_ns),
                time(each.stall.cpu_ns),
            ]
        });
        let headings = [
            "UI stall at",
            "cause",
            "after the mark",
            "took",
            "paused",
            "CPU time",
        ];
        let table = Table::new(headings, rows).words(2 + usize::from(has_marks));
        self.table(table.keeping("after the mark", has_marks));
        for (kind, advice) in [
            (
                (StallCause::Work, false),
                "For the app's own work: move it to another thread, or do it in smaller steps. Making views and laying out text count too.",
            ),
            (
                (StallCause::Waiting, false),
                "For waiting: look on the UI thread for a sleep, a lock, Task.Wait or .Result, or a read of a file or the network.",
            ),
            (
                (StallCause::Waiting, true),
                "For waiting for a CPU: other threads or apps kept the device busy. Run fewer threads while the user is at work.",
            ),
        ] {
            if stalls
                .iter()
                .any(|each| (each.cause, lacked_cpu(each)) == kind)
            {
                self.note(advice);
            }
        }
    }
}
