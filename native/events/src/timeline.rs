//! Pairs events into collections and their pauses.

use std::collections::HashMap;
use std::ops::Range;

use gctest_record::{Collection, Pause, Reason, Wait};

use crate::allocation::Baseline;
use crate::figures::{GlobalHistory, Heaps};
use crate::marking::Marking;
use crate::{EventKind, GcEvent};

/// Keeps the collections that start within `window`, and counts their times from its start.
///
/// A pause that is under way at the end stays whole.
pub fn clip(collections: &mut Vec<Collection>, window: Range<u64>) {
    collections.retain_mut(|collection| {
        let Some(start_ns) = collection.start_ns.filter(|start| window.contains(start)) else {
            return false;
        };
        collection.start_ns = Some(start_ns - window.start);
        if collection.background {
            collection
                .total_ns
                .take_if(|total| start_ns.saturating_add(*total) > window.end);
        }
        collection
            .pauses
            .retain(|pause| pause.start_ns < window.end);
        collection
            .waits
            .retain(|wait| window.contains(&wait.start_ns));
        let pauses = collection
            .pauses
            .iter_mut()
            .map(|pause| &mut pause.start_ns);
        let waits = collection.waits.iter_mut().map(|wait| &mut wait.start_ns);
        pauses
            .chain(waits)
            .for_each(|start| *start = start.saturating_sub(window.start));
        true
    });
}

#[derive(Clone, Copy)]
struct Request {
    at_ns: u64,
    for_gc: bool,
}

struct Suspension {
    request: Request,
    thread: u64,
    stopped_ns: u64,
    /// The place of the first collection that starts in it.
    first: usize,
    /// When the latest of its collections made its closing report.
    reported_ns: Option<u64>,
}

/// Takes events in time order. Its collections have times on the events' own clock.
///
/// A pause runs from the start of a suspension to the start of the restart. When one suspension
/// starts two collections, the pause belongs to the second, which is always a blocking one.
/// A collection whose pause was partly lost is left out, so that the audit misses it.
#[derive(Default)]
pub struct Timeline {
    collections: Vec<Collection>,
    /// How many [`Timeline::take_settled`] gave away. A place counts those too.
    given: usize,
    now_ns: u64,
    /// By thread: two may ask at once, and the second waits for the first one's restart.
    requests: HashMap<u64, Request>,
    stopped: Option<Suspension>,
    last_pause_end_ns: u64,
    /// The places of the latest collection of each kind.
    blocking: Option<usize>,
    background: Option<usize>,
    /// The collections that the next heap statistics and per-heap reports belong to.
    ended: Option<usize>,
    reporting: Option<(usize, Heaps)>,
    marking: Marking,
    baseline: Option<Baseline>,
    latest_index: u32,
    /// When each blocking collection reported whose pause was seen, but not its start.
    unstarted: Vec<u64>,
    /// By thread.
    waits: HashMap<u64, Wait>,
}

impl Timeline {
    pub fn take(&mut self, event: &GcEvent) {
        // Only a damaged stream goes back in time.
        self.now_ns = self.now_ns.max(event.at_ns);
        let (at_ns, thread) = (self.now_ns, event.thread);
        match &event.kind {
            &EventKind::SuspendBegin { for_gc } => {
                _ = self.requests.insert(thread, Request { at_ns, for_gc })
            }
            EventKind::SuspendEnd => self.suspend(thread),
            EventKind::RestartBegin => self.restart(),
            &EventKind::Start {
                index,
                generation,
                reason,
                background,
            } => self.start(Collection {
                index: index.into(),
                generation,
                reason: Reason::numbered(reason),
                background,
                ..Collection::default()
            }),
            &EventKind::Marked { heap, root, bytes } => self.marking.add(at_ns, heap, root, bytes),
            EventKind::Global(history) => self.report(history),
            EventKind::PerHeap(history) => {
                let beside_background = self.running(self.background).is_some();
                if let Some((place, heaps)) = &mut self.reporting
                    && let Some(collection) =
                        self.collections.get_mut(place.wrapping_sub(self.given))
                    && let Some(sums) = heaps.add(history, collection)
                {
                    self.baseline =
                        Baseline::advance(self.baseline, collection, sums, beside_background);
                }
            }
            &EventKind::End { index } => self.end(index),
            EventKind::Stats(stats) => {
                let ended = self.ended.take();
                if let Some(collection) = self.at(ended) {
                    stats.apply(collection);
                }
            }
            &EventKind::WaitBegin { large } => {
                _ = self.waits.insert(
                    thread,
                    Wait {
                        start_ns: at_ns,
                        duration_ns: 0,
                        large,
                    },
                )
            }
            EventKind::WaitEnd => {
                if let Some((wait, collection)) =
                    self.waits.remove(&thread).zip(self.at(self.background))
                {
                    collection.waits.push(Wait {
                        duration_ns: at_ns - wait.start_ns,
                        ..wait
                    });
                }
            }
            &EventKind::Finalized { objects } => {
                if let Some(latest) = self.collections.last_mut() {
                    latest.finalized = Some(latest.finalized.unwrap_or(0).saturating_add(objects));
                }
            }
            EventKind::Lost => {
                self.requests.remove(&thread);
                self.waits.remove(&thread);
                if self
                    .stopped
                    .as_ref()
                    .is_some_and(|stopped| stopped.thread == thread)
                {
                    self.abandon();
                }
            }
        }
    }

    /// The collections whose first pause is over, but for those given away. A background one may still be running.
    pub fn so_far(&self) -> &[Collection] {
        let open = self
            .stopped
            .as_ref()
            .map(|stopped| stopped.first - self.given);
        &self.collections[..open.unwrap_or(self.collections.len())]
    }

    /// Gives away the collections that no later event can change, but keeps the latest `kept`.
    pub fn take_settled(&mut self, kept: usize) -> impl Iterator<Item = Collection> {
        let awaited = self.background.filter(|_| !self.waits.is_empty());
        let open = [self.blocking, self.running(self.background), awaited]
            .into_iter()
            .flatten();
        let unsettled = open.filter_map(|place| place.checked_sub(self.given));
        let count = unsettled.fold(self.so_far().len().saturating_sub(kept), usize::min);
        self.given += count;
        self.collections.drain(..count).map(without_unknown_sizes)
    }

    /// How many collections since `start_ns` are missing because the runtime did not send their starts.
    pub(crate) fn unstarted_since(&self, start_ns: u64) -> u64 {
        self.unstarted
            .iter()
            .filter(|&&at_ns| at_ns >= start_ns)
            .count() as u64
    }

    pub fn finish(mut self) -> Vec<Collection> {
        self.abandon();
        self.collections
            .into_iter()
            .map(without_unknown_sizes)
            .collect()
    }

    fn at(&mut self, place: Option<usize>) -> Option<&mut Collection> {
        self.collections.get_mut(place?.checked_sub(self.given)?)
    }

    /// `place`, if its collection has not ended.
    fn running(&self, place: Option<usize>) -> Option<usize> {
        let collection = self.collections.get(place?.checked_sub(self.given)?)?;
        place.filter(|_| collection.total_ns.is_none())
    }

    fn next_place(&self) -> usize {
        self.given + self.collections.len()
    }

    fn suspend(&mut self, thread: u64) {
        self.abandon();
        self.stopped = self.requests.remove(&thread).map(|request| Suspension {
            // Time spent waiting through another pause must not be counted twice.
            request: Request {
                at_ns: request.at_ns.max(self.last_pause_end_ns),
                ..request
            },
            thread,
            stopped_ns: self.now_ns,
            first: self.next_place(),
            reported_ns: None,
        });
    }

    /// Forgets a suspension whose end was not seen, with the collections that started in it.
    fn abandon(&mut self) {
        if let Some(Suspension { first, .. }) = self.stopped.take() {
            self.collections.truncate(first - self.given);
            for place in [&mut self.blocking, &mut self.background, &mut self.ended] {
                place.take_if(|place| *place >= first);
            }
            self.reporting = None;
        }
    }

    fn start(&mut self, mut collection: Collection) {
        let index = collection.index as u32;
        // The runtime switches its events on one after another, so the first pause may lack some.
        if self.latest_index == 0 && self.unstarted.len() == 1 {
            self.unstarted.clear();
        }
        if index != std::mem::replace(&mut self.latest_index, index).wrapping_add(1)
            || self.stopped.is_none()
        {
            self.baseline = None;
        } else if index == 1 {
            self.baseline = Some(Baseline::default());
        }
        let Some(suspension) = &mut self.stopped else {
            return;
        };
        suspension.reported_ns = None;
        collection.start_ns = Some(suspension.request.at_ns);
        let place = Some(self.next_place());
        if collection.background {
            self.background = place;
        } else {
            self.blocking = place;
        }
        self.marking.begin(self.now_ns);
        self.collections.push(collection);
    }

    /// The report has no number. It is of the latest collection of its kind, and may follow a background one's end.
    fn report(&mut self, history: &GlobalHistory) {
        let first = self.stopped.as_ref().map(|stopped| stopped.first);
        let in_this_pause =
            |place: Option<usize>| place.filter(|&place| first.is_some_and(|first| place >= first));
        let blocking = in_this_pause(self.running(self.blocking));
        let place = match history.concurrent() {
            Some(true) => self.background,
            // It was planned as a background collection, but the runtime could not start one.
            Some(false) if blocking.is_none() => {
                let blocked = in_this_pause(self.running(self.background));
                if let Some(collection) = self.at(blocked) {
                    collection.background = false;
                    self.blocking = self.background.take();
                }
                blocked
            }
            _ => blocking,
        };
        self.reporting = None;
        let Some(place) = place else {
            if first == Some(self.next_place()) && history.concurrent() != Some(true) {
                self.unstarted.push(self.now_ns);
            }
            return;
        };
        let Some(collection) = self
            .collections
            .get_mut(place.wrapping_sub(self.given))
            .filter(|found| found.compacting.is_none())
        else {
            return;
        };
        history.apply(collection, self.now_ns - collection.start_ns.unwrap_or(0));
        if let Some(stopped) = self.stopped.as_mut().filter(|_| !collection.background) {
            self.marking.apply(collection);
            stopped.reported_ns = Some(self.now_ns);
        }
        self.reporting = Some((place, Heaps::default()));
    }

    fn end(&mut self, index: u32) {
        let now_ns = self.now_ns;
        self.ended = None;
        for place in [self.blocking, self.background].map(|place| self.running(place)) {
            if let Some(collection) = self
                .at(place)
                .filter(|found| found.index == u64::from(index))
            {
                collection.total_ns = collection.start_ns.map(|start_ns| now_ns - start_ns);
                self.ended = place;
            }
        }
        // Its start was lost, so this suspension is not the pause that it seems.
        if self.ended.is_none() {
            self.abandon();
        }
    }

    fn restart(&mut self) {
        let Some(Suspension {
            request,
            stopped_ns,
            first,
            reported_ns,
            ..
        }) = self.stopped.take()
        else {
            return;
        };
        let now_ns = self.now_ns;
        let started = (first..self.next_place()).last();
        // Outside any collection, the collector stops threads to change its heap count.
        let other = self
            .running(self.background)
            .or(self.blocking)
            .filter(|_| request.for_gc);
        let Some(collection) = self.at(started.or(other)) else {
            return;
        };
        let duration_ns = now_ns - request.at_ns;
        collection.pauses.reserve_exact(1);
        collection.pauses.push(Pause {
            start_ns: request.at_ns,
            duration_ns,
            suspend_ns: stopped_ns - request.at_ns,
        });
        if started.is_some() && !collection.background {
            collection.total_ns = Some(duration_ns);
            collection.restart_ns = reported_ns.map(|reported_ns| now_ns - reported_ns);
        }
        self.last_pause_end_ns = now_ns;
    }
}

/// The sizes after come from one event, and without it they would read as 0.
pub(crate) fn without_unknown_sizes(mut collection: Collection) -> Collection {
    if collection.heap_after_bytes.is_none() {
        collection.generations.clear();
    }
    collection
}
