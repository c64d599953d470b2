//! Records named on the command line. A file that is no record is refused, never skipped.

use std::path::{Path, PathBuf};

use gctest_analysis::Launch;
use gctest_record::Record;

use crate::exit::Failure;

/// The launches in a file, or in a folder's `*.json`. Never empty.
pub fn load(path: &Path) -> Result<Vec<Launch>, Failure> {
    if !path.is_dir() {
        return load_files(&[path.to_owned()]);
    }
    let files = files_in(path)?;
    if files.is_empty() {
        return Err(Failure::bad_input(format!(
            "{} holds no records (*.json); `gctest run --out DIR` writes them, and a sweep has them in its cell-N folders",
            path.display()
        )));
    }
    load_files(&files)
}

pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>, Failure> {
    gctest_files::json_files(folder).map_err(|error| {
        Failure::bad_input(format!("{} cannot be read: {error}", folder.display()))
    })
}

/// The error names every bad file, so that the user can mend them all at once.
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
