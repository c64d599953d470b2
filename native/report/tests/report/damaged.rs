//! A record that was edited or damaged is refused on loading, or else every view takes it.

use gctest_analysis::{CompareOptions, Comparison, Launch, Launches};
use gctest_record::{Record, Status};
use gctest_report::full::Report;
use gctest_report::{closing_log_lines, launches_summary, outcome, result_entry, to_csv, to_junit};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};

const SAMPLES: &str = include_str!("../../../record/tests/records/format-1.json");

fn leaves(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Array(items) => items.iter_mut().flat_map(leaves).collect(),
        Value::Object(keys) => keys.values_mut().flat_map(leaves).collect(),
        leaf => vec![leaf],
    }
}

fn extreme() -> impl Strategy<Value = Value> {
    select(vec![
        json!(0),
        json!(1),
        json!(-1),
        json!(u32::MAX),
        json!(1u64 << 53),
        json!(u64::MAX),
        json!(1e-300),
        json!(1e308),
        json!(null),
        json!(""),
    ])
}

fn launches(record: &Record) -> Launches {
    let launch = |number| Launch {
        name: format!("{number}.json"),
        record: Record {
            id: format!("{}{number}", record.id),
            ..record.clone()
        },
    };
    Launches::new("label", (0..4).map(launch))
}

fn every_view(whole: &Record, damaged: &Record) -> String {
    let options = CompareOptions {
        margin: 0.05,
        allow_different_work: true,
    };
    let mut views = vec![outcome(damaged), closing_log_lines(damaged).concat()];
    let mut reports = vec![Report::Launches(launches(damaged))];
    if let Ok(comparison) = Comparison::new(launches(whole), launches(damaged), options) {
        views.push(String::from_utf8(to_junit(&comparison).unwrap()).unwrap());
        reports.push(Report::Comparison(Box::new(comparison)));
    }
    let answer = gctest_report::Answer::of(damaged);
    views.extend([
        answer.figure,
        answer.sentence,
        String::from_utf8(to_csv(&[&launches(damaged)]).unwrap()).unwrap(),
        result_entry(damaged),
        launches_summary(&[whole.clone(), damaged.clone()]),
    ]);
    for document in reports.iter().map(Report::document) {
        views.extend([document.to_text(), document.to_html()]);
    }
    views.concat()
}

#[test]
fn no_text_of_a_record_can_command_a_terminal() {
    const CODES: [char; 5] = ['\u{1b}', '\u{9b}', '\u{7}', '\r', '\u{202e}'];
    let parse = |json: &Value| Record::parse(json.to_string().as_bytes());
    for mut json in serde_json::from_str::<Vec<Value>>(SAMPLES).unwrap() {
        json["error"] = json!("an error");
        json["warnings"] = json!(["a warning"]);
        let whole = parse(&json).unwrap().remove(0);
        // Every string that may hold any text gets the codes.
        for leaf in 0..leaves(&mut json).len() {
            let mut spoilt = json.clone();
            if let Value::String(text) = &mut leaves(&mut spoilt)[leaf] {
                text.insert_str(0, &String::from_iter(CODES));
                if parse(&spoilt).is_ok() {
                    json = spoilt;
                }
            }
        }
        let mut spoilt = parse(&json).unwrap().remove(0);
        for status in [Status::Completed, Status::Failed, Status::OutOfMemory] {
            spoilt.status = status;
            let views = every_view(&whole, &spoilt) + &every_view(&spoilt, &spoilt);
            assert_eq!(views.split('\n').find(|line| line.contains(CODES)), None);
        }
    }
}

proptest! {
    #[test]
    fn extreme_values_give_no_panic_and_no_nan(
        sample: Index,
        edits in prop::collection::vec((any::<Index>(), extreme()), 1..4),
    ) {
        let samples: Vec<Value> = serde_json::from_str(SAMPLES).unwrap();
        let parse = |json: &Value| Record::parse(json.to_string().as_bytes());
        let mut json = sample.get(&samples).clone();
        let whole = parse(&json).unwrap().remove(0);
        for (leaf, value) in edits {
            **leaf.get_mut(&mut leaves(&mut json)) = value;
        }
        if let Ok(damaged) = parse(&json) {
            let views = every_view(&whole, &damaged[0]);
            prop_assert_eq!(views.lines().find(|line| line.contains("NaN")), None);
        }
    }
}
