use std::io;

use gctest_events::{collections, read_nettrace};
use gctest_record::Collection;
use proptest::prelude::*;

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

proptest! {
    #![proptest_config(ProptestConfig::with_cases(1000))]

    #[test]
    fn a_damaged_stream_never_gives_overlapping_pauses(edits in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..6)) {
        let mut stream = CAPTURES[1].to_vec();
        for (at, byte) in edits {
            *at.get_mut(&mut stream) = byte;
        }
        let mut pauses: Vec<_> = read(&stream).unwrap_or_default().into_iter().flat_map(|found| found.pauses).collect();
        pauses.sort_by_key(|pause| (pause.start_ns, pause.duration_ns));
        prop_assert!(pauses.windows(2).all(|pair| pair[0].end_ns() <= pair[1].start_ns));
    }
}
