//! Making and replacing files. A new file has its folder's access rights, and the temporary folder is the user's own.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use tempfile::NamedTempFile;

use super::file::{STANDARD_INPUT, real_path};
use super::interrupt::Unfinished;
pub use crate::types::Readers;

/// A file cannot be replaced while a reader, such as a virus scanner, has it open.
const READER_PATIENCE: Duration = Duration::from_secs(2);

/// A file that takes another's place when it is whole. Dropped or interrupted, it leaves nothing.
pub struct Draft {
    file: NamedTempFile,
    _unfinished: Unfinished,
}

impl Draft {
    pub fn of(path: &Path, readers: Readers) -> io::Result<Self> {
        let file = tempfile::Builder::new()
            .prefix(".gctest-")
            .suffix(".part")
            .make_in(path.parent().unwrap_or(path), |draft| {
                create_new(draft, readers)
            })?;
        Ok(Self {
            _unfinished: Unfinished::new(file.path()),
            file,
        })
    }

    pub fn file(&self) -> &File {
        self.file.as_file()
    }

    /// Atomic, and follows no link.
    pub fn replace(self, path: &Path) -> io::Result<()> {
        let (mut draft, started) = (self.file.into_temp_path(), Instant::now());
        loop {
            match fs::rename(&draft, path) {
                Err(error)
                    if error.kind() == ErrorKind::PermissionDenied
                        && started.elapsed() < READER_PATIENCE =>
                {
                    thread::sleep(Duration::from_millis(10));
                }
                renamed => return renamed.map(|()| draft.disable_cleanup(true)),
            }
        }
    }
}

pub fn create_new(path: &Path, _: Readers) -> io::Result<File> {
    File::create_new(path)
}

/// Where `path` leads, whether or not anything is there.
pub fn follow_own_links(path: &Path) -> io::Result<PathBuf> {
    match path.is_symlink() {
        true => real_path(path),
        false => std::path::absolute(path),
    }
}

/// Whether both are one regular file, by any of its names.
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    let identity = |path: &Path| match path == Path::new(STANDARD_INPUT) {
        true => same_file::Handle::stdin().ok(),
        false => path
            .is_file()
            .then(|| same_file::Handle::from_path(path).ok())?,
    };
    identity(a).is_some_and(|a| identity(b) == Some(a))
}
