use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError};
use gctest_engine::{Control, Request, Runtime, Stop};
use gctest_record::{EventSource, Record, Status, SystemEventKind};
use gctest_settings::Setting;
use serde::{Deserialize, Serialize};

use crate::{Outcome, log, save};

const CHECKPOINT_INTERVAL: Duration = Duration::from_millis(500);

/// A request, and where its results go.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Job {
    /// The record so far. A front end may correct its `environment` or add warnings.
    pub blank: Record,
    pub events: EventSource,
    /// The GC settings that this process was started with, to be read back.
    pub settings: Vec<Setting>,
    /// Each gets the checkpoints and the record; the first also gets the text file.
    pub folders: Vec<PathBuf>,
}

impl Job {
    pub fn new(request: &Request, folders: Vec<PathBuf>) -> Self {
        Self {
            blank: request.blank_record(),
            events: request.events,
            settings: Vec::new(),
            folders,
        }
    }
}

/// A job under way. Dropping it cancels the run and waits for its results to be saved.
pub struct Launch {
    control: Arc<Control>,
    /// Closed when the results are saved.
    ended: Receiver<()>,
    thread: Option<JoinHandle<Outcome>>,
}

impl Launch {
    /// `runtime` may be `None` for a job on the native heap.
    pub fn start(job: Job, runtime: Option<Arc<dyn Runtime>>) -> io::Result<Self> {
        let control = Arc::new(Control::default());
        let (ending, ended) = crossbeam_channel::bounded(0);
        let watched = control.clone();
        let thread = thread::Builder::new()
            .name("gctest-launch".into())
            .spawn(move || {
                let _ending = ending;
                run(job, runtime.as_deref(), &watched)
            })?;
        Ok(Self {
            control,
            ended,
            thread: Some(thread),
        })
    }

    /// From 0 to 1.
    pub fn progress(&self) -> f64 {
        self.control.progress()
    }

    pub fn cancel(&self) {
        self.control.cancel();
    }

    pub fn note(&self, event: SystemEventKind) {
        self.control.note(event);
    }

    /// Whether the run has ended and is saved, after waiting up to `patience` for that.
    pub fn ends_within(&self, patience: Duration) -> bool {
        self.ended.recv_timeout(patience) == Err(RecvTimeoutError::Disconnected)
    }

    /// Fails only if saving the results panicked.
    pub fn wait(mut self) -> Result<Outcome, Stop> {
        let thread = self
            .thread
            .take()
            .expect("only wait and drop take the thread");
        thread.join().map_err(Stop::from_panic)
    }
}

impl Drop for Launch {
    fn drop(&mut self) {
        if let Some(thread) = self.thread.take() {
            self.cancel();
            let _ = thread.join();
        }
    }
}

fn run(mut job: Job, runtime: Option<&dyn Runtime>, control: &Control) -> Outcome {
    job.blank.environment.runtime = runtime.map(Runtime::info);
    log::opening_lines(&job.blank);
    let checkpoint = || {
        let record = control.checkpoint(&job.blank);
        for folder in &job.folders {
            // A folder that cannot be written is reported once, with the result.
            let _ = record.save_in(folder);
        }
    };
    checkpoint();

    let mut record = thread::scope(|scope| {
        let (running, ended) = crossbeam_channel::bounded::<()>(0);
        let keeper = thread::Builder::new()
            .name("gctest-checkpoint".into())
            .spawn_scoped(scope, move || {
                while ended.recv_timeout(CHECKPOINT_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    checkpoint();
                }
            });
        let record = match keeper {
            Ok(_) => gctest_engine::execute(job.blank.clone(), job.events, runtime, control),
            Err(error) => Record {
                status: Status::Failed,
                error: Some(Stop::no_thread(error).to_string()),
                ..job.blank.clone()
            },
        };
        drop(running);
        record
    });

    record.settings = gctest_settings::read_back(&job.settings, &record);
    log::closing_lines(&record);
    save(record, &job.folders)
}
