use std::collections::BTreeMap;

use chrono::{DateTime, Local, SecondsFormat};
use gctest_workload::scenarios::{Kind, Scenario};
use serde::{Deserialize, Serialize};

use crate::total::is_zero;
use crate::{
    App, Check, Environment, Frames, Gc, GcSetting, HeapSample, Measurement, ObjectSizes, Profile,
    ThreadResult, Warning,
};

/// The format that this version writes, and the newest that it reads.
pub const FORMAT: u32 = 1;

/// One launch of one scenario. Times, `gc` and `audit` cover the measured phase only.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Record {
    pub format: u32,
    pub scenario: String,
    pub status: Status,
    /// Why the status is `failed` or `out_of_memory`.
    #[serde(default)]
    pub error: Option<String>,
    /// Unique to this launch. The record's file is `<id>.json`.
    #[serde(default)]
    pub id: String,
    /// Local time in RFC 3339, with microseconds.
    #[serde(default)]
    pub started_at: String,
    /// For a program: when the measured phase began, which is what all times count from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schema", schemars(with = "Option<String>"))]
    pub measured_from: Option<chrono::DateTime<chrono::FixedOffset>>,
    #[serde(default)]
    pub gctest_version: String,
    #[serde(default)]
    pub workload: Workload,
    /// The user's program, if the scenario is `app`.
    #[serde(default)]
    pub app: Option<App>,
    #[serde(default)]
    pub environment: Environment,
    /// The GC settings that were asked for or inherited, and whether each took effect.
    #[serde(default)]
    pub settings: Vec<GcSetting>,
    /// How much of the work was done.
    #[serde(default)]
    pub progress_percent: Option<u32>,
    pub wall_ns: Option<u64>,
    /// User and system time of all the process's threads.
    pub cpu_ns: Option<u64>,
    /// The part of `cpu_ns` that the threads of background collections took. For a program, from .NET 5.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub background_cpu_ns: Option<u64>,
    pub peak_rss_bytes: Option<u64>,
    /// For a program that gctest watched. A long recording keeps the highest of each stretch.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub memory_samples: Vec<crate::MemorySample>,
    /// The resident size when the measured phase began. In the app it includes the toolkit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub start_rss_bytes: Option<u64>,
    /// Null on the native heap, and when the measured phase was never reached.
    pub gc: Option<Gc>,
    /// In a checkpoint, which has no `gc`: the latest collections, to tell why memory ran out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub recent_collections: Vec<crate::Collection>,
    /// The types that allocated most, if the run sampled them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allocations: Vec<crate::TypeAllocation>,
    /// Where it allocated, if the run sampled stacks. Sampling slows a run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stacks: Option<crate::Stacks>,
    #[serde(default)]
    pub audit: Audit,
    /// Measured on this heap before the run.
    #[serde(default)]
    pub object_sizes: Option<ObjectSizes>,
    #[serde(default)]
    pub threads: Vec<ThreadResult>,
    /// One after each iteration of thread 0. A checkpoint holds only the latest.
    #[serde(default)]
    pub heap_samples: Vec<HeapSample>,
    #[serde(default)]
    pub frames: Option<Frames>,
    #[serde(default)]
    pub measurements: Vec<Measurement>,
    /// What each measurement means, by its name.
    #[serde(default)]
    pub declarations: BTreeMap<String, crate::Declaration>,
    /// A failed check makes the status `failed`.
    #[serde(default)]
    pub checks: Vec<Check>,
    #[serde(default)]
    pub system_events: Vec<SystemEvent>,
    /// In time order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub marks: Vec<crate::Mark>,
    /// Of a Tizen app's UI thread, in time order. Left out where that thread was not watched.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stalls: Option<Vec<crate::Stall>>,
    /// Null for an imported trace, and when the measured phase did not end.
    #[serde(default)]
    pub disturbance: Option<crate::Disturbance>,
    /// When the process first resumed after being stopped, as by Ctrl-Z; 0 if before the measured
    /// phase. Null if it was never stopped. A stop makes the run's times invalid.
    #[serde(default)]
    pub resumed_from_stop_at_ns: Option<u64>,
    /// Why the recording holds only part of the run, in words that follow "because". No gate passes
    /// such a record.
    #[serde(default)]
    pub partial: Option<String>,
    /// What a reader should know before trusting the figures, a sentence each.
    #[serde(default)]
    #[cfg_attr(feature = "schema", schemars(with = "Vec<String>"))]
    pub warnings: Vec<Warning>,
    /// Why each absent figure is absent, by its path, such as `audit.runtime_pause_total_ns`.
    #[serde(default)]
    pub unavailable: BTreeMap<String, String>,
}

impl Record {
    /// The record before anything is measured: `running`, with a new id.
    pub fn blank(scenario: &str) -> Self {
        Self::started(scenario, Local::now(), fastrand::u32(..))
    }

    /// As [`Record::blank`], for a launch of the past. `unique` completes its id.
    pub fn started(scenario: &str, at: DateTime<Local>, unique: u32) -> Self {
        let time = at.format("%Y%m%d-%H%M%S");
        Self {
            format: FORMAT,
            id: format!("gctest-{time}-{scenario}-{unique:08x}"),
            scenario: scenario.into(),
            started_at: at.to_rfc3339_opts(SecondsFormat::Micros, false),
            gctest_version: env!("CARGO_PKG_VERSION").into(),
            ..Self::default()
        }
    }

    /// A scenario that this version does not know counts as an experiment.
    pub fn kind(&self) -> Kind {
        match Scenario::named(&self.scenario) {
            Some(scenario) => scenario.kind,
            None if self.scenario == App::SCENARIO => Kind::App,
            None => Kind::Experiment,
        }
    }

    /// Why the figure at `path`, or the object that would hold it, is absent.
    pub fn why_unavailable(&self, path: &str) -> Option<&str> {
        let parent = || self.why_unavailable(path.rsplit_once('.')?.0);
        self.unavailable
            .get(path)
            .map(String::as_str)
            .or_else(parent)
    }

    pub fn mark_unavailable(&mut self, path: &str, reason: impl Into<String>) {
        self.unavailable.insert(path.into(), reason.into());
    }

    /// Adds `warning`, unless the record has it.
    pub fn warn(&mut self, warning: impl Into<Warning>) {
        let warning = warning.into();
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// Whether the app was out of sight at some time, which makes the run's times invalid.
    pub fn was_hidden(&self) -> bool {
        self.system_events
            .iter()
            .any(|event| event.kind == SystemEventKind::Paused)
    }

    /// Why this launch says nothing about the collector, however it ended. It should be run again.
    pub fn why_invalid(&self) -> Option<&'static str> {
        let stopped = self
            .resumed_from_stop_at_ns
            .map(|_| "the process was stopped during it");
        stopped.or(self.was_hidden().then_some("the app was hidden during it"))
    }

    /// If the process was stopped, makes a completed run a failed one, and warns on any other.
    pub fn fail_if_stopped(&mut self) {
        let Some(at_ns) = self.resumed_from_stop_at_ns else {
            return;
        };
        let text = format!(
            "the process was stopped (by Ctrl-Z, SIGSTOP or a debugger) and resumed at {:.1} s, \
             so its times and pauses are not valid; run it again",
            at_ns as f64 / 1e9
        );
        if self.status == Status::Completed {
            (self.status, self.error) = (Status::Failed, Some(text));
        } else {
            self.warn(format!("During this run, {text}."));
        }
    }

    pub fn measure_from(&mut self, time: impl Into<chrono::DateTime<chrono::Local>>) {
        self.measured_from = Some(time.into().into());
    }

    /// The time of day at `at_ns` into the measured phase, such as `14:03:07.125`.
    pub fn clock_at(&self, at_ns: u64) -> Option<String> {
        let after = chrono::TimeDelta::nanoseconds(at_ns.try_into().ok()?);
        let time = self.measured_from?.checked_add_signed(after)?;
        Some(time.format("%H:%M:%S%.3f").to_string())
    }

    /// The latest mark at or before `at_ns`.
    pub fn mark_before(&self, at_ns: u64) -> Option<&crate::Mark> {
        self.marks[..self.marks.partition_point(|mark| mark.at_ns <= at_ns)].last()
    }

    /// The CPU time that each frame  of `frames` needs.
    pub fn frame_work_ns(&self) -> u64 {
        let work_us = self.workload.options.get("frame-work");
        work_us.map_or(0, |us| us.saturating_mul(1000))
    }

    /// As declared. A record of version 0.1.0 declares nothing, so there the unit and name decide.
    pub fn is_cost(&self, measurement: &Measurement) -> bool {
        let name = &measurement.name;
        match (self.declarations.get(name), measurement.unit.as_str()) {
            (Some(declared), _) => declared.is_cost,
            (None, "count") => name.starts_with("safepoint/stalls/"),
            // The work fixes what is live.
            (None, "bytes") => !name.contains("/live") && !name.contains("/site/"),
            // Both of its terms are judged, and it rises when `off` gets faster.
            (None, _) => !name.contains("/ratio_to_off/"),
        }
    }
}

/// Pairs of figures that must agree.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Audit {
    /// The real size of the planned objects; of those reached, if the run stopped early.
    pub planned_bytes: Option<u64>,
    /// By the runtime's count, on all threads. For an `app` that was attached to or imported, from its events, to within 2%.
    pub allocated_bytes: Option<u64>,
    /// The part of `allocated_bytes` that the `EventListener` took to deliver its events.
    pub listener_bytes: Option<u64>,
    /// By `GC.CollectionCount`. For an `app`, by the numbers of its first and last collection.
    pub counted_collections: Option<u64>,
    /// The length of `gc.events`.
    pub recorded_collections: Option<u64>,
    /// For an `app`: the gaps in its threads' sequence numbers.
    pub lost_events: Option<u64>,
    /// For an `app`: the collections that snapshots of its heap caused. No other figure counts them.
    #[serde(skip_serializing_if = "is_zero")]
    pub snapshot_collections: u64,
    /// By `GC.GetTotalPauseDuration`.
    pub runtime_pause_total_ns: Option<u64>,
    /// Whether every pair that could be compared agreed. Null if none could.
    pub passed: Option<bool>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Completed,
    Cancelled,
    OutOfMemory,
    Failed,
    /// A checkpoint. If its process is gone, it was killed.
    #[default]
    Running,
}

/// The work that was asked for. Two records are comparable when this is equal.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Workload {
    pub heap: Heap,
    /// With the thread count that ran. Null for a scenario that uses no profile.
    pub profile: Option<Profile>,
    /// Every option of the scenario, with the value used.
    pub options: BTreeMap<String, u64>,
    /// For each option that is typed as a word, the word that its value stands for.
    pub option_words: BTreeMap<String, String>,
    pub quick: bool,
    /// For `frames`: true if the app's UI thread drew them, and false if a plain thread stood in for it.
    pub ui_thread: bool,
}

impl Workload {
    /// An option's value as a user would type it.
    pub fn spell(&self, option: &str) -> Option<String> {
        let word = self.option_words.get(option).cloned();
        word.or_else(|| self.options.get(option).map(u64::to_string))
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Heap {
    /// The .NET heap.
    #[default]
    Managed,
    /// Rust's allocator: a reference with no collector, not a .NET result.
    Native,
}

/// Something that the platform did to the app during the run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct SystemEvent {
    pub kind: SystemEventKind,
    /// From the start of the measured phase; 0 if before it.
    pub at_ns: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum SystemEventKind {
    LowMemory,
    /// The app was hidden, and may have been stopped: the run's times are not valid.
    Paused,
    Resumed,
}
