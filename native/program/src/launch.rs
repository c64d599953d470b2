//! One launch of the user's command, and its record.

use chrono::Local;
use gctest_record::{AppOrigin, Disturbance, Record, Status, Warning};
use gctest_session::Outcome;
use gctest_system::{child, interrupt};

use crate::conditions::limits_memory;
use crate::service::Driver;
use crate::session::Session;
use crate::supervise::{End, Ended, Supervisor, Watcher};
use crate::timeout::Timeout;
use crate::verdict::Judge;
use crate::{Conditions, Failure, LaunchOptions, Program, choice, crash, input, record};

impl Program {
    /// As [`crate::Configuration::launch`], which has checked `conditions`.
    pub fn launch(
        &self,
        conditions: &Conditions,
        options: &LaunchOptions,
        progress: &mut dyn FnMut(f64),
        watcher: Option<Watcher>,
    ) -> Result<Outcome, Failure> {
        interrupt::catch();
        let variables = conditions.environment();
        let mut timeout = Timeout::start(options.timeout);
        let supervisor = Supervisor {
            program: self,
            driver: self
                .service
                .is_given()
                .then(|| Driver::new(&self.service, self.scope.limit()))
                .transpose()?,
            timeout: &mut timeout,
            progress,
            watcher: watcher.map(|watcher| watcher as Watcher),
        };
        let ended = supervisor
            .run(self.to_command(conditions), &variables)
            .map_err(|error| Failure::failed(format!("cannot run {}: {error}", self.command[0])))?;
        if let Some(error) = input::problem() {
            return Err(Failure::failed(format!(
                "cannot give every launch the same input: {error}"
            )));
        }
        let start_failure = ended.crash.start_failure(&variables);
        let cancelled = matches!(ended.end, End::Interrupted | End::TimedOut)
            // Ctrl-C reaches the load too, which may end before we have noticed.
            || ended.driven.problem.is_some() && interrupt::requested();
        let shown = choice::choose(&ended.sessions, self.process.as_deref())?;
        let mut record = match shown {
            Some(session) => session.record(session.reader(|_, _| {})()),
            None if start_failure.is_some() || cancelled => {
                let mut record = record::blank(self.scope, AppOrigin::Run, Local::now());
                record.environment = gctest_engine::describe_environment();
                record::explain_absences(&mut record, "no runtime started");
                record
            }
            None => return Err(no_runtime(&ended)),
        };
        self.describe(&mut record, &ended, shown);
        let judge = Judge {
            ended: &ended,
            shown,
            is_named: self.process.is_some(),
            ran_out: crash::ran_out_of_memory(&ended.crash.stderr, limits_memory(&variables)),
            expects_failure: self.command.iter().any(|word| word.contains("||")),
        };
        if cancelled {
            (record.status, record.error) = (Status::Cancelled, timeout.error());
        } else if let Some((status, error)) = start_failure.or_else(|| judge.failure(&mut record)) {
            (record.status, record.error) = (status, Some(error));
        }
        if record.status == Status::Completed
            && let Err(error) = self.read_figures(&ended, &mut record)
        {
            (record.status, record.error) = (Status::Failed, Some(error));
        }
        record.fail_if_stopped();
        conditions.describe(&mut record.environment, None);
        gctest_settings::add_verdicts(&conditions.settings, &mut record);
        Ok(match shown {
            Some(session) => session.save(record, options.out, options.trace),
            None => record::save(record, options.out),
        })
    }

    fn read_figures(&self, ended: &Ended, record: &mut Record) -> Result<(), String> {
        let outputs = Vec::from_iter(ended.driven.load_output.iter().chain([&ended.output]));
        self.figures
            .iter()
            .try_for_each(|figure| figure.measure(&outputs, record))?;
        // wrk exits with 0 even then, and a service that did nothing would meet every goal on pauses.
        let is_zero = |name: &str| {
            let mut measurements = record.measurements.iter();
            measurements.any(|one| one.name == name && one.samples == [0.0])
        };
        match self.figures.iter().find(|figure| figure.is_gain) {
            Some(work) if self.service.load.is_some() && is_zero(&work.name) => Err(format!(
                "--gain {} is 0, so the load got no work done",
                work.name
            )),
            _ => Ok(()),
        }
    }

    fn describe(&self, record: &mut Record, ended: &Ended, shown: Option<&Session>) {
        record.workload = self.workload();
        // The load is part of the experiment, and no disturbance of it.
        if let Some(Disturbance {
            other_cpu_ns: Some(others),
            ..
        }) = &mut record.disturbance
        {
            *others = others.saturating_sub(ended.driven.load_cpu_ns);
        }
        let app = record.app.get_or_insert_default();
        (app.load, app.ready) = (self.service.load.clone(), self.service.ready.clone());
        let patterns = self
            .figures
            .iter()
            .map(|one| (one.name.clone(), one.pattern.clone()));
        app.patterns = patterns.collect();
        app.command = self.command.clone();
        (app.exit_code, app.signal) =
            (ended.crash.status.code(), child::signal(ended.crash.status));
        app.timed = ended.end != End::Exited;
        let all = ended
            .sessions
            .iter()
            .map(|session| session.described.clone());
        app.other_processes = all
            .filter(|one| Some(one) != app.process.as_ref())
            .collect();
        let explain = |shown| choice::explain(&ended.sessions, shown, self.process.as_deref());
        let problems = ended.problems.iter().map(|problem| format!("{problem}."));
        for sentence in shown.and_then(explain).into_iter().chain(problems) {
            record.warn(sentence);
        }
        let first = record
            .collections()
            .and_then(<[_]>::first)
            .map_or(1, |first| first.index);
        if first > 1 + record.audit.snapshot_collections
            && self.scope.skip_ms == 0
            && !self.service.is_given()
        {
            let counted = &mut record.audit.counted_collections;
            *counted = counted.map(|counted| counted + first - 1);
            record.audit.passed = record.audit_verdict();
            record.warn(Warning::LateStart(first));
        }
    }
}

fn no_runtime(ended: &Ended) -> Failure {
    let cure = if let Some(problem) = ended.problems.first() {
        problem
    } else if ended.left_running {
        "it left a process in the background; make it wait for that process, or use `gctest attach`"
    } else if ended.end == End::Exited && !ended.crash.status.success() {
        "it failed before that; any reason that it gave is above"
    } else {
        "gctest measures .NET Core 3.0 and later, with diagnostics on; \
             for a program that a container or a service manager starts, use `gctest attach`"
    };
    let how = match ended.end {
        End::Exited => ended.crash.status.to_string(),
        _ if let Some(problem) = &ended.driven.problem => problem.clone(),
        _ => "it was ended by --seconds".into(),
    };
    Failure::bad_input(format!(
        "the command started no .NET runtime that could be recorded ({how})\n  {cure}"
    ))
}
