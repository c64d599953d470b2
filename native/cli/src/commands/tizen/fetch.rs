use std::path::Path;

use gctest_record::Record;
use gctest_session::interrupt;
use gctest_tizen::{AppId, Attached, Device, Fault, RemoteApp};

use super::targets::{ResultArgs, TargetArgs};
use super::unfinished::Unfinished;
use crate::exit::{Exit, Failure};
use crate::output;
use crate::progress::Progress;

/// Copy the records that the app has kept, those of runs from the app grid too
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    targets: TargetArgs,
    #[command(flatten)]
    results: ResultArgs,
}

impl Args {
    pub fn run(self) -> Result<Exit, Failure> {
        Ok(self.targets.find()?.each(|attached, device| {
            let folder = self.results.folder(&self.targets, attached)?;
            let app = self.reach(attached, device)?;
            let names = app.record_names()?;
            if names.is_empty() {
                output::note(format_args!(
                    "{}: the app has kept no records",
                    attached.serial
                ));
            }
            let mut exit = Exit::Done;
            for name in names.iter().take_while(|_| !interrupt::requested()) {
                let records = match app.record(name)? {
                    Ok(json) => Record::parse(json.as_bytes()).map_err(|error| error.to_string()),
                    Err(error) => Err(format!("cannot be read: {error}")),
                };
                match records {
                    Ok(records) => records
                        .iter()
                        .try_for_each(|record| save(record, &folder))?,
                    Err(problem) => {
                        output::warn(format_args!("{}: {name:?} {problem}", attached.serial));
                        exit = Exit::Failed;
                    }
                }
            }
            Ok(exit)
        }))
    }

    /// Waits for a run that an earlier command left under way. Otherwise starts the app anew.
    fn reach<'a>(&self, attached: &Attached, device: &'a Device) -> Result<RemoteApp<'a>, Fault> {
        let id = AppId::ours();
        let unfinished = Unfinished::of(attached, &id);
        if let Some(app) = unfinished.resume(device, &id)? {
            output::note(format_args!(
                "{}: following the run that is under way",
                attached.serial
            ));
            let mut progress = Progress::new(&attached.serial);
            match unfinished.during(&app, || app.follow(|fraction| progress.show(fraction))) {
                // Its last checkpoint is among the records.
                Err(Fault::AppKilled) => {}
                followed => return followed.map(|_| app),
            }
        }
        RemoteApp::start(device, None, self.results.listen())
    }
}

/// No entry goes into the text file: a second fetch would repeat it.
fn save(record: &Record, folder: &Path) -> Result<(), Failure> {
    let file = record.save_in(folder).map_err(|error| {
        Failure::failed(format!(
            "cannot save a record in {}: {error}",
            folder.display()
        ))
    })?;
    output::text(format_args!(
        "{}\n  {}\n",
        file.display(),
        gctest_report::outcome(record)
    ))
}
