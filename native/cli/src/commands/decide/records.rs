//! Records named on the command line. A file that is no record is refused, never skipped.

use std::fs;
use std::path::{Path, PathBuf};

use gctest_analysis::Launch;
use gctest_record::Record;

use super::folder;
use crate::exit::Failure;

/// The launches in a file, or in a folder's `*.json`. Never empty.
pub fn load(path: &Path) -> Result<Vec<Launch>, Failure> {
    if !path.is_dir() {
        return load_files(&[path.to_owned()]);
    }
    let files = files_in(path)?;
    if files.is_empty() {
        let advice = if folder::holds_study(path) {
            "name two of the folders inside it, or give it alone to `gctest report`"
        } else {
            "`gctest run --out DIR` writes them"
        };
        return Err(Failure::bad_input(format!(
            "{} holds no records (*.json); {advice}",
            path.display()
        )));
    }
    load_files(&files)
}

/// What a shell's `*.json` would give, in any letter case.
pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>, Failure> {
    let entries = fs::read_dir(folder).and_then(|entries| entries.collect::<Result<Vec<_>, _>>());
    let entries = entries.map_err(|error| {
        Failure::bad_input(format!("{} cannot be read: {error}", folder.display()))
    })?;
    let is_record = |entry: &&fs::DirEntry| {
        let name = entry.file_name().to_string_lossy().to_lowercase();
        name.ends_with(".json") && !name.starts_with('.')
    };
    let mut files: Vec<_> = entries
        .iter()
        .filter(is_record)
        .map(fs::DirEntry::path)
        .collect();
    files.sort();
    Ok(files)
}

/// Fails with every file that is at fault, so that one round of repairs is enough.
pub fn load_files(files: &[PathBuf]) -> Result<Vec<Launch>, Failure> {
    let (mut launches, mut faults) = (Vec::new(), Vec::new());
    for file in files {
        let name = file.display();
        match Record::load(file) {
            Ok(records) => {
                let several = records.len() > 1;
                launches.extend(
                    records
                        .into_iter()
                        .enumerate()
                        .map(|(index, record)| Launch {
                            name: if several {
                                format!("{name}[{index}]")
                            } else {
                                name.to_string()
                            },
                            record,
                        }),
                );
            }
            Err(error) => faults.push(format!("{name} {error}")),
        }
    }
    if faults.is_empty() {
        Ok(launches)
    } else {
        Err(Failure::bad_input(faults.join("\n       ")))
    }
}
