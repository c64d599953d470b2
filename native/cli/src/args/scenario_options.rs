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

/// An option that several scenarios share gets a line for each.
fn describe(owners: &[(&Scenario, &OptionSpec)]) -> String {
    let lines = owners.iter().map(|(scenario, option)| {
        let mut line = option.help.to_owned();
        if owners.len() > 1 {
            line = format!("{}: {line}", scenario.name);
        }
        if !option.words.is_empty() {
            line += &format!(" ({})", option.words.join(", "));
        }
        format!("{line} [default: {}]", option.spell(option.default))
    });
    lines.collect::<Vec<_>>().join("\n")
}

impl Args for ScenarioOptions {
    fn augment_args(command: Command) -> Command {
        let mut options = Vec::from_iter(options_by_name());
        // Help lists headings in the order in which they first appear.
        options.sort_by_key(|(_, owners)| {
            let mut all = scenarios::ALL.iter();
            (owners.len(), all.position(|s| s.name == owners[0].0.name))
        });
        command.args(options.into_iter().map(|(name, owners)| {
            let scenarios: Vec<_> = owners.iter().map(|(scenario, _)| scenario.name).collect();
            let is_number = owners[0].1.words.is_empty();
            Arg::new(name)
                .long(name)
                .value_name(if is_number { "N" } else { "WORD" })
                .allow_negative_numbers(true)
                .help(describe(&owners))
                .help_heading(format!("Options of {}", scenarios.join(", ")))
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
