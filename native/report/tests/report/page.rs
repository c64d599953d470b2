//! What a page, its Markdown and its trace say, without a browser.

use gctest_analysis::{Launch, Launches};
use gctest_record::{App, Record};
use gctest_report::full::{self, Report};
use gctest_report::write_trace;
use serde_json::{Value, json};

use crate::fixtures::{launches, long_run, record, report_of};

fn between<'a>(text: &'a str, before: &str, after: &str) -> &'a str {
    let (_, rest) = text
        .split_once(before)
        .unwrap_or_else(|| panic!("no {before}"));
    rest.split_once(after).unwrap().0
}

#[test]
fn a_long_record_gives_a_small_page_with_every_long_pause() {
    let mut record = long_run(104_000);
    // Neighbours, which thinning by time alone would merge.
    for collection in &mut record.gc.as_mut().unwrap().events.as_mut().unwrap()[50_000..50_005] {
        collection.pauses[0].duration_ns = 7_654_321;
    }
    let page = report_of(record).document().to_html();
    assert!(page.len() < 5_000_000, "{}", page.len());
    let data = between(&page, "data-timeline=\"", "\"");
    assert_eq!(data.matches("7654321").count(), 5);
    assert!(page.contains("Of 104,000 pauses, this page holds every one longer than"));
}

#[test]
fn the_percentile_chart_agrees_with_the_table() {
    // The launch with the median time has the shortest pauses.
    let launch = |(number, longest_ms): (u64, u64)| {
        let mut record = record("default");
        record.wall_ns = Some(100_000_000 + number);
        record.gc.as_mut().unwrap().events.as_mut().unwrap()[1].pauses[0].duration_ns =
            longest_ms * 1_000_000;
        Launch {
            name: number.to_string(),
            record,
        }
    };
    let set = Launches::new("", [(0, 30), (1, 10), (2, 20)].map(launch));
    let page = Report::Launches(set).document().to_html();
    let points = between(&page, "Pause percentiles</h2>", "</figure>");
    let values: Vec<_> = points
        .split("<title>")
        .skip(1)
        .map(|rest| between(rest, "", "<"))
        .collect();
    assert_eq!((values.len(), values[4]), (7, "20.0 ms"));
    assert!(between(&page, ">pause p99</td>", "</tr>").contains(r#""median">20.0 ms"#));
}

#[test]
fn a_page_says_how_to_measure_it_again() {
    let mut custom = record("it's mine");
    let setting = json!({"name": "gen0size", "requested": "4MiB", "origin": "requested", "verdict": "confirmed"});
    custom.settings = vec![serde_json::from_value(setting).unwrap()];
    let page = Report::Launches(launches("", &custom, 100))
        .document()
        .to_html();
    for phrase in [
        "2025-03-01 12:30:05 +01:00",
        "Test CPU, 2 CPUs",
        "gctest run trees --profile profile.xml --threads 2 --iterations 1 --gc gen0size=4MiB --launches 6",
        "&lt;profile name=&quot;it&amp;apos;s mine&quot;&gt;",
    ] {
        assert!(page.contains(phrase), "{phrase}");
    }
    assert!(
        report_of(record("default"))
            .document()
            .to_html()
            .contains("gctest run trees --threads 2 --iterations 1<")
    );

    let command = ["dotnet", "my app.dll", "$(reboot)"]
        .map(String::from)
        .into();
    let app = Record {
        scenario: "app".into(),
        app: Some(App {
            command,
            ..App::default()
        }),
        workload: Default::default(),
        ..record("")
    };
    assert!(
        report_of(app)
            .document()
            .to_html()
            .contains("gctest run -- dotnet 'my app.dll' '$(reboot)'")
    );
}

#[test]
fn several_workloads_get_an_overview_with_links() {
    let pinning = Record {
        scenario: "pinning".into(),
        ..record("default")
    };
    let page = full::combined(&[report_of(record("default")), report_of(pinning)]).to_html();
    let overview = between(&page, "<nav", "</nav>");
    assert!(overview.contains(r##"href="#part-2">pinning"##) && overview.contains("pinned arrays"));
    assert!(page.contains(r#"<section id="part-2">"#));
    assert!(page.contains("Every launch completed."));

    let mut unaudited = record("other");
    unaudited.audit.passed = Some(false);
    let page = full::combined(&[report_of(record("default")), report_of(unaudited)]).to_html();
    assert!(page.contains("In 1 of them, a launch failed its audit."));
}

#[test]
fn markdown_leads_with_the_answer_and_keeps_names_as_text() {
    let name = "<b>|[a](b) `c` *d* @e #1 http://f\n# g ```";
    let text = report_of(record(name)).document().to_markdown();
    let (lead, details) = text.split_once("<details>").unwrap();
    assert!(
        lead.starts_with("### Completed in 100 ms")
            && lead.contains("| 100 ms | 18.0 ms (18.0%) | 10.0 ms |")
    );
    let escaped =
        r"&lt;b&gt;\|\[a\](b) \`c\` \*d\* @&#8288;e \#&#8288;1 http\://f \#&#8288; g \`\`\`";
    assert!(lead.contains(escaped), "{lead}");
    assert!(details.contains("\n````\n<profile"), "{details}");
    assert!(report_of(long_run(5000)).document().to_markdown().len() < 10_000);
}

#[test]
fn a_trace_has_a_slice_for_each_pause_and_counters_for_the_heap() {
    let events = |record| {
        let mut trace = Vec::new();
        write_trace(&report_of(record).launches(), &mut trace).unwrap();
        serde_json::from_slice::<Value>(&trace).unwrap()["traceEvents"]
            .as_array()
            .unwrap()
            .clone()
    };
    let slices = events(record("default"))
        .into_iter()
        .filter(|event| event["ph"] == "X");
    let slices: Vec<_> = slices
        .map(|event| json!([event["name"], event["ts"], event["dur"]]))
        .collect();
    assert_eq!(
        json!(slices),
        json!([
            ["gen2 background", 10e3, 4e3],
            ["gen2 background", 16e3, 4e3],
            ["gen0", 60e3, 10e3]
        ])
    );
    let heap: Vec<_> = events(long_run(3))
        .into_iter()
        .filter(|event| event["name"] == "heap bytes")
        .collect();
    assert_eq!(
        (heap.len(), &heap[1]["args"]["gen0"]),
        (6, &json!(200 << 20))
    );
}

#[test]
fn backticks_in_a_sentence_make_code_but_those_of_a_generic_type_do_not() {
    let mut document = gctest_report::Document::default();
    document.note("Map`2[List`1] grows; run `gctest <x>`.");
    let expected = "Map`2[List`1] grows; run <code>gctest &lt;x&gt;</code>.";
    assert!(document.to_html().contains(expected));
}

#[test]
fn a_rate_that_background_collections_hide_gets_no_lane() {
    let page = |blocking: usize| {
        let mut record = long_run(20);
        record.audit.allocated_bytes = Some(20 * (16 << 20));
        let collections = record.gc.as_mut().unwrap().events.as_mut().unwrap();
        for collection in &mut collections[blocking..] {
            collection.background = true;
        }
        report_of(record).document().to_html()
    };
    let lane = "<strong>Allocation rate</strong>";
    assert!(page(19).contains(lane) && !page(2).contains(lane));
}

#[test]
fn the_heap_is_drawn_at_its_peak_before_a_background_collection() {
    let mut record = long_run(3);
    let events = record.gc.as_mut().unwrap().events.as_mut().unwrap();
    events[1].background = true;
    events[1].generations[3].before_bytes = Some(7_654_321_000);
    let mut trace = Vec::new();
    write_trace(&report_of(record).launches(), &mut trace).unwrap();
    assert!(String::from_utf8(trace).unwrap().contains("7654321000"));
}

#[test]
fn a_page_of_several_launches_says_which_one_it_draws() {
    let several = Report::Launches(launches("", &record("default"), 100));
    assert!(
        several
            .document()
            .to_html()
            .contains("of one launch, the one with the median")
    );
}

#[test]
fn no_rate_is_drawn_where_background_collections_hide_most_of_it() {
    let has_lane = |background| {
        let mut record = long_run(20);
        record.audit.allocated_bytes = None;
        let events = record.gc.as_mut().unwrap().events.as_mut().unwrap();
        events[3..]
            .iter_mut()
            .for_each(|one| one.background = background);
        let page = report_of(record).document().to_html();
        page.contains("<strong>Allocation rate")
    };
    assert_eq!([false, true].map(has_lane), [true, false]);
}
