use std::path::PathBuf;

use gctest_analysis::{Launch, Launches, Versioned, grouping};
use gctest_program::{Exit, Failure};
use gctest_report::explain::{self, explain, time_spent, why};
use gctest_study::records;
use gctest_symbols::source_line;
use itertools::Itertools;
use serde_json::json;

use crate::args::SymbolsArgs;
use crate::output;

const EXAMPLES: &str = "\
Examples:
  gctest explain run.json                   the causes, their cures, and the longest pauses
  gctest explain app.nettrace --collection 7";

/// Say why a run's pauses were long, and what to do about it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A record or a trace. Of a folder, one launch of each workload is explained
    record: PathBuf,
    /// Show all that is known of this one collection
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    collection: Option<u64>,
    #[command(flatten)]
    symbols: SymbolsArgs,
    /// Print the findings as JSON; an array of them for several workloads
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self) -> Result<Exit, Failure> {
        let mut launches = records::load(&self.record)?;
        self.symbols
            .add_lines(launches.iter_mut().map(|launch| &mut launch.record))?;
        if let Some(index) = self.collection {
            return self.one_collection(&launches, index).map(|()| Exit::Done);
        }
        let chosen: Vec<_> = grouping::by_workload(launches)
            .into_iter()
            .filter_map(representative)
            .collect();
        let mut explanations: Vec<_> = chosen
            .iter()
            .map(|launch| explain(&launch.record))
            .collect();
        let findings = explanations.iter_mut().flat_map(|of| &mut of.findings);
        for site in findings.flat_map(|finding| &mut finding.sites) {
            let line = site.place.line.filter(|_| site.place.exact);
            site.text = site
                .source
                .as_ref()
                .zip(line)
                .and_then(|(file, line)| source_line(file, line));
        }
        let versioned: Vec<_> = explanations.iter().map(Versioned::new).collect();
        match &versioned[..] {
            [only] if self.json => output::json(only)?,
            _ if self.json => output::json(&versioned)?,
            _ => {
                let pairs = chosen.iter().zip(&explanations);
                let causes = pairs.map(|(launch, found)| explain::causes(&launch.record, found));
                output::text(causes.map(|one| one.to_text()).join("\n"))?;
            }
        }
        Ok(Exit::Done)
    }

    fn one_collection(&self, launches: &[Launch], index: u64) -> Result<(), Failure> {
        let path = self.record.display();
        let [Launch { record, .. }] = launches else {
            return Err(Failure::bad_input(format!(
                "{path} holds {} records; --collection needs a file with one",
                launches.len()
            )));
        };
        let all = record.known_collections();
        let Some(collection) = all.iter().find(|found| found.index == index) else {
            let known = match all.first().zip(all.last()) {
                Some((first, last)) => {
                    format!("its collections are {} to {}", first.index, last.index)
                }
                None => record
                    .why_unavailable("gc.events")
                    .unwrap_or("it has none")
                    .into(),
            };
            return Err(Failure::bad_input(format!(
                "{path} has no collection {index}; {known}"
            )));
        };
        let mut explanation = explain(record);
        explanation
            .findings
            .retain(|finding| finding.collections.contains(&index));
        if !self.json {
            return output::text(explain::one_collection(&explanation, collection).to_text());
        }
        let parts = time_spent(collection)
            .into_iter()
            .map(|(part, ns)| json!({"part": part, "ns": ns}));
        output::json(&Versioned::new(&json!({
            "collection": collection,
            "why": why(collection).to_string(),
            "time_spent": parts.collect::<Vec<_>>(),
            "findings": explanation.findings,
        })))
    }
}

/// The launch that `report` shows too.
fn representative(launches: Vec<Launch>) -> Option<Launch> {
    let (all, mut launches) = (launches.len(), Launches::new("", launches));
    let name = launches.shown()?.name.clone();
    if all > 1 {
        output::note(format_args!("explaining {name}, one of {all} launches"));
    }
    launches
        .counted
        .extend(launches.left_out.drain(..).map(|one| one.launch));
    launches
        .counted
        .into_iter()
        .find(|launch| launch.name == name)
}
