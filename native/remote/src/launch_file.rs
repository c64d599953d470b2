use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind, Read};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{Token, announce};

/// The package and application id in `tizen-manifest.xml`.
pub const APP_ID: &str = "org.tizen.example.TizenGCTest";

/// The one folder that sdb may write and an app may read, on every kind of device.
pub const LAUNCH_FOLDER: &str = "/home/owner/share/tmp/sdk_tools";

/// The launch file of a user's app. Its own id would clash with the file that Flutter apps read.
pub const RECORDER_LAUNCH_FILE: &str = "gctest-recorder.rpm";

/// Replaces [`LAUNCH_FOLDER`] when the app runs on a desktop.
const FOLDER_VARIABLE: &str = "GCTEST_LAUNCH_FOLDER";

const MAX_MIB: u64 = 16;
/// Holds the first three fields.
const START_BYTES: u64 = 512;
const OBEYED_FILE: &str = "obeyed-launch";

/// What the computer asks of one start of the app. The first three fields stay first in every
/// version: an app that cannot obey the file finds them as text, to say why.
#[derive(Clone, PartialEq, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LaunchFile {
    /// Names this start. The socket greets with it, so no other start's record is taken for its own.
    pub run_id: String,
    pub token: Token,
    pub listen: SocketAddr,
    /// `None` runs nothing: the app only serves the records it has kept.
    pub run: Option<RunOrder>,
}

/// The run to make. What is `None` or missing takes the app's default.
#[derive(Clone, PartialEq, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RunOrder {
    pub scenario: String,
    /// A whole profile file, in place of the packed `res/profile.xml`.
    pub profile_text: Option<String>,
    pub profile_name: Option<String>,
    pub threads: Option<u32>,
    pub iterations: Option<u32>,
    pub quick: bool,
    /// The scenario's own options, as a user would type them.
    pub options: BTreeMap<String, String>,
}

#[derive(Debug, thiserror::Error)]
pub enum LaunchFileError {
    #[error("cannot read the launch file: {0}")]
    Unreadable(#[from] io::Error),

    #[error("the launch file is damaged, or from another version of gctest")]
    Malformed(#[from] serde_json::Error),
}

impl LaunchFile {
    /// The suffix is the one that flutter-tizen pushes its arguments under, retail TVs included.
    pub fn file_name() -> String {
        format!("{APP_ID}.rpm")
    }

    /// Where the app looks for the file.
    pub fn folder() -> PathBuf {
        std::env::var_os(FOLDER_VARIABLE).map_or_else(|| LAUNCH_FOLDER.into(), PathBuf::from)
    }

    /// What is pushed. The app is another user, and sdb on Windows gives every file the mode 0777,
    /// so any app on the device can read it.
    pub fn for_device(&self) -> Self {
        Self {
            token: self.token.hidden(),
            ..self.clone()
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("every key is a string")
    }

    /// Reads and deletes `file`, so that it steers one start only. No file, or an empty one, means a
    /// start from the app grid. Firmware may forbid the deletion, so the run's id is kept in `data_folder`.
    pub fn take_once(file: &Path, data_folder: &Path) -> Result<Option<Self>, LaunchFileError> {
        let note = data_folder.join(OBEYED_FILE);
        let obeyed = gctest_files::read_text(&note, MAX_MIB).unwrap_or_default();
        let launch = Self::take_file(file)?.filter(|launch| launch.run_id != obeyed);
        if let Some(launch) = &launch {
            // Failing that, the computer empties the file after the run.
            let _ = fs::write(note, &launch.run_id);
        }
        Ok(launch)
    }

    /// An error is also told to the computer, if the start of the file says where it listens.
    fn take_file(path: &Path) -> Result<Option<Self>, LaunchFileError> {
        let mut start = Vec::new();
        let read = gctest_files::open(path)
            .and_then(|file| file.take(START_BYTES).read_to_end(&mut start));
        let text = read.and_then(|_| gctest_files::read_text(path, MAX_MIB));
        let _ = fs::remove_file(path);
        let error: LaunchFileError = match text {
            Ok(text) if text.is_empty() => return Ok(None),
            Ok(text) => match serde_json::from_str(&text) {
                Ok(launch) => return Ok(Some(launch)),
                Err(error) => error.into(),
            },
            // The folder is closed to apps on a device whose developer mode is off.
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::NotFound | ErrorKind::PermissionDenied
                ) =>
            {
                return Ok(None);
            }
            Err(error) => error.into(),
        };
        let start = String::from_utf8_lossy(&start);
        let field = |name| {
            start
                .split_once(&format!("\"{name}\":\""))?
                .1
                .split('"')
                .next()
        };
        let address = field("listen").and_then(|address| address.parse().ok());
        if let Some((address, run_id)) = address.zip(field("run_id")) {
            let _ = announce(address, run_id.into(), error.to_string());
        }
        Err(error)
    }
}
