//! What a subject runs under: the runtime, its GC settings and other variables.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::str::FromStr;
use std::sync::Once;

use gctest_record::{Environment, Record, SettingOrigin};
use gctest_settings::{Collector, Setting};
use gctest_system::conventions::VARIABLES_IGNORE_CASE;
use gctest_system::inspect;
use gctest_system::process::Process;
use serde::{Deserialize, Serialize};

use super::dotnet;
use crate::exit::Failure;
use crate::notice;

/// The runtime reads each of its variables under either of these.
const PREFIXES: [&str; 2] = ["DOTNET_", "COMPlus_"];

/// One `--env NAME=VALUE`.
#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub value: String,
}

impl FromStr for Variable {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once('=') {
            Some((name, value)) if !name.trim().is_empty() => Ok(Self {
                name: spelt(name.trim()),
                value: value.into(),
            }),
            _ => Err("it takes NAME=VALUE, such as DOTNET_TieredPGO=0"),
        }
    }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Conditions {
    pub dotnet: Option<PathBuf>,
    /// The version to take from those that `dotnet` has. `None` leaves the choice to it.
    pub runtime: Option<String>,
    pub settings: Vec<Setting>,
    /// The keys of settings to leave at the runtime's default, even if we inherited a value.
    pub default_settings: Vec<String>,
    /// Other variables. `None` removes an inherited one.
    pub variables: BTreeMap<String, Option<String>>,
}

/// The key of the GC setting that a variable stands for.
fn setting_key(variable: &str) -> Option<String> {
    let prefixed = PREFIXES.iter().any(|prefix| variable.starts_with(prefix));
    prefixed.then(|| Setting::key_for(variable).ok())?
}

/// The one spelling that we use for a variable, where the system takes any letter case for it.
fn spelt(name: &str) -> String {
    const READ: [&str; 4] = [
        "EnableDiagnostics",
        "EnableDiagnostics_IPC",
        "DiagnosticPorts",
        "DefaultDiagnosticPortSuspend",
    ];
    if !VARIABLES_IGNORE_CASE {
        return name.into();
    }
    let known = PREFIXES
        .iter()
        .flat_map(|prefix| READ.map(|read| format!("{prefix}{read}")));
    let inherited = env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    let others = ["PATH", "DOTNET_STARTUP_HOOKS"].map(String::from);
    let mut spellings = known.chain(others).chain(inherited);
    gctest_settings::usual_spelling(name)
        .or_else(|| spellings.find(|usual| usual.eq_ignore_ascii_case(name)))
        .unwrap_or(name.into())
}

/// Those of the runtime and of gctest that another process has. Empty if they cannot be read.
pub fn variables_of(process: Process) -> BTreeMap<String, String> {
    let all = inspect::variables(process.pid)
        .unwrap_or_default()
        .into_iter();
    let is_read = |name: &str| {
        let start = name.split_inclusive('_').next().unwrap_or_default();
        ["DOTNET_", "COMPlus_", "GCTEST_", "TMPDIR"]
            .iter()
            .any(|one| one.eq_ignore_ascii_case(start))
    };
    all.filter(|(name, _)| is_read(name))
        .map(|(name, value)| (spelt(&name), value))
        .collect()
}

fn inherited() -> impl Iterator<Item = (String, String)> {
    let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
        Some((spelt(name.to_str()?), value.to_string_lossy().into()))
    };
    env::vars_os().filter_map(text)
}

impl Conditions {
    /// Refuses settings and variables that clash.
    pub fn check(&self) -> Result<(), Failure> {
        gctest_settings::check_together(&self.settings).map_err(Failure::bad_input)?;
        let keys = self.settings.iter().map(Setting::key);
        let keys: Vec<_> = keys.chain(self.default_settings.clone()).collect();
        for name in self.variables.keys() {
            if let Some(key) = setting_key(name).filter(|key| keys.contains(key)) {
                return Err(Failure::bad_input(format!(
                    "--env {name} and the setting {key} are the same thing; leave out --env {name}"
                )));
            }
        }
        Ok(())
    }

    /// Makes `dotnet` an absolute path and `runtime` a whole version, or says why there is none.
    pub fn find_runtime(&mut self) -> Result<(), Failure> {
        let program = match self.runtime.take() {
            Some(wanted) => {
                let (program, version) = dotnet::find_version(self.dotnet.as_deref(), &wanted)?;
                self.runtime = Some(version);
                program
            }
            None => dotnet::find(self.dotnet.as_deref())?,
        };
        self.dotnet = Some(std::path::absolute(program).map_err(Failure::failed)?);
        Ok(())
    }

    /// What `dotnet` takes before an assembly's path, to run it on the chosen version.
    pub fn dotnet_arguments(&self) -> Vec<&str> {
        let version = self.runtime.as_deref();
        version.map_or(Vec::new(), |version| vec!["exec", "--fx-version", version])
    }

    /// Notes what the user chose, so that the launch can be repeated. `usual` is the `dotnet` that needs no option.
    pub(crate) fn describe(&self, environment: &mut Environment, usual: Option<&Path>) {
        let chosen = self.dotnet.as_deref().filter(|&path| Some(path) != usual);
        environment.given_dotnet = chosen.map(|path| path.display().to_string());
        environment.given_runtime = self.runtime.clone();
        environment.given_variables = self.given_variables();
    }

    /// The `--env` variables that have a value.
    fn given_variables(&self) -> BTreeMap<String, String> {
        let given = |(name, value): (&String, &Option<_>)| Some((name.clone(), value.clone()?));
        self.variables.iter().filter_map(given).collect()
    }

    /// The variables that a launch gets just as we inherited them.
    pub fn inherited_variables(&self) -> impl Iterator<Item = (String, String)> {
        let is_passed_on = |name: &str| !self.withholds(name) && !self.variables.contains_key(name);
        inherited().filter(move |(name, _)| is_passed_on(name))
    }

    /// The variables that we inherited and a launch does not get.
    pub fn withheld_variables(&self) -> Vec<String> {
        let names = inherited().map(|(name, _)| name);
        names.filter(|name| self.withholds(name)).collect()
    }

    fn withholds(&self, variable: &str) -> bool {
        self.variables.get(variable) == Some(&None)
            || setting_key(variable).is_some_and(|key| self.default_settings.contains(&key))
    }

    /// Every variable of a launch.
    pub fn environment(&self) -> BTreeMap<String, String> {
        inherited()
            .filter(|(name, _)| !self.withholds(name))
            .chain(self.given_variables())
            .chain(self.settings.iter().flat_map(Setting::variables))
            .map(|(name, value)| {
                let value = without_suspension(&name, &value).unwrap_or(value);
                (name, value)
            })
            .collect()
    }

    /// Gives `command` the [`Conditions::environment`].
    pub fn apply(&self, command: &mut Command) {
        for name in self.withheld_variables() {
            command.env_remove(name);
        }
        // Only the changes, since an inherited value need not be UTF-8.
        let ours: BTreeMap<_, _> = inherited().collect();
        let all = self.environment().into_iter();
        command.envs(all.filter(|(name, value)| ours.get(name) != Some(value)));
    }

    /// What shows that `record` was made under other conditions, if anything does.
    pub fn mismatch(&self, record: &Record) -> Option<String> {
        let requested = Collector::requested(record);
        let settings = record.settings.iter();
        let mut inherited = settings.filter(|setting| setting.origin == SettingOrigin::Inherited);
        let extra = requested.iter().find(|one| !self.settings.contains(one));
        let missing = self.settings.iter().find(|one| !requested.contains(one));
        let unwanted = inherited.find(|one| self.withholds(&one.name));
        let runtime = record.environment.runtime.as_ref();
        let other_runtime = runtime
            .zip(self.runtime.as_ref())
            .filter(|(ran, wanted)| !wanted.starts_with(&ran.version));
        None.or(extra.map(|setting| format!("it ran with {setting}")))
            .or(missing.map(|setting| format!("it ran without {setting}")))
            .or(unwanted.map(|setting| format!("it inherited {}", setting.name)))
            .or(other_runtime.map(|(ran, _)| format!("it ran on {}", ran.description)))
    }
}

/// Whether a variable limits the heap.
pub fn limits_memory(variables: &BTreeMap<String, String>) -> bool {
    let limits = |name: &String| name.contains("GCHeapHardLimit") || name.contains("GCTotalPhys");
    variables.keys().any(limits)
}

/// The variable that switches a runtime's diagnostics socket off, if one does.
pub fn diagnostics_switch(variables: &BTreeMap<String, String>) -> Option<String> {
    ["EnableDiagnostics", "EnableDiagnostics_IPC"]
        .iter()
        .find_map(|switch| {
            let names = PREFIXES.map(|prefix| format!("{prefix}{switch}"));
            let name = names
                .into_iter()
                .find(|name| variables.contains_key(name))?;
            (variables[&name].trim().parse() == Ok(0)).then_some(name)
        })
}

/// A runtime waits for good at a suspending diagnostic port that no monitor serves. Gives the value
/// that keeps the port but does not wait, if the variable would make it wait.
fn without_suspension(name: &str, value: &str) -> Option<String> {
    static WARNED: Once = Once::new();
    let bare = PREFIXES.iter().find_map(|prefix| name.strip_prefix(prefix));
    let changed = match bare? {
        "DefaultDiagnosticPortSuspend" => "0".into(),
        "DiagnosticPorts" => {
            let ports = value.split(';').filter(|port| !port.is_empty());
            let ports = ports.map(|port| {
                let is_mode = |tag: &&str| tag.to_ascii_lowercase().ends_with("suspend");
                let mut parts = port.split(',');
                let path = parts.next().into_iter();
                let parts = path.chain(parts.filter(|tag| !is_mode(tag)));
                Vec::from_iter(parts.chain(["nosuspend"])).join(",")
            });
            Vec::from_iter(ports).join(";")
        }
        _ => return None,
    };
    (changed != value).then(|| {
        WARNED.call_once(|| {
            notice::warn(format_args!(
                "{name} would make the runtime wait for a monitor, so launches get {name}={changed}"
            ));
        });
        changed
    })
}

#[cfg(test)]
mod tests {
    use super::without_suspension;

    #[test]
    fn every_port_is_kept_and_none_suspends() {
        for (value, expected) in [
            ("/a", Some("/a,nosuspend")),
            (
                "/a,Suspend,connect;/suspend;",
                Some("/a,connect,nosuspend;/suspend,nosuspend"),
            ),
            ("/a,nosuspend", None),
            ("", None),
        ] {
            let changed = without_suspension("DOTNET_DiagnosticPorts", value);
            assert_eq!(changed.as_deref(), expected);
        }
    }
}
