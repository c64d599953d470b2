//! Many launches in one process, as in the app.

use std::io::{BufRead, BufReader};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};

use gctest_engine::{Choices, Request, scenarios};
use gctest_record::Status;
use gctest_session::Task;
use gctest_session::host::{Message, send};

use crate::support::{Sandbox, build_dotnet, dotnet, library};

const LAUNCHES: [(&str, Status); 6] = [
    (
        "handles handles=8000 operations=10000 live-handles=8000 samples=1",
        Status::Completed,
    ),
    ("handles part=stress handles=3200000", Status::OutOfMemory),
    (
        "pinning runs=2 pins=900 pin-bytes=1000 replacements=9000",
        Status::Completed,
    ),
    (
        "pinning pin=handle pins=900 pin-bytes=100000",
        Status::OutOfMemory,
    ),
    (
        "safepoint spinners=4 samples=1 deadline=10",
        Status::Completed,
    ),
    ("native-memory blocks=3000 samples=1", Status::Completed),
];
const ROUNDS: usize = 4;

/// What the host prints, each with the growth allowed for the runtime's own comings and goings.
/// One launch that freed nothing would pass every one of them.
const HOLDINGS: [(&str, i64); 4] = [
    ("threads", 2),
    ("handles", 200),
    ("managed bytes", 100_000),
    ("native bytes", 1_000_000),
];

fn task(line: &str, sandbox: &Sandbox) -> Task {
    let (scenario, options) = line.split_once(' ').unwrap();
    let options = options
        .split(' ')
        .filter_map(|option| option.split_once('='));
    let options = options
        .map(|(name, value)| (name.into(), value.into()))
        .collect();
    let request = Request::new(
        scenarios::find(scenario).unwrap(),
        &Choices {
            options,
            ..Choices::default()
        },
    );
    Task::new(&request.unwrap(), vec![sandbox.path("")])
}

#[test]
fn launches_that_complete_or_run_out_of_memory_leave_nothing_behind() {
    let sandbox = Sandbox::new();
    let (socket, hosts_end) = UnixStream::pair().unwrap();
    let mut host = Command::new(dotnet("8"))
        .args([
            build_dotnet("RepeatingHost").join("GcTest.RepeatingHost.dll"),
            library(),
        ])
        .arg((ROUNDS * LAUNCHES.len()).to_string())
        .env("DOTNET_GCHeapHardLimit", "0x2000000")
        // Recompiling methods would use native memory of its own.
        .env("DOTNET_TieredCompilation", "0")
        .stdin(OwnedFd::from(hosts_end))
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut messages = BufReader::new(&socket).lines();
    let mut holdings = BufReader::new(host.stdout.take().unwrap()).lines();

    let rounds = [(); ROUNDS].map(|()| {
        let after_each = LAUNCHES.map(|(line, status)| {
            send(&socket, &task(line, &sandbox)).unwrap();
            let outcome = messages.find_map(|message| {
                match serde_json::from_str(&message.unwrap()).unwrap() {
                    Message::Finished(outcome) => Some(outcome),
                    Message::Progress(_) => None,
                }
            });
            let record = outcome.unwrap().record;
            assert_eq!(record.status, status, "{line}: {:?}", record.error);
            holdings.next().unwrap().unwrap()
        });
        println!("{after_each:?}");
        after_each[LAUNCHES.len() - 1]
            .split(' ')
            .map(|figure| figure.parse().unwrap())
            .collect::<Vec<i64>>()
    });
    assert!(host.wait().unwrap().success());

    // The first round compiles and loads everything.
    for (position, (what, allowed)) in HOLDINGS.into_iter().enumerate() {
        let growth = rounds[ROUNDS - 1][position] - rounds[0][position];
        assert!(growth <= allowed, "{what} grew by {growth}");
    }
}
