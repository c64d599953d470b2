//! A launch in one figure and one sentence, for a screen that is read from across a room.

use gctest_analysis::metric;
use gctest_analysis::units::{self, Unit, counted};
use gctest_record::{Kind, Record, Status};

use super::explain::explain;
use super::grade::{Answer, Grade};
use super::scenarios::Results;
use crate::figures::{self, FRAME_NS};

impl Answer {
    pub fn of(record: &Record) -> Self {
        let own = || match record.kind() {
            Kind::Throughput | Kind::App => on_pauses(record),
            _ => Results::of(record, 0).answer,
        };
        Self::void(record).or_else(own).unwrap_or_else(|| Self {
            figure: record.wall_ns.map_or("Done".into(), units::nanos),
            caption: "for the run",
            value: record.wall_ns.map(|ns| ns as f64),
            grade: Grade::Unjudged,
            sentence: figures::outcome(record),
        })
    }

    /// The answer of a run whose figures cannot be trusted; `None` for a sound one.
    pub fn void(record: &Record) -> Option<Self> {
        let failed = record.audit_failures().next();
        let outcome = || figures::outcome(record);
        let (figure, sentence) = match (record.status, record.why_invalid(), failed) {
            (Status::Cancelled, ..) => ("Stopped", outcome()),
            (Status::OutOfMemory, ..) => ("No memory", outcome()),
            (Status::Failed, ..) => ("Failed", outcome()),
            (Status::Running, ..) => ("Killed", outcome()),
            (_, Some(why), _) => ("Not valid", format!("Run it again, since {why}.")),
            (.., Some(text)) => ("Not valid", format!("The audit failed: {text}.")),
            (Status::Completed, None, None) => return None,
        };
        Some(Self {
            figure: figure.into(),
            caption: "",
            value: None,
            grade: Grade::Void,
            sentence,
        })
    }
}

fn on_pauses(record: &Record) -> Option<Answer> {
    let pauses = metric::pause_lengths(record.collections()?)?;
    let (all, long) = (
        pauses.count(),
        pauses.values().iter().filter(|&&ns| ns > FRAME_NS).count(),
    );
    let grade = Grade::of_pause(pauses.max());
    let cause = explain(record).findings.first().map(|top| top.lead(record));
    let sentence = match (long, cause) {
        (0, _) => format!(
            "No pause outlasted a 60 Hz frame, in {}.",
            counted(all, "pause")
        ),
        (_, cause) => format!(
            "{} of {} outlasted a 60 Hz frame.{}",
            units::count(long as u64),
            counted(all, "pause"),
            cause.map_or(String::new(), |lead| format!(" {lead}."))
        ),
    };
    // A rare long pause is a blemish. Many are a stutter.
    let grade = if long > 1 && long * 10 > all {
        Grade::Poor
    } else {
        grade
    };
    Some(Answer::new(
        Unit::Ns,
        pauses.max(),
        "longest pause",
        grade,
        &sentence,
    ))
}
