use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use crate::certificates::{PASSWORD, key_file};
use crate::installed_app::{SMALL, shipped_assemblies};
use crate::support::{Ran, Sandbox, build_dotnet, library, root};

fn passwords() -> [(String, &'static str); 3] {
    ["AUTHOR", "DISTRIBUTOR", "DISTRIBUTOR2"]
        .map(|role| (format!("GCTEST_{role}_PASSWORD"), PASSWORD))
}

/// `gctest LINE`, with the sandbox as its home and every password set.
pub fn gctest(desk: &Sandbox, line: &str) -> Command {
    let mut command = desk.command(line.split_whitespace());
    command.envs(passwords());
    command
        .env("HOME", desk.path(""))
        .env_remove("XDG_STATE_HOME")
        .env_remove("TIZEN_SDK")
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    command
}

/// Adds the options that take the folder `app` and sign it as `author`.
pub fn signed<'a>(command: &'a mut Command, author: &str) -> &'a mut Command {
    with_keys(command.args(["--tpk", "app"]), author)
}

pub fn with_keys<'a>(command: &'a mut Command, author: &str) -> &'a mut Command {
    command
        .envs(passwords())
        .arg("--author")
        .arg(key_file(&format!("{author}.p12")));
    command
        .arg("--distributor")
        .arg(key_file("distributor.p12"))
}

/// Runs the command, and checks its exit status and what it says on standard error.
#[track_caller]
pub fn expect(command: &mut Command, status: i32, words: &[&str]) -> Ran {
    let ran = Ran::of(command).exits(status).says(words);
    assert!(!ran.stdout.contains(PASSWORD) && !ran.stderr.contains(PASSWORD));
    ran
}

#[track_caller]
pub fn succeed(command: &mut Command) -> Ran {
    expect(command, 0, &[])
}

pub const ARM: u8 = 40;
pub const X64: u8 = 62;
pub const SOFT_FLOAT: u8 = 2;

/// An ELF header and nothing else. `float_abi` is the second byte of ARM's flags.
pub fn hollow_library(machine: u8, float_abi: u8) -> Vec<u8> {
    let mut header = vec![0; 64];
    let class = if machine == ARM { 1 } else { 2 };
    header[..7].copy_from_slice(&[0x7f, b'E', b'L', b'F', class, 1, 1]);
    (header[16], header[18], header[20], header[37]) = (3, machine, 1, float_abi);
    header
}

/// A sandbox whose folder `app` has a package's layout, but no code, so it is quick to sign.
pub fn desk_with_hollow_app() -> Sandbox {
    let desk = Sandbox::new();
    write(&desk.path("app/bin/TizenGCTest.dll"), "hollow");
    write(
        &desk.path("app/lib/arm/libgctest.so"),
        hollow_library(ARM, SOFT_FLOAT),
    );
    write(
        &desk.path("app/lib/x64/libgctest.so"),
        hollow_library(X64, 0),
    );
    write(&desk.path("app/res/profile.xml"), SMALL);
    fs::copy(
        root().join("tizen-manifest.xml"),
        desk.path("app/tizen-manifest.xml"),
    )
    .unwrap();
    desk
}

/// Puts the real code into the hollow app.
pub fn fill_app(desk: &Sandbox) {
    for assembly in shipped_assemblies() {
        fs::copy(
            &assembly,
            desk.path("app/bin").join(assembly.file_name().unwrap()),
        )
        .unwrap();
    }
    succeed(
        Command::new("strip")
            .arg(library())
            .arg("-o")
            .arg(desk.path("app/lib/x64/libgctest.so")),
    );
}

static ENTRY: LazyLock<PathBuf> = LazyLock::new(|| build_dotnet("Entry"));
static PLANTED_APP: LazyLock<PathBuf> = LazyLock::new(|| build_dotnet("PlantedApp"));
pub static RECORDED_PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| build_dotnet("RecordedProgram"));

/// The package and the application in [`their_manifest`].
pub const THEIR_IDS: [&str; 2] = ["org.example.planted", "org.example.planted.Gallery"];

pub fn their_manifest() -> String {
    fs::read_to_string(root().join("dotnet/PlantedApp/tizen-manifest.xml")).unwrap()
}

/// Adds the recorder to the folder `app`, and lays a user's app out in the folder `theirs`.
pub fn add_their_app(desk: &Sandbox) {
    let copy = |from: &Path, name: &str, folder: &str| {
        write(
            &desk.path(folder).join(name),
            fs::read(from.join(name)).unwrap(),
        )
    };
    for (name, folder) in [
        ("Entry", "res/recorder"),
        ("Recorder", "res/recorder"),
        ("Mutator", "bin"),
        ("Interop", "bin"),
    ] {
        copy(
            &ENTRY,
            &format!("GcTest.{name}.dll"),
            &format!("app/{folder}"),
        );
    }
    copy(&PLANTED_APP, "PlantedApp.dll", "theirs/bin");
    write(&desk.path("theirs/tizen-manifest.xml"), their_manifest());
}

/// Zips the folder `theirs` as `theirs.tpk`, with a tool that is not ours.
pub fn zip_their_app(desk: &Sandbox) {
    let mut zip = Command::new("python3");
    zip.args(["-m", "zipfile", "--create", "../theirs.tpk"])
        .current_dir(desk.path("theirs"));
    succeed(
        zip.args(
            fs::read_dir(desk.path("theirs"))
                .unwrap()
                .map(|entry| entry.unwrap().file_name()),
        ),
    );
}

pub fn unzip(tpk: &Path, folder: PathBuf) -> PathBuf {
    let _ = fs::remove_dir_all(&folder);
    succeed(
        Command::new("unzip")
            .arg("-q")
            .arg(tpk)
            .arg("-d")
            .arg(&folder),
    );
    folder
}

/// The paths of all files below `folder`, from there, in order.
pub fn files_below(folder: &Path) -> Vec<String> {
    let listing = succeed(
        Command::new("find")
            .arg(folder)
            .args(["-type", "f", "-printf", "%P\n"]),
    );
    let mut names: Vec<_> = listing.stdout.lines().map(String::from).collect();
    names.sort();
    names
}

pub fn write(path: &Path, contents: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, contents).unwrap();
}
