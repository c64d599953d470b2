//! The pages of `heap` and `leaks` in a browser.

use gctest_heap::{Census, Series};

use crate::chromium::Browser;
use crate::fixtures::{Heap, kiosk_naming, stored};

const SCREENS: [(u32, &str); 2] = [(1280, "light"), (360, "dark")];

#[test]
#[ignore = "needs Chromium"]
fn a_leaks_page_has_its_answer_and_types_that_sort_and_filter() {
    let (mut series, mut naming, mut last) = (Series::default(), kiosk_naming(), None);
    for number in 1..=5 {
        let snapshot = last.insert(stored(&format!("heap-{number}.nettrace.zip")));
        naming.name(&mut snapshot.graph);
        series.add(snapshot).unwrap();
    }
    let page = series.verdict().page(last.map(Census::of).as_ref());
    let mut browser = Browser::start();
    for (width, scheme) in SCREENS {
        assert_eq!(browser.open(&page, width, scheme)["overflows"], false);
        assert!(
            browser
                .text("header")
                .contains("Kiosk.Poster keeps growing")
        );
        assert!(browser.text(".retainers").contains("Poster × 2,500"));

        let first = |browser: &mut Browser| browser.text("#types tbody summary");
        let largest = first(&mut browser);
        let room = browser.evaluate("document.querySelector('#types tbody summary').offsetWidth");
        assert!(room.as_u64() >= Some(280), "{room} at {width}");
        browser.click("#types th:last-child button");
        let retained = "[...document.querySelectorAll('#types td:last-child')].map(cell => +cell.dataset.value)";
        let retained: Vec<u64> = serde_json::from_value(browser.evaluate(retained)).unwrap();
        assert!(retained.len() == 40 && retained.iter().rev().is_sorted());
        browser.click("#types th:last-child button");
        assert_ne!(first(&mut browser), largest);

        browser.click("#types th:nth-child(2) button");
        browser.click("#type-filter");
        browser.call(
            "Input.insertText",
            serde_json::json!({"text": "KIOSK poster"}),
        );
        assert_eq!(first(&mut browser), "Poster");
        browser.click("#types tbody summary");
        assert!(
            browser
                .text("#types details[open]")
                .contains("Gallery.seen")
        );
        assert_eq!(browser.faults(), [""; 0]);
    }
}

#[test]
#[ignore = "needs Chromium"]
fn a_heaps_page_fits_long_names_and_deep_branches() {
    let mut heap = Heap::default();
    let name = |depth| format!("Shop.{}{depth}<img src=x>", "Long".repeat(30));
    let owner = |held, depth| Some(heap.object(&name(depth), 1000, held));
    let top = (0..60).fold(None, owner);
    heap.hold(&"long".repeat(50), top.unwrap());
    let page = Census::of(heap.snapshot()).page();
    let mut browser = Browser::start();
    for (width, scheme) in SCREENS {
        assert_eq!(browser.open(&page, width, scheme)["overflows"], false);
        let narrowest = "Math.min(...[...document.querySelectorAll('.retainers summary > :last-child')].filter(name => name.checkVisibility()).map(name => name.offsetWidth))";
        let narrowest = browser.evaluate(narrowest);
        assert!(narrowest.as_u64() >= Some(120), "{narrowest} at {width}");
        assert_eq!(browser.faults(), [""; 0]);
    }
}
