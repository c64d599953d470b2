//! The options that say what work to do, shared by every command that runs or plans it.

use std::collections::BTreeMap;

use std::path::PathBuf;

use clap::{Arg, ArgMatches, Args, Command, FromArgMatches, ValueEnum, value_parser};
use gctest_engine::{Choices, OptionSpec, Request, RequestError, Scenario, scenarios};
use gctest_record::{EventSource, Heap};
use gctest_workload::{BUILT_IN_PROFILES, Profile, ProfileError, ProfileFile, limits};

use crate::exit::Failure;

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Profile")]
pub struct ProfileArgs {
    /// The profile file [default: the built-in profiles]
    #[arg(long, value_name = "FILE")]
    pub profile: Option<PathBuf>,
    /// The profile to take from the file [default: "default", else the first]
    #[arg(long, value_name = "PROFILE")]
    pub name: Option<String>,
    /// Worker threads, in place of the profile's; 0 is one for each CPU
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = value_parser!(u32).range(0..=i64::from(limits::THREADS)))]
    pub threads: Option<u32>,
    /// Iterations, in place of the profile's
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = value_parser!(u32).range(1..=i64::from(limits::ITERATIONS)))]
    pub iterations: Option<u32>,
}

impl ProfileArgs {
    /// The profile file's bytes, not yet checked.
    pub fn read(&self) -> Result<Vec<u8>, Failure> {
        let Some(path) = &self.profile else {
            return Ok(BUILT_IN_PROFILES.into());
        };
        gctest_files::read(path, limits::FILE_MIB).map_err(|error| {
            Failure::bad_input(format!(
                "cannot read the profile file {}: {error}",
                path.display()
            ))
        })
    }

    /// The chosen profile, before `--threads` and `--iterations`.
    pub fn load(&self) -> Result<Profile, Failure> {
        let file = ProfileFile::parse(&self.read()?).map_err(|error| self.refuse(error))?;
        file.select(self.name.as_deref())
            .cloned()
            .map_err(|error| self.refuse(error))
    }

    /// Adds the file's name to a profile's fault.
    pub fn refuse(&self, error: ProfileError) -> Failure {
        let file = self
            .profile
            .as_ref()
            .map_or("the built-in profiles".into(), |path| {
                path.display().to_string()
            });
        Failure::bad_input(format!("{file}: {error}"))
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum HeapArg {
    /// The .NET heap
    Managed,
    /// Rust's allocator: a reference with no collector
    Native,
}

#[derive(Clone, Copy, ValueEnum)]
#[value(rename_all = "snake_case")]
enum EventsArg {
    EventPipe,
    EventListener,
    Counters,
}

#[derive(Args, Clone)]
pub struct WorkloadArgs {
    #[arg(default_value = "trees", help = scenario_help())]
    pub scenario: String,
    /// Scale the scenario down to a few seconds
    #[arg(long)]
    pub quick: bool,
    /// The heap to allocate on
    #[arg(long, value_enum, ignore_case = true, default_value = "managed")]
    heap: HeapArg,
    /// The best source of GC events to use
    #[arg(
        long,
        value_enum,
        ignore_case = true,
        value_name = "SOURCE",
        default_value = "event_pipe"
    )]
    events: EventsArg,
    #[command(flatten)]
    pub profile: ProfileArgs,
    #[command(flatten)]
    pub options: ScenarioOptions,
}

fn scenario_help() -> String {
    let names: Vec<&str> = scenarios::ALL
        .iter()
        .map(|scenario| scenario.name)
        .collect();
    format!("One of {}; or all", names.join(", "))
}

impl WorkloadArgs {
    /// A checked request for the scenario, or one for each under `all`.
    pub fn requests(&self) -> Result<Vec<Request>, Failure> {
        let choices = Choices {
            profile: self.profile.load()?,
            threads: self.profile.threads,
            iterations: self.profile.iterations,
            heap: match self.heap {
                HeapArg::Managed => Heap::Managed,
                HeapArg::Native => Heap::Native,
            },
            quick: self.quick,
            options: self.options.0.clone(),
            events: match self.events {
                EventsArg::EventPipe => EventSource::EventPipe,
                EventsArg::EventListener => EventSource::EventListener,
                EventsArg::Counters => EventSource::Counters,
            },
        };
        let requests = if self.scenario.eq_ignore_ascii_case("all") {
            scenarios::ALL
                .iter()
                .map(|scenario| Request::new(scenario, &share_of(scenario, &choices)))
                .collect()
        } else {
            scenarios::find(&self.scenario)
                .and_then(|scenario| Ok(vec![self.request(scenario, &choices)?]))
        };
        requests.map_err(|error| match error {
            RequestError::Profile(error) => self.profile.refuse(error),
            RequestError::Option(message) => Failure::bad_input(message),
        })
    }

    fn request(&self, scenario: &Scenario, choices: &Choices) -> Result<Request, RequestError> {
        let given = [
            ("profile", self.profile.profile.is_some()),
            ("name", self.profile.name.is_some()),
        ];
        match given
            .iter()
            .find(|(_, given)| *given && !scenario.uses_profile)
        {
            Some((option, _)) => Err(RequestError::Option(format!(
                "--{option} does not apply to {}, which uses no profile",
                scenario.name
            ))),
            None => Request::new(scenario, choices),
        }
    }
}

/// Under `all`, each scenario takes the choices that apply to it.
fn share_of(scenario: &Scenario, choices: &Choices) -> Choices {
    let mut share = choices.clone();
    share.options.retain(|name, _| scenario.has_option(name));
    if !scenario.uses_profile {
        (share.threads, share.iterations) = (None, None);
    }
    share
}

/// The scenarios' own options, as typed. The engine's tables define them and check them.
#[derive(Clone, Default)]
pub struct ScenarioOptions(pub BTreeMap<String, String>);

/// Each option's name, with the scenarios that have it.
fn options_by_name() -> BTreeMap<&'static str, Vec<(&'static Scenario, &'static OptionSpec)>> {
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    for scenario in scenarios::ALL {
        for option in scenario.options {
            by_name
                .entry(option.name)
                .or_default()
                .push((scenario, option));
        }
    }
    by_name
}

fn describe((scenario, option): &(&Scenario, &OptionSpec)) -> String {
    let words = if option.words.is_empty() {
        String::new()
    } else {
        format!(" ({})", option.words.join(", "))
    };
    format!(
        "{}: {}{words} [default: {}]",
        scenario.name,
        option.help,
        option.spell(option.default)
    )
}

impl Args for ScenarioOptions {
    fn augment_args(command: Command) -> Command {
        command.args(options_by_name().into_iter().map(|(name, owners)| {
            Arg::new(name)
                .long(name)
                .value_name(if owners[0].1.words.is_empty() {
                    "N"
                } else {
                    "WORD"
                })
                .allow_negative_numbers(true)
                .help(owners.iter().map(describe).collect::<Vec<_>>().join("\n"))
                .help_heading("Scenario options")
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for ScenarioOptions {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |name: &str| Some((name.to_owned(), matches.get_one::<String>(name)?.clone()));
        Ok(Self(
            options_by_name().into_keys().filter_map(given).collect(),
        ))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        self.0.extend(Self::from_arg_matches(matches)?.0);
        Ok(())
    }
}
