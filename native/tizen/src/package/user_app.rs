//! The user's own .NET app, and a copy of its package that starts the recorder first.

use std::path::{Path, PathBuf};

use super::manifest::Application;
use super::{AppId, Cause, Files, MANIFEST, Manifest, Package, PackageError, library_name, read};

const ENTRY: &str = "GcTest.Entry.dll";
const RECORDER: &str = "GcTest.Recorder.dll";
/// Each goes into `bin/`, from this folder of gctest's own package.
const ASSEMBLIES: [(&str, &str); 4] = [
    ("res/recorder", ENTRY),
    ("res/recorder", RECORDER),
    ("bin", "GcTest.Mutator.dll"),
    ("bin", "GcTest.Interop.dll"),
];
/// A string in the entry assembly starts with this, and is filled up with `/` to [`SLOT_UNITS`].
const SLOT: &str = "gctest:exec";
const SLOT_UNITS: usize = 128;

/// Why an app cannot be wrapped, then what to do.
#[derive(Debug, thiserror::Error)]
enum Unfit {
    #[error(
        "it is a web app, which has no .NET heap\n  name a .NET app's tpk; the Web Inspector profiles a web app"
    )]
    Web,
    #[error(
        "its app is of type {0:?}, which has no .NET heap\n  name a tpk whose ui-application has type=\"dotnet\""
    )]
    NotDotnet(String),
    #[error(
        "it has no ui-application, and gctest can start only that\n  \
         in a service, widget or watch face, call Recorder.Start() from the NuGet package GcTest.Recorder"
    )]
    NoUiApplication,
    #[error(
        "it has several UI applications: {0:?}\n  build a package with only the one to measure, or call \
         Recorder.Start() in that one, from the NuGet package GcTest.Recorder"
    )]
    SeveralUiApplications(Vec<String>),
    #[error(
        "its package {0:?} or its appid {1:?} is not safe to hand to a device's shell\n  \
         in {MANIFEST}, use letters, digits, and after the first also '.', '_' and '-'"
    )]
    OddId(String, String),
    #[error("it is gctest's own app, which records itself\n  name it with --tpk, not --app")]
    Ours,
    #[error(
        "it is already wrapped by gctest\n  name the original tpk; if this one is installed, \
         `gctest device run --app` with --no-install records it"
    )]
    AlreadyWrapped,
    #[error(
        "its manifest starts {0:?}, which is not an assembly in its bin folder\n  correct exec in {MANIFEST}, and build it again"
    )]
    NoAssembly(String),
    #[error("the name {0:?} is longer than {SLOT_UNITS} characters\n  shorten the assembly's name")]
    LongName(String),
    #[error(
        "it has its own {0}, and gctest needs that name for the recorder\n  rename or remove that file, and build it again"
    )]
    Clash(String),
    #[error(
        "gctest's own package has no recorder to add ({0} is missing or damaged)\n  use the TizenGCTest.tpk of this release"
    )]
    NoRecorder(String),
}

impl From<Unfit> for Cause {
    fn from(unfit: Unfit) -> Self {
        Self::Unfit(unfit.to_string())
    }
}

/// A package that the recorder can be added to. Its file is only read.
pub struct UserApp {
    path: PathBuf,
    files: Files,
    manifest: Manifest,
    id: AppId,
}

impl UserApp {
    /// Reads a tpk, or a folder laid out as one.
    pub fn open(path: &Path) -> Result<Self, PackageError> {
        let app = Self::read(path).and_then(|app| Ok(app.check().map(|()| app)?));
        app.map_err(|cause| cause.of(path))
    }

    /// The id in a package that may be wrapped already.
    pub fn id_in(path: &Path) -> Result<AppId, PackageError> {
        Self::read(path)
            .map(|app| app.id)
            .map_err(|cause| cause.of(path))
    }

    /// Writes the assemblies and PDBs of a package, wrapped or not, directly into `folder`.
    pub fn unpack_symbols(path: &Path, folder: &Path) -> Result<(), PackageError> {
        let unpack = |app: Self| {
            for (name, bytes) in &app.files {
                let name = name.rsplit(['/', '\\', ':']).next().unwrap_or_default();
                if [".dll", ".exe", ".pdb"]
                    .iter()
                    .any(|ending| name.to_lowercase().ends_with(ending))
                {
                    std::fs::write(folder.join(name), bytes)?;
                }
            }
            Ok(())
        };
        Self::read(path)
            .and_then(unpack)
            .map_err(|cause| cause.of(path))
    }

    fn read(path: &Path) -> Result<Self, Cause> {
        let files = match read(path) {
            Err(Cause::Lacks(_)) if path.join("config.xml").is_file() => {
                return Err(Unfit::Web.into());
            }
            files => files?,
        };
        if files.contains_key("config.xml") && !files.contains_key(MANIFEST) {
            return Err(Unfit::Web.into());
        }
        let manifest = Manifest::of(&files)?;
        let app = match &manifest.ui_applications[..] {
            [] => Err(Unfit::NoUiApplication),
            [app] if app.kind == "webapp" => Err(Unfit::Web),
            [app] if !app.kind.starts_with("dotnet") => Err(Unfit::NotDotnet(app.kind.clone())),
            [app] => Ok(app),
            apps => Err(Unfit::SeveralUiApplications(
                apps.iter().map(|app| app.id.clone()).collect(),
            )),
        }?;
        let id = AppId::new(&manifest.package, &app.id);
        let id = id.ok_or_else(|| Unfit::OddId(manifest.package.clone(), app.id.clone()))?;
        if id.is_ours() {
            return Err(Unfit::Ours.into());
        }
        Ok(Self {
            path: path.into(),
            files,
            manifest,
            id,
        })
    }

    fn application(&self) -> &Application {
        &self.manifest.ui_applications[0]
    }

    fn check(&self) -> Result<(), Unfit> {
        let exec = &self.application().exec;
        if exec == ENTRY {
            return Err(Unfit::AlreadyWrapped);
        } else if exec.contains('/')
            || !self
                .files
                .get(&format!("bin/{exec}"))
                .is_some_and(|bytes| bytes.starts_with(b"MZ"))
        {
            return Err(Unfit::NoAssembly(exec.clone()));
        } else if exec.encode_utf16().count() > SLOT_UNITS {
            return Err(Unfit::LongName(exec.clone()));
        }
        // An app that uses our NuGet package has three of the assemblies. Ours take their place.
        let has_recorder = self.files.contains_key(&format!("bin/{RECORDER}"));
        let replaced = ASSEMBLIES
            .iter()
            .filter(|&&(_, name)| !has_recorder || name == ENTRY);
        let ours: Vec<_> = replaced
            .map(|(_, name)| format!("bin/{name}"))
            .chain(super::CPUS.map(library_name))
            .collect();
        // The runtime ignores case in an assembly's name. A file also clashes with a folder of its name.
        let is_within = |inner: &str, outer: &str| {
            Path::new(&inner.to_lowercase()).starts_with(outer.to_lowercase())
        };
        let clashes = |theirs: &&String| {
            ours.iter()
                .any(|ours| is_within(ours, theirs) || is_within(theirs, ours))
        };
        self.files
            .keys()
            .find(clashes)
            .map_or(Ok(()), |name| Err(Unfit::Clash(name.clone())))
    }

    /// Its assemblies that call `Assembly.GetEntryAssembly`, which will give them gctest's.
    pub fn entry_assembly_users(&self) -> Vec<&str> {
        const NAME: &[u8] = b"\0GetEntryAssembly\0";
        let assemblies = self
            .files
            .iter()
            .filter(|(name, _)| name.ends_with(".dll") && !name.ends_with(RECORDER));
        let users =
            assemblies.filter(|(_, bytes)| bytes.windows(NAME.len()).any(|part| part == NAME));
        users.map(|(name, _)| name.as_str()).collect()
    }

    /// An unsigned copy, with the recorder and the libraries of `ours`.
    /// With `lines`, it runs in a way that lets its allocations have lines.
    pub fn wrapped(mut self, ours: &Package, lines: bool) -> Result<Package, PackageError> {
        self.add_recorder(ours, lines)
            .map_err(|cause| cause.of(&self.path))?;
        let mut package = Package {
            files: self.files,
            id: self.id,
        };
        package.remove_signatures();
        Ok(package)
    }

    fn add_recorder(&mut self, ours: &Package, lines: bool) -> Result<(), Cause> {
        for (folder, name) in ASSEMBLIES {
            let source = format!("{folder}/{name}");
            let bytes = match (ours.files.get(&source), name) {
                (Some(bytes), ENTRY) => handing_over_to(&self.application().exec, bytes),
                (bytes, _) => bytes.cloned(),
            };
            self.files.insert(
                format!("bin/{name}"),
                bytes.ok_or(Unfit::NoRecorder(source))?,
            );
        }
        for name in ours.cpus().into_iter().map(library_name) {
            self.files.insert(name.clone(), ours.files[&name].clone());
        }
        // Tizen finds an app's packages through a file that is named after the entry assembly.
        let dependencies = |exec: &str| Path::new(exec).with_extension("deps.json");
        for folder in ["", "bin/"] {
            let [theirs, ours] = [&*self.application().exec, ENTRY]
                .map(|exec| format!("{folder}{}", dependencies(exec).display()));
            if let Some(bytes) = self.files.get(&theirs) {
                self.files.insert(ours, bytes.clone());
            }
        }
        let xml = self
            .manifest
            .redirect(&self.files[MANIFEST], ENTRY, lines)?;
        self.files.insert(MANIFEST.into(), xml);
        Ok(())
    }
}

/// The entry assembly, with `exec` in its slot.
fn handing_over_to(exec: &str, entry: &[u8]) -> Option<Vec<u8>> {
    let filled = |text: &str| -> Vec<u8> {
        let units = text.encode_utf16().chain(std::iter::repeat(b'/'.into()));
        units.take(SLOT_UNITS).flat_map(u16::to_le_bytes).collect()
    };
    let (slot, mut entry) = (filled(SLOT), entry.to_vec());
    // The constant's own value in the metadata has the same bytes as the literal.
    let places: Vec<_> = (0..entry.len())
        .filter(|&place| entry[place..].starts_with(&slot))
        .collect();
    for &place in &places {
        entry[place..place + slot.len()].copy_from_slice(&filled(exec));
    }
    (!places.is_empty()).then_some(entry)
}
