//! A file that the user names for a result. It never takes the place of an input.

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use gctest_files::Readers;
use gctest_input::Kind;
use gctest_program::Failure;
use gctest_system::draft::{follow_own_links, is_same_file};

use crate::output;

/// What a file holds, where replacing it with anything else would be a slip.
#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    Record,
    Trace,
    Recording,
    Snapshot,
    Plan,
    Profile,
    Program,
    Archive,
    Report,
}

impl Content {
    fn of(path: &Path) -> io::Result<Self> {
        let mut head = Vec::new();
        fs::File::open(path)?.take(4096).read_to_end(&mut head)?;
        // Without its zeros, UTF-16 reads as UTF-8 does.
        head.retain(|&byte| byte != 0);
        let text = String::from_utf8_lossy(&head);
        let text = text
            .trim_start_matches(['\u{feff}', '\u{fffd}'])
            .trim_start();
        let is_export = text.contains("\"traceEvents\"") || text.contains("speedscope.app");
        let starts = |marks: &[&str]| marks.iter().any(|mark| text.starts_with(mark));
        if starts(&["PK\x03\x04"]) {
            return Ok(Self::Archive);
        }
        Ok(match gctest_input::each(path, |input| input.kind)?[0] {
            Kind::Record if text.contains("\"cells\":") => Self::Plan,
            Kind::Record if starts(&["{\"", "{\n", "{\r", "[{", "[\n", "[\r"]) && !is_export => {
                Self::Record
            }
            Kind::Trace | Kind::Netperf => Self::Trace,
            Kind::Recording => Self::Recording,
            Kind::Snapshot | Kind::GcDump => Self::Snapshot,
            _ if starts(&["MZ", "\x7fELF", "#!"]) => Self::Program,
            _ if starts(&["<"]) && text.to_lowercase().contains("<profile") => Self::Profile,
            _ => Self::Report,
        })
    }

    fn name(self) -> &'static str {
        match self {
            Self::Record => "a record or other JSON",
            Self::Trace => "a trace",
            Self::Recording => "an app's recording",
            Self::Snapshot => "a heap snapshot",
            Self::Plan => "a study's plan",
            Self::Profile => "a profile",
            Self::Program => "a program",
            Self::Archive => "an archive",
            Self::Report => "a report",
        }
    }

    /// Refuses `path` for this content if the file there is an input, or another kind of data.
    pub fn check(self, path: &Path) -> Result<(), Failure> {
        let refuse = |problem: String| Err(cannot_write(path, problem));
        follow_own_links(path).map_err(|error| cannot_write(path, error))?;
        if !fs::metadata(path).is_ok_and(|found| found.is_file() && found.len() > 0) {
            return Ok(());
        }
        let is_it = |other: &PathBuf| is_same_file(path, other);
        // Every input is named on the command line, or is in a folder and known by its content.
        let named = named_files().filter(is_it).count();
        if named > usize::from(named_files().any(|other| other == path)) {
            return refuse("it is also an input of this command; choose another file".into());
        }
        match Self::of(path) {
            Ok(found) if found != self && found != Self::Report => refuse(format!(
                "it holds {}, which would be lost; choose another file",
                found.name()
            )),
            _ => Ok(()),
        }
    }

    /// Checks `path`, replaces it whole or not at all, and says so.
    pub fn save(self, path: &Path, contents: &[u8]) -> Result<(), Failure> {
        self.check(path)?;
        // Only a profile says nothing of the user's program.
        let readers = match self {
            Self::Profile => Readers::Anyone,
            _ => Readers::Owner,
        };
        let written = match fs::metadata(path) {
            // A pipe or /dev/stdout is written to.
            Ok(found) if !found.is_file() => fs::write(path, contents),
            _ => gctest_files::replace_named(path, readers, |file| file.write_all(contents)),
        };
        written.map_err(|error| cannot_write(path, error))?;
        output::note(format_args!("saved {}", path.display()));
        Ok(())
    }
}

/// What each argument would name as a file, and standard input.
fn named_files() -> impl Iterator<Item = PathBuf> {
    // After the program's own name comes the command's.
    let files = crate::args::arguments().skip(2).map(|word| {
        let option = word.to_str().filter(|word| word.starts_with('-'));
        let value = option.and_then(|word| Some(word.split_once('=')?.1));
        value
            .or(option.and_then(|word| word.strip_prefix("-o")))
            .map_or(PathBuf::from(&word), PathBuf::from)
    });
    files.chain([gctest_system::file::STANDARD_INPUT.into()])
}

fn cannot_write(path: &Path, problem: impl std::fmt::Display) -> Failure {
    Failure::bad_input(format!("cannot write {}: {problem}", path.display()))
}
