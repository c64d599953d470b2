//! A comparison as JUnit XML: a test for each metric, and an error for each launch left out.

use std::io;

use gctest_analysis::{Comparison, Verdict};
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use crate::full::change_text;
use crate::text::printable;

struct Case {
    name: String,
    /// `failure`, `error` or `skipped`; `None` for a pass.
    element: Option<&'static str>,
    message: String,
}

pub fn to_junit(comparison: &Comparison) -> io::Result<Vec<u8>> {
    let document = crate::full::comparison(comparison);
    let cases = cases(comparison);
    let count = |element| {
        cases
            .iter()
            .filter(|case| case.element == Some(element))
            .count()
            .to_string()
    };
    let totals = [
        ("name", printable(&document.title)),
        ("tests", cases.len().to_string()),
        ("failures", count("failure")),
        ("errors", count("error")),
        ("skipped", count("skipped")),
    ];
    let attributes = || totals.iter().map(|(name, value)| (*name, value.as_str()));
    let mut writer = Writer::new_with_indent(Vec::new(), b' ', 2);
    writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    writer
        .create_element("testsuites")
        .with_attributes(attributes())
        .write_inner_content(|writer| {
            writer
                .create_element("testsuite")
                .with_attributes(attributes())
                .write_inner_content(|writer| {
                    cases.iter().try_for_each(|case| write_case(writer, case))?;
                    writer
                        .create_element("system-out")
                        .write_text_content(BytesText::new(&document.to_text()))
                        .map(drop)
                })
                .map(drop)
        })?;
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
            message: format!("{}: {estimate} ({interval})", change.verdict),
        }
    });
    let left_out = comparison
        .baseline
        .left_out
        .iter()
        .chain(&comparison.candidate.left_out);
    let errors = left_out.map(|left_out| Case {
        name: left_out.launch.name.clone(),
        element: Some("error"),
        message: left_out.reason.clone(),
    });
    metrics.chain(errors).collect()
}

fn write_case(writer: &mut Writer<Vec<u8>>, case: &Case) -> io::Result<()> {
    let name = printable(&case.name);
    let test = writer
        .create_element("testcase")
        .with_attributes([("classname", "gctest.compare"), ("name", &name)]);
    match case.element {
        None => test.write_empty(),
        Some(element) => test.write_inner_content(|writer| {
            writer
                .create_element(element)
                .with_attribute(("message", printable(&case.message).as_str()))
                .write_empty()
                .map(drop)
        }),
    }
    .map(drop)
}
