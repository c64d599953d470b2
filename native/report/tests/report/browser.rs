//! The page in a browser. `AXE_CORE` names another axe.min.js.

use gctest_analysis::{CompareOptions, Comparison, Goal, HeapSearch, HeapStudy, Ranking};
use gctest_report::full::{self, Report};
use serde_json::json;

pub use crate::chromium::Browser;
use crate::fixtures::{LONG_ONE, launches, long_run, record, report_of};

pub const MARKUP: &str = "</script><script>document.body.remove()</script><img src=x>\"'";
/// A small phone's, and a desktop's.
const WIDTHS: [u32; 2] = [320, 1280];

fn sweep() -> Report {
    let record = record(MARKUP);
    let cells = vec![
        launches(MARKUP, &record, 150),
        launches("fast", &record, 100),
    ];
    Report::Ranking(Ranking::new(cells, Goal::Time, 0.05))
}

fn run_page() -> String {
    let mut record = long_run(200);
    record.gc.as_mut().unwrap().events.as_mut().unwrap()[LONG_ONE as usize - 1].reason =
        MARKUP.into();
    report_of(record).document().to_html()
}

#[test]
#[ignore = "needs Chromium"]
fn charts_are_drawn_and_no_request_leaves_the_page() {
    let page = sweep().document().to_html();
    let charts = json!([
        "Trade-off: time against memory",
        "Trade-off: longest pause against memory",
        "Pause timeline",
        "Pause percentiles",
        "Minimum mutator utilisation (MMU)",
    ]);
    let mut browser = Browser::start();
    for (width, scheme, background) in [
        (1280, "light", "rgb(255, 255, 255)"),
        (360, "dark", "rgb(20, 23, 27)"),
    ] {
        let expected = json!({"charts": charts, "overflows": false, "background": background});
        assert_eq!(browser.open(&page, width, scheme), expected);
        assert_eq!(browser.faults(), [""; 0]);
    }

    let spoilt = page.replace(
        "<header>",
        "<header><img src=logo.png><style>.mark { display: none }</style><script>oops</script>",
    );
    assert_eq!(
        browser.open(&spoilt, 1280, "light")["charts"],
        json!([]),
        "the test must be able to fail"
    );
    let faults = browser.faults().concat();
    assert!(
        faults.contains("logo.png") && faults.contains("oops"),
        "{faults}"
    );
}

#[test]
#[ignore = "needs Chromium"]
fn the_timeline_names_zooms_and_sorts_its_pauses() {
    let mut browser = Browser::start();
    browser.open(&run_page(), 1280, "light");
    let longest = format!("Collection {LONG_ONE}, gen0: 9.00 ms");
    // The run takes 2.01 s, and that pause begins at 0.73 s.
    browser.mouse("mouseMoved", ".lanes svg", 0.732 / 2.01);
    let tip = browser.text(".tip");
    assert!(
        tip.starts_with(&longest) && tip.contains("At 0.730 s") && tip.contains(MARKUP),
        "{tip}"
    );

    for (action, share) in [
        ("mousePressed", 0.5),
        ("mouseMoved", 0.75),
        ("mouseReleased", 0.75),
    ] {
        browser.mouse(action, ".lanes svg", share);
    }
    let range = browser.text(".range");
    assert!(
        range.starts_with("1.00") && range.contains(" to 1.50"),
        "{range}"
    );
    // The long pause is out of view, so the scale shrinks.
    assert!(browser.text(".lanes svg").starts_with("0 ms1 ms2 ms"));
    browser.mouse("mouseMoved", ".lanes svg", 0.5);
    assert!(browser.text(".tip").starts_with("Collection 12"));

    let first_row = |browser: &mut Browser| browser.text(".sortable td");
    assert_eq!(first_row(&mut browser), LONG_ONE.to_string());
    browser.click(".sortable td button");
    assert!(browser.text(".tip").starts_with(&longest));
    assert_eq!(browser.text(".range"), "0.580 s to 0.880 s");
    for expected in ["1", "200"] {
        browser.click(".sortable th button");
        assert_eq!(first_row(&mut browser), expected);
    }
    browser.click(".more");
    assert_eq!(
        browser.evaluate("document.querySelectorAll('.sortable tbody tr').length"),
        110
    );
    browser.click(".controls button:nth-of-type(3)");
    assert_eq!(browser.text(".range"), "the whole run");
    assert_eq!(browser.faults(), [""; 0]);
}

#[test]
#[ignore = "needs Chromium"]
fn a_clicked_pause_is_held_and_a_zoomed_view_moves() {
    let mut browser = Browser::start();
    for width in WIDTHS {
        browser.open(&run_page(), width, "light");
        let longest = format!("Collection {LONG_ONE},");
        for action in ["mousePressed", "mouseReleased"] {
            browser.mouse(action, ".lanes svg", 0.732 / 2.01);
        }
        browser.mouse("mouseMoved", ".lanes svg", 0.9);
        browser.mouse("mouseMoved", ".controls button", 0.5);
        browser.click(".controls button");
        assert!(browser.text(".tip").starts_with(&longest));
        assert_eq!(browser.text(".range"), "0.395 s to 1.065 s");
        let heap = browser.text(".lanes .readout");
        assert!(heap.contains(" at 0.730 s: gen0 "), "{heap}");
        browser.click(".controls button:nth-of-type(5)");
        assert_eq!(browser.text(".range"), "0.730 s to 1.400 s");
        for _ in 0..12 {
            browser.click(".controls button");
        }
        assert_eq!(browser.text(".range"), "0.729995 s to 0.730005 s");
        browser.click("h1");
        assert_eq!(browser.text(".tip"), "");
        browser.click(".sortable td button");
        browser.key("Escape");
        assert_eq!(browser.text(".tip"), "");

        for _ in 0..2 {
            browser.click(".more");
        }
        let focused = "document.activeElement.closest('tr').sectionRowIndex";
        assert_eq!(browser.evaluate(focused), 110);
        assert_eq!(browser.faults(), [""; 0]);
    }
}

#[test]
#[ignore = "needs Chromium"]
fn a_tap_holds_a_pause_whose_facts_cover_no_chart_and_a_scroll_chooses_none() {
    let mut browser = Browser::start();
    browser.call(
        "Emulation.setTouchEmulationEnabled",
        json!({"enabled": true}),
    );
    for width in WIDTHS {
        browser.open(&run_page(), width, "light");
        browser.touch(".lanes svg", 0.732 / 2.01, (0.0, 0.0));
        browser.wait_for("document.querySelector('.tip').textContent != ''");
        let overlaps = |selector: &str| {
            format!(
            "{{ const boxes = [...document.querySelectorAll('{selector}')].map(each => each.getBoundingClientRect());
                boxes.some((a, at) => boxes.slice(0, at).some(b => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom)) }}"
        )
        };
        assert_eq!(browser.evaluate(&overlaps(".tip, .lanes .plot")), false);
        assert_eq!(browser.evaluate(&overlaps(".plot text[dy=\"17\"]")), false);
        browser.touch(".controls button", 0.5, (0.0, 0.0));
        browser.wait_for("document.querySelector('.range').textContent == '0.395 s to 1.065 s'");
        assert!(
            browser
                .text(".tip")
                .starts_with(&format!("Collection {LONG_ONE},"))
        );
        browser.evaluate("document.querySelector('.controls button:nth-of-type(3)').click()");
        browser.touch("[data-timeline] .note", 0.5, (0.0, 0.0));
        browser.wait_for("document.querySelector('.tip').textContent == ''");

        browser.place(".lanes svg", 0.5);
        browser.evaluate("window.before = scrollY");
        browser.touch(".lanes svg", 0.5, (3.0, 60.0));
        browser.wait_for("scrollY < before");
        assert_eq!(browser.text(".tip"), "");
        assert_eq!(browser.text(".range"), "the whole run");

        // A finger moves a zoomed view sideways.
        browser.evaluate("document.querySelector('.controls button').click()");
        let zoomed = json!(browser.text(".range"));
        browser.touch(".lanes svg", 0.8, (-80.0, 0.0));
        browser.wait_for(&format!(
            "document.querySelector('.range').textContent > {zoomed}"
        ));
        assert_eq!(browser.faults(), [""; 0]);
    }
}

#[test]
#[ignore = "needs Chromium"]
fn a_narrow_heap_lane_shows_the_range_of_each_column() {
    let mut browser = Browser::start();
    browser.open(&run_page(), WIDTHS[0], "light");
    // The heap rises and falls many times in each column, and both ends of that show.
    let heights = "[...document.querySelectorAll('.lanes figure:nth-of-type(2) path')].slice(0, 2).map(path => path.getBBox().height)";
    let heights = browser.evaluate(heights);
    assert!(heights[0].as_f64() > heights[1].as_f64(), "{heights}");
    assert_eq!(
        browser.evaluate("document.querySelector('path.most') != null"),
        true
    );
}

#[test]
#[ignore = "needs Chromium"]
fn without_its_script_a_page_still_shows_the_timeline_and_the_longest_pause() {
    let mut browser = Browser::start();
    browser.call(
        "Emulation.setScriptExecutionDisabled",
        json!({"value": true}),
    );
    let found = browser.open(&run_page(), 360, "light");
    assert_eq!(
        [
            &found["charts"][0],
            &found["charts"][1],
            &found["charts"][2]
        ],
        ["Pauses", "Heap size", "Allocation rate"]
    );
    let row = browser.text("[data-timeline] tbody tr");
    assert!(row.contains("0.730 s") && row.contains("9.00 ms"), "{row}");
    assert_eq!(
        browser.evaluate("document.querySelector('.controls').offsetHeight"),
        0
    );
}

#[test]
#[ignore = "needs Chromium, and axe-core in .tools"]
fn axe_finds_nothing_serious_on_any_kind_of_page() {
    let axe = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../.tools/node_modules/axe-core/axe.min.js"
    );
    let axe = std::env::var("AXE_CORE").unwrap_or(axe.into());
    let axe = std::fs::read_to_string(axe).expect("CONTRIBUTING.md says how to install axe-core");
    let side = |label| launches(label, &record("default"), 100);
    let options = CompareOptions {
        margin: 0.05,
        allow_different_work: false,
    };
    let search = HeapSearch {
        minimum_bytes: 2 << 20,
        step_bytes: 1 << 20,
        flaky: true,
        probes: Vec::new(),
    };
    // One page with a section of each kind.
    let page = full::combined(&[
        report_of(long_run(20)),
        report_of(crate::flame::sampled(3)),
        Report::Comparison(Box::new(
            Comparison::new(side("a"), side("b"), options).unwrap(),
        )),
        Report::HeapStudy(HeapStudy::new(search, vec![(None, side("no limit"))])),
        sweep(),
    ]);
    let mut browser = Browser::start();
    let mut serious = |page: &str, width, scheme| {
        assert_eq!(browser.open(page, width, scheme)["overflows"], false);
        browser.evaluate(&axe);
        browser.evaluate("axe.run().then(found => found.violations.filter(each => /serious|critical/.test(each.impact)).map(each => each.id))")
    };
    assert_eq!(serious(&page.to_html(), 1280, "light"), json!([]));
    assert_eq!(serious(&page.to_html(), 360, "light"), json!([]));
    assert_eq!(serious(&run_page(), 360, "dark"), json!([]));
    assert_eq!(
        serious("<!DOCTYPE html><title>no language</title>", 360, "dark"),
        json!(["html-has-lang"])
    );
}
