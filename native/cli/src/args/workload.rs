use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use gctest_engine::{Choices, Request, RequestError, Scenario, scenarios};
use gctest_program::Failure;
use gctest_record::{App, EventSource, Heap};
use itertools::Itertools;
use serde::de::DeserializeOwned;

use super::ProfileArgs;
use super::given::first_given;
use super::scenario_options::{HEADING, ScenarioOptions};

const DEFAULT_SCENARIO: &str = gctest_workload::scenarios::trees::SCENARIO.name;

/// The one option that a scenario shares with the user's own program.
pub const SECONDS: &str = "seconds";

/// Takes one of `words`, which are what a record calls the values.
fn one_of<T, const N: usize>(words: [&'static str; N]) -> impl TypedValueParser<Value = T>
where
    T: DeserializeOwned + Clone + Send + Sync + 'static,
{
    let read = |word: String| serde_json::from_value(word.to_lowercase().into());
    PossibleValuesParser::new(words).try_map(read)
}

#[derive(Args, Clone)]
pub struct WorkloadArgs {
    #[arg(help = scenario_help())]
    pub scenario: Option<String>,
    /// Scale the scenario down to a few seconds
    #[arg(long)]
    pub quick: bool,
    /// The heap to allocate on; native is Rust's allocator, a reference with no collector
    #[arg(long, ignore_case = true, default_value = "managed", help_heading = HEADING)]
    #[arg(value_parser = one_of::<Heap, _>(["managed", "native"]))]
    heap: Heap,
    /// The best source of GC events to use
    #[arg(long, ignore_case = true, value_name = "SOURCE", default_value = "event_pipe", help_heading = HEADING)]
    #[arg(value_parser = one_of::<EventSource, _>(["event_pipe", "event_listener", "counters"]))]
    events: EventSource,
    #[command(flatten)]
    pub profile: ProfileArgs,
    #[command(flatten)]
    pub options: ScenarioOptions,
}

fn scenario_help() -> String {
    let names = scenarios::ALL.iter().map(|one| one.name).join(", ");
    format!("{names} or all [default: {DEFAULT_SCENARIO}]")
}

impl WorkloadArgs {
    pub fn scenario(&self) -> &str {
        self.scenario.as_deref().unwrap_or(DEFAULT_SCENARIO)
    }

    /// For the user's own program: `--seconds` as typed. The error is the first other argument that is given.
    pub fn seconds_alone(&self) -> Result<Option<String>, String> {
        let mut rest = self.clone();
        let seconds = rest.options.0.remove(SECONDS);
        rest.scenario.take_if(|name| name == App::SCENARIO);
        rest.first_given().map_or(Ok(seconds), Err)
    }

    /// The first of these arguments that is not at its default, as typed.
    fn first_given(&self) -> Option<String> {
        let profile = &self.profile;
        let fixed = [
            ("quick", self.quick),
            ("heap", self.heap != Heap::Managed),
            ("events", self.events != EventSource::EventPipe),
            ("profile", profile.profile.is_some()),
            ("name", profile.name.is_some()),
            ("threads", profile.threads.is_some()),
            ("iterations", profile.iterations.is_some()),
        ];
        let option = first_given(fixed).or(self.options.0.keys().next().map(String::as_str));
        match &self.scenario {
            Some(name) => Some(format!("the word {name:?}")),
            None => option.map(|name| format!("--{name}")),
        }
    }

    /// A checked request for the scenario, or one for each under `all`.
    pub fn requests(&self) -> Result<Vec<Request>, Failure> {
        let choices = Choices {
            profile: self.profile.load()?,
            threads: self.profile.threads,
            iterations: self.profile.iterations,
            heap: self.heap,
            quick: self.quick,
            options: self.options.0.clone(),
            events: self.events,
        };
        let requests = if self.scenario().eq_ignore_ascii_case("all") {
            scenarios::ALL
                .iter()
                .map(|scenario| Request::new(scenario, &choices_for(scenario, &choices)))
                .collect()
        } else {
            scenarios::find(self.scenario())
                .and_then(|scenario| Ok(vec![self.request(scenario, &choices)?]))
        };
        requests.map_err(|error| match error {
            RequestError::Profile(error) => self.profile.name_file(error),
            RequestError::Option(message) => Failure::bad_input(message),
        })
    }

    fn request(&self, scenario: &Scenario, choices: &Choices) -> Result<Request, RequestError> {
        let given = [
            ("profile", self.profile.profile.is_some()),
            ("name", self.profile.name.is_some()),
        ];
        match first_given(given).filter(|_| !scenario.uses_profile()) {
            Some(option) => Err(RequestError::Option(format!(
                "--{option} does not apply to {}, which uses no profile",
                scenario.name
            ))),
            None => Request::new(scenario, choices),
        }
    }
}

/// Under `all`, each scenario takes the choices that apply to it.
fn choices_for(scenario: &Scenario, choices: &Choices) -> Choices {
    let mut own = choices.clone();
    own.options.retain(|name, _| scenario.has_option(name));
    if !scenario.uses_profile() {
        (own.threads, own.iterations) = (None, None);
    }
    own
}
