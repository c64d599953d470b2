//! How gctest treats every file: no read is unbounded, and no write leaves half a file.
//!
//! An error's text follows the file's name, which the caller adds.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Read};
use std::path::{Path, PathBuf};

pub use gctest_system::draft::Readers;
use gctest_system::draft::{Draft, follow_own_links};
pub use gctest_system::file::open;

/// A record can have a hundred megabytes, and each write costs a system call.
const WRITE_BYTES: usize = 128 << 10;

/// Refuses a file of more than `most_mib`, with [`ErrorKind::FileTooLarge`].
pub fn read(path: &Path, most_mib: u64) -> io::Result<Vec<u8>> {
    let (file, most) = (open(path)?, most_mib << 20);
    let mut bytes = Vec::new();
    // A pipe or a device has no length to check beforehand.
    if fs::metadata(path)?.len() > most
        || file.take(most + 1).read_to_end(&mut bytes)? as u64 > most
    {
        let problem = format!("it is larger than {most_mib} MiB, the limit");
        return Err(io::Error::new(ErrorKind::FileTooLarge, problem));
    }
    Ok(bytes)
}

/// From UTF-8, or UTF-16 with a byte order mark.
pub fn text(bytes: &[u8]) -> io::Result<Cow<'_, str>> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) if !text.contains('\0') => Ok(text),
        _ => Err(io::Error::new(
            ErrorKind::InvalidData,
            "the text is not UTF-8, nor UTF-16 with a byte order mark; save it as UTF-8",
        )),
    }
}

pub fn read_text(path: &Path, most_mib: u64) -> io::Result<String> {
    Ok(text(&read(path, most_mib)?)?.into_owned())
}

/// Writes a hidden draft and renames it. That is atomic and follows no link, so it is safe in a shared folder.
/// A file that was there keeps its mode.
pub fn replace(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
) -> io::Result<()> {
    replace_for(path, Readers::Anyone, write)
}

/// As [`replace_for`], at a path that the user named: a link is followed, unless another user planted it.
pub fn replace_named(
    path: &Path,
    readers: Readers,
    write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
) -> io::Result<()> {
    replace_for(&follow_own_links(path)?, readers, write)
}

/// As [`replace`]. What concerns a user's own program is for [`Readers::Owner`].
pub fn replace_for(
    path: &Path,
    readers: Readers,
    write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
) -> io::Result<()> {
    // Or root would replace /dev/null.
    if fs::symlink_metadata(path).is_ok_and(|found| !found.is_file() && !found.is_symlink()) {
        return Err(io::Error::other("it is not a regular file"));
    }
    let draft = Draft::of(path, readers)?;
    let mut writer = BufWriter::with_capacity(WRITE_BYTES, draft.file());
    write(&mut writer)?;
    writer.into_inner()?;
    draft.replace(path)
}

/// What a shell's `*.json` would give, in any letter case, but for the traces that `gctest report` writes.
pub fn json_files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    files_ending_in(folder, ".json")
}

/// As [`json_files`], for another lower-case `suffix`.
pub fn files_ending_in(folder: &Path, suffix: &str) -> io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_lowercase();
        let is_export = name.ends_with(".trace.json") || name.ends_with(".speedscope.json");
        if name.ends_with(suffix) && !is_export && !name.starts_with('.') {
            paths.push(entry.path());
        }
    }
    paths.sort();
    Ok(paths)
}
