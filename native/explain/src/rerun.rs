//! The command that measures a record's work again.

use gctest_record::{AppOrigin, EventSource, Heap, Profile, Record, SettingOrigin};
use gctest_system::shell::Shell;
use gctest_workload::ProfileFile;
use gctest_workload::scenarios::Scenario;

use crate::advice::is_device;

const PROFILE_FILE: &str = "profile.xml";

pub fn profile_file(position: usize) -> String {
    match position {
        0 => PROFILE_FILE.into(),
        _ => format!("{}-{PROFILE_FILE}", position + 1),
    }
}

/// A command that does the same work with the same settings. A profile that needs a file joins `profiles`.
/// With `runtime`, it asks for that version.
pub fn command<'a>(
    record: &'a Record,
    launches: usize,
    runtime: Option<&str>,
    profiles: &mut Vec<&'a Profile>,
) -> Option<String> {
    let allocations = record.workload.options.get("allocations") == Some(&1);
    command_with(record, launches, runtime, profiles, allocations)
}

/// The command that records the user's program again, with its stacks.
pub(crate) fn with_allocations(record: &Record) -> Option<String> {
    let app = record.app.as_ref()?;
    if app.origin == AppOrigin::Recorder && is_device(record) {
        // A device follows no survivors, and samples only through the diagnostics socket.
        let has_socket = record.gc.as_ref()?.source == EventSource::EventPipe;
        let would_help = has_socket && record.stacks.is_none();
        return would_help.then(|| "gctest device run --app TPK --allocations".into());
    } else if app.origin != AppOrigin::Import {
        return command_with(record, 1, None, &mut Vec::new(), true);
    }
    // A trace has the command as one line, or not at all.
    let words = app
        .command
        .first()
        .map_or("COMMAND", String::as_str)
        .split_whitespace();
    Some(format!(
        "gctest run --allocations -- {}",
        Shell::USUAL.join(words)
    ))
}

fn command_with<'a>(
    record: &'a Record,
    launches: usize,
    runtime: Option<&str>,
    profiles: &mut Vec<&'a Profile>,
    allocations: bool,
) -> Option<String> {
    let workload = &record.workload;
    let mut words: Vec<String> = vec!["gctest".into(), "run".into()];
    match &record.app {
        None if is_device(record) => words
            .splice(1.., ["device", "run", &record.scenario].map(String::from))
            .for_each(drop),
        None => words.push(record.scenario.clone()),
        Some(app) if app.origin == AppOrigin::Import => {
            return Some(Shell::USUAL.join(["gctest", "import", app.trace.as_ref()?]));
        }
        // The process that was attached to may be long gone.
        Some(app) if app.origin == AppOrigin::Attach => words
            .splice(1.., ["attach".into(), "PID".into()])
            .for_each(drop),
        // The record does not know the tpk, nor what the user did in the app.
        Some(app) if app.origin == AppOrigin::Recorder => return None,
        Some(_) => {}
    }
    let mut option = |name: &str, value: String| words.extend([format!("--{name}"), value]);
    if let Some(profile) = &workload.profile {
        if !is_built_in(record, profile) {
            let known = profiles.iter().position(|known| *known == profile);
            option("profile", profile_file(known.unwrap_or(profiles.len())));
            profiles.extend(known.is_none().then_some(profile));
        } else if profile.name != "default" {
            option("name", profile.name.clone());
        }
        option(
            "threads",
            profile.worker_count(record.environment.cpus).to_string(),
        );
        option("iterations", profile.iterations.to_string());
    }
    let scenario = Scenario::named(&record.scenario);
    let default = |name| Some(scenario?.option(name)?.default_for(workload.quick));
    for (name, &value) in &workload.options {
        match (&record.app, name.as_str()) {
            (None, _) if default(name) != Some(value) => option(name, workload.spell(name)?),
            (Some(_), "limit_ms") if value > 0 => {
                option("seconds", (value as f64 / 1e3).to_string())
            }
            (Some(_), "skip_ms") if value > 0 => option("skip", (value as f64 / 1e3).to_string()),
            (Some(_), "warmups") => option("warmup", value.to_string()),
            _ => {}
        }
    }
    if let Some(app) = &record.app {
        for (name, value) in [("ready", &app.ready), ("load", &app.load)] {
            value.iter().for_each(|value| option(name, value.clone()));
        }
        for name in record.measurements.iter().map(|one| &one.name) {
            if let Some((pattern, declared)) =
                app.patterns.get(name).zip(record.declarations.get(name))
            {
                option(
                    if declared.is_gain { "gain" } else { "cost" },
                    format!("{name}={pattern}"),
                );
            }
        }
    }
    for (name, value) in &record.environment.given_variables {
        option("env", format!("{name}={value}"));
    }
    if workload.heap == Heap::Native {
        option("heap", "native".into());
    }
    // A device takes the best source that it has, and runs the runtime that it has.
    let runtime = runtime.filter(|_| !is_device(record));
    match record.gc.as_ref().map(|gc| gc.source) {
        _ if is_device(record) => {}
        Some(EventSource::EventListener) => option("events", "event_listener".into()),
        Some(EventSource::Counters) => option("events", "counters".into()),
        _ => {}
    }
    for setting in record
        .settings
        .iter()
        .filter(|setting| setting.origin == SettingOrigin::Requested)
    {
        option("gc", format!("{}={}", setting.name, setting.requested));
    }
    let run = record
        .app
        .as_ref()
        .filter(|app| app.origin == AppOrigin::Run);
    if let Some(shown) = run
        .filter(|app| !app.other_processes.is_empty())
        .and_then(|app| app.process.as_ref())
    {
        option("process", shown.name.clone());
    }
    let is_launched = run.is_some() || record.app.is_none();
    if let Some(dotnet) = &record.environment.given_dotnet {
        option("dotnet", dotnet.clone());
    }
    let runtime = runtime.or(record.environment.given_runtime.as_deref());
    if let Some(version) = runtime.filter(|_| is_launched) {
        option("runtime", version.into());
    }
    if launches > 1 && is_launched {
        option("launches", launches.to_string());
    }
    words.extend(workload.quick.then(|| "--quick".into()));
    words.extend((allocations && record.app.is_some()).then(|| "--allocations".into()));
    if let Some(app) = run {
        words.push("--".into());
        words.extend(app.command.iter().cloned());
    }
    Some(Shell::USUAL.join(words))
}

/// Whether the built-in profile of this name, with the record's options, gives the record's profile.
fn is_built_in(record: &Record, profile: &Profile) -> bool {
    let built_in = || {
        let (cpus, iterations) = (record.environment.cpus, Some(profile.iterations));
        let threads = Some(profile.worker_count(cpus));
        let file = ProfileFile::built_in();
        let named = file.select(Some(&profile.name)).ok()?;
        named
            .for_run(threads, iterations, record.workload.quick, cpus)
            .ok()
    };
    let alike = |built_in: Profile| {
        Profile {
            threads: profile.threads,
            single_thread: profile.single_thread,
            ..built_in
        } == *profile
    };
    built_in().is_some_and(alike)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_device_s_run_is_repeated_on_a_device() {
        let mut record = Record {
            scenario: "handles".into(),
            ..Record::default()
        };
        record.environment.os = "Tizen".into();
        let again = command(&record, 3, Some("8.0.1"), &mut Vec::new());
        assert_eq!(again.unwrap(), "gctest device run handles --launches 3");
    }
}
