//! The pages that show one record.

use gctest_record::{Record, Status};
use gctest_report::{
    Tone, chart, conclusions, key_figures, measurement_medians, metric_lines, outcome,
};

use crate::draw::pages::{Entry, Pages};
use crate::draw::{self, color};

/// `problems` are what went wrong with keeping the result, which the record cannot say itself.
pub fn pages(record: &Record, problems: &[String], round: bool) -> Pages {
    let mut pages = Pages::new(round);
    let cautions = cautions(record, problems);
    add_overview(&mut pages, record, cautions.len(), round);
    pages.add_text("Warnings", &cautions);
    let sentences = conclusions(record)
        .into_iter()
        .map(|text| Entry::sentence(text, color::TEXT));
    pages.add_text("Conclusions", &sentences.collect::<Vec<_>>());

    let limits = draw::chart::limits(round);
    for (brief_title, chart) in [
        ("Thread times", chart::thread_times(record, limits)),
        ("Heap", chart::heap_by_iteration(record, limits)),
        ("Pauses", chart::collections(record, limits)),
    ] {
        if let Some(chart) = chart {
            let title = if round {
                brief_title.into()
            } else {
                chart.title.clone()
            };
            pages.add_chart(&title, chart);
        }
    }

    let own_prefix = format!("{}/", record.scenario);
    let medians = measurement_medians(record)
        .into_iter()
        .map(|(name, median)| {
            Entry::figure(name.trim_start_matches(&own_prefix), median, color::TEXT)
        });
    pages.add_text("Medians", &medians.collect::<Vec<_>>());
    let lines = metric_lines(record).into_iter();
    let lines = lines.map(|(label, text)| Entry::sentence(format!("{label}: {text}"), color::TEXT));
    pages.add_text("More figures", &lines.collect::<Vec<_>>());
    pages.add_text("Details", &[audit(record), facts(record)].concat());
    pages
}

/// The scenario and what was chosen for it, such as `trees, watch, quick`.
pub fn workload_name(scenario: &str, workload: &gctest_record::Workload) -> String {
    let profile = workload.profile.as_ref().map(|profile| &*profile.name);
    let parts = [Some(scenario), profile, workload.quick.then_some("quick")];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// The date and the minute at which the run began, in the device's time.
pub fn start_time(record: &Record) -> String {
    record
        .started_at
        .chars()
        .take("2026-01-31T23:59".len())
        .collect::<String>()
        .replace('T', " ")
}

fn add_overview(pages: &mut Pages, record: &Record, cautions: usize, round: bool) {
    let completed = record.status == Status::Completed;
    let answer = Entry::sentence(
        outcome(record),
        if completed {
            color::TEXT
        } else {
            color::CAUTION
        },
    );
    let mut figures: Vec<_> = key_figures(record)
        .into_iter()
        .map(|(name, value)| {
            let color = match value.tone {
                Tone::Bad => color::BAD,
                Tone::Good => color::GOOD,
                Tone::Plain => color::TEXT,
            };
            Entry::figure(name, value.text, color)
        })
        .collect();
    if cautions > 0 {
        figures.insert(
            0,
            Entry::figure("Warnings", cautions.to_string(), color::CAUTION),
        );
    }
    if round {
        // For a completed run the sentence only repeats the figures.
        figures.splice(..0, (!completed).then_some(answer));
        pages.add_text(&record.scenario, &figures);
    } else {
        pages.add_tiles(
            &workload_name(&record.scenario, &record.workload),
            answer,
            figures,
        );
    }
}

fn cautions(record: &Record, problems: &[String]) -> Vec<Entry> {
    let failed_checks = record
        .checks
        .iter()
        .filter(|check| !check.passed())
        .map(|check| {
            format!(
                "{}: expected {}, got {}",
                check.name, check.expected, check.actual
            )
        });
    let faults = record.error.iter().cloned().chain(failed_checks);

    let warnings = record.warnings.iter().chain(problems);
    faults
        .map(|words| Entry::sentence(format!("• {words}"), color::BAD))
        .chain(warnings.map(|words| Entry::sentence(format!("• {words}"), color::CAUTION)))
        .collect()
}

fn audit(record: &Record) -> Vec<Entry> {
    let findings = record
        .audit_findings()
        .into_iter()
        .map(|finding| match finding.passed {
            true => Entry::sentence(format!("Passed: {}", finding.text), color::GOOD),
            false => Entry::sentence(format!("FAILED: {}", finding.text), color::BAD),
        });
    findings.collect()
}

fn facts(record: &Record) -> Vec<Entry> {
    let (environment, profile) = (&record.environment, record.workload.profile.as_ref());
    let facts = [
        ("Started", Some(start_time(record))),
        ("Profile", profile.map(|profile| profile.name.clone())),
        (
            "Threads",
            profile.map(|profile| profile.worker_count(environment.cpus).to_string()),
        ),
        (
            "Iterations",
            profile.map(|profile| profile.iterations.to_string()),
        ),
        ("Size", record.workload.quick.then(|| "quick".into())),
        (
            "Runtime",
            environment
                .runtime
                .as_ref()
                .map(|runtime| runtime.description.clone()),
        ),
        ("Device", Some(environment.model.clone())),
    ];
    facts
        .into_iter()
        .filter_map(|(name, value)| Some(Entry::figure(name, value?, color::TEXT)))
        .collect()
}
