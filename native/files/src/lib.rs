//! How gctest treats every file: no read is unbounded, and no write leaves half a file.
//!
//! An error's text follows the file's name, which the caller adds.

use std::borrow::Cow;
use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Cursor, ErrorKind, Read};
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};

/// How long a pipe may be without a writer.
const PIPE_TIMEOUT: Timespec = Timespec {
    tv_sec: 2,
    tv_nsec: 0,
};

/// As [`File::open`], which would wait for good on a named pipe that nothing writes to.
pub fn open(path: &Path) -> io::Result<impl Read + use<>> {
    let flags = OFlags::RDONLY | OFlags::CLOEXEC;
    let mut file = File::from(rustix::fs::open(
        path,
        flags | OFlags::NONBLOCK,
        Mode::empty(),
    )?);
    let mut first = Vec::new();
    let is_pipe = file.metadata()?.file_type().is_fifo();
    if is_pipe {
        poll(
            &mut [PollFd::new(&file, PollFlags::IN)],
            Some(&PIPE_TIMEOUT),
        )?;
    }
    rustix::fs::fcntl_setfl(&file, flags)?;
    // With no writer, a read ends at once. With a slow one, it waits.
    if is_pipe && (&mut file).take(1).read_to_end(&mut first)? == 0 {
        return Err(io::Error::other("it is a pipe that nothing writes to"));
    }
    Ok(Cursor::new(first).chain(file))
}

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
pub fn replace(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
) -> io::Result<()> {
    // Or root would replace /dev/null.
    if fs::symlink_metadata(path).is_ok_and(|found| !found.is_file() && !found.is_symlink()) {
        return Err(io::Error::other("it is not a regular file"));
    }
    let draft = tempfile::Builder::new()
        .prefix(".gctest-")
        .suffix(".part")
        .permissions(Permissions::from_mode(0o644))
        .tempfile_in(path.parent().unwrap_or(path))?;
    let mut writer = BufWriter::new(draft.as_file());
    write(&mut writer)?;
    writer.into_inner()?;
    draft.persist(path)?;
    Ok(())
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
        if name.ends_with(suffix) && !name.ends_with(".trace.json") && !name.starts_with('.') {
            paths.push(entry.path());
        }
    }
    paths.sort();
    Ok(paths)
}
