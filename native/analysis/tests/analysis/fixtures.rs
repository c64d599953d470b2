use gctest_analysis::{CompareOptions, Comparison, Launch, Launches};
use gctest_record::{Collection, EventSource, Gc, Pause, Record, Status};

pub const OPTIONS: CompareOptions = CompareOptions {
    margin: 0.05,
    allow_different_work: false,
};

/// A launch with all six common costs. Each is 1,000,000 times what `factor` gives for its position.
pub fn record(mut factor: impl FnMut(usize) -> f64) -> Record {
    let [wall, cpu, rss, total, p99, max] =
        [0, 1, 2, 3, 4, 5].map(|metric| (1e6 * factor(metric)) as u64);
    let lengths = [1; 98].into_iter().chain([p99, 10 * max]);
    let pauses = lengths
        .map(|duration_ns| Pause {
            duration_ns,
            ..Pause::default()
        })
        .collect();
    Record {
        scenario: "trees".into(),
        status: Status::Completed,
        wall_ns: Some(wall),
        cpu_ns: Some(cpu),
        peak_rss_bytes: Some(rss),
        gc: Some(Gc {
            source: EventSource::EventPipe,
            source_reason: None,
            collections: [1, 0, 0],
            pause_total_ns: Some(total),
            events: Some(vec![Collection {
                pauses,
                ..Collection::default()
            }]),
        }),
        ..Record::default()
    }
}

/// Launches that differ by a tenth of a percent.
pub fn steady(count: u32, factors: [f64; 6]) -> Vec<Record> {
    (0..count)
        .map(|launch| record(|metric| factors[metric] * (1.0 + f64::from(launch) / 1000.0)))
        .collect()
}

pub fn side(label: &str, records: Vec<Record>) -> Launches {
    let launches = records
        .into_iter()
        .enumerate()
        .map(|(number, record)| Launch {
            name: format!("{label}{number}.json"),
            record,
        });
    Launches::new(label, launches)
}

pub fn compare(a: Vec<Record>, b: Vec<Record>) -> Comparison {
    Comparison::new(side("a", a), side("b", b), OPTIONS).unwrap()
}

pub fn changed(mut records: Vec<Record>, change: impl Fn(usize, &mut Record)) -> Vec<Record> {
    records
        .iter_mut()
        .enumerate()
        .for_each(|(number, record)| change(number, record));
    records
}

/// Holds a generated file in `docs/` to `text`. `scripts/generate` writes it.
pub fn assert_current(file: &str, text: &str) {
    let path = format!("{}/../../docs/{file}", env!("CARGO_MANIFEST_DIR"));
    if std::env::var_os("GCTEST_GENERATE").is_some() {
        std::fs::write(&path, text).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == text,
        "docs/{file} is out of date; run scripts/generate"
    );
}
