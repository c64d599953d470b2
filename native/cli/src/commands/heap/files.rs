//! The files that `heap` and `leaks` read and write.

use std::fs;
use std::path::{Path, PathBuf};

use chrono::Local;
use gctest_files::Readers;
use gctest_heap::{Naming, Snapshot, formats};
use gctest_program::Failure;
use itertools::Itertools;

use crate::output_file::Content;

/// Gives `found` each snapshot of a file: an archive may hold several.
pub fn each(
    path: &Path,
    naming: &mut Naming,
    mut found: impl FnMut(Snapshot) -> Result<(), &'static str>,
) -> Result<(), Failure> {
    let name = path.display();
    let read = gctest_input::each(path, |input| {
        let member = input
            .member
            .as_ref()
            .map(|member| format!("{member} in "))
            .unwrap_or_default();
        let mut snapshot =
            formats::read(input).map_err(|error| format!("cannot read {member}{name}: {error}"))?;
        naming.name(&mut snapshot.graph);
        found(snapshot).map_err(|problem| format!("cannot use {member}{name}: {problem}"))
    });
    let read = read.map_err(|error| Failure::bad_input(format!("cannot read {name}: {error}")))?;
    read.into_iter()
        .collect::<Result<_, _>>()
        .map_err(Failure::bad_input)
}

/// The files, and those in the folders. Names that differ only in a number go by that number, as a shell's `*` does not.
pub fn in_order(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Failure> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        // A folder may hold each snapshot in two formats.
        let of_kind = |&kind| gctest_input::files_in(path, &[kind]).ok();
        let found = formats::KINDS
            .iter()
            .filter_map(of_kind)
            .rev()
            .max_by_key(Vec::len);
        let none = || {
            Failure::bad_input(format!(
                "{} holds no .gcheap, .gcdump or .nettrace file",
                path.display()
            ))
        };
        files.extend(found.filter(|found| !found.is_empty()).ok_or_else(none)?);
    }
    let pattern = |path: &PathBuf| {
        path.to_string_lossy()
            .replace(|letter: char| letter.is_ascii_digit(), "")
    };
    if files.is_sorted() && files.iter().map(pattern).all_equal() {
        files.sort_by_cached_key(|path| {
            let name = path.to_string_lossy();
            let numbers = name
                .split(|letter: char| !letter.is_ascii_digit())
                .filter(|digits| !digits.is_empty());
            numbers
                .map(|digits| digits.parse().unwrap_or(u128::MAX))
                .collect::<Vec<_>>()
        });
    }
    Ok(files)
}

/// A name in `out` that no other run has, such as `heap-20260131-120000-5e87d47f`.
pub fn fresh_name(out: &Path, command: &str) -> PathBuf {
    out.join(format!(
        "{command}-{}-{:08x}",
        Local::now().format("%Y%m%d-%H%M%S"),
        fastrand::u32(..)
    ))
}

pub fn save(snapshot: &Snapshot, path: &Path) -> Result<(), String> {
    let made = path.parent().map_or(Ok(()), fs::create_dir_all);
    made.and_then(|()| {
        gctest_files::replace_for(path, Readers::Owner, |file| {
            formats::saved::write(snapshot, file)
        })
    })
    .map_err(|error| format!("the snapshot was not saved as {}: {error}", path.display()))
}

/// A word of digits is a process. A file of such a name is `./4242`.
pub fn pid_in(word: &Path) -> Option<u32> {
    word.to_str()
        .filter(|word| !word.starts_with('+'))?
        .parse()
        .ok()
}

/// Each file of `-o` with its format, if all can be written.
pub fn formats_of<Format: Copy>(
    paths: &[PathBuf],
    formats: &[(&str, Format)],
    content: fn(Format) -> Content,
) -> Result<Vec<(PathBuf, Format)>, Failure> {
    let format_of = |path: &PathBuf| {
        let ending = path.extension().unwrap_or_default();
        let is_it = |(known, _): &&(&str, Format)| ending.eq_ignore_ascii_case(known);
        let Some(&(_, format)) = formats.iter().find(is_it) else {
            let (path, endings) = (path.display(), formats.iter().map(|of| of.0).join(", ."));
            return Err(Failure::bad_input(format!(
                "{path} must end in one of .{endings}, which gives its format"
            )));
        };
        // Snapshots take long and stop the program, so a slip must show before them.
        if let Some(folder) = path
            .parent()
            .filter(|folder| *folder != Path::new("") && !folder.is_dir())
        {
            return Err(Failure::bad_input(format!(
                "cannot write {}: there is no folder {}",
                path.display(),
                folder.display()
            )));
        }
        content(format).check(path).map(|()| (path.clone(), format))
    };
    paths.iter().map(format_of).collect()
}
