//! Making and replacing files in folders that other users can write to.

use std::fs::{self, File, Metadata, OpenOptions, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};

use tempfile::NamedTempFile;

use super::interrupt::Unfinished;
pub use crate::types::Readers;

const OTHERS_WRITE: u32 = 0o002;
const OTHERS_ENTER: u32 = 0o001;
/// As many as the kernel follows.
const MOST_LINKS: usize = 40;

/// A hidden file that takes another's place when it is whole. Dropped or interrupted, it leaves nothing.
pub struct Draft {
    file: NamedTempFile,
    _unfinished: Option<Unfinished>,
}

impl Draft {
    /// If `path` is a file of this user's, the draft has its mode.
    pub fn of(path: &Path, readers: Readers) -> io::Result<Self> {
        let old = fs::symlink_metadata(path).ok();
        let kept = old.filter(|old| old.is_file() && is_ours(old));
        let mode = kept
            .as_ref()
            .map_or_else(|| new_mode(path, readers), |old| old.mode() & 0o777);
        let mut unfinished = None;
        let file = tempfile::Builder::new()
            .prefix(".gctest-")
            .suffix(".part")
            .make_in(path.parent().unwrap_or(path), |draft| {
                unfinished = Unfinished::new(draft);
                create(draft, mode)
            })?;
        if let Some(old) = kept {
            // The umask may have narrowed the mode. A file system without modes refuses both calls.
            let _ = std::os::unix::fs::fchown(file.as_file(), None, Some(old.gid()));
            let _ = file.as_file().set_permissions(Permissions::from_mode(mode));
        }
        Ok(Self {
            file,
            _unfinished: unfinished,
        })
    }

    pub fn file(&self) -> &File {
        self.file.as_file()
    }

    /// Atomic, and follows no link.
    pub fn replace(self, path: &Path) -> io::Result<()> {
        self.file.persist(path)?;
        Ok(())
    }
}

/// As [`File::create_new`], which follows no link.
pub fn create_new(path: &Path, readers: Readers) -> io::Result<File> {
    create(path, new_mode(path, readers))
}

fn create(path: &Path, mode: u32) -> io::Result<File> {
    OpenOptions::new()
        .write(true)
        .create_new(true)
        .mode(mode)
        .open(path)
}

fn new_mode(path: &Path, readers: Readers) -> u32 {
    match readers == Readers::Owner && is_in_shared_folder(path) {
        true => 0o600,
        false => 0o644,
    }
}

/// Whether `path` is below a folder that anyone can write to, with no closed folder between them.
fn is_in_shared_folder(path: &Path) -> bool {
    let folder = Path::new(".").join(path.parent().unwrap_or(path));
    let folder = folder.canonicalize().unwrap_or(folder);
    let modes = folder
        .ancestors()
        .flat_map(fs::metadata)
        .map(|each| each.mode());
    modes
        .take_while(|mode| mode & OTHERS_ENTER != 0)
        .any(|mode| mode & OTHERS_WRITE != 0)
}

fn is_ours(found: &Metadata) -> bool {
    found.uid() == rustix::process::geteuid().as_raw()
}

/// Where `path` leads, whether or not anything is there. Refuses a link or a pipe that another user
/// has put in a shared folder.
pub fn follow_own_links(path: &Path) -> io::Result<PathBuf> {
    let (mut reached, mut rest, mut links) = (PathBuf::new(), std::path::absolute(path)?, 0);
    loop {
        let mut parts = rest.components();
        let Some(part) = parts.next() else {
            return Ok(reached);
        };
        let (next, mut after) = (reached.join(part), parts.as_path().to_owned());
        match fs::symlink_metadata(&next) {
            Ok(_) if part == Component::ParentDir => _ = reached.pop(),
            Ok(found) if !found.is_file() && !found.is_dir() && is_planted(&found, &reached) => {
                let kind = if found.is_symlink() { "link" } else { "pipe" };
                let problem = format!("{} is another user's {kind}", next.display());
                return Err(io::Error::new(io::ErrorKind::PermissionDenied, problem));
            }
            Ok(found) if found.is_symlink() => {
                links += 1;
                if links > MOST_LINKS {
                    return Err(rustix::io::Errno::LOOP.into());
                }
                let mut target = fs::read_link(&next)?;
                target.extend(&after);
                after = target;
            }
            _ => reached = next,
        }
        rest = after;
    }
}

fn is_planted(found: &Metadata, folder: &Path) -> bool {
    let is_open =
        |folder: Metadata| folder.mode() & OTHERS_WRITE != 0 && folder.uid() != found.uid();
    !is_ours(found) && found.uid() != 0 && fs::metadata(folder).is_ok_and(is_open)
}

/// Whether both are one regular file, by any of its names.
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    let identity = |path| {
        let found = fs::metadata(path).ok().filter(Metadata::is_file)?;
        Some((found.dev(), found.ino()))
    };
    identity(a).is_some_and(|a| identity(b) == Some(a))
}
