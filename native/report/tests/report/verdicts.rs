//! How a comparison, a sweep and a search for the least heap are worded.

use gctest_analysis::{CompareOptions, Comparison, Goal, HeapSearch, HeapStudy, Launches, Ranking};
use gctest_record::{App, Record};
use gctest_report::full::{self, Report};
use gctest_report::to_junit;
use serde_json::json;

use crate::fixtures::{launches, record};
use crate::text::assert_says;

fn holding(label: &str, wall_ms: u64, mib: u64) -> Launches {
    let peak_rss_bytes = Some(mib << 20);
    launches(
        label,
        &Record {
            peak_rss_bytes,
            ..record("default")
        },
        wall_ms,
    )
}

fn compare(a: Launches, b: Launches) -> Comparison {
    let options = CompareOptions {
        margin: 0.05,
        allow_different_work: false,
    };
    Comparison::new(a, b, options).unwrap()
}

#[test]
fn a_trade_is_a_trade_both_ways() {
    let (quick, small) = (|| holding("quick", 100, 100), || holding("small", 125, 79));
    assert_eq!(
        full::comparison(&compare(quick(), small())).answer,
        "Compared with quick, small is a trade: it uses 21% less memory, but takes 25% more time; pauses are the same."
    );
    assert!(
        full::comparison(&compare(small(), quick()))
            .answer
            .contains("quick is a trade")
    );
}

#[test]
fn an_open_row_says_what_is_known_and_what_to_run_and_the_rest_is_folded() {
    let few = |set: Launches| Launches::new(&set.label, set.counted[..4].to_vec());
    let document = full::comparison(&compare(
        few(holding("a", 100, 50)),
        few(holding("b", 70, 50)),
    ));
    let text = document.to_text();
    assert_says(
        &text,
        &[
            "probably better; run --launches 5",
            "The other figures: add -v",
        ],
    );
    assert!(
        !text.contains("Holm") && !text.contains("bytes per collection"),
        "{text}"
    );
    assert!(
        document
            .to_html()
            .contains("<details><summary>The other figures")
    );
    assert_says(
        &document.unfolded(true).to_text(),
        &["bytes per collection"],
    );
}

#[test]
fn a_sweep_of_equal_cells_has_no_winner_and_its_memory_axis_has_a_scale() {
    for mib in 40..60 {
        let cells =
            [("a", mib), ("b", mib + 1), ("c", mib)].map(|(label, mib)| holding(label, 592, mib));
        let document = Report::Ranking(Ranking::new(cells.into(), Goal::Time, 0.05)).document();
        assert!(
            document
                .answer
                .starts_with("No cell has a proved lead in time. "),
            "{}",
            document.answer
        );
        let page = document.to_html();
        let (_, chart) = page.split_once("Trade-off: time against memory").unwrap();
        let (chart, _) = chart.split_once("</figure>").unwrap();
        assert!(chart.matches(" MiB</text>").count() >= 2, "{chart}");
    }
}

#[test]
fn a_sweep_leads_with_what_is_proved_and_ranks_only_on_proof() {
    let document = |cells: &[(&str, u64, u64)]| {
        let cells = cells
            .iter()
            .map(|&(label, ms, mib)| holding(label, ms, mib));
        Report::Ranking(Ranking::new(cells.collect(), Goal::Time, 0.05)).document()
    };
    let pair = document(&[("large", 592, 100), ("small", 593, 50)]).to_text();
    assert!(!pair.contains("rank"), "{pair}");
    let answer = document(&[("large", 593, 100), ("small", 592, 50), ("huge", 594, 200)]).answer;
    assert!(
        answer.contains(". No cell has a proved lead in time."),
        "{answer}"
    );
    assert!(
        answer
            .split(". ")
            .next()
            .unwrap()
            .contains("uses 50% less memory"),
        "{answer}"
    );
}

#[test]
fn a_pull_request_s_comment_names_the_line_that_allocates_more() {
    let build = |label, mb: u64| {
        let mut record = Record {
            app: Some(App::default()),
            ..record("")
        };
        (record.audit.planned_bytes, record.audit.allocated_bytes) =
            (None, Some((100 + mb) * 1_000_000));
        let stacks = json!({
            "modules": [{}], "files": [{"name": "Export.cs"}], "types": ["System.Byte[]"],
            "frames": [{"method": "Shop.Export.Write", "file": 0, "line": 17, "exact": true}],
            "stacks": [{"frames": [0], "type": 0, "sampled": {"samples": 10 * mb, "allocated_bytes": mb * 1_000_000}}],
        });
        record.stacks = serde_json::from_value(stacks).unwrap();
        launches(label, &record, 100)
    };
    let sweep = Ranking::new(vec![build("old", 100), build("new", 146)], Goal::Time, 0.05);
    let comparison = compare(build("old", 100), build("new", 146));
    for document in [
        Report::Ranking(sweep).document(),
        full::comparison(&comparison),
    ] {
        let markdown = document.to_markdown();
        let (lead, _) = markdown.split_once("<details>").unwrap();
        assert_says(
            lead,
            &[
                "new is worse than old: it allocates 23% more",
                "allocated +23%: 100% of it at `Export.cs:17`",
            ],
        );
    }
}

#[test]
fn junit_has_what_its_parsers_read() {
    let xml = to_junit(&compare(holding("a", 100, 50), holding("b", 150, 50))).unwrap();
    let xml = String::from_utf8(xml).unwrap();
    let line = |start| {
        xml.lines()
            .find(|line| line.trim_start().starts_with(start))
            .unwrap()
    };
    assert!(!line("<testsuites ").contains("skipped") && line("<testsuite ").contains("skipped"));
    assert!(
        ["<testsuites ", "<testsuite ", "<testcase "]
            .map(line)
            .iter()
            .all(|line| line.contains(" time="))
    );
    assert!(line("<failure").contains(">worse: +49.9%"), "{xml}");
}

#[test]
fn a_heap_study_shows_its_spread() {
    let study = HeapStudy::new(
        HeapSearch::default(),
        vec![(None, holding("no limit", 10, 50))],
    );
    assert_says(
        &Report::HeapStudy(study).document().to_text(),
        &["(10.0 ms to 10.5 ms)"],
    );
}

#[test]
fn the_commands_that_repeat_two_runtimes_name_them() {
    let on = |version: &str| {
        let mut record = record("default");
        record.environment.runtime = serde_json::from_value(json!({"version": version})).unwrap();
        launches(version, &record, 100)
    };
    let page = |a, b| {
        Report::Comparison(Box::new(compare(on(a), on(b))))
            .document()
            .to_html()
    };
    assert_says(
        &page("8.0.15", "10.0.1"),
        &["--runtime 8.0.15", "--runtime 10.0.1"],
    );
    assert!(!page("8.0.15", "8.0.15").contains("--runtime"));
}

#[test]
fn a_cell_that_is_only_proved_worse_gets_no_lines_to_copy() {
    let mut large = record("default");
    let setting = json!({"name": "gen0size", "requested": "64MiB", "origin": "requested", "verdict": "confirmed"});
    large.settings = vec![serde_json::from_value(setting).unwrap()];
    large.peak_rss_bytes = Some(100 << 20);
    let mut large = launches("large", &large, 70).counted;
    // Its median leads in time, but two launches leave that open.
    (large[0].record.wall_ns, large[1].record.wall_ns) = (Some(110_000_000), Some(120_000_000));
    let cells = vec![holding("default", 100, 50), Launches::new("large", large)];
    let text = Report::Ranking(Ranking::new(cells, Goal::Time, 0.05))
        .document()
        .to_text();
    assert_says(&text, &["large is worse than default"]);
    assert!(!text.contains("For large"), "{text}");
}

#[test]
fn a_warning_that_differs_only_in_its_figures_is_given_once() {
    let mut all = holding("slow", 100, 50).counted;
    for (share, launch) in (10..).zip(&mut all) {
        launch.record.warnings = vec![
            format!("It reached {share}%.").into(),
            "It slept.".to_owned().into(),
        ];
    }
    let warnings = Launches::new("slow", all).warnings();
    let reached = "It reached 10%. Other launches say the same, with other figures.";
    assert_eq!(warnings, [reached, "It slept."]);
}
