//! The sources of GC events, and the choice between them.

use std::time::{Duration, Instant};

use crossbeam_channel::Receiver;
use gctest_events::{EventKind, EventPipe, GcEvent};
use gctest_record::EventSource;

use crate::Runtime;

const LISTENER_DEADLINE: Duration = Duration::from_secs(3);

/// Collects the runtime's GC events from its creation on.
trait Recorder {
    /// Waits for events that are late, and gives them all.
    fn finish(self: Box<Self>) -> Result<Vec<GcEvent>, String>;
}

impl Recorder for EventPipe {
    fn finish(self: Box<Self>) -> Result<Vec<GcEvent>, String> {
        self.stop()
            .map_err(|error| format!("the diagnostics socket failed: {error}"))
    }
}

struct Listener<'a> {
    runtime: &'a dyn Runtime,
    events: Receiver<GcEvent>,
}

impl<'a> Listener<'a> {
    fn start(runtime: &'a dyn Runtime) -> Result<Self, String> {
        let (sender, events) = crossbeam_channel::unbounded();
        let listener = Self { runtime, events };
        runtime
            .listen(Some(sender))
            .map_err(|stop| stop.to_string())?;
        // This proves that events arrive, and gets the listener's own start-up out of the way.
        listener.drain()?;
        Ok(listener)
    }

    /// A listener cannot be flushed. Events come in order, so a collection of ours marks the end.
    fn drain(&self) -> Result<Vec<GcEvent>, String> {
        let marked = self
            .runtime
            .collect(0)
            .and_then(|()| self.runtime.counters());
        let marker = marked.map_err(|stop| stop.to_string())?.latest_collection();
        let deadline = Instant::now() + LISTENER_DEADLINE;
        let mut events = Vec::new();
        loop {
            let event = self
                .events
                .recv_deadline(deadline)
                .map_err(|_| "the EventListener gave no events")?;
            events.push(event);
            if matches!(event.kind, EventKind::End { index } if u64::from(index) >= marker) {
                return Ok(events);
            }
        }
    }
}

impl Recorder for Listener<'_> {
    fn finish(self: Box<Self>) -> Result<Vec<GcEvent>, String> {
        self.drain()
    }
}

impl Drop for Listener<'_> {
    fn drop(&mut self) {
        let _ = self.runtime.listen(None);
    }
}

/// The best source that works here.
pub(crate) struct Recording<'a> {
    recorder: Option<Box<dyn Recorder + 'a>>,
    source: EventSource,
    reasons: Vec<String>,
}

pub(crate) struct Recorded {
    pub source: EventSource,
    /// Why the better sources were not used.
    pub reason: Option<String>,
    pub events: Option<Vec<GcEvent>>,
}

impl<'a> Recording<'a> {
    /// Tries the sources from `best` down. Counters always work.
    pub(crate) fn start(runtime: &'a dyn Runtime, best: EventSource) -> Self {
        let mut reasons = Vec::new();
        if best == EventSource::EventPipe {
            match EventPipe::start() {
                Ok(pipe) => {
                    return Self {
                        recorder: Some(Box::new(pipe)),
                        source: best,
                        reasons,
                    };
                }
                Err(error) => reasons.push(format!(
                    "the diagnostics socket is off or unusable: {error}"
                )),
            }
        } else {
            reasons.push("chosen with --events".into());
        }
        if best <= EventSource::EventListener {
            match Listener::start(runtime) {
                Ok(listener) => {
                    let source = EventSource::EventListener;
                    return Self {
                        recorder: Some(Box::new(listener)),
                        source,
                        reasons,
                    };
                }
                Err(problem) => reasons.push(problem),
            }
        }
        Self {
            recorder: None,
            source: EventSource::Counters,
            reasons,
        }
    }

    pub(crate) fn finish(self) -> Recorded {
        let Self {
            recorder,
            source,
            mut reasons,
        } = self;
        let events = recorder.and_then(|recorder| {
            recorder
                .finish()
                .map_err(|problem| reasons.push(problem))
                .ok()
        });
        Recorded {
            source: if events.is_some() {
                source
            } else {
                EventSource::Counters
            },
            reason: (!reasons.is_empty()).then(|| reasons.join("; ")),
            events,
        }
    }
}
