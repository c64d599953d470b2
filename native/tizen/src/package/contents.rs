//! Reading a package's files, and why they may be of no use.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use gctest_remote::APP_ID;
use zip::ZipArchive;

pub(super) const MANIFEST: &str = "tizen-manifest.xml";
const MAX_BYTES: u64 = 256 << 20;

/// Contents by path inside the package.
pub(super) type Files = BTreeMap<String, Vec<u8>>;

#[derive(Debug, thiserror::Error)]
#[error("cannot use {} as the app's package: {cause}", path.display())]
pub struct PackageError {
    path: PathBuf,
    cause: Cause,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Cause {
    #[error(transparent)]
    Unreadable(#[from] io::Error),
    #[error("it is not a tpk, or it is damaged ({0})")]
    NotZip(#[from] zip::result::ZipError),
    #[error("it holds more than {} MiB unpacked, the limit", MAX_BYTES >> 20)]
    TooLarge,
    #[error("it has no {0}")]
    Lacks(&'static str),
    #[error("its {MANIFEST} is malformed ({0})")]
    Manifest(#[from] quick_xml::DeError),
    #[error("it holds the app {0:?}, not {APP_ID}\n  name your own app with --app")]
    OtherApp(String),
    #[error("it holds {0}, which would hide the device's own assembly; remove that file")]
    PlatformAssembly(String),
    #[error("its {0} {1}\n  use a released tpk, or build one with scripts/dist")]
    Library(String, String),
    /// Why the user's app cannot be wrapped.
    #[error("{0}")]
    Unfit(String),
}

impl Cause {
    pub fn of(self, path: &Path) -> PackageError {
        PackageError {
            path: path.into(),
            cause: self,
        }
    }
}

pub(super) fn read(path: &Path) -> Result<Files, Cause> {
    if path.is_dir() {
        read_folder(path)
    } else {
        read_zip(path)
    }
}

fn read_folder(folder: &Path) -> Result<Files, Cause> {
    // Before the walk, since the wrong folder may be huge.
    if !folder.join(MANIFEST).is_file() {
        return Err(Cause::Lacks(MANIFEST));
    }
    let (mut files, mut room) = (Files::new(), MAX_BYTES);
    for entry in walkdir::WalkDir::new(folder).follow_links(true) {
        let entry = entry.map_err(io::Error::from)?;
        if let (true, Ok(name)) = (
            entry.file_type().is_file(),
            entry.path().strip_prefix(folder),
        ) {
            let bytes = read_within(File::open(entry.path())?, &mut room)?;
            let parts = Vec::from_iter(name.iter().map(|part| part.to_string_lossy()));
            files.insert(parts.join("/"), bytes);
        }
    }
    Ok(files)
}

fn read_zip(path: &Path) -> Result<Files, Cause> {
    // Opening a pipe would wait for a writer.
    if !std::fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a regular file").into());
    }
    let mut zip = ZipArchive::new(File::open(path)?)?;
    let (mut files, mut room) = (Files::new(), MAX_BYTES);
    for index in 0..zip.len() {
        let entry = zip.by_index(index)?;
        if !entry.is_dir() {
            files.insert(entry.name()?.into(), read_within(entry, &mut room)?);
        }
    }
    Ok(files)
}

fn read_within(source: impl Read, room: &mut u64) -> Result<Vec<u8>, Cause> {
    let mut bytes = Vec::new();
    let length = source.take(*room + 1).read_to_end(&mut bytes)?;
    *room = room.checked_sub(length as u64).ok_or(Cause::TooLarge)?;
    Ok(bytes)
}
