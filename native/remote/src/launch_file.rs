use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// The package and application id in `tizen-manifest.xml`.
pub const APP_ID: &str = "org.tizen.example.TizenGCTest";

/// The one folder that sdb may write and an app may read, on every kind of device.
pub const LAUNCH_FOLDER: &str = "/home/owner/share/tmp/sdk_tools";

/// Replaces [`LAUNCH_FOLDER`] when the app runs on a desktop.
const FOLDER_VARIABLE: &str = "GCTEST_LAUNCH_FOLDER";

const MAX_MIB: u64 = 16;

/// What the computer asks of one start of the app.
#[derive(Clone, PartialEq, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LaunchFile {
    /// Names this start. The socket greets with it, so no other start's record is taken for its own.
    pub run_id: String,
    /// The secret that the socket asks for. It dies with the app's process.
    pub token: String,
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

    #[error("the launch file is damaged, or from another version of gctest: {0}")]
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

    pub fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("every key is a string")
    }

    /// Reads and deletes the file, so that it steers one start only. No file, or an empty one,
    /// means a start from the app grid.
    pub fn take(folder: &Path) -> Result<Option<Self>, LaunchFileError> {
        let path = folder.join(Self::file_name());
        let text = gctest_files::read_text(&path, MAX_MIB);
        // Firmware may forbid this, so the computer also empties the file once the app has started.
        let _ = fs::remove_file(&path);
        match text {
            Ok(text) if text.is_empty() => Ok(None),
            // The folder is closed to apps on a device whose developer mode is off.
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::NotFound | ErrorKind::PermissionDenied
                ) =>
            {
                Ok(None)
            }
            text => Ok(Some(serde_json::from_str(&text?)?)),
        }
    }
}
