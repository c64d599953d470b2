//! One or more runs, in turn. The UI thread polls them, and draws the frames of `frames`.

use std::time::{Duration, Instant};

use gctest_engine::{Choices, Control, Fitted, Scenario, UiLoop, free_memory_bytes};
use gctest_record::SystemEventKind;
use gctest_session::{Launch, Outcome};
use gctest_workload::Profile;

use crate::Setup;
use crate::awake::Awake;
use crate::draw::progress::Progress;
use crate::result::series::Ended;
use crate::result::workload_name;

/// How long a run waits for the app to come into view, before it goes ahead as one that is not valid.
const SIGHT_PATIENCE: Duration = Duration::from_secs(3);

/// Who asked for the runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    AppGrid,
    Computer,
    Menu,
}

/// One run to make.
#[derive(Clone)]
pub struct Work {
    scenario: &'static Scenario,
    choices: Choices,
    pub fitted: Fitted,
}

impl Work {
    /// Checks the work. A scenario that uses no profile runs even if `profile` is an error.
    pub fn new(
        scenario: &'static Scenario,
        profile: Result<&Profile, &str>,
        mut choices: Choices,
        free_bytes: Option<u64>,
    ) -> Result<Self, String> {
        if scenario.uses_profile() {
            choices.profile = profile?.clone();
        }
        let fitted =
            Fitted::new(scenario, &choices, free_bytes).map_err(|error| error.to_string())?;
        Ok(Self {
            scenario,
            choices,
            fitted,
        })
    }
}

pub struct Runs {
    pub origin: Origin,
    works: Vec<Work>,
    pub ended: Vec<Ended>,
    /// Empty until the first tick, so that the screen's views exist before anything is measured.
    current: Option<Launch>,
    /// When the current run began, or the wait for the next.
    since: Instant,
    stopping: bool,
}

impl Runs {
    pub fn new(works: Vec<Work>, origin: Origin) -> Self {
        Self {
            origin,
            works,
            ended: Vec::new(),
            current: None,
            since: Instant::now(),
            stopping: false,
        }
    }

    /// Gives the last outcome once all the runs have ended, or been stopped.
    pub fn tick(
        &mut self,
        setup: &Setup,
        awake: &mut Awake,
        hidden: bool,
    ) -> Result<Option<Outcome>, String> {
        if let Some(launch) = self
            .current
            .take_if(|launch| launch.ends_within(Duration::ZERO))
        {
            let outcome = launch.wait().map_err(|stop| stop.to_string())?;
            setup.prune_results();
            self.ended
                .push(Ended::new(&outcome, setup.display.is_round()));
            self.since = Instant::now();
            return Ok((self.stopping || self.ended.len() == self.works.len()).then_some(outcome));
        }
        if self.current.is_none() {
            let hidden = !awake.wake() || hidden;
            if hidden && !self.stopping && self.since.elapsed() < SIGHT_PATIENCE {
                return Ok(None);
            }
            self.begin(setup, hidden)?;
        }
        if let Some(control) = self.control() {
            awake
                .hold(Instant::now())
                .for_each(|warning| control.warn(warning));
        }
        if let Some((ui_loop, runtime)) = self.drawing().zip(setup.runtime.as_deref()) {
            if let Some(total) = crate::drawn::frames() {
                ui_loop.count_drawn(total);
            }
            ui_loop.begin_frame(runtime);
        }
        Ok(None)
    }

    fn begin(&mut self, setup: &Setup, hidden: bool) -> Result<(), String> {
        // The other runs are the first in their process.
        if self.origin == Origin::Menu {
            setup.give_back_memory();
        }
        let (at, free_bytes) = (self.ended.len(), free_memory_bytes());
        let Work {
            scenario,
            choices,
            fitted,
        } = &self.works[at];
        let earlier = self.works[..at]
            .last()
            .filter(|earlier| earlier.scenario.name == scenario.name);
        self.works[at].fitted = match (self.origin, earlier) {
            // It is the same run on every device.
            (Origin::AppGrid, _) => Fitted {
                free_bytes,
                ..fitted.clone()
            },
            (_, Some(repeated)) => repeated.fitted.clone(),
            _ => Fitted::new(scenario, choices, free_bytes).map_err(|error| error.to_string())?,
        };
        let launch = setup
            .launch(self.fitted())
            .map_err(|error| format!("cannot start the run: {error}"))?;
        if hidden {
            launch.control().note(SystemEventKind::Paused);
        }
        // A run that is stopped before it begins still leaves a record that says so.
        if self.stopping {
            launch.control().cancel();
        }
        (self.current, self.since) = (Some(launch), Instant::now());
        Ok(())
    }

    /// Of the run under way.
    fn control(&self) -> Option<&Control> {
        self.current.as_ref().map(Launch::control)
    }

    /// Of the run under way, if the UI thread draws its frames.
    fn drawing(&self) -> Option<&UiLoop> {
        let ui_loop = self.control()?.ui_loop();
        self.fitted().request.workload.ui_thread.then_some(ui_loop)
    }

    pub fn end_frame(&self) -> Option<Duration> {
        self.drawing()?.end_frame()
    }

    pub fn stop(&mut self) {
        self.stopping = true;
        self.control().into_iter().for_each(Control::cancel);
    }

    pub fn note(&self, event: SystemEventKind) {
        if let Some(control) = self.control() {
            control.note(event);
        }
    }

    pub fn progress(&self) -> Progress {
        let request = &self.fitted().request;
        let title = match self.works.len() {
            1 => "Running".into(),
            count => format!("Running {} of {count}", self.ended.len() + 1),
        };
        let marker = || self.drawing().map(UiLoop::marker).unwrap_or_default();
        Progress {
            title,
            subtitle: workload_name(&request.scenario, &request.workload),
            fraction: self.control().map_or(0.0, Control::progress),
            elapsed: self.since.elapsed(),
            stopping: self.stopping,
            marker: request.workload.ui_thread.then(marker),
        }
    }

    fn fitted(&self) -> &Fitted {
        &self.works[self.ended.len()].fitted
    }
}
