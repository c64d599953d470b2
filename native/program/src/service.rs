//! A program that waits for work: see it ready, warm it up, and measure it under its load.

use std::ops::ControlFlow::{self, Break, Continue};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use gctest_record::secrets;
use gctest_system::process::Process;
use serde::{Deserialize, Serialize};

use crate::Failure;
use crate::figure::Output;
use crate::load::Load;
use crate::ready::Address;
use crate::timeout::Timeout;

/// Unless `--seconds` gives other limits.
const START_LIMIT: Duration = Duration::from_secs(60);
const LOAD_LIMIT: Duration = Duration::from_secs(300);

/// `--ready`, `--load` and `--warmup`.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Service {
    pub ready: Option<String>,
    pub load: Option<String>,
    /// How many runs of the load come before the one that is measured.
    pub warmups: u32,
}

impl Service {
    pub fn is_given(&self) -> bool {
        self.ready.is_some() || self.load.is_some()
    }

    /// Refuses an address that is none, or at which another process would answer.
    pub(crate) fn free_address(&self) -> Result<Option<Address>, Failure> {
        let Some(typed) = &self.ready else {
            return Ok(None);
        };
        let shown = secrets::mask_line(typed);
        let refusal = |problem: &str| Failure::bad_input(format!("--ready {shown}: {problem}"));
        let address = Address::parse(typed).map_err(|problem| refusal(&problem))?;
        match address.is_taken() {
            true => Err(refusal(
                "the port is taken before the program has started; end what listens there, or use another port",
            )),
            false => Ok(Some(address)),
        }
    }
}

/// What a [`Driver`] needs of the launch.
pub(crate) trait Served {
    fn is_recorded(&self) -> bool;
    /// Leaves all that came before out of the figures.
    fn measure_from_now(&self);
    /// Has a process ended if we are killed.
    fn entrust(&self, process: Process);
}

enum Stage {
    /// With the question that is under way.
    Starting(Option<JoinHandle<Result<(), String>>>),
    Loading(Load),
    /// It is ready, and gets its work from elsewhere.
    Serving,
    /// A run of the load has ended, and no other has begun.
    Loaded,
}

/// Takes one launch through the stages.
pub(crate) struct Driver<'a> {
    service: &'a Service,
    address: Option<Address>,
    /// `--seconds`.
    limit: Option<Duration>,
    stage: Stage,
    timeout: Timeout,
    runs: u32,
    /// Why it was not ready when last asked.
    refusal: String,
    problem: Option<String>,
}

/// What came of the stages.
#[derive(Default)]
pub(crate) struct Driven {
    /// Why the driver gave up.
    pub problem: Option<String>,
    /// The last stage, such as "during the load", if the program must outlive it.
    pub last_stage: Option<&'static str>,
    pub load_cpu_ns: u64,
    pub load_output: Option<Output>,
}

impl<'a> Driver<'a> {
    pub fn new(service: &'a Service, limit: Option<Duration>) -> Result<Self, Failure> {
        let start_limit = match service.load {
            Some(_) => limit.unwrap_or(START_LIMIT),
            None => START_LIMIT.max(limit.unwrap_or_default()),
        };
        Ok(Self {
            service,
            address: service.free_address()?,
            limit,
            stage: Stage::Starting(None),
            timeout: Timeout::start(Some(start_limit)),
            runs: 0,
            problem: None,
            refusal: "it has started no .NET runtime".into(),
        })
    }

    /// Whether the program is ready and warmed up.
    pub fn is_measuring(&self) -> bool {
        self.runs > self.service.warmups
    }

    /// Call this many times a second. It breaks when the recording is to end.
    pub fn step(&mut self, served: &impl Served, pid: u32) -> ControlFlow<()> {
        self.advance(served, pid)
            .map_break(|problem| self.problem = problem)
    }

    fn advance(&mut self, served: &impl Served, pid: u32) -> ControlFlow<Option<String>> {
        let is_late = self.timeout.has_passed(pid);
        let limit = self.timeout.limit_seconds();
        let cure = "if it needs longer, say how long with --seconds";
        match &mut self.stage {
            Stage::Starting(question) => {
                let answer = question
                    .take_if(|asked| asked.is_finished())
                    .and_then(|asked| asked.join().ok());
                match (answer, self.address.clone()) {
                    (Some(Ok(())), _) | (_, None) if served.is_recorded() => {
                        return self.go_on(served);
                    }
                    (Some(Ok(())), _) => {
                        self.refusal =
                            "it answers, but has no .NET runtime that could be recorded".into()
                    }
                    (Some(Err(refusal)), _) => self.refusal = refusal,
                    (None, Some(address)) => {
                        _ = question.get_or_insert_with(|| thread::spawn(move || address.ask()))
                    }
                    (None, None) => {}
                }
                if is_late {
                    let at = self
                        .service
                        .ready
                        .as_ref()
                        .map_or(String::new(), |typed| format!(" at {typed}"));
                    return Break(Some(format!(
                        "the program was not ready{at} after {limit} s: {}; {cure}",
                        self.refusal
                    )));
                }
            }
            Stage::Loading(load) if load.root.is_alive() && is_late => {
                return Break(Some(format!(
                    "the load did not end within {limit} s; {cure}"
                )));
            }
            Stage::Loading(load) if load.root.is_alive() => {}
            // `finish` looks at the last run, once the recording has stopped.
            Stage::Loading(_) if self.runs > self.service.warmups => return Break(None),
            Stage::Loading(_) => {
                return match self.end_load(&mut Driven::default()) {
                    Ok(()) => self.go_on(served),
                    Err(problem) => Break(Some(problem)),
                };
            }
            Stage::Serving if is_late => return Break(None),
            Stage::Serving | Stage::Loaded => {}
        }
        Continue(())
    }

    fn go_on(&mut self, served: &impl Served) -> ControlFlow<Option<String>> {
        if self.runs == self.service.warmups {
            served.measure_from_now();
        }
        self.runs += 1;
        let (stage, limit) = match self.service.load.as_deref().map(Load::start) {
            None => (Stage::Serving, self.limit),
            Some(Ok(load)) => {
                served.entrust(load.root);
                (Stage::Loading(load), self.limit.or(Some(LOAD_LIMIT)))
            }
            Some(Err(error)) => {
                return Break(Some(format!("the load could not be started: {error}")));
            }
        };
        (self.stage, self.timeout) = (stage, Timeout::start(limit));
        Continue(())
    }

    fn end_load(&mut self, driven: &mut Driven) -> Result<(), String> {
        let Stage::Loading(load) = std::mem::replace(&mut self.stage, Stage::Loaded) else {
            return Ok(());
        };
        let (reaped, output) = load
            .finish()
            .map_err(|error| format!("the load was lost: {error}"))?;
        (driven.load_cpu_ns, driven.load_output) = (reaped.cpu_ns.unwrap_or(0), Some(output));
        match reaped.status.success() {
            true => Ok(()),
            false => Err(format!(
                "the load failed ({}); any reason that it gave is above",
                reaped.status
            )),
        }
    }

    /// Ends any load that still runs.
    pub fn finish(mut self) -> Driven {
        let last_stage = match self.stage {
            Stage::Starting(_) => Some("before it was ready"),
            Stage::Serving => None,
            _ if self.runs > self.service.warmups => Some("during the load"),
            _ => Some("during the warm-up"),
        };
        let mut driven = Driven {
            last_stage,
            ..Driven::default()
        };
        let of_load = self.end_load(&mut driven).err();
        Driven {
            problem: self.problem.or(of_load),
            ..driven
        }
    }
}
