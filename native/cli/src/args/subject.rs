use gctest_program::{Failure, Program, Subject};
use gctest_record::App;

use super::program::HEADING;
use super::service::{self, ServiceArgs};
use super::{RecordingArgs, SECONDS, WorkloadArgs, first_given};

/// What to measure: a scenario, or the command after `--`.
#[derive(clap::Args, Clone)]
#[command(mut_arg(SECONDS, |seconds| seconds.help_heading(HEADING).help("End the command after this long")))]
pub struct SubjectArgs {
    #[command(flatten)]
    pub workload: WorkloadArgs,
    /// A .NET program to measure in place of a scenario, or its script
    #[arg(last = true, help_heading = HEADING)]
    pub command: Vec<String>,
    /// Which of the command's .NET processes to show [default: the busiest]
    #[arg(long, value_name = "NAME|N", help_heading = HEADING)]
    process: Option<String>,
    #[command(flatten, next_help_heading = HEADING)]
    recording: RecordingArgs,
    #[command(flatten, next_help_heading = service::HEADING)]
    service: ServiceArgs,
}

impl SubjectArgs {
    /// One checked subject, or one for each scenario under `all`.
    pub fn subjects(&self) -> Result<Vec<Subject>, Failure> {
        let workload = &self.workload;
        match &self.command[..] {
            [] if let Some(word) = workload
                .scenario
                .as_ref()
                .filter(|word| word.contains(['/', '.'])) =>
            {
                return Err(Failure::bad_input(format!(
                    "{word:?} is no scenario; to measure your own program, put -- before its command"
                )));
            }
            [] => {}
            _ => return Ok(vec![Subject::Program(self.program()?)]),
        }
        let only_for_commands = [
            ("--skip", self.recording.skip.is_some()),
            ("--allocations", self.recording.allocations),
            ("--process", self.process.is_some()),
            (
                App::SCENARIO,
                workload.scenario.as_deref() == Some(App::SCENARIO),
            ),
        ];
        match first_given(only_for_commands).or(self.service.first_given()) {
            Some(option) => Err(needs_command(option)),
            None => Ok(workload
                .requests()?
                .into_iter()
                .map(|request| Subject::Scenario(Box::new(request)))
                .collect()),
        }
    }

    fn program(&self) -> Result<Program, Failure> {
        let seconds = self.workload.seconds_alone().map_err(|option| {
            Failure::bad_input(format!(
                "{option} is for gctest's own scenarios, not for a command; \
                 the program's own options go after --"
            ))
        })?;
        self.service.apply(Program {
            command: self.command.clone(),
            scope: self.recording.scope(seconds.as_deref())?,
            process: self.process.clone(),
            ..Program::default()
        })
    }
}

pub fn needs_command(option: &str) -> Failure {
    Failure::bad_input(format!(
        "{option} is for your own program; add its command, as in `-- dotnet app.dll`"
    ))
}
