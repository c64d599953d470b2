//! The sources of GC events, and the choice between them.

use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use gctest_events::{EventPipe, Recorded};
use gctest_record::EventSource;

use crate::control::SharedHistory;
use crate::{Runtime, Stop};

const LISTENER_DEADLINE: Duration = Duration::from_secs(3);
const LISTENER_POLL: Duration = Duration::from_millis(2);

struct Listener<'a> {
    runtime: &'a dyn Runtime,
    history: SharedHistory,
    reader: Option<JoinHandle<()>>,
}

impl<'a> Listener<'a> {
    fn start(runtime: &'a dyn Runtime, history: &SharedHistory) -> Result<Self, Stop> {
        let (sender, events) = crossbeam_channel::unbounded();
        let fed = history.clone();
        let reader = thread::Builder::new()
            .name("gctest-events".into())
            .spawn(move || events.iter().for_each(|event| fed.lock().take(&event)))
            .map_err(Stop::no_thread)?;
        let listener = Self {
            runtime,
            history: history.clone(),
            reader: Some(reader),
        };
        runtime.listen(Some(sender))?;
        // This proves that events arrive, and gets the listener's own start-up out of the way.
        listener.drain()?;
        Ok(listener)
    }

    /// A listener cannot be flushed. Events come in order, so a collection of ours marks the end.
    fn drain(&self) -> Result<(), Stop> {
        self.runtime.collect(0)?;
        let marker = self.runtime.counters()?.latest_collection();
        let (mut seen, mut deadline) = (0, Instant::now() + LISTENER_DEADLINE);
        while seen < marker {
            let latest = self.history.lock().latest_ended();
            if latest > seen {
                // On a busy machine the listener can be far behind.
                (seen, deadline) = (latest, Instant::now() + LISTENER_DEADLINE);
            } else if Instant::now() > deadline {
                return Err(Stop::Failed("the EventListener gave no events".into()));
            } else {
                thread::sleep(LISTENER_POLL);
            }
        }
        Ok(())
    }
}

impl Drop for Listener<'_> {
    fn drop(&mut self) {
        // This drops the sender, which ends the reader.
        let _ = self.runtime.listen(None);
        let _ = self.reader.take().map(JoinHandle::join);
    }
}

enum Source<'a> {
    Pipe(EventPipe),
    Listener(Listener<'a>),
    Counters,
}

/// The best source that works here.
pub(crate) struct Recording<'a> {
    source: Source<'a>,
    pub history: SharedHistory,
    reasons: Vec<String>,
}

impl<'a> Recording<'a> {
    /// Tries the sources from `best` down. Counters always work.
    pub(crate) fn start(runtime: &'a dyn Runtime, best: EventSource) -> Self {
        let (history, mut reasons) = (SharedHistory::default(), Vec::new());
        let mut source = Source::Counters;
        if best == EventSource::EventPipe {
            let fed = history.clone();
            match EventPipe::start_with(move |event| fed.lock().take(&event)) {
                Ok(pipe) => source = Source::Pipe(pipe),
                Err(error) => reasons.push(format!(
                    "the diagnostics socket is off or unusable: {error}"
                )),
            }
        } else {
            reasons.push("chosen with --events".into());
        }
        if best <= EventSource::EventListener && matches!(source, Source::Counters) {
            match Listener::start(runtime, &history) {
                Ok(listener) => source = Source::Listener(listener),
                Err(problem) => reasons.push(problem.to_string()),
            }
        }
        Self {
            source,
            history,
            reasons,
        }
    }

    /// The source, and why no better one is used.
    pub(crate) fn source(&self) -> (EventSource, Option<String>) {
        let source = match self.source {
            Source::Pipe(_) => EventSource::EventPipe,
            Source::Listener(_) => EventSource::EventListener,
            Source::Counters => EventSource::Counters,
        };
        (
            source,
            (!self.reasons.is_empty()).then(|| self.reasons.join("; ")),
        )
    }

    /// What the listener has allocated so far, if it is the source.
    pub(crate) fn listener_bytes(&self) -> Option<u64> {
        match &self.source {
            Source::Listener(listener) => listener.runtime.listener_bytes(),
            _ => None,
        }
    }

    /// Waits for events that are late. Their times are on the monotonic clock.
    pub(crate) fn finish(mut self) -> Recorded {
        let (source, _) = self.source();
        let ended = match self.source {
            Source::Pipe(pipe) => (pipe.stop().map(drop))
                .map_err(|error| format!("the diagnostics socket failed: {error}")),
            Source::Listener(listener) => listener.drain().map_err(|stop| stop.to_string()),
            Source::Counters => Ok(()),
        };
        let read_back = |()| {
            let collections = std::mem::take(&mut *self.history.lock()).finish();
            collections.map_err(|error| format!("the collections could not be read back: {error}"))
        };
        let collections = match ended.and_then(read_back) {
            Ok(all) => Some(all).filter(|_| source != EventSource::Counters),
            Err(problem) => {
                self.reasons.push(problem);
                None
            }
        };
        Recorded {
            source: collections
                .as_ref()
                .map_or(EventSource::Counters, |_| source),
            reason: (!self.reasons.is_empty()).then(|| self.reasons.join("; ")),
            collections,
        }
    }
}
