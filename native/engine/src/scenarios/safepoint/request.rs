//! One sample: start the spinners, force a collection under a deadline, and end them.

use std::ops::RangeInclusive;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError};
use crossbeam_utils::CachePadded;
use gctest_record::Record;
use rayon_core::ThreadPool;

use super::spinners::{Shape, Spinners, attach};
use crate::scenarios::measure::{Measure, collections_during};
use crate::{Control, Runtime, Stop};

/// How long the next spinner gets to start, or to end once told to. Hundreds take turns on a core.
pub(super) const PATIENCE: Duration = Duration::from_secs(5);
const START_POLL: Duration = Duration::from_micros(100);
/// A slow request held the app's UI thread too, which then gets this long to see to its keys.
const BREATHER: Duration = Duration::from_millis(50);
const WATCH_POLL: Duration = Duration::from_millis(20);

pub(super) struct Requester<'a> {
    pub runtime: &'a dyn Runtime,
    pub spinners: &'a dyn Spinners,
    pub control: &'a Control,
    /// A thread for each spinner, and one for the watchdog.
    pub pool: &'a ThreadPool,
    pub shape: Shape,
}

pub(super) struct Answer {
    pub collections: RangeInclusive<u64>,
    pub stalled: bool,
}

/// What the threads of one sample share.
struct Signals {
    stop: CachePadded<AtomicU32>,
    turns: Vec<CachePadded<AtomicU32>>,
    /// Set when the request is made.
    due: OnceLock<Instant>,
}

impl Signals {
    fn advanced(&self) -> usize {
        self.turns
            .iter()
            .filter(|turns| turns.load(Relaxed) != 0)
            .count()
    }
}

impl Requester<'_> {
    fn threads(&self) -> usize {
        self.pool.current_num_threads() - 1
    }

    /// Threads attach one at a time, which is slow if the first ones already spin.
    pub(super) fn attach_spinners(&self) -> Result<(), Stop> {
        let attached = self
            .pool
            .broadcast(|thread| (thread.index() < self.threads()).then(|| attach(self.spinners)));
        attached
            .into_iter()
            .flatten()
            .collect::<Result<(), Stop>>()?;
        self.control.proceed()
    }

    pub(super) fn request(&self, deadline: Duration, record: &mut Record) -> Result<Answer, Stop> {
        let threads = self.threads();
        let turns = (0..threads).map(|_| CachePadded::default()).collect();
        let signals = &Signals {
            stop: CachePadded::default(),
            turns,
            due: OnceLock::new(),
        };
        let began = Instant::now();
        let (end, ends) = crossbeam_channel::unbounded();

        let (answer, advanced, ended) = self.pool.in_place_scope(|scope| {
            // Dropping `asking`, by a panic too, makes the watchdog end the spinners.
            let (asking, asked) = crossbeam_channel::bounded(0);
            scope.spawn_broadcast(move |_, thread| match signals.turns.get(thread.index()) {
                Some(turns) => _ = end.send(self.shape.spin(self.spinners, &signals.stop, turns)),
                None => self.watch(signals, &asked),
            });
            let advanced = self.await_start(signals, &ends);
            let answer = self.collect(signals, deadline);
            drop(asking);

            let ended: Vec<_> = (0..threads)
                .map_while(|_| ends.recv_timeout(PATIENCE).ok())
                .collect();
            (answer, advanced, ended)
        });

        ended.iter().cloned().collect::<Result<(), Stop>>()?;
        if began.elapsed() > 2 * BREATHER {
            thread::sleep(BREATHER);
        }
        // A request that cancelling cut short is no sample.
        self.control.proceed()?;
        record.require("spinners_advanced", threads as u64, advanced as u64)?;
        record.require("spinners_ended", threads as u64, ended.len() as u64)?;
        answer
    }

    /// Returns how many spinners have taken a turn, once all have or there is no hope.
    fn await_start(&self, signals: &Signals, ends: &Receiver<Result<(), Stop>>) -> usize {
        let (mut seen, mut seen_at) = (0, Instant::now());
        loop {
            let advanced = signals.advanced();
            if advanced > seen {
                (seen, seen_at) = (advanced, Instant::now());
            }
            let hopeless =
                !ends.is_empty() || seen_at.elapsed() > PATIENCE || self.control.proceed().is_err();
            if advanced == signals.turns.len() || hopeless {
                return advanced;
            }
            thread::sleep(START_POLL);
        }
    }

    fn collect(&self, signals: &Signals, deadline: Duration) -> Result<Answer, Stop> {
        signals.due.get_or_init(|| Instant::now() + deadline);
        let ((), collections) = collections_during(self.runtime, || self.runtime.collect(0))?;
        Ok(Answer {
            collections,
            stalled: signals.stop.load(Relaxed) != 0,
        })
    }

    /// Never enters managed code, so it runs on while the runtime is stuck.
    fn watch(&self, signals: &Signals, asked: &Receiver<()>) {
        loop {
            let left = signals
                .due
                .get()
                .map(|due| due.saturating_duration_since(Instant::now()));
            let woken = asked.recv_timeout(left.unwrap_or(WATCH_POLL).min(WATCH_POLL));
            if woken == Err(RecvTimeoutError::Disconnected)
                || left == Some(Duration::ZERO)
                || self.control.proceed().is_err()
            {
                return signals.stop.store(1, Relaxed);
            }
        }
    }
}
