//! Finds the Tizen SDK: Tizen Studio, or that of the extension for VS Code.

use std::env;
use std::path::{Path, PathBuf};

const MAX_INFO_MIB: u64 = 1;
/// Below the home folder: each SDK, and where it keeps its data unless told otherwise.
const USUAL: [(&str, &str); 2] = [
    ("tizen-studio", "tizen-studio-data"),
    (
        ".tizen-extension-platform/server/sdktools/data",
        ".tizen-extension-platform/server/sdktools/sdk-data",
    ),
];

fn home() -> PathBuf {
    env::home_dir().unwrap_or_default()
}

/// The folders that may hold an SDK, the one that the user has chosen first.
fn roots() -> impl Iterator<Item = PathBuf> {
    let on_path = || {
        Some(
            which::which("sdb")
                .ok()?
                .canonicalize()
                .ok()?
                .ancestors()
                .nth(2)?
                .into(),
        )
    };
    let named = env::var_os("TIZEN_SDK").map(PathBuf::from);
    named
        .into_iter()
        .chain(on_path())
        .chain(USUAL.map(|(root, _)| home().join(root)))
}

/// The one on PATH, or else an SDK's.
pub(crate) fn sdb() -> PathBuf {
    let in_sdk = || {
        roots()
            .map(|root| root.join("tools/sdb"))
            .find(|sdb| sdb.is_file())
    };
    which::which("sdb")
        .ok()
        .or_else(in_sdk)
        .unwrap_or("sdb".into())
}

/// The first that exists, or else where Tizen Studio would keep it.
pub(crate) fn profiles_xml() -> PathBuf {
    let file_in = |data: PathBuf| data.join("profile/profiles.xml");
    let usual = USUAL.map(|(_, data)| home().join(data));
    let folders = roots().filter_map(|root| data_folder(&root));
    let found = folders
        .chain(usual.clone())
        .map(file_in)
        .find(|file| file.exists());
    found.unwrap_or_else(|| file_in(usual[0].clone()))
}

fn data_folder(root: &Path) -> Option<PathBuf> {
    let info = gctest_files::read_text(&root.join("sdk.info"), MAX_INFO_MIB).ok()?;
    let mut pairs = info.lines().filter_map(|line| line.split_once('='));
    let (_, folder) = pairs.find(|(key, _)| key.trim() == "TIZEN_SDK_DATA_PATH")?;
    Some(folder.trim().into())
}
