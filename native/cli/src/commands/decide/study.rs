//! What `sweep`, `tune` and `min-heap` share.

use std::env;
use std::path::PathBuf;

use gctest_analysis::{Launches, Versioned};
use gctest_program::Failure;
use gctest_report::full::Report;
use gctest_study::{Place, Published};

use crate::output;
use crate::progress::Progress;

#[derive(clap::Args)]
pub struct StudyArgs {
    /// The folder for the results; an unfinished sweep or tuning in it is resumed [default: a new one in /tmp]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    /// Also print the figures that have no verdict
    #[arg(short, long)]
    verbose: bool,
}

impl StudyArgs {
    /// Runs a study under a progress bar with this label, and prints its report.
    pub fn conduct(
        &self,
        label: &str,
        study: impl FnOnce(Place) -> Result<Published, Failure>,
    ) -> Result<Report, Failure> {
        let mut bar = None;
        let progress = &mut |share| bar.get_or_insert_with(|| Progress::new(label)).show(share);
        let out = self.out.as_deref();
        let command = without_out(
            env::args_os()
                .skip(1)
                .map(|word| word.display().to_string()),
        );
        let Published { report, page } = study(Place {
            out,
            command,
            progress,
        })?;
        drop(bar);
        if self.json {
            let warnings = Launches::warnings_of(report.launches());
            warnings.iter().for_each(output::warn);
            output::json(&Versioned::new(&report))?;
        } else {
            output::text(report.document().unfolded(self.verbose).to_text())?;
        }
        output::note(format_args!("saved the records and {}", page.display()));
        Ok(report)
    }
}

/// The command as it was typed, but for its folder: in the same one, it would launch nothing.
fn without_out(mut typed: impl Iterator<Item = String>) -> Vec<String> {
    let mut command = vec!["gctest".to_owned()];
    while let Some(word) = typed.next() {
        match word.as_str() {
            "--" => return command.into_iter().chain([word]).chain(typed).collect(),
            "--out" => drop(typed.next()),
            _ if word.starts_with("--out=") => {}
            _ => command.push(word),
        }
    }
    command
}
