//! Recording a process that is running, and leaving it running.

use std::io;
use std::path::Path;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use gctest_events::Trace;
use gctest_record::{AppOrigin, Collection, Warning};
use gctest_session::Outcome;
use gctest_system::{child, interrupt};

use crate::fate::Fate;
use crate::session::Session;
use crate::{Failure, Runtime, Scope, crash};

const POLL_INTERVAL: Duration = Duration::from_millis(50);

pub struct Attached {
    session: Session,
    command: Vec<String>,
    limit: Duration,
    reading: JoinHandle<io::Result<Trace>>,
}

impl Attached {
    /// `ended` is as for [`Trace::read`]. From here on, Ctrl-C only ends the recording.
    pub fn start(
        runtime: &Runtime,
        scope: Scope,
        ended: impl FnMut(&Collection, u64) + Send + 'static,
    ) -> Result<Self, Failure> {
        interrupt::catch();
        // If we were stopped, the trace would back up and keep the process from exiting.
        interrupt::refuse_to_stop();
        let command = runtime.process.command();
        let session = Session::start(runtime.clone(), scope, AppOrigin::Attach, None)
            .map_err(|error| runtime.cannot_attach(&error))?;
        Ok(Self {
            reading: thread::spawn(session.reader(ended)),
            session,
            command,
            limit: scope.limit().unwrap_or(Duration::MAX),
        })
    }

    /// Waits for the time to be up, for Ctrl-C, for the process's end or until `is_done`. Saves the record in `out`.
    pub fn finish(
        mut self,
        out: &Path,
        trace_file: Option<&Path>,
        is_done: impl Fn() -> bool,
    ) -> Outcome {
        let started = self.session.started;
        let is_over = || self.session.has_ended() || !self.session.runtime.process.is_alive();
        while !is_over() && !interrupt::requested() && !is_done() && started.elapsed() < self.limit
        {
            thread::sleep(
                self.limit
                    .saturating_sub(started.elapsed())
                    .min(POLL_INTERVAL),
            );
        }
        let outlived_us = !is_over();
        self.session.stop();

        let trace = self.reading.join().expect("reading a trace does not panic");
        let mut record = self.session.record(trace);
        let app = record.app.get_or_insert_default();
        (app.command, app.timed) = (self.command, outlived_us);
        match self.session.fate() {
            Fate::Died(status) | Fate::Exited(status @ Some(_))
                if !status.is_some_and(|known| known.success()) =>
            {
                (app.exit_code, app.signal) = (
                    status.and_then(|known| known.code()),
                    status.and_then(child::signal),
                );
                let (status, error) = crash::cause("the process", status, false);
                (record.status, record.error) = (status, Some(error));
            }
            _ if outlived_us => {}
            _ => record.warn(Warning::ProcessEnded),
        }
        record.fail_if_stopped();
        gctest_settings::add_verdicts(&[], &mut record);
        let outcome = self.session.save(record, out, trace_file);
        // All is saved, so a signal may now end a wait for blocked output.
        interrupt::release();
        outcome
    }
}
