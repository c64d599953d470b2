//! One launch: a fresh process with its own runtime and settings. If it crashes, we report that.

mod crash;
pub mod dotnet;
mod host;
mod host_files;

use std::path::{Path, PathBuf};
use std::time::Duration;

use gctest_engine::Request;
use gctest_record::Heap;
use gctest_session::{Outcome, interrupt};
use gctest_settings::Setting;
use serde::{Deserialize, Serialize};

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
    /// `None` on the native heap.
    pub dotnet: Option<PathBuf>,
    pub settings: Vec<Setting>,
}

pub struct LaunchOptions<'a> {
    /// Checked beforehand with [`prepare_folder`].
    pub out: &'a Path,
    /// A run that takes longer is cancelled.
    pub timeout: Option<Duration>,
    pub verbose: bool,
}

impl Configuration {
    /// Refuses settings that clash with each other, and a runtime or settings that nothing would use.
    pub fn new(
        subject: Subject,
        dotnet: Option<&Path>,
        settings: Vec<Setting>,
    ) -> Result<Self, Failure> {
        gctest_settings::check_together(&settings).map_err(Failure::bad_input)?;
        let Subject::Scenario(request) = &subject;
        let dotnet = if request.workload.heap == Heap::Managed {
            Some(std::path::absolute(dotnet::find(dotnet)?).map_err(Failure::failed)?)
        } else if dotnet.is_some() || !settings.is_empty() {
            return Err(Failure::bad_input(
                "--gc and --dotnet do not apply to --heap native, which has no collector",
            ));
        } else {
            None
        };
        Ok(Self {
            subject,
            dotnet,
            settings,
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
        host::launch(request, self, options, progress)
    }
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
