//! The collections of this process, kept out of the memory that is being measured.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, Write};

use gctest_record::Collection;

use crate::timeline::without_unknown_sizes;
use crate::{EventKind, GcEvent, Timeline};

/// How many collections stay in memory, for a checkpoint.
const RECENT: usize = 32;
/// How many more gather before they are written out.
const BATCH: usize = 96;

/// Takes events in time order, and moves older collections to an unnamed file.
///
/// Otherwise a run with many collections would report our list of them as its own peak memory.
#[derive(Default)]
pub struct History {
    timeline: Timeline,
    /// With the length of its whole batches.
    file: Option<(File, u64)>,
    /// All that follows a write that failed.
    unwritten: Vec<Collection>,
    latest_ended: u64,
}

impl History {
    pub fn take(&mut self, event: &GcEvent) {
        self.timeline.take(event);
        if let EventKind::End { index } = event.kind {
            self.latest_ended = self.latest_ended.max(index.into());
            if self.timeline.so_far().len() >= RECENT + BATCH {
                let batch: Vec<_> = self.timeline.take_settled(RECENT).collect();
                if !batch.is_empty() && (!self.unwritten.is_empty() || self.write(&batch).is_err())
                {
                    self.unwritten.extend(batch);
                }
            }
        }
    }

    fn write(&mut self, batch: &[Collection]) -> io::Result<()> {
        let (file, length) = match &mut self.file {
            Some(open) => open,
            None => self.file.insert((tempfile::tempfile()?, 0)),
        };
        let bytes = serde_json::to_vec(batch)?;
        file.write_all(&bytes)?;
        *length += bytes.len() as u64;
        Ok(())
    }

    /// The highest number of a collection that has ended.
    pub fn latest_ended(&self) -> u64 {
        self.latest_ended
    }

    pub fn recent(&self) -> &[Collection] {
        let so_far = self.timeline.so_far();
        &so_far[so_far.len().saturating_sub(RECENT)..]
    }

    /// Gives away every collection so far. Those that may still change are given again next time.
    pub fn drain(&mut self) -> io::Result<Vec<Collection>> {
        let mut collections = self.take_older()?;
        collections.extend(self.timeline.take_settled(0));
        collections.extend(
            self.timeline
                .so_far()
                .iter()
                .cloned()
                .map(without_unknown_sizes),
        );
        Ok(collections)
    }

    pub fn finish(mut self) -> io::Result<Vec<Collection>> {
        let mut collections = self.take_older()?;
        collections.extend(self.timeline.finish());
        Ok(collections)
    }

    fn take_older(&mut self) -> io::Result<Vec<Collection>> {
        let mut collections = Vec::new();
        if let Some((mut file, length)) = self.file.take() {
            file.rewind()?;
            let batches = serde_json::Deserializer::from_reader(BufReader::new(file.take(length)));
            for batch in batches.into_iter::<Vec<Collection>>() {
                collections.extend(batch?);
            }
        }
        collections.append(&mut self.unwritten);
        Ok(collections)
    }
}
