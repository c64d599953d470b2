//! From lists of values on the command line to every combination of them.

use std::path::{Path, PathBuf};

use clap::{ArgMatches, Command, FromArgMatches};
use gctest_engine::Request;
use gctest_settings::{Setting, SettingError};

use super::study::Cell;
use crate::args::WorkloadArgs;
use crate::exit::Failure;
use crate::launch::{Configuration, Subject};

const MAX_CELLS: usize = 256;
/// As a value, leaves the setting to the runtime.
const UNSET: &str = "default";

/// One `--gc KEY=V1,V2`.
#[derive(Clone)]
pub struct SettingValues {
    key: String,
    values: Vec<Option<Setting>>,
}

impl std::str::FromStr for SettingValues {
    type Err = SettingError;

    fn from_str(text: &str) -> Result<Self, SettingError> {
        let (name, values) = text
            .split_once('=')
            .ok_or_else(|| SettingError::NoValue(text.into()))?;
        let parse = |value: &str| {
            (!value.trim().eq_ignore_ascii_case(UNSET))
                .then(|| format!("{name}={value}").parse())
                .transpose()
        };
        Ok(Self {
            key: Setting::key_for(name)?,
            values: values.split(',').map(parse).collect::<Result<_, _>>()?,
        })
    }
}

/// Every value of `--threads`, of which the workload's own arguments keep only the first.
#[derive(Clone)]
pub struct ThreadCounts(Vec<u32>);

impl FromArgMatches for ThreadCounts {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(
            matches
                .get_many("threads")
                .unwrap_or_default()
                .copied()
                .collect(),
        ))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|counts| *self = counts)
    }
}

impl clap::Args for ThreadCounts {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
}

/// A cell whose values are being chosen.
#[derive(Clone)]
struct Draft {
    labels: Vec<String>,
    workload: WorkloadArgs,
    dotnet: Option<PathBuf>,
    settings: Vec<Setting>,
}

struct Grid(Vec<Draft>);

impl Grid {
    /// Gives every draft each of the values. `choose` applies one, and may return a label for it.
    fn vary<Value>(
        &mut self,
        values: &[Value],
        choose: impl Fn(&mut Draft, &Value) -> Option<String>,
    ) -> Result<(), Failure> {
        if self.0.len() * values.len() > MAX_CELLS {
            return Err(Failure::bad_input(format!(
                "the grid has more than {MAX_CELLS} cells, the limit for a sweep; vary less at once"
            )));
        }
        if !values.is_empty() {
            let pairs = self
                .0
                .iter()
                .flat_map(|draft| values.iter().map(move |value| (draft.clone(), value)));
            let drafts = pairs.map(|(mut draft, value)| {
                let label = choose(&mut draft, value).filter(|_| values.len() > 1);
                draft.labels.extend(label);
                draft
            });
            self.0 = drafts.collect();
        }
        Ok(())
    }
}

pub fn cells(
    workload: &WorkloadArgs,
    threads: &ThreadCounts,
    runtimes: &[PathBuf],
    settings: &[SettingValues],
) -> Result<Vec<Cell>, Failure> {
    let mut grid = Grid(vec![Draft {
        labels: Vec::new(),
        workload: workload.clone(),
        dotnet: None,
        settings: Vec::new(),
    }]);
    for (name, typed) in &workload.options.0 {
        grid.vary(&option_values(name, typed)?, |draft, value| {
            draft
                .workload
                .options
                .0
                .insert(name.clone(), value.to_string());
            Some(format!("{name}={value}"))
        })?;
    }
    grid.vary(&threads.0, |draft, &count| {
        draft.workload.profile.threads = Some(count);
        Some(format!("threads={count}"))
    })?;
    grid.vary(runtimes, |draft, path| {
        draft.dotnet = Some(path.clone());
        None
    })?;
    for (position, SettingValues { key, values }) in settings.iter().enumerate() {
        if settings[..position]
            .iter()
            .any(|earlier| earlier.key == *key)
        {
            return Err(Failure::bad_input(format!(
                "--gc {key} is given twice; list its values once, as --gc {key}=A,B"
            )));
        }
        grid.vary(values, |draft, value| {
            draft.settings.extend(value.clone());
            Some(
                value
                    .as_ref()
                    .map_or(format!("{key}={UNSET}"), Setting::to_string),
            )
        })?;
    }
    grid.0
        .into_iter()
        .map(|draft| {
            cell(
                draft.labels.join(" "),
                &draft.workload,
                draft.dotnet.as_deref(),
                draft.settings,
            )
        })
        .collect()
}

fn option_values<'a>(name: &str, typed: &'a str) -> Result<Vec<&'a str>, Failure> {
    let values: Vec<&str> = typed.split(',').map(str::trim).collect();
    if values
        .iter()
        .any(|value| value.len() == 3 && value.starts_with('0'))
    {
        return Err(Failure::bad_input(format!(
            "--{name} {typed}: in a sweep a comma separates values; write numbers without one"
        )));
    }
    Ok(values)
}

/// Checks all that can be checked before the first launch.
pub fn cell(
    label: String,
    workload: &WorkloadArgs,
    program: Option<&Path>,
    settings: Vec<Setting>,
) -> Result<Cell, Failure> {
    let Ok([request]) = <[Request; 1]>::try_from(workload.requests()?) else {
        return Err(Failure::bad_input(
            "name one scenario; `all` is for `gctest run`",
        ));
    };
    Ok(Cell {
        label,
        configuration: Configuration::new(Subject::Scenario(request), program, settings)?,
    })
}
