//! One or more runs, in turn. The UI thread only polls them.

use std::time::{Duration, Instant};

use gctest_engine::{Choices, Request, Scenario};
use gctest_record::SystemEventKind;
use gctest_session::{Launch, Outcome};
use gctest_workload::Profile;

use crate::Setup;
use crate::draw::progress::Progress;
use crate::result::workload_name;

/// Who asked for the runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    AppGrid,
    Computer,
    Menu,
}

pub struct Runs {
    pub origin: Origin,
    requests: Vec<Request>,
    outcomes: Vec<Outcome>,
    /// Empty until the first tick, so that the screen's views exist before anything is measured.
    current: Option<(Launch, Instant)>,
    stopping: bool,
}

/// Checks the work. A scenario that uses no profile runs even if `profile` is an error.
pub fn request(
    scenario: &Scenario,
    profile: Result<&Profile, &str>,
    mut choices: Choices,
) -> Result<Request, String> {
    if scenario.uses_profile {
        choices.profile = profile?.clone();
    }
    Request::new(scenario, &choices).map_err(|error| error.to_string())
}

impl Runs {
    pub fn new(requests: Vec<Request>, origin: Origin) -> Self {
        Self {
            origin,
            requests,
            outcomes: Vec::new(),
            current: None,
            stopping: false,
        }
    }

    /// Gives the outcomes once all the runs have ended, or been stopped.
    pub fn tick(&mut self, setup: &Setup, hidden: bool) -> Result<Option<Vec<Outcome>>, String> {
        if let Some((ended, _)) = self
            .current
            .take_if(|(launch, _)| launch.ends_within(Duration::ZERO))
        {
            self.outcomes
                .push(ended.wait().map_err(|stop| stop.to_string())?);
            if self.stopping || self.outcomes.len() == self.requests.len() {
                return Ok(Some(std::mem::take(&mut self.outcomes)));
            }
        } else if self.current.is_none() {
            let launch = setup
                .launch(self.request())
                .map_err(|error| format!("cannot start the run: {error}"))?;
            if hidden {
                launch.note(SystemEventKind::Paused);
            }
            // A run that is stopped before it begins still leaves a record that says so.
            if self.stopping {
                launch.cancel();
            }
            self.current = Some((launch, Instant::now()));
        }
        Ok(None)
    }

    pub fn stop(&mut self) {
        self.stopping = true;
        if let Some((launch, _)) = &self.current {
            launch.cancel();
        }
    }

    pub fn note(&self, event: SystemEventKind) {
        if let Some((launch, _)) = &self.current {
            launch.note(event);
        }
    }

    pub fn progress(&self) -> Progress {
        let request = self.request();
        let (fraction, elapsed) = self
            .current
            .as_ref()
            .map(|(launch, began)| (launch.progress(), began.elapsed()))
            .unwrap_or_default();
        let title = match self.requests.len() {
            1 => "Running".into(),
            count => format!("Running {} of {count}", self.outcomes.len() + 1),
        };
        let subtitle = workload_name(&request.scenario, &request.workload);
        Progress {
            title,
            subtitle,
            fraction,
            elapsed,
            stopping: self.stopping,
        }
    }

    fn request(&self) -> &Request {
        &self.requests[self.outcomes.len()]
    }
}
