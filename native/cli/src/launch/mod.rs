//! One launch: a fresh process with its own runtime and settings. If it crashes, we report that.

mod conditions;
mod crash;
pub mod dotnet;
mod host;
mod host_files;
mod timeout;

use std::path::Path;
use std::time::Duration;

use gctest_engine::Request;
use gctest_record::{Heap, Record};
use gctest_session::{Outcome, interrupt};
use serde::{Deserialize, Serialize};

pub use self::conditions::{Conditions, Variable};
use crate::exit::Failure;

/// What is measured.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Subject {
    #[serde(rename = "request")]
    Scenario(Request),
}

/// A subject, and what it runs on. Commands get their records from [`Configuration::launch`] alone.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Configuration {
    #[serde(flatten)]
    pub subject: Subject,
    #[serde(flatten)]
    pub conditions: Conditions,
}

pub struct LaunchOptions<'a> {
    /// Checked beforehand with [`prepare_launch_folder`].
    pub out: &'a Path,
    /// A run that takes longer is cancelled, and its record's `error` says so.
    pub timeout: Option<Duration>,
    pub verbose: bool,
}

impl Configuration {
    /// Refuses settings that clash with each other, and a runtime or settings that nothing would use.
    pub fn new(subject: Subject, mut conditions: Conditions) -> Result<Self, Failure> {
        conditions.check()?;
        let Subject::Scenario(request) = &subject;
        if request.workload.heap == Heap::Managed {
            conditions.find_runtime()?;
        } else if conditions.dotnet.is_some()
            || conditions.runtime.is_some()
            || !conditions.settings.is_empty()
        {
            return Err(Failure::bad_input(
                "--gc, --dotnet and --runtime do not apply to --heap native, which has no collector",
            ));
        }
        Ok(Self {
            subject,
            conditions,
        })
    }

    /// Runs the subject and saves its record, however it ends. Fails only if it could not be started.
    /// From here on, Ctrl-C only sets [`interrupt::requested`].
    pub fn launch(
        &self,
        options: &LaunchOptions,
        progress: &mut dyn FnMut(f64),
    ) -> Result<Outcome, Failure> {
        interrupt::catch();
        let Subject::Scenario(request) = &self.subject;
        host::launch(request, &self.conditions, options, progress)
    }

    /// What shows that `record` is no launch of this configuration, if anything does.
    pub fn mismatch(&self, record: &Record) -> Option<String> {
        let Subject::Scenario(request) = &self.subject;
        if (&request.scenario, &request.workload) != (&record.scenario, &record.workload) {
            return Some("it did other work".into());
        }
        self.conditions.mismatch(record)
    }
}

/// As [`prepare_folder`], for launches on this machine: the name reaches the host as JSON.
pub fn prepare_launch_folder(folder: &Path) -> Result<(), Failure> {
    if folder.to_str().is_none() {
        return Err(Failure::bad_input(format!(
            "--out {folder:?}: the name is not UTF-8; choose another"
        )));
    }
    prepare_folder(folder)
}

/// Finds out before any run whether `folder` can take results, making it if need be.
pub fn prepare_folder(folder: &Path) -> Result<(), Failure> {
    gctest_session::prepare_folder(folder).map_err(|error| {
        Failure::bad_input(format!(
            "cannot write results to {}: {error}; choose another folder with --out",
            folder.display()
        ))
    })
}
