//! Pairs events into collections and their pauses.

use std::collections::HashMap;
use std::ops::Range;

use gctest_record::{Collection, Pause};

use crate::event::reason_name;
use crate::{EventKind, GcEvent};

/// The collections that `events` show starting within `window`, with times from its start.
///
/// A pause runs from the start of a suspension to the start of the restart. When one suspension
/// starts two collections, the pause belongs to the second, which is always a blocking one.
pub fn collections(mut events: Vec<GcEvent>, window: Range<u64>) -> Vec<Collection> {
    // Each thread's events arrive in order, but threads' buffers are flushed one after another.
    events.sort_by_key(|event| event.at_ns);
    let mut timeline = Timeline::default();
    for event in events.iter().filter(|event| event.at_ns >= window.start) {
        let at_ns = event.at_ns - window.start;
        // A suspension that is under way at the end is still followed to its restart.
        if event.at_ns >= window.end && timeline.stopped.is_none() {
            break;
        }
        timeline.take(at_ns, event.thread, event.kind);
    }
    // A collection whose restart event was lost has no known pause. Leaving it out fails the audit.
    let mut restarted = timeline.restarted.into_iter();
    timeline
        .collections
        .retain(|_| restarted.next() == Some(true));
    timeline.collections
}

#[derive(Clone, Copy)]
struct Request {
    at_ns: u64,
    for_gc: bool,
}

struct Suspension {
    request: Request,
    stopped_ns: u64,
    /// The positions of the collections that started in it.
    started: Range<usize>,
}

struct Unfinished {
    position: usize,
    start_ns: u64,
}

#[derive(Default)]
struct Timeline {
    collections: Vec<Collection>,
    /// For each collection, whether the suspension that began it was seen to end.
    restarted: Vec<bool>,
    /// By thread: two may ask at once, and the second waits for the first one's restart.
    requests: HashMap<u64, Request>,
    stopped: Option<Suspension>,
    last_pause_end_ns: u64,
    unfinished: HashMap<u32, Unfinished>,
    background: Option<usize>,
    last_ended: Option<usize>,
    /// By thread: the budget is announced just before the end of its collection.
    budgets: HashMap<u64, u64>,
}

impl Timeline {
    fn take(&mut self, at_ns: u64, thread: u64, kind: EventKind) {
        match kind {
            EventKind::SuspendBegin { for_gc } => {
                self.requests.insert(thread, Request { at_ns, for_gc });
            }
            EventKind::SuspendEnd => {
                self.stopped = self.requests.remove(&thread).map(|mut request| {
                    // Time spent waiting through another pause must not be counted twice.
                    request.at_ns = request.at_ns.max(self.last_pause_end_ns);
                    Suspension {
                        request,
                        stopped_ns: at_ns,
                        started: self.collections.len()..self.collections.len(),
                    }
                });
            }
            EventKind::RestartBegin => self.restart(at_ns),
            EventKind::Start {
                index,
                generation,
                reason,
                background,
            } => {
                let collection = Collection {
                    index: index.into(),
                    generation,
                    reason: reason_name(reason),
                    background,
                    ..Collection::default()
                };
                self.start(index, collection);
            }
            EventKind::Gen0Budget { bytes } => {
                self.budgets.insert(thread, bytes);
            }
            EventKind::End { index } => self.end(index, at_ns, thread),
            EventKind::HeapSize { bytes } => {
                if let Some(position) = self.last_ended.take() {
                    self.collections[position].heap_after_bytes = Some(bytes);
                }
            }
        }
    }

    fn start(&mut self, index: u32, collection: Collection) {
        // Without its suspension, events were lost. Leaving it out makes the audit say so.
        let Some(suspension) = &mut self.stopped else {
            return;
        };
        let position = self.collections.len();
        suspension.started.end += 1;
        self.restarted.push(false);
        if collection.background {
            self.background = Some(position);
        }
        self.unfinished.insert(
            index,
            Unfinished {
                position,
                start_ns: suspension.request.at_ns,
            },
        );
        self.collections.push(collection);
    }

    fn end(&mut self, index: u32, at_ns: u64, thread: u64) {
        let budget = self.budgets.remove(&thread);
        self.last_ended =
            self.unfinished
                .remove(&index)
                .map(|Unfinished { position, start_ns }| {
                    let collection = &mut self.collections[position];
                    collection.total_ns = Some(at_ns - start_ns);
                    // A background collection sets no budget, and reports 0.
                    collection.gen0_budget_bytes = budget.filter(|&bytes| bytes > 0);
                    position
                });
        self.background
            .take_if(|&mut position| Some(position) == self.last_ended);
    }

    fn restart(&mut self, at_ns: u64) {
        let Some(Suspension {
            request,
            stopped_ns,
            started,
        }) = self.stopped.take()
        else {
            return;
        };
        self.restarted[started.clone()].fill(true);
        let Some(position) = started
            .last()
            .or(self.background.filter(|_| request.for_gc))
        else {
            return;
        };
        let collection = &mut self.collections[position];
        let duration_ns = at_ns - request.at_ns;
        collection.pauses.push(Pause {
            start_ns: request.at_ns,
            duration_ns,
            suspend_ns: stopped_ns - request.at_ns,
        });
        if !collection.background {
            collection.total_ns = Some(duration_ns);
        }
        self.last_pause_end_ns = at_ns;
    }
}
