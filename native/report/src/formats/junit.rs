//! A comparison or a check as JUnit XML: a test for each metric or goal, and an error for each launch that cannot be trusted.

use std::io;

use gctest_analysis::{Checklist, Comparison, Launches, Verdict};
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesStart, BytesText, Event};

use crate::Document;
use crate::full::{self, change_text, outcome_text};
use crate::sentences::printable;

/// One test of a JUnit file.
pub struct Case {
    pub name: String,
    /// `failure`, `error` or `skipped`; `None` for a pass.
    pub element: Option<&'static str>,
    pub message: String,
}

pub fn to_junit(comparison: &Comparison) -> io::Result<Vec<u8>> {
    let document = full::comparison(comparison);
    cases_to_junit("gctest.compare", &document, &cases(comparison))
}

pub fn checklist_to_junit(checklist: &Checklist) -> io::Result<Vec<u8>> {
    let goals = checklist.goals.iter().map(|outcome| Case {
        name: format!("{} in {}", outcome.requirement, outcome.of),
        element: (!outcome.met).then_some("failure"),
        message: format!("not met: {}", outcome_text(outcome, checklist.by_median)),
    });
    let cases: Vec<_> = goals
        .chain(checklist.sets.iter().flat_map(errors))
        .collect();
    cases_to_junit("gctest.check", &full::checklist(checklist), &cases)
}

pub fn cases_to_junit(class: &str, document: &Document, cases: &[Case]) -> io::Result<Vec<u8>> {
    let count = |element| {
        let own = cases.iter().filter(|case| case.element == Some(element));
        own.count().to_string()
    };
    let totals = [
        ("name", printable(&document.title)),
        ("tests", cases.len().to_string()),
        ("failures", count("failure")),
        ("errors", count("error")),
        // Judging takes no time to speak of, but some parsers need the attribute.
        ("time", "0".into()),
    ];
    let totals = || totals.iter().map(|(name, value)| (*name, value.as_str()));
    let all = BytesStart::new("testsuites").with_attributes(totals());
    let mut suite = BytesStart::new("testsuite").with_attributes(totals());
    suite.push_attribute(("skipped", count("skipped").as_str()));
    let mut writer = Writer::new_with_indent(Vec::new(), b' ', 2);
    writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    writer.write_event(Event::Start(all.borrow()))?;
    writer.write_event(Event::Start(suite.borrow()))?;
    for case in cases {
        write_case(&mut writer, class, case)?;
    }
    let output = writer.create_element("system-out");
    output.write_text_content(BytesText::new(&document.to_text()))?;
    writer.write_event(Event::End(suite.to_end()))?;
    writer.write_event(Event::End(all.to_end()))?;
    writer.get_mut().push(b'\n');
    Ok(writer.into_inner())
}

fn cases(comparison: &Comparison) -> Vec<Case> {
    let metrics = comparison.metrics.iter().map(|change| {
        let (estimate, interval) = change_text(change);
        let element = match change.verdict {
            Verdict::Worse => Some("failure"),
            Verdict::Inconclusive => Some("skipped"),
            Verdict::Better | Verdict::Same => None,
        };
        Case {
            name: change.name.clone(),
            element,
            message: format!(
                "{}: {estimate} ({})",
                change.verdict,
                change.reason.as_ref().unwrap_or(&interval)
            ),
        }
    });
    let failures = comparison.failures;
    let one_sided = (failures.verdict == Some(Verdict::Worse)).then(|| Case {
        name: "launches".into(),
        element: Some("failure"),
        message: format!(
            "worse: {} failed, against {}",
            failures.candidate, failures.baseline
        ),
    });
    let sides = [&comparison.baseline, &comparison.candidate];
    metrics
        .chain(one_sided)
        .chain(sides.into_iter().flat_map(errors))
        .collect()
}

fn errors(launches: &Launches) -> impl Iterator<Item = Case> {
    let left_out = launches
        .left_out
        .iter()
        .map(|one| (&one.launch, one.reason.clone()));
    let audits = launches
        .failed_audits()
        .map(|(one, why)| (one, format!("it failed its audit: {why}")));
    left_out.chain(audits).map(|(launch, message)| Case {
        name: launch.name.clone(),
        element: Some("error"),
        message,
    })
}

fn write_case(writer: &mut Writer<Vec<u8>>, class: &str, case: &Case) -> io::Result<()> {
    let (name, message) = (printable(&case.name), printable(&case.message));
    let test = writer.create_element("testcase").with_attributes([
        ("classname", class),
        ("name", &name),
        ("time", "0"),
    ]);
    match case.element {
        None => test.write_empty(),
        Some(element) => test.write_inner_content(|writer| {
            writer
                .create_element(element)
                .with_attribute(("message", message.as_str()))
                .write_text_content(BytesText::new(&message))
                .map(drop)
        }),
    }
    .map(drop)
}
