//! An installed package, and the app running from it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::LazyLock;

use gctest_record::Record;
use tempfile::TempDir;

use crate::support::{Ran, build_dotnet, dotnet, eventually, files_in, library, records_in};

pub const SMALL: &str = r#"<profile name="default"><item name="total_size">8</item>
    <item name="thread-num">2</item><item name="iteration-times">12</item></profile>"#;
pub const TINY: &str = r#"<profile name="default"><item name="total_size">4</item>
    <item name="thread-num">2</item><item name="iteration-times">1</item></profile>"#;
/// Runs until it is stopped, and shows progress within a second or so.
pub const ENDLESS: &str = r#"<profile name="default"><item name="total_size">8</item>
    <item name="thread-num">1</item><item name="iteration-times">4000</item></profile>"#;

static APP: LazyLock<PathBuf> = LazyLock::new(|| build_dotnet("App"));
static LAUNCHER: LazyLock<PathBuf> =
    LazyLock::new(|| build_dotnet("TizenDouble/Launcher").join("TizenLauncher.dll"));

pub fn shipped_assemblies() -> Vec<PathBuf> {
    files_in(&APP, "dll")
}

pub struct Device(TempDir);

impl Device {
    pub fn with_profiles(xml: &str) -> Self {
        let device = Self(TempDir::with_prefix("gctest é ").unwrap());
        for folder in ["bin", "res", "tmp", "pushed"] {
            fs::create_dir(device.path(folder)).unwrap();
        }
        for assembly in shipped_assemblies() {
            fs::copy(
                &assembly,
                device.path("bin").join(assembly.file_name().unwrap()),
            )
            .unwrap();
        }
        fs::create_dir_all(device.library().parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(library(), device.library()).unwrap();
        fs::write(device.path("res/profile.xml"), xml).unwrap();
        device
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn library(&self) -> PathBuf {
        let cpu = if cfg!(target_arch = "aarch64") {
            "arm64"
        } else {
            "x64"
        };
        self.path("lib").join(cpu).join("libgctest.so")
    }

    /// Builds one of the platform's C libraries from `source`. Gives the variable with which the app finds it.
    pub fn stand_in(&self, name: &str, source: &str) -> (&'static str, &str) {
        fs::write(self.path("stand-in.c"), source).unwrap();
        let options = ["-shared", "-fPIC", "stand-in.c", "-o", name];
        Ran::of(Command::new("cc").args(options).current_dir(self.path(""))).exits(0);
        ("LD_LIBRARY_PATH", self.0.path().to_str().unwrap())
    }

    pub fn start(&self) -> App {
        self.start_with("8", &[])
    }

    pub fn start_with(&self, runtime: &str, variables: &[(&str, &str)]) -> App {
        let mut child = Command::new(dotnet(runtime))
            .args([LAUNCHER.clone(), self.path(""), self.path("data")])
            .env("GCTEST_RESULT_FOLDER", self.path("tmp"))
            .env("GCTEST_LAUNCH_FOLDER", self.path("pushed"))
            // A budget that makes even the small profile collect, whatever the CPU's cache.
            .env("COMPlus_GCgen0size", "400000")
            .env("COMPlus_GCGen0MaxBudget", "400000")
            .envs(variables.iter().copied())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(File::create(self.path("log")).unwrap())
            .spawn()
            .unwrap();
        App {
            answers: BufReader::new(child.stdout.take().unwrap()),
            child,
            log: self.path("log"),
        }
    }

    /// The app's own records, oldest first.
    pub fn records(&self) -> Vec<Record> {
        records_in(&self.path("data/records"))
    }

    /// Waits on the checkpoints, so that the app is not made to allocate.
    pub fn wait_for_record(&self, wanted: impl Fn(&Record) -> bool) -> Record {
        eventually("a record", || self.records().pop().filter(&wanted))
    }
}

pub struct App {
    child: Child,
    answers: BufReader<ChildStdout>,
    log: PathBuf,
}

impl App {
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    pub fn send(&mut self, command: &str) {
        let _ = writeln!(self.child.stdin.as_ref().unwrap(), "{command}");
    }

    /// Gives a command to the double, and returns the lines of its answer.
    pub fn tell(&mut self, command: &str) -> Vec<String> {
        self.send(command);
        let mut answer = Vec::new();
        for line in (&mut self.answers).lines().map(Result::unwrap) {
            if line == "." {
                return answer;
            }
            answer.push(line);
        }
        panic!(
            "the app ended before it answered {command:?}:\n{}",
            self.log()
        );
    }

    pub fn facts(&mut self, command: &str) -> BTreeMap<String, String> {
        let lines = self.tell(command);
        lines
            .iter()
            .filter_map(|line| line.split_once('\t'))
            .map(|(name, value)| (name.into(), value.into()))
            .collect()
    }

    /// NUI's names for the keys, with spaces between.
    pub fn press(&mut self, keys: &str) -> &mut Self {
        keys.split(' ')
            .for_each(|key| drop(self.tell(&format!("key {key}"))));
        self
    }

    pub fn labels(&mut self) -> Vec<String> {
        let lines = self.tell("screen");
        let labels = lines.iter().filter(|line| line.starts_with("label"));
        labels
            .map(|line| line.rsplit('\t').next().unwrap().into())
            .collect()
    }

    /// Turns the pages until one says `words`.
    #[track_caller]
    pub fn finds(&mut self, words: &str) -> &mut Self {
        for _ in 0..40 {
            if !self.text().contains(words) {
                self.press("Down");
            }
        }
        self.sees(words)
    }

    pub fn text(&mut self) -> String {
        self.labels().join(" ")
    }

    #[track_caller]
    pub fn sees(&mut self, words: &str) -> &mut Self {
        let text = self.text();
        assert!(text.contains(words), "{words:?} is not in: {text}");
        self
    }

    /// Waits for the screen that follows a run.
    pub fn finish(&mut self) -> &mut Self {
        eventually("the end of the run", || {
            (!self.text().contains("Running")).then_some(())
        });
        self
    }

    pub fn exit_status(&mut self) -> ExitStatus {
        eventually("the app to exit", || self.child.try_wait().unwrap())
    }
}

impl Drop for App {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
