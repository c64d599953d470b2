//! Records as files.

use std::io::{self, BufReader, Cursor, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use gctest_files::Readers;
use serde::Deserialize;

use crate::{FORMAT, Record};

/// Room for a million collections.
const MAX_FILE_MIB: u64 = 2048;
/// A larger file is parsed as it is read. That is slower, but its text takes more memory than its record.
const MOST_HELD_BYTES: u64 = 64 << 20;

/// Why a file gave no record. The caller adds the file's name.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("cannot be read: {0}")]
    Io(#[from] io::Error),

    #[error("is not a gctest record: {0}")]
    NotARecord(String),
    #[error(
        "is a record of format {0}, but this gctest reads up to format {FORMAT}; use a newer gctest"
    )]
    NewerFormat(u32),
}

impl From<serde_json::Error> for LoadError {
    fn from(error: serde_json::Error) -> Self {
        Self::NotARecord(error.to_string())
    }
}

#[derive(Deserialize)]
#[serde(expecting = "a record")]
struct Version {
    format: u32,
}

impl Record {
    /// Reads a file that holds one record, or an array of them as `run --json` prints.
    pub fn load(path: &Path) -> Result<Vec<Self>, LoadError> {
        Self::read(gctest_files::open(path)?, path.metadata()?.len())
    }

    /// As [`Record::load`], from a source that holds at least `length` bytes.
    pub fn read(source: impl Read, length: u64) -> Result<Vec<Self>, LoadError> {
        let too_large = || {
            let problem = format!("it is larger than {MAX_FILE_MIB} MiB, the limit");
            Err(io::Error::new(ErrorKind::FileTooLarge, problem).into())
        };
        if length > MAX_FILE_MIB << 20 {
            return too_large();
        }
        let (mut source, mut bytes) = (source.take((MAX_FILE_MIB << 20) + 1), Vec::new());
        let is_large = (&mut source)
            .take(MOST_HELD_BYTES)
            .read_to_end(&mut bytes)? as u64
            == MOST_HELD_BYTES;
        let text = bytes
            .strip_prefix("\u{feff}".as_bytes())
            .unwrap_or(&bytes)
            .trim_ascii_start();
        let records = match (text.first().copied(), (bytes.len() - text.len()) as u64) {
            (Some(first @ (b'{' | b'[')), start) if is_large => {
                let mut head = Cursor::new(bytes);
                head.set_position(start);
                let json = BufReader::new(head.chain(&mut source));
                let records = match first {
                    b'[' => serde_json::from_reader(json),
                    _ => serde_json::from_reader(json).map(|one| vec![one]),
                };
                records.map_err(LoadError::from).and_then(Self::accept)
            }
            _ if source.read_to_end(&mut bytes).map(|_| source.limit())? == 0 => {
                return too_large();
            }
            _ => Self::parse(&bytes),
        };
        if source.limit() == 0 {
            too_large()
        } else {
            records
        }
    }

    /// As [`Record::load`], from UTF-8, or UTF-16 with a byte order mark. Gives at least one record.
    pub fn parse(bytes: &[u8]) -> Result<Vec<Self>, LoadError> {
        let text = gctest_files::text(bytes)?;
        let records = one_or_many(&text).or_else(|error| {
            // A newer format may not fit our types.
            check_format(
                one_or_many::<Version>(&text)?
                    .iter()
                    .map(|version| version.format),
            )?;
            Err(LoadError::from(error))
        });
        Self::accept(records?)
    }

    fn accept(mut records: Vec<Self>) -> Result<Vec<Self>, LoadError> {
        check_format(records.iter().map(|record| record.format))?;
        records
            .iter_mut()
            .for_each(|record| _ = record.mask_secrets());
        Ok(records)
    }

    /// Writes `<id>.json` in `folder` atomically, replacing this launch's checkpoint.
    pub fn save_in(&self, folder: &Path) -> io::Result<PathBuf> {
        let path = self.path_in(folder)?;
        // sdb, which is another user, pulls the benchmark's records.
        let readers = self
            .app
            .as_ref()
            .map_or(Readers::Anyone, |_| Readers::Owner);
        gctest_files::replace_for(&path, readers, |file| {
            serde_json::to_writer(&mut *file, &self.masked())?;
            file.write_all(b"\n")
        })?;
        Ok(path)
    }

    /// Where [`Record::save_in`] writes. An id from another machine must not leave the folder.
    pub fn path_in(&self, folder: &Path) -> io::Result<PathBuf> {
        if self.id.is_empty() || self.id.contains(['/', '\\', ':']) {
            let problem = format!("the record's id {:?} is no file name", self.id);
            return Err(io::Error::new(io::ErrorKind::InvalidInput, problem));
        }
        Ok(folder.join(format!("{}.json", self.id)))
    }
}

fn check_format(formats: impl Iterator<Item = u32>) -> Result<(), LoadError> {
    match formats.max() {
        None => Err(LoadError::NotARecord("the array is empty".into())),
        Some(0) => Err(LoadError::NotARecord("there is no format 0".into())),
        Some(format) if format > FORMAT => Err(LoadError::NewerFormat(format)),
        Some(_) => Ok(()),
    }
}

fn one_or_many<'a, T: Deserialize<'a>>(text: &'a str) -> serde_json::Result<Vec<T>> {
    if text.trim_start().starts_with('[') {
        serde_json::from_str(text)
    } else {
        serde_json::from_str(text).map(|one| vec![one])
    }
}
