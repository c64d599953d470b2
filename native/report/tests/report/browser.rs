//! The page in headless Chromium, driven through its DevTools pipe. `CHROMIUM` names the program.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use gctest_analysis::{Goal, Ranking};
use gctest_report::full;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::fixtures::{launches, record};

/// Chromium talks on descriptors 3 and 4, and can resolve no name. As root, it starts only without its sandbox.
const START: &str = r#"exec "${CHROMIUM:-chromium}" --headless $([ "$(id -u)" = 0 ] && echo --no-sandbox) \
    --disable-gpu --disable-dev-shm-usage --disable-background-networking \
    --host-resolver-rules='MAP * ~NOTFOUND' \
    --remote-debugging-pipe --user-data-dir="$0" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#;

/// What the browser laid out. A chart counts if a mark of it is painted, with some size.
const INSPECT: &str = r#"({
    charts: [...document.querySelectorAll('figure')].filter(figure => [...figure.querySelectorAll('.mark')].some(mark => {
        const box = mark.getBoundingClientRect(), style = getComputedStyle(mark);
        return box.width + box.height > 5 && (style.stroke != 'none' || style.fill != 'none');
    })).map(figure => figure.querySelector('h2').textContent),
    overflows: document.documentElement.scrollWidth > document.documentElement.clientWidth,
    background: getComputedStyle(document.body).backgroundColor,
    scripts: document.scripts.length,
})"#;

struct Browser {
    process: Child,
    replies: BufReader<ChildStdout>,
    folder: TempDir,
    session: Option<Value>,
    calls: u32,
    events: Vec<Value>,
}

impl Browser {
    fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut command = Command::new("sh");
        command
            .args(["-c", START])
            .arg(folder.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        let mut browser = Self {
            process,
            replies,
            folder,
            session: None,
            calls: 0,
            events: Vec::new(),
        };
        let target = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let attached = browser.call(
            "Target.attachToTarget",
            json!({"targetId": target["targetId"], "flatten": true}),
        );
        browser.session = Some(attached["sessionId"].clone());
        browser.call("Network.enable", json!({}));
        browser.call("Page.enable", json!({}));
        // The page's own policy must not hide a request that it tries to make.
        browser.call("Page.setBypassCSP", json!({"enabled": true}));
        browser
    }

    fn receive(&mut self) -> Value {
        let mut message = Vec::new();
        self.replies.read_until(0, &mut message).unwrap();
        assert_eq!(message.pop(), Some(0), "Chromium ended; is it installed?");
        let message: Value = serde_json::from_slice(&message).unwrap();
        self.events.push(message.clone());
        message
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        let mut request = json!({"id": self.calls, "method": method, "params": params});
        if let Some(session) = &self.session {
            request["sessionId"] = session.clone();
        }
        write!(self.process.stdin.as_mut().unwrap(), "{request}\0").unwrap();
        loop {
            let reply = self.receive();
            if reply["id"] == self.calls {
                assert!(reply["error"].is_null(), "{method}: {reply}");
                return reply["result"].clone();
            }
        }
    }

    /// What [`INSPECT`] finds, and the requests for anything but the page.
    fn open(&mut self, page: &str, width: u32, scheme: &str) -> (Value, Vec<String>) {
        let path = self.folder.path().join(format!("{}.html", self.calls));
        std::fs::write(&path, page).unwrap();
        let url = format!("file://{}", path.display());
        self.call(
            "Emulation.setDeviceMetricsOverride",
            json!({"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false}),
        );
        self.call(
            "Emulation.setEmulatedMedia",
            json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]}),
        );
        self.events.clear();
        self.call("Page.navigate", json!({"url": url}));
        let loaded = format!(
            "location.href == {} && document.readyState == 'complete'",
            json!(url)
        );
        while self.evaluate(&loaded) != true {
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        let found = self.evaluate(INSPECT);
        let requests = self
            .events
            .iter()
            .filter(|event| event["method"] == "Network.requestWillBeSent");
        let urls = requests.filter_map(|event| event["params"]["request"]["url"].as_str());
        (
            found,
            urls.filter(|&other| other != url && !other.starts_with("data:"))
                .map(String::from)
                .collect(),
        )
    }

    fn evaluate(&mut self, expression: &str) -> Value {
        self.call(
            "Runtime.evaluate",
            json!({"expression": expression, "returnByValue": true}),
        )["result"]["value"]
            .clone()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Chromium ends when its pipe closes, and `wait` closes it.
        let _ = self.process.wait();
    }
}

#[test]
#[ignore = "needs Chromium"]
fn charts_are_drawn_and_no_request_leaves_the_page() {
    let record = record("<script>document.body.remove()</script><img src=x>");
    let cells = vec![
        launches("slow", &record, 150),
        launches("fast", &record, 100),
    ];
    let page = full::Report::Ranking(Ranking::new(cells, Goal::Time, 0.05))
        .document()
        .to_html();
    let charts = json!([
        "Pause timeline",
        "Pause percentiles",
        "Heap over time",
        "Minimum mutator utilisation (MMU)",
        "Trade-off: time against memory",
        "Trade-off: longest pause against memory",
    ]);
    let mut browser = Browser::start();
    for (width, scheme, background) in [
        (1280, "light", "rgb(255, 255, 255)"),
        (360, "dark", "rgb(20, 23, 27)"),
    ] {
        let expected =
            json!({"charts": charts, "overflows": false, "background": background, "scripts": 0});
        assert_eq!(browser.open(&page, width, scheme), (expected, Vec::new()));
    }

    let spoilt = page.replace(
        "<main>",
        "<main><img src=logo.png><style>.mark { display: none }</style>",
    );
    let (found, requests) = browser.open(&spoilt, 1280, "light");
    assert_eq!(
        (&found["charts"], requests.len()),
        (&json!([]), 1),
        "the test must be able to fail"
    );
}
