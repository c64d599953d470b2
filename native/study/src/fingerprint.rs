//! The files that a study's launches depend on, to tell when its program is no longer the same.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::env;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf, is_separator};
use std::time::SystemTime;

use gctest_program::{Configuration, Subject, dotnet};
use gctest_record::secrets::mask_variable;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::layout::holds_study;
use crate::seal;

const SCRIPTS: [&str; 7] = [".sh", ".ps1", ".py", ".cmd", ".bat", ".fsx", ".csx"];
const BESIDE_AN_ASSEMBLY: [&str; 5] = [".dll", ".so", ".exe", ".deps.json", ".runtimeconfig.json"];
/// Plug-ins and native libraries, in the folders below an assembly's.
const BELOW_AN_ASSEMBLY: [&str; 2] = [".dll", ".so"];
/// The variables of the runtime, of its hosts and of the C library start so, in upper case.
const RUNTIME_VARIABLES: [&str; 7] = [
    "DOTNET_",
    "COMPLUS_",
    "CORECLR_",
    "ASPNETCORE_",
    "MALLOC_",
    "GLIBC_",
    "LD_",
];
/// A shell sets these anew, whatever the user does.
const SHELL_VARIABLES: [&str; 3] = ["_", "OLDPWD", "SHLVL"];
const SOURCES: [&str; 6] = [".cs", ".fs", ".vb", "proj", ".props", ".targets"];
const LONGEST_SCRIPT_MIB: u64 = 1;
/// A search for sources looks at no more entries than this.
const MOST_ENTRIES: usize = 100_000;
/// The same for a folder of data or of plug-ins.
const MOST_DATA_ENTRIES: usize = 5_000;
/// A larger assembly is searched for the names of variables only this far.
const MOST_SEARCHED_BYTES: u64 = 32 << 20;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Fingerprint {
    /// Those that launches turned out to run, whatever script started them.
    pub assemblies: BTreeSet<String>,
    files: BTreeMap<String, Stamp>,
    /// A hash of each inherited variable that the program may read, by name. Older plans have none.
    #[serde(default)]
    variables: Option<BTreeMap<String, String>>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Stamp {
    part: Part,
    bytes: u64,
    modified: SystemTime,
    /// Only of code, which a build may write again without changing it.
    sha256: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Part {
    Code,
    Runtime,
    /// Any other file that the command names. It may be an output, so it may come and go.
    Data,
}

impl Fingerprint {
    /// The files as they are now. With `trusting`, one with the size and time that we know is not read again.
    pub fn renewed<'a>(
        &self,
        cells: impl Iterator<Item = &'a Configuration>,
        trusting: bool,
    ) -> Self {
        let mut found = Found::default();
        let cells = Vec::from_iter(cells);
        cells.iter().for_each(|cell| found.configuration(cell));
        self.assemblies
            .iter()
            .for_each(|path| found.file(path.as_ref()));
        let stamp = |(path, part): (PathBuf, Part)| {
            let (name, metadata) = (path.to_str()?.to_owned(), fs::metadata(&path).ok()?);
            let (bytes, modified) = (metadata.len(), metadata.modified().ok()?);
            let sha256 = match self.files.get(&name) {
                _ if part != Part::Code => None,
                Some(known) if trusting && (known.bytes, known.modified) == (bytes, modified) => {
                    known.sha256.clone()
                }
                _ => digest(&path).ok(),
            };
            Some((
                name,
                Stamp {
                    part,
                    bytes,
                    modified,
                    sha256,
                },
            ))
        };
        Self {
            assemblies: self.assemblies.clone(),
            variables: Some(self.variables_read(&cells, &found.words)),
            files: found.files.into_iter().filter_map(stamp).collect(),
        }
    }

    /// Those of the runtime and of .NET's configuration, and those that a script or an entry assembly names.
    /// The rest differ from one terminal or CI job to the next, which must not cost a study its launches.
    fn variables_read(
        &self,
        cells: &[&Configuration],
        words: &BTreeSet<String>,
    ) -> BTreeMap<String, String> {
        let mut code = Vec::new();
        for path in self.assemblies.iter().map(Path::new) {
            let beside = File::open(path.with_added_extension("dll"));
            let file = beside.or_else(|_| File::open(path));
            let _ = file.and_then(|file| file.take(MOST_SEARCHED_BYTES).read_to_end(&mut code));
        }
        let code = String::from_utf8_lossy(&code);
        let is_read = |name: &str| {
            // An assembly holds a string in UTF-16, after its length.
            let length = char::from((name.len() * 2 + 1) as u8);
            let text = name.chars().flat_map(|letter| [letter, '\0']);
            let literal = String::from_iter([length].into_iter().chain(text));
            let upper = name.to_uppercase();
            RUNTIME_VARIABLES
                .iter()
                .any(|start| upper.starts_with(start))
                || name.trim_start_matches('_').contains("__")
                || words.contains(name)
                || code.contains(&literal)
        };
        let mut inherited = BTreeMap::new();
        for cell in cells {
            inherited.extend(cell.conditions.inherited_variables());
        }
        inherited.retain(|name, _| !SHELL_VARIABLES.contains(&name.as_str()) && is_read(name));
        for (name, value) in &mut inherited {
            // A seal needs this user's key, so it is kept for secrets.
            *value = match mask_variable(name, value) == *value {
                true => hex::encode(Sha256::digest(&value)),
                false => seal::of(value.as_bytes()),
            };
        }
        inherited
    }

    /// A variable that is set otherwise than it was for `earlier`.
    pub fn changed_variable<'a>(&'a self, earlier: &'a Self) -> Option<&'a str> {
        let (now, then) = (self.variables.as_ref()?, earlier.variables.as_ref()?);
        let mut names = now.keys().chain(then.keys());
        Some(names.find(|&name| now.get(name) != then.get(name))?)
    }

    /// The files that differ from `earlier`, each with whether it is part of the program itself.
    pub fn changes_since<'a>(&'a self, earlier: &'a Self) -> impl Iterator<Item = (&'a str, bool)> {
        let gone = earlier
            .files
            .iter()
            .filter(|(name, _)| !self.files.contains_key(*name));
        self.files.iter().chain(gone).filter_map(|(name, stamp)| {
            let differs = match (self.files.get(name), earlier.files.get(name)) {
                (Some(now), Some(then)) if now.sha256.is_some() => now.sha256 != then.sha256,
                (Some(now), Some(then)) => now != then,
                _ => stamp.part != Part::Data,
            };
            differs.then_some((name.as_str(), stamp.part != Part::Data))
        })
    }

    /// For a folder of gctest 0.1, which kept no fingerprint: a part of the program that is newer than `time`.
    pub fn newer_than(&self, time: SystemTime) -> Option<&str> {
        let mut files = self.files.iter();
        Some(
            files
                .find(|(_, stamp)| stamp.part != Part::Data && stamp.modified > time)?
                .0,
        )
    }
}

fn digest(path: &Path) -> io::Result<String> {
    let (mut file, mut hasher, mut buffer) = (File::open(path)?, Sha256::new(), vec![0; 1 << 18]);
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hex::encode(hasher.finalize())),
            count => hasher.update(&buffer[..count]),
        }
    }
}

fn ends_in(path: &Path, endings: &[&str]) -> bool {
    let name = path.to_string_lossy().to_lowercase();
    endings.iter().any(|ending| name.ends_with(ending))
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(Path::new(".").join(folder))
        .into_iter()
        .flatten();
    entries.flatten().map(|entry| entry.path())
}

/// The files in `folder` and below it, among its first `most` entries, but for hidden and `skipped` folders.
fn files_below(folder: &Path, most: usize, skipped: &[&str]) -> Vec<PathBuf> {
    let (mut due, mut files) = (VecDeque::from_iter(entries(folder)), Vec::new());
    for _ in 0..most {
        let Some(path) = due.pop_front() else { break };
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_skipped = name.starts_with('.') || skipped.contains(&&*name);
        if path.is_file() {
            files.push(path);
        } else if !path.is_symlink() && !is_skipped && !holds_study(&path) {
            due.extend(entries(&path));
        }
    }
    files
}

#[derive(Default)]
struct Found {
    /// Paths stay as they were typed, so that a link that now leads elsewhere is a change.
    files: BTreeMap<PathBuf, Part>,
    /// Each that follows a `$` in the command or a script.
    words: BTreeSet<String>,
}

impl Found {
    fn configuration(&mut self, configuration: &Configuration) {
        let chosen = configuration.conditions.dotnet.clone();
        if let Some(program) = chosen.or_else(|| dotnet::installed().next()) {
            self.file(&program);
        }
        if let Subject::Program(program) = &configuration.subject {
            if let Some(Ok(first)) = program.command.first().map(which::which) {
                self.file(&first);
            }
            program
                .command
                .iter()
                .for_each(|word| self.file(word.as_ref()));
            self.text(&program.command.join(" "), Path::new(""));
            for word in &program.command {
                let value = word.split_once('=').map_or(&**word, |(_, value)| value);
                self.data_folder(value.as_ref());
            }
            // By its content, as code is: launches that read other input are of other work.
            self.files
                .extend(gctest_program::input_file().map(|path| (path, Part::Code)));
            if let Some(load) = &program.service.load {
                self.text(load, Path::new(""));
            }
        }
    }

    /// Each file that a command line or a script names, from our folder or from the script's own.
    fn text(&mut self, text: &str, folder: &Path) {
        let names = text.split('$').skip(1).filter_map(|rest| {
            let mut parts = rest
                .trim_start_matches('{')
                .split(|c: char| !c.is_alphanumeric() && c != '_');
            parts.next().map(String::from)
        });
        self.words.extend(names);
        let words = text.split(|c: char| c.is_whitespace() || "\"'`;|&()<>{}=,".contains(c));
        let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
        for word in BTreeSet::from_iter(&words) {
            self.file(word.as_ref());
            // As in `$here/app.dll`, or `%~dp0app.dll` in a batch file.
            let tail = word
                .split_once(is_separator)
                .filter(|_| word.starts_with(['$', '/']))
                .or_else(|| word.split_once("%~dp0"));
            self.file(&folder.join(tail.map_or(*word, |(_, tail)| tail)));
            if matches!(*word, "dotnet" | "dotnet.exe")
                && let Ok(program) = which::which(word)
            {
                self.file(&program);
            }
        }
        // `dotnet run` builds first, so its sources change before its assembly does.
        if words
            .windows(2)
            .any(|pair| pair[0].trim_end_matches(".exe").ends_with("dotnet") && pair[1] == "run")
        {
            let named = words
                .windows(2)
                .find(|pair| pair[0] == "--project")
                .map(|pair| Path::new(pair[1]));
            let project = named.map(|path| {
                if path.is_file() {
                    path.parent().unwrap_or(path)
                } else {
                    path
                }
            });
            project
                .into_iter()
                .chain([Path::new("")])
                .for_each(|folder| self.sources(folder));
        }
    }

    fn file(&mut self, path: &Path) {
        let has_content = |found: fs::Metadata| found.is_file() && found.len() > 0;
        if self.files.contains_key(path) || !fs::metadata(path).is_ok_and(has_content) {
            return;
        }
        let (mut start, folder) = ([0; 4], path.parent().unwrap_or(path));
        let _ = File::open(path).and_then(|mut file| file.read_exact(&mut start));
        let is_script = start.starts_with(b"#!") || ends_in(path, &SCRIPTS);
        let is_binary = start == *b"\x7fELF" || ends_in(path, &[".dll", ".exe"]);
        let part = if is_script || is_binary {
            Part::Code
        } else {
            Part::Data
        };
        self.files.insert(path.into(), part);
        if is_script {
            let text = gctest_files::read_text(path, LONGEST_SCRIPT_MIB).unwrap_or_default();
            // A script that names itself through a link, or through `..`, would never end.
            let home = fs::canonicalize(Path::new(".").join(folder)).unwrap_or_default();
            self.text(&text, &home);
        } else if is_binary && path.file_stem().is_some_and(|stem| stem == "dotnet") {
            self.runtimes(path);
        } else if ends_in(path, &[".dll", ".exe"]) || path.with_added_extension("dll").is_file() {
            let is_settings = |file: &Path| {
                let name = file.file_name().unwrap_or_default().to_string_lossy();
                name.to_lowercase().starts_with("appsettings.") && ends_in(file, &[".json"])
            };
            let beside = entries(folder)
                .filter(|other| ends_in(other, &BESIDE_AN_ASSEMBLY) || is_settings(other));
            self.files.extend(
                beside
                    .filter(|other| other.is_file())
                    .map(|other| (other, Part::Code)),
            );
            // They may be another program's, so a change does not stop a study that is under way.
            let below = files_below(folder, MOST_DATA_ENTRIES, &["obj"]).into_iter();
            self.data(below.filter(|file| ends_in(file, &BELOW_AN_ASSEMBLY)));
        }
    }

    /// Our own folder and the temporary one hold much that is not the program's, such as our log.
    fn data_folder(&mut self, folder: &Path) {
        let shared = [Path::new("."), &env::temp_dir()].map(fs::canonicalize);
        let is_own = |whole: PathBuf| !shared.iter().flatten().any(|one| one.starts_with(&whole));
        if fs::canonicalize(folder).is_ok_and(is_own) {
            self.data(files_below(folder, MOST_DATA_ENTRIES, &[]));
        }
    }

    fn data(&mut self, files: impl IntoIterator<Item = PathBuf>) {
        for file in files {
            self.files.entry(file).or_insert(Part::Data);
        }
    }

    /// Every version counts, since a new one may be the one that the program rolls forward to.
    fn runtimes(&mut self, dotnet: &Path) {
        let shared = fs::canonicalize(dotnet)
            .unwrap_or_default()
            .with_file_name("shared");
        let files = entries(&shared)
            .flat_map(|one| entries(&one))
            .flat_map(|one| entries(&one));
        let telling = [
            "clr.so",
            "clr.dll",
            "clrgc.so",
            "clrjit.so",
            "clrgc.dll",
            "clrjit.dll",
            "corelib.dll",
            ".deps.json",
        ];
        self.files.extend(
            files
                .filter(|file| ends_in(file, &telling))
                .map(|file| (file, Part::Runtime)),
        );
    }

    fn sources(&mut self, folder: &Path) {
        let files = files_below(folder, MOST_ENTRIES, &["bin", "obj"]).into_iter();
        let sources = files.filter(|file| ends_in(file, &SOURCES));
        self.files.extend(sources.map(|file| (file, Part::Code)));
    }
}

#[cfg(test)]
mod tests {
    use gctest_program::{Conditions, Program};

    use super::*;

    #[test]
    fn scripts_assemblies_runtimes_sources_and_inputs_all_count() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        let write = |name: &str, text: &str| {
            fs::create_dir_all(path(name).parent().unwrap()).unwrap();
            fs::write(path(name), text).unwrap();
        };
        let parts = [
            "inner.sh",
            "bin/Library.dll",
            "bin/app.runtimeconfig.json",
            "net/shared/App/8/libcoreclr.so",
            "src/Main.cs",
            "input.txt",
            "bin/appsettings.Production.json",
            "bin/plugins/Plugin.dll",
            "corpus/a/page.md",
        ];
        let others = ["bin/app.log", "src/obj/Made.cs"];
        for name in parts.iter().chain(&others).chain(&["bin/app.dll"]) {
            write(name, "old");
        }
        write("net/dotnet", "\x7fELF");
        let project = path("src").display().to_string();
        write(
            "run.sh",
            &format!(
                ". ./inner.sh; \"$(dirname $0)\"/net/dotnet $here/bin/app.dll <input.txt run.sh; dotnet run --project {project}"
            ),
        );
        let configuration = Configuration {
            subject: Subject::Program(Program {
                command: vec![
                    path("run.sh").display().to_string(),
                    format!("--in={}", path("corpus").display()),
                ],
                ..Program::default()
            }),
            conditions: Conditions {
                dotnet: Some(path("net/dotnet")),
                ..Conditions::default()
            },
        };
        let mut known = Fingerprint::default().renewed([&configuration].into_iter(), false);
        for name in parts
            .iter()
            .chain(&others)
            .chain(&["net/shared/App/9/libcoreclr.so"])
        {
            write(name, "newer");
            let now = known.renewed([&configuration].into_iter(), true);
            let changed = now
                .changes_since(&known)
                .any(|(file, _)| file.ends_with(name));
            assert_eq!(changed, !others.contains(name), "{name}");
            known = now;
        }
    }
}
