//! From lists of values on the command line to every combination of them.

use std::path::PathBuf;

use clap::{ArgMatches, Command, FromArgMatches};
use gctest_program::{Conditions, Configuration, Failure, Subject, Variable};
use gctest_settings::{Setting, SettingError};
use gctest_study::Cell;
use itertools::Itertools;

use crate::args::{PROGRAM_HEADING, SubjectArgs, needs_command};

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

/// The lists that choose the conditions of each cell.
#[derive(clap::Args)]
pub struct ConditionLists {
    /// Values of one of `gctest settings`; `default` leaves it unset
    #[arg(long, value_name = "KEY=V1,V2")]
    gc: Vec<SettingValues>,
    /// Values of another variable, likewise; \, is a comma in a value
    #[arg(long, value_name = "NAME=V1,V2")]
    env: Vec<Variable>,
    /// The dotnet programs to run on
    #[arg(long, value_name = "FILE", value_delimiter = ',')]
    dotnet: Vec<PathBuf>,
    /// Which of their runtimes, such as 8,10
    #[arg(long, value_name = "VERSION", value_delimiter = ',')]
    runtime: Vec<String>,
    /// Values that take the place of {NAME} in the command, such as two builds
    #[arg(long, value_name = "NAME=V1,V2", help_heading = PROGRAM_HEADING)]
    param: Vec<Variable>,
}

/// Splits at each comma that no backslash precedes.
fn split_list(list: &str) -> Vec<String> {
    // No argument can hold a NUL.
    let list = list.replace("\\,", "\0");
    list.split(',')
        .map(|value| value.trim().replace('\0', ","))
        .collect()
}

fn refuse_repeats<'a>(
    option: &str,
    names: impl Iterator<Item = &'a String>,
) -> Result<(), Failure> {
    match names.duplicates().next() {
        Some(name) => Err(Failure::bad_input(format!(
            "{option} {name} is given twice; list its values once, as {option} {name}=A,B"
        ))),
        None => Ok(()),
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
    subject: SubjectArgs,
    conditions: Conditions,
}

pub struct Grid {
    drafts: Vec<Draft>,
    /// The length of each list, the one that varies fastest last.
    lengths: Vec<usize>,
}

impl Grid {
    /// Gives every draft each of the values. `choose` applies one, and may return a label for it.
    fn vary<Value>(
        &mut self,
        values: &[Value],
        choose: impl Fn(&mut Draft, &Value) -> Option<String>,
    ) -> Result<(), Failure> {
        if self.drafts.len() * values.len() > MAX_CELLS {
            return Err(Failure::bad_input(format!(
                "the grid has more than {MAX_CELLS} cells, the limit for a sweep; vary less at once"
            )));
        }
        if !values.is_empty() {
            let pairs = self.drafts.drain(..).cartesian_product(values);
            let drafts = pairs.map(|(mut draft, value)| {
                let label = choose(&mut draft, value).filter(|_| values.len() > 1);
                draft.labels.extend(label);
                draft
            });
            self.drafts = drafts.collect();
            self.lengths.push(values.len());
        }
        Ok(())
    }

    /// Each pair of cells that are neighbours in a list of three or more values, and alike otherwise.
    pub fn steps(&self) -> Vec<(usize, usize)> {
        let (mut steps, mut stride) = (Vec::new(), 1);
        for &length in self.lengths.iter().rev() {
            let later =
                (0..self.drafts.len()).filter(|cell| length > 2 && cell / stride % length > 0);
            steps.extend(later.map(|cell| (cell - stride, cell)));
            stride *= length;
        }
        steps
    }

    pub fn cells(self) -> Result<Vec<Cell>, Failure> {
        let finish = |draft: Draft| {
            let configuration = configuration(&draft.subject, draft.conditions)?;
            Ok(Cell::new(draft.labels.join(" "), configuration))
        };
        self.drafts.into_iter().map(finish).collect()
    }
}

pub fn grid(
    subject: &SubjectArgs,
    threads: &ThreadCounts,
    lists: &ConditionLists,
) -> Result<Grid, Failure> {
    let mut grid = Grid {
        lengths: Vec::new(),
        drafts: vec![Draft {
            labels: Vec::new(),
            subject: subject.clone(),
            conditions: Conditions::default(),
        }],
    };
    for (name, typed) in &subject.workload.options.0 {
        grid.vary(&option_values(name, typed)?, |draft, value| {
            let options = &mut draft.subject.workload.options.0;
            options.insert(name.clone(), value.to_string());
            Some(format!("{name}={value}"))
        })?;
    }
    grid.vary(&threads.0, |draft, &count| {
        draft.subject.workload.profile.threads = Some(count);
        Some(format!("threads={count}"))
    })?;
    refuse_repeats("--param", lists.param.iter().map(|list| &list.name))?;
    for Variable { name, value } in &lists.param {
        let placeholder = format!("{{{name}}}");
        if subject.command.is_empty() {
            return Err(needs_command("--param"));
        } else if !subject
            .command
            .iter()
            .any(|word| word.contains(&placeholder))
        {
            return Err(Failure::bad_input(format!(
                "--param {name}: the command has no {placeholder}; write that where the value goes"
            )));
        }
        grid.vary(&split_list(value), |draft, value| {
            for word in &mut draft.subject.command {
                *word = word.replace(&placeholder, value);
            }
            Some(format!("{name}={value}"))
        })?;
    }
    grid.vary(&lists.dotnet, |draft, path| {
        draft.conditions.dotnet = Some(path.clone());
        None
    })?;
    grid.vary(&lists.runtime, |draft, version| {
        draft.conditions.runtime = Some(version.clone());
        None
    })?;
    refuse_repeats("--gc", lists.gc.iter().map(|list| &list.key))?;
    for SettingValues { key, values } in &lists.gc {
        grid.vary(values, |Draft { conditions, .. }, value| match value {
            Some(setting) => {
                conditions.settings.push(setting.clone());
                Some(setting.to_string())
            }
            None => {
                conditions.default_settings.push(key.clone());
                Some(format!("{key}={UNSET}"))
            }
        })?;
    }
    refuse_repeats("--env", lists.env.iter().map(|list| &list.name))?;
    for Variable { name, value } in &lists.env {
        grid.vary(&split_list(value), |draft, value| {
            let given = (!value.eq_ignore_ascii_case(UNSET)).then(|| value.clone());
            draft.conditions.variables.insert(name.clone(), given);
            Some(format!("{name}={value}"))
        })?;
    }
    Ok(grid)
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
pub fn configuration(
    subject: &SubjectArgs,
    conditions: Conditions,
) -> Result<Configuration, Failure> {
    let Ok([subject]) = <[Subject; 1]>::try_from(subject.subjects()?) else {
        return Err(Failure::bad_input(
            "name one scenario; `all` is for `gctest run`",
        ));
    };
    Configuration::new(subject, conditions)
}
