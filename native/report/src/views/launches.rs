//! Several launches of one configuration.

use gctest_analysis::units::{self, Unit, counted};
use gctest_analysis::{Launch, Launches, Sample, grouping, metric};
use gctest_record::Record;
use itertools::Itertools;

use super::{NO_VALUE, interval, metric_label, record};
use crate::document::{Document, Table};
use crate::figures;

/// Medians with intervals, for each scenario among the records.
pub fn launches_summary(records: &[Record]) -> String {
    let scenarios = grouping::by_key(records.iter().map(|record| (&record.scenario, record)));
    let mut summaries = scenarios.map(|(_, own)| {
        if let [only] = own[..] {
            return record::summary(only);
        }
        let named = (1..).zip(&own).map(|(number, &record)| Launch {
            name: format!("launch {number}"),
            record: record.clone(),
        });
        let launches = Launches::new(figures::workload(own[0]), named);
        let mut document = opening(&launches);
        evidence(&mut document, &launches);
        if let Some(launch) = launches.shown() {
            document.top_finding(&launch.record);
        }
        document.to_text()
    });
    summaries.join("\n")
}

pub(super) fn opening(launches: &Launches) -> Document {
    let all = launches.counted.len() + launches.left_out.len();
    let is_app = launches.records().all(|record| record.app.is_some());
    let own = launches
        .metrics
        .iter()
        .filter(|one| is_app && one.is_users());
    let usual = [
        metric::MISSED_FRAMES,
        metric::WALL,
        metric::PAUSE_MAX,
        metric::PEAK_RSS,
    ];
    let medians = own
        .map(|one| one.name.as_str())
        .chain(usual)
        .filter_map(|name| {
            let metric = launches.metric(name).filter(|one| one.is_judged)?;
            Some(format!(
                "{} {}",
                metric_label(name),
                metric.unit.format(metric.sample.median())
            ))
        });
    let medians = medians.collect::<Vec<_>>().join(", ");
    let mut answer = format!(
        "{} of {} completed",
        launches.counted.len(),
        counted(all, "launch")
    );
    if !medians.is_empty() {
        answer += &format!(", with these medians: {medians}");
    }
    let mut document = Document::new(launches.label.clone(), answer + ".");
    let conclusions = launches
        .typical()
        .map(super::conclusions)
        .unwrap_or_default();
    if !conclusions.is_empty() {
        document.note(format!("From the median launch: {}", conclusions.join(" ")));
    }
    document.warnings(launches.warnings());
    document
}

pub(super) fn evidence(document: &mut Document, launches: &Launches) {
    let Some(typical) = launches.typical() else {
        return;
    };
    let mut facts = record::conditions(typical);
    let audits: Vec<bool> = launches
        .records()
        .filter_map(Record::audit_verdict)
        .collect();
    if !audits.is_empty() {
        let passed = audits.iter().filter(|&&passed| passed).count();
        facts.push((
            "audit".into(),
            format!("passed in {passed} of {}", counted(audits.len(), "launch")),
        ));
    }
    facts.extend(
        record::utilisation(typical)
            .map(|text| ("MMU".into(), format!("the median launch {text}"))),
    );
    // To fit a screen, the lesser metrics share lines.
    let lines = figures::lines_of(|row| launches.median(row.name)).into_iter();
    facts.extend(lines.map(|(label, medians)| (label, format!("{medians} (median)"))));
    document.facts(facts);
    let has_line = |name| metric::definition(name).is_some_and(|row| row.summary_line.is_some());
    let rows = launches
        .metrics
        .iter()
        .filter(|metric| !has_line(&metric.name))
        .map(|metric| {
            let (estimate, count) = (metric.sample.estimate(), metric.sample.count());
            let spread = match count {
                1 => [NO_VALUE.into(), NO_VALUE.into()],
                _ => [
                    interval(metric.unit, &estimate),
                    units::percent(estimate.confidence),
                ],
            };
            let figures = [
                metric_label(&metric.name).into(),
                Unit::Count.format(count as f64),
                metric.unit.format(estimate.median),
            ];
            [&figures[..], &spread].concat()
        });
    document.table(Table::new(
        ["metric", "launches", "median", "interval", "confidence"],
        rows,
    ));
    if launches.counted.len() < Sample::FEWEST_FOR_INTERVAL {
        document.note(
            "A 95% interval for a median needs 6 launches; these intervals are the whole range.",
        );
    }
}
