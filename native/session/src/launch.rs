use std::io;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError};
use gctest_engine::{Control, Runtime, Stop};
use gctest_record::{Record, Status};

use crate::{Outcome, Task, log, save};

const CHECKPOINT_INTERVAL: Duration = Duration::from_millis(500);

/// A task under way. Dropping it cancels the run and waits for its results to be saved.
pub struct Launch {
    control: Arc<Control>,
    /// Closed when the results are saved.
    ended: Receiver<()>,
    thread: Option<JoinHandle<Outcome>>,
}

impl Launch {
    /// `runtime` may be `None` for a task on the native heap.
    pub fn start(task: Task, runtime: Option<Arc<dyn Runtime>>) -> io::Result<Self> {
        let control = Arc::new(Control::default());
        let (ending, ended) = crossbeam_channel::bounded(0);
        let watched = control.clone();
        let thread = thread::Builder::new()
            .name("gctest-launch".into())
            .spawn(move || {
                let _ending = ending;
                run(task, runtime.as_deref(), &watched)
            })?;
        Ok(Self {
            control,
            ended,
            thread: Some(thread),
        })
    }

    pub fn control(&self) -> &Control {
        &self.control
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
            self.control.cancel();
            let _ = thread.join();
        }
    }
}

fn run(mut task: Task, runtime: Option<&dyn Runtime>, control: &Control) -> Outcome {
    task.record.environment.runtime = runtime.map(Runtime::info);
    log::opening_lines(&task.record);
    let checkpoint = || {
        let record = control.checkpoint(&task.record);
        for folder in &task.folders {
            // A folder that cannot be written is reported once, with the result.
            let _ = record.save_in(folder);
        }
    };
    checkpoint();

    let mut record = thread::scope(|scope| {
        let (running, ended) = crossbeam_channel::bounded::<()>(0);
        let checkpoints = thread::Builder::new()
            .name("gctest-checkpoint".into())
            .spawn_scoped(scope, move || {
                while ended.recv_timeout(CHECKPOINT_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    checkpoint();
                }
            });
        let record = match checkpoints {
            Ok(_) => gctest_engine::run(&task.request, task.record.clone(), runtime, control),
            Err(error) => Record {
                status: Status::Failed,
                error: Some(Stop::no_thread(error).to_string()),
                ..task.record.clone()
            },
        };
        drop(running);
        record
    });

    gctest_settings::add_verdicts(&task.settings, &mut record);
    log::closing_lines(&record);
    save(record, &task.folders)
}
