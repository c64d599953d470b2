use std::collections::BTreeMap;

use clap::{Arg, ArgMatches, Args, Command, FromArgMatches};
use gctest_engine::{OptionSpec, Scenario, scenarios};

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
