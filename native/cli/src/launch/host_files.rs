//! The host's assemblies and the library. They travel inside this binary, and the runtime needs them as files.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use tempfile::TempDir;

use crate::exit::Failure;

static FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/host_files.rs"));

pub enum Unpacked {
    Cached(PathBuf),
    /// For a user with no cache folder that can be written.
    Temporary(TempDir),
}

impl Unpacked {
    pub fn entry_point(&self) -> PathBuf {
        let folder = match self {
            Self::Cached(folder) => folder,
            Self::Temporary(folder) => folder.path(),
        };
        folder.join("GcTest.Host.dll")
    }
}

pub fn unpack() -> Result<Unpacked, Failure> {
    if let Some(folder) = cache_folder().filter(|folder| fill(folder).is_ok()) {
        return Ok(Unpacked::Cached(folder));
    }
    let temporary = tempfile::tempdir().and_then(|folder| fill(folder.path()).map(|()| folder));
    temporary.map(Unpacked::Temporary).map_err(|error| {
        Failure::failed(format!(
            "cannot unpack the host: {error}; set XDG_CACHE_HOME to a folder that can be written"
        ))
    })
}

fn cache_folder() -> Option<PathBuf> {
    let cache = etcetera::choose_base_strategy().ok()?.cache_dir();
    Some(cache.join("gctest").join(env!("GCTEST_HOST_HASH")))
}

/// Writes each file that is missing or damaged. A rename is atomic, so runs may do this at once.
fn fill(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    for (name, bytes) in FILES {
        let path = folder.join(name);
        if fs::read(&path).ok().as_deref() != Some(bytes) {
            gctest_files::replace(&path, |file| file.write_all(bytes))?;
        }
    }
    Ok(())
}
