use std::io::{self, Read};

use gctest_events::{Trace, read_nettrace};
use gctest_record::{Collection, Record};
use proptest::prelude::*;

use crate::reference::{bytes, record_of};
use crate::timelines::collections;

/// From a program that calls `GC.Collect` for generations 0, 1 and 2.
const CAPTURES: [&[u8]; 2] = [
    include_bytes!("dotnet-3.1.nettrace"),
    include_bytes!("dotnet-8.nettrace"),
];

fn read(stream: &[u8]) -> io::Result<Vec<Collection>> {
    let mut events = Vec::new();
    read_nettrace(stream, |event| events.push(event))?;
    Ok(collections(events, 0..u64::MAX))
}

#[test]
fn real_streams_give_their_collections() {
    for capture in CAPTURES {
        let found = read(capture).unwrap();
        let seen: Vec<_> = found
            .iter()
            .map(|found| (found.generation, found.reason.as_str(), found.pauses.len()))
            .collect();
        assert_eq!(
            seen,
            [(0, "induced", 1), (1, "induced", 1), (2, "induced", 1)]
        );
        assert!(
            found
                .iter()
                .all(|found| found.pause_ns() > 0 && found.heap_after_bytes > Some(10_000))
        );
    }
}

#[test]
fn a_stream_that_is_cut_short_is_an_error() {
    for length in (0..CAPTURES[1].len()).rev().step_by(13) {
        assert!(read(&CAPTURES[1][..length]).is_err(), "{length}");
    }
}

#[test]
fn a_cut_off_trace_gives_what_it_holds_and_says_so() {
    let whole = bytes("net8-arm32-trees");
    let record = record_of(&whole[..whole.len() - 1]);
    assert_eq!(record.gc, record_of(&whole).gc);
    assert_eq!(
        (record.partial.is_some(), record.audit.passed),
        (true, Some(false))
    );
    assert!(record.warnings[0].to_string().contains("partial"));
}

#[test]
fn a_late_sequence_point_adds_no_time() {
    let whole = CAPTURES[1];
    let find = |name: &[u8]| whole.windows(name.len()).rposition(|bytes| bytes == name);
    let time = (find(b"SPBlock").unwrap() + 7 + 1 + 4).next_multiple_of(4);
    let mut late = whole.to_vec();
    late[time + 6] += 1;
    // Without its end, as without the runtime's last event, only the other events tell the time.
    for cut in [0, 1] {
        let wall_ns = |trace: &[u8]| record_of(&trace[..trace.len() - cut]).wall_ns;
        assert_eq!(wall_ns(&late), wall_ns(whole));
    }
}

#[test]
fn a_saved_trace_says_its_version_and_is_otherwise_the_same() {
    for version in ["8.0.15", "10.0.12", "3.1.32"] {
        let mut saved = Vec::new();
        gctest_events::with_version(CAPTURES[1], version)
            .unwrap()
            .read_to_end(&mut saved)
            .unwrap();
        let (record, plain) = (record_of(&saved), record_of(CAPTURES[1]));
        assert_eq!(record.environment.runtime.unwrap().version, version);
        assert_eq!((record.gc, record.audit), (plain.gc, plain.audit));
    }
}

#[test]
fn other_formats_are_refused_by_name() {
    for (start, name) in [
        (&b"Nettrace\0\0\0\0\x06\0\0\0\0\0\0\0"[..], "version 6"),
        (b"", "empty"),
        (b"{}", "not a NetTrace"),
        (&CAPTURES[0][..60], "cut off"),
    ] {
        let refusal = Trace::read(start, 0, |_, _| {}).err().unwrap().to_string();
        assert!(refusal.contains(name), "{refusal}");
    }
}

/// The trace with one event's sequence number raised, as if the runtime had dropped the events before it.
fn with_a_gap(trace: &[u8]) -> Vec<u8> {
    let name = trace
        .windows(10)
        .position(|bytes| bytes == b"EventBlock")
        .unwrap();
    let block = (name + 10 + 1 + 4).next_multiple_of(4);
    // After the block's header: the flags and the metadata id of its first event.
    let mut edited = trace.to_vec();
    assert_eq!(edited[block + 20] & 3, 3);
    edited[block + 22] += 7;
    edited
}

#[test]
fn dropped_events_fail_the_audit() {
    let record = record_of(&with_a_gap(&bytes("net3.1-trees")));
    assert!(record.audit.lost_events >= Some(7), "{:?}", record.audit);
    assert_eq!(record.audit.passed, Some(false));
    assert!(record.warnings[0].to_string().contains("dropped"));
}

#[test]
fn skipping_leaves_out_the_start_and_counts_times_from_there() {
    let trace = bytes("net3.1-trees");
    let whole = record_of(&trace);
    let tenth = &whole.collections().unwrap()[9];
    let mut record = Record::default();
    Trace::read(&trace[..], tenth.start_ns.unwrap(), |_, _| {})
        .unwrap()
        .fill(&mut record);
    let first = &record.collections().unwrap()[0];
    assert_eq!(
        (first.index, first.pauses[0].start_ns, first.pause_ns()),
        (10, 0, tenth.pause_ns())
    );
    assert_eq!(
        record.wall_ns,
        Some(whole.wall_ns.unwrap() - tenth.start_ns.unwrap())
    );
    assert_eq!(record.audit.passed, Some(true));
}

/// A socket with nothing more to read for now, and then closed.
struct Quiet<'a>(&'a std::cell::Cell<usize>, Option<usize>);

impl Read for Quiet<'_> {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        match self.1.replace(0) {
            None => Err(io::ErrorKind::WouldBlock.into()),
            Some(_) => {
                assert_eq!(self.0.get(), 3, "the collections were held back");
                Ok(0)
            }
        }
    }
}

#[test]
fn a_live_trace_gives_its_latest_collections_once_it_is_quiet() {
    let sequence_point = CAPTURES[1].windows(7).position(|bytes| bytes == b"SPBlock");
    let sent = &CAPTURES[1][..sequence_point.map_or(CAPTURES[1].len() - 1, |name| name - 15)];
    let told = std::cell::Cell::new(0);
    Trace::read(sent.chain(Quiet(&told, None)), 0, |_, _| {
        told.set(told.get() + 1)
    })
    .unwrap();
    assert_eq!(told.get(), 3);
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(300))]

    #[test]
    fn a_damaged_trace_never_gives_overlapping_pauses(
        name in prop::sample::select(&["net3.1-trees", "net10-server-trees"][..]),
        edits in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..20),
    ) {
        let mut stream = bytes(name);
        for (at, byte) in edits {
            *at.get_mut(&mut stream) = byte;
        }
        let mut record = Record::default();
        if let Ok(trace) = Trace::read(&stream[..], 0, |_, _| {}) {
            trace.fill(&mut record);
            let mut pauses = record.gc.map_or(Vec::new(), |gc| gc.pauses().unwrap());
            pauses.sort_by_key(|pause| (pause.start_ns, pause.duration_ns));
            prop_assert!(pauses.windows(2).all(|pair| pair[0].end_ns() <= pair[1].start_ns));
        }
    }
}

#[test]
fn a_trace_without_the_starts_of_its_collections_fails_its_audit() {
    // Event 1 of the runtime's provider becomes one that nothing reads.
    let name = "Microsoft-Windows-DotNETRuntime\0\u{1}\0".encode_utf16();
    let start = Vec::from_iter(name.flat_map(u16::to_le_bytes));
    for capture in CAPTURES {
        let mut silenced = capture.to_vec();
        let at = capture
            .windows(start.len())
            .position(|bytes| bytes == start);
        silenced[at.unwrap() + start.len() - 2] = 0x7f;
        let Record { audit, gc, .. } = record_of(&silenced);
        assert_eq!(gc, None);
        assert_eq!(
            (
                audit.recorded_collections,
                audit.counted_collections,
                audit.passed
            ),
            (Some(0), Some(3), Some(false))
        );
    }
}
