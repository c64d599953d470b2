//! The collections that a tool forces, to take a snapshot of the heap. They are not the program's.
//!
//! The thread that serves the diagnostics socket starts them. Each session that it stops makes it
//! describe the process to every other session, and so it is known.

use gctest_nettrace::{Event, Provider};
use gctest_record::{Collection, Record, Warning};

use crate::facts::PROCESS_INFO;
use crate::{EventKind, GcEvent};

const HEAP_ROOTS: u32 = 16;
const TRIGGERED: u32 = 35;
const INDUCED: u32 = 1;

#[derive(Default)]
pub(crate) struct Snapshots {
    /// Whether the trace holds a walk of the heap.
    pub has_walk: bool,
    /// The thread that has just asked for a collection with no managed code on its stack.
    asking: Option<u64>,
    /// The number and the thread of each such collection.
    asked: Vec<(u64, u64)>,
    /// The last to describe the process may be any thread that ends it.
    describer: Option<u64>,
    server: Option<u64>,
}

impl Snapshots {
    pub(crate) fn wants(provider: &Provider, id: u32) -> bool {
        matches!((provider, id), (Provider::Runtime, HEAP_ROOTS | TRIGGERED))
    }

    pub(crate) fn take(&mut self, event: &Event) {
        match (event.provider, event.id) {
            (Provider::Runtime, HEAP_ROOTS) => self.has_walk = true,
            (Provider::Runtime, TRIGGERED) => {
                let is_native = event.fields().u32() == Some(INDUCED) && event.stack.is_empty();
                self.asking = is_native.then_some(event.thread);
            }
            (Provider::EventPipe, PROCESS_INFO) => {
                self.server = self.server.or(self.describer.replace(event.thread));
            }
            _ => {}
        }
    }

    pub(crate) fn follow(&mut self, event: &GcEvent) {
        if let EventKind::Start {
            index,
            reason: INDUCED,
            ..
        } = event.kind
        {
            self.asked
                .extend(self.asking.take().map(|thread| (index.into(), thread)));
        }
    }

    /// A process's first thread has its `pid`, and never serves the socket.
    pub(crate) fn caused(&self, collection: &Collection, pid: u32) -> bool {
        let place = self
            .asked
            .binary_search_by_key(&collection.index, |&(index, _)| index);
        let thread = place.ok().map(|place| self.asked[place].1);
        thread.is_some_and(|thread| {
            thread != u64::from(pid) && (self.has_walk || Some(thread) == self.server)
        })
    }

    /// Takes them out of a record that is otherwise finished.
    pub(crate) fn leave_out(&self, record: &mut Record, pid: u32) {
        let Some(gc) = record.gc.as_mut().filter(|_| !self.asked.is_empty()) else {
            return;
        };
        let (mut count, mut paused_ns, mut carried) = (0, 0u64, [0u64; 2]);
        gc.events.get_or_insert_default().retain_mut(|one| {
            let is_caused = self.caused(one, pid);
            // What was allocated before one of them goes to the next of the program's.
            let figures = [&mut one.allocated_bytes, &mut one.large_allocated_bytes];
            for (bytes, carried) in figures.into_iter().zip(&mut carried) {
                *bytes = bytes.map(|bytes| bytes.saturating_add(*carried));
                *carried = bytes.filter(|_| is_caused).unwrap_or(0);
            }
            if is_caused {
                gc.collections[one.generation as usize] -= 1;
                (count, paused_ns) = (count + 1, paused_ns.saturating_add(one.pause_ns()));
            }
            !is_caused
        });
        if count == 0 {
            return;
        }
        gc.pause_total_ns = gc
            .pause_total_ns
            .map(|total| total.saturating_sub(paused_ns));
        let audit = &mut record.audit;
        audit.snapshot_collections = count;
        for number in [
            &mut audit.counted_collections,
            &mut audit.recorded_collections,
        ] {
            *number = number.map(|number| number.saturating_sub(count));
        }
        record.warn(Warning::Snapshots {
            collections: count,
            paused_ns,
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Trace;

    #[test]
    fn only_what_the_diagnostics_thread_forces_is_left_out() {
        let mut record = Record::default();
        let bytes = include_bytes!("../tests/events/dotnet-8.nettrace");
        Trace::read(&bytes[..], 0, |_, _| {})
            .unwrap()
            .fill(&mut record);
        let all = record.collections().unwrap().to_vec();

        let mut snapshots = Snapshots::default();
        let event = |provider, id, thread| Event {
            provider,
            id,
            version: 0,
            thread,
            at_ns: 0,
            stack: &[],
            payload: &[1, 0, 0, 0],
            pointer_bytes: 8,
        };
        // Thread 7 stops another session. Thread 8 calls `GC.Collect` with stacks off, and ends the process.
        for (collection, thread) in all.iter().zip([8, 7, 8]) {
            snapshots.take(&event(&Provider::Runtime, TRIGGERED, thread));
            let kind = EventKind::from_fields(1, &[collection.index, 2, 1, 0]).unwrap();
            snapshots.follow(&GcEvent {
                at_ns: 0,
                thread,
                kind,
            });
        }
        for thread in [7, 8] {
            snapshots.take(&event(&Provider::EventPipe, PROCESS_INFO, thread));
        }
        snapshots.leave_out(&mut record, 1);
        let gc = record.gc.as_ref().unwrap();
        assert_eq!(gc.collections, [1, 0, 1]);
        assert_eq!(
            gc.pause_total_ns,
            Some(all[0].pause_ns() + all[2].pause_ns())
        );
        assert_eq!(
            (record.audit.snapshot_collections, record.audit_verdict()),
            (1, Some(true))
        );
    }
}
