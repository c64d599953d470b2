//! A device's folders, and someone at its controls.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use gctest_record::{
    Audit, Collection, FORMAT, Gc, HeapSample, Measurement, Pause, Profile, Record, Status,
    ThreadResult, Workload,
};
use gctest_remote::LaunchFile;
use gctest_screens::{App, Display, Input, Key, Label, Setup};
use gctest_workload::BUILT_IN_PROFILES;
use tempfile::TempDir;

pub const FULL_HD: Display = Display {
    width: 1920,
    height: 1080,
};
pub const HD: Display = Display {
    width: 1280,
    height: 720,
};
pub const WATCH: Display = Display {
    width: 360,
    height: 360,
};

pub const GOOD: u32 = 0x56d364;
pub const CAUTION: u32 = 0xf2cc60;
pub const BAD: u32 = 0xff7b72;
const FOCUS_COLOR: u32 = 0x1f6feb;

pub struct Device(TempDir);

impl Device {
    pub fn new() -> Self {
        let device = Self(TempDir::new().unwrap());
        fs::write(device.path("profile.xml"), BUILT_IN_PROFILES).unwrap();
        fs::create_dir(device.path("records")).unwrap();
        device
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Each record is newer than the one before.
    pub fn keep(&self, records: impl IntoIterator<Item = Record>) {
        for (minute, mut record) in (0..).zip(records) {
            record.id = format!("run-{minute}");
            record.started_at = format!(
                "2026-03-01T{:02}:{:02}:00.000000+00:00",
                minute / 60,
                minute % 60
            );
            let file = File::options()
                .write(true)
                .open(record.save_in(&self.path("records")).unwrap())
                .unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(60 * minute))
                .unwrap();
        }
    }

    pub fn start(&self, display: Display) -> User {
        User(App::new(Setup {
            display,
            profile_file: self.path("profile.xml"),
            data_folder: self.path(""),
            result_folder: self.path("results"),
            launch_folder: self.path(""),
            device: None,
            runtime: None,
        }))
    }

    /// Starts as `gctest device fetch` does, which runs nothing.
    pub fn start_at_menu(&self, display: Display) -> User {
        let listen = "127.0.0.1:0".parse().unwrap();
        let launch = LaunchFile {
            // The app obeys each id once.
            run_id: fastrand::u64(..).to_string(),
            token: "secret".into(),
            listen,
            run: None,
        };
        fs::write(self.path(&LaunchFile::file_name()), launch.to_bytes()).unwrap();
        self.start(display)
    }
}

pub struct User(pub App);

impl User {
    pub fn press(&mut self, keys: &[Key]) -> &mut Self {
        keys.iter().for_each(|&key| self.0.handle(Input::Key(key)));
        self
    }

    /// Moves the focus to the row called `name`, and presses OK.
    pub fn choose(&mut self, name: &str) -> &mut Self {
        self.press(&[Key::Up; 12]);
        for _ in 0..12 {
            if self
                .focused()
                .first()
                .is_some_and(|focused| focused == name)
            {
                return self.press(&[Key::Ok]);
            }
            self.press(&[Key::Down]);
        }
        panic!("no row is called {name}: {}", self.text());
    }

    pub fn tap(&mut self, text: &str) -> &mut Self {
        let rect = self.label(text).rect;
        let middle = (rect.x + rect.width / 2, rect.y + rect.height / 2);
        self.drag(middle, middle)
    }

    pub fn drag(&mut self, from: (i32, i32), to: (i32, i32)) -> &mut Self {
        self.0.handle(Input::Press {
            x: from.0,
            y: from.1,
        });
        self.0.handle(Input::Release { x: to.0, y: to.1 });
        self
    }

    pub fn turn(&mut self, steps: i32) -> &mut Self {
        (0..steps.abs()).for_each(|_| self.0.handle(Input::Turn(steps.signum())));
        self
    }

    pub fn labels(&self) -> &[Label] {
        &self.0.frame().labels
    }

    /// The text on the boxes that show the focus.
    pub fn focused(&self) -> Vec<String> {
        let boxes = self
            .0
            .frame()
            .boxes
            .iter()
            .filter(|block| block.color == FOCUS_COLOR);
        let on = |focus: gctest_screens::Rect| {
            self.labels().iter().filter(move |label| {
                (focus.y..focus.y + focus.height).contains(&label.rect.y)
                    && (focus.x..focus.x + focus.width).contains(&label.rect.x)
            })
        };
        boxes
            .flat_map(|block| on(block.rect))
            .map(|label| label.text.clone())
            .collect()
    }

    /// Turns the pages until one says `words`.
    #[track_caller]
    pub fn finds(&mut self, words: &str) -> &mut Self {
        for _ in 0..40 {
            if !self.text().contains(words) {
                self.press(&[Key::Down]);
            }
        }
        self.sees(words)
    }

    /// The text of every page from here on.
    pub fn reads_on(&mut self) -> String {
        let pages: Vec<_> = (0..40)
            .map(|_| (self.text(), self.press(&[Key::Down])).0)
            .collect();
        pages.join(" ")
    }

    #[track_caller]
    pub fn label(&self, text: &str) -> &Label {
        let found = self.labels().iter().find(|label| label.text == text);
        found.unwrap_or_else(|| panic!("no label says {text}: {}", self.text()))
    }

    pub fn text(&self) -> String {
        self.labels()
            .iter()
            .map(|label| &*label.text)
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[track_caller]
    pub fn sees(&mut self, words: &str) -> &mut Self {
        assert!(
            self.text().contains(words),
            "{words:?} is not in: {}",
            self.text()
        );
        self
    }
}

/// A real record of each scenario, as version 0.1.0 wrote them.
pub fn released_records() -> Vec<Record> {
    Record::parse(include_bytes!(
        "../../../record/tests/records/format-1.json"
    ))
    .unwrap()
}

/// A completed `trees` run with all that a result can show.
pub fn record(wall_ms: u64) -> Record {
    let wall_ns = wall_ms * 1_000_000;
    let collection = |index: u64| Collection {
        index,
        generation: (index % 3) as u32,
        reason: ["alloc_small", "alloc_large", "low_memory", "induced"][index as usize % 4].into(),
        background: index % 9 == 2,
        pauses: vec![Pause {
            start_ns: index * 1000,
            duration_ns: 1000 + index * 37 % 900,
            suspend_ns: 10,
        }],
        total_ns: Some(2000 + index),
        ..Collection::default()
    };
    let sample = |index: u64| HeapSample {
        in_use_bytes: (20 + index % 7) << 20,
        ..HeapSample::default()
    };
    Record {
        format: FORMAT,
        scenario: "trees".into(),
        status: Status::Completed,
        workload: Workload {
            profile: Some(Profile::default()),
            ..Workload::default()
        },
        wall_ns: Some(wall_ns),
        peak_rss_bytes: Some(123 << 20),
        gc: Some(Gc {
            pause_total_ns: Some(wall_ns / 4),
            events: Some((0..1500).map(collection).collect()),
            source: gctest_record::EventSource::EventPipe,
            collections: [500; 3],
            source_reason: None,
        }),
        audit: Audit {
            planned_bytes: Some(1 << 30),
            allocated_bytes: Some(1 << 30),
            ..Audit::default()
        },
        threads: vec![
            ThreadResult {
                wall_ns,
                ..ThreadResult::default()
            };
            4
        ],
        heap_samples: (0..300).map(sample).collect(),
        measurements: vec![Measurement {
            name: "native-memory/allocate_and_reallocate/summary/threads=4".into(),
            unit: "ns".into(),
            samples: vec![1.0e6, 2.5e6, 9.0e6],
        }],
        ..Record::default()
    }
}
