use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use gctest_engine::{Choices, Request};
use gctest_program::{
    Conditions, Configuration, Exit, Failure, LaunchOptions, Subject, dotnet, prepare_folder,
};
use gctest_record::{EventSource, Record, Status};
use gctest_session::{default_folder, interrupt};
use gctest_tizen::{Attached, Fault, Sdb, SecurityProfile};
use itertools::Itertools;

use crate::output;

const TRIAL_TIMEOUT: Duration = Duration::from_secs(30);

/// Say what this machine has for gctest, and what to do about what is missing
#[derive(clap::Args)]
#[command(
    after_help = "Exits 1 if no runtime works. sdb and certificates are needed only for devices."
)]
pub struct Args {
    /// Check this dotnet program, and no other
    #[arg(long, value_name = "FILE")]
    dotnet: Option<PathBuf>,
    /// The sdb program [default: the one on PATH, or else the Tizen SDK's]
    #[arg(long, value_name = "FILE")]
    sdb: Option<PathBuf>,
}

/// What was found, or what is wrong and how to mend it.
type CheckResult = Result<String, String>;

fn show(topic: &str, result: &CheckResult) -> Result<(), Failure> {
    let (mark, text) = result
        .as_ref()
        .map_or_else(|problem| ("missing", problem), |found| ("ok", found));
    show_line(mark, topic, text)
}

fn show_line(mark: &str, topic: &str, text: &str) -> Result<(), Failure> {
    output::text(format_args!(
        "{mark:<9}{topic:<14}{}\n",
        text.replace('\n', &format!("\n{:23}", ""))
    ))
}

impl Args {
    pub fn run(self) -> Result<Exit, Failure> {
        let programs: Vec<PathBuf> = match self.dotnet.as_deref() {
            Some(named) => vec![dotnet::find(Some(named))?],
            None => Vec::from_iter(dotnet::installed().unique_by(|one| one.canonicalize().ok())),
        };
        if programs.is_empty() {
            show("runtime", &Err(dotnet::HOW_TO_GET.into()))?;
        }
        let mut exit = Exit::Failed;
        for program in &programs {
            let trial = try_runtime(program)
                .map_err(|failure| format!("{}: {}", program.display(), failure.message));
            let described = trial.clone().map(|run| describe_runtime(&run, program));
            show("runtime", &described)?;
            if let Ok(record) = trial {
                show("event source", &event_source(&record))?;
                exit = Exit::Done;
            }
        }
        let results = prepare_folder(&default_folder())
            .map(|()| format!("{} can be written", default_folder().display()));
        show("results", &results.map_err(|failure| failure.message))?;
        show_tizen_tools(self.sdb)?;
        Ok(output::unless_interrupted(exit))
    }
}

/// Only a real run shows that a runtime works and which events it gives.
fn try_runtime(program: &Path) -> Result<Record, Failure> {
    let mut choices = Choices::default();
    let profile = &mut choices.profile;
    (profile.total_mib, profile.threads, profile.iterations) = (2, 1, 1);
    let request = Request::new(&gctest_workload::scenarios::trees::SCENARIO, &choices);
    let subject = Subject::Scenario(Box::new(request.map_err(Failure::failed)?));
    let out = tempfile::tempdir().map_err(Failure::failed)?;
    let conditions = Conditions {
        dotnet: Some(program.into()),
        ..Conditions::default()
    };
    let configuration = Configuration::new(subject, conditions)?;
    let options = LaunchOptions {
        out: out.path(),
        timeout: Some(TRIAL_TIMEOUT),
        verbose: false,
        trace: None,
    };
    let record = configuration.launch(&options, &mut |_| {})?.record;
    if record.status == Status::Completed {
        Ok(record)
    } else {
        Err(Failure::failed(gctest_report::outcome(&record)))
    }
}

fn describe_runtime(record: &Record, program: &Path) -> String {
    let runtime = record.environment.runtime.as_ref();
    format!(
        "{} ({})",
        runtime.map_or("unknown", |runtime| &runtime.description),
        program.display()
    )
}

fn event_source(record: &Record) -> CheckResult {
    let gc = record.gc.as_ref().ok_or("the trial run measured nothing")?;
    let instead = match gc.source {
        EventSource::EventPipe => return Ok("the diagnostics socket".into()),
        EventSource::EventListener => "an EventListener, which allocates on the heap under test",
        EventSource::Counters => "counters, which give no single pauses",
    };
    Err(format!(
        "{}\nRuns will use {instead}.\nUnset DOTNET_EnableDiagnostics and COMPlus_EnableDiagnostics, and keep TMPDIR short and writable.",
        gc.source_reason.as_deref().unwrap_or_default()
    ))
}

/// Someone with no trace of a Tizen SDK has no device, and so lacks nothing.
fn show_tizen_tools(sdb: Option<PathBuf>) -> Result<(), Failure> {
    let wants_a_device = sdb.is_some() || SecurityProfile::usual_file().exists();
    match Sdb::new(sdb, Sdb::DEFAULT_TIMEOUT, &interrupt::REQUESTED).attached() {
        Err(Fault::NoSdb(_, error)) if error.kind() == ErrorKind::NotFound && !wants_a_device => {
            show_line(
                "optional",
                "Tizen SDK",
                "not installed; only a Tizen TV or watch needs it",
            )
        }
        attached => {
            show("sdb", &devices(attached))?;
            show("certificates", &certificates())
        }
    }
}

fn devices(attached: Result<Vec<Attached>, Fault>) -> CheckResult {
    let attached = attached.map_err(|fault| fault.to_string())?;
    let line = |device: &Attached| format!("{} ({}): {}", device.name, device.serial, device.state);
    Ok(match attached.is_empty() {
        true => "no device is attached; connect one with: sdb connect ADDRESS".into(),
        false => attached.iter().map(line).join("\n"),
    })
}

fn certificates() -> CheckResult {
    let profile = SecurityProfile::load(&SecurityProfile::usual_file(), None)
        .map_err(|fault| fault.to_string())?;
    let files = std::iter::once(&profile.author)
        .chain(&profile.distributors)
        .map(|item| &item.p12);
    match files.into_iter().find(|file| !file.is_file()) {
        Some(file) => Err(format!(
            "the security profile {} names {}, which is not there; restore it",
            profile.name,
            file.display()
        )),
        None => Ok(format!("the security profile {}", profile.name)),
    }
}
