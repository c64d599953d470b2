//! What the platform gives the app.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use gctest_engine::{Request, Runtime};
use gctest_session::{Launch, Task};
use gctest_workload::{ProfileFile, limits};

use crate::Display;

pub struct Setup {
    pub display: Display,
    pub profile_file: PathBuf,
    /// Holds the settings and the history.
    pub data_folder: PathBuf,
    /// Gets the two result files.
    pub result_folder: PathBuf,
    /// Where a computer may have pushed a launch file.
    pub launch_folder: PathBuf,
    /// The device's model and its version of Tizen, if the platform says.
    pub device: Option<(String, String)>,
    /// Without one, every run fails and says so.
    pub runtime: Option<Arc<dyn Runtime>>,
}

impl Setup {
    pub(crate) fn records_folder(&self) -> PathBuf {
        self.data_folder.join("records")
    }

    /// The error names the file, as the command's does.
    pub(crate) fn profiles(&self) -> Result<ProfileFile, String> {
        let name = self.profile_file.display();
        let bytes = gctest_files::read(&self.profile_file, limits::FILE_MIB)
            .map_err(|error| format!("{name}: cannot be read: {error}"))?;
        ProfileFile::parse(&bytes).map_err(|error| format!("{name}: {error}"))
    }

    pub(crate) fn launch(&self, request: &Request) -> std::io::Result<Launch> {
        let folders = vec![self.result_folder.clone(), self.records_folder()];
        for folder in &folders {
            // The result is still shown if a folder takes no file, along with that problem.
            let _ = fs::create_dir_all(folder);
        }
        let mut task = Task::new(request, folders);
        if let Some((model, version)) = self.device.clone() {
            let environment = &mut task.record.environment;
            (environment.model, environment.os, environment.os_version) =
                (model, "Tizen".into(), version);
        }
        Launch::start(task, self.runtime.clone())
    }
}
