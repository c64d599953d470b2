use std::io;
use std::path::{Path, PathBuf};

use gctest_program::{Exit, Failure};
use gctest_record::Record;
use gctest_session::{interrupt, journal};
use gctest_tizen::{AppId, Device, Fault, RemoteApp};

use super::app_package::installed_id;
use super::notes;
use super::recording::{self, Lines};
use super::targets::{ResultArgs, TargetArgs, failure};
use crate::output;
use crate::progress::Progress;

/// Copy the records that the app has kept, those of runs from the app grid too
#[derive(clap::Args)]
pub struct Args {
    /// Those of your own app, named by its tpk or its id; this restarts it
    #[arg(long, value_name = "TPK|ID")]
    app: Option<PathBuf>,
    #[command(flatten)]
    targets: TargetArgs,
    #[command(flatten)]
    results: ResultArgs,
}

impl Args {
    pub fn run(self) -> Result<Exit, Failure> {
        let id = installed_id(self.app.as_deref())?;
        Ok(self.targets.find()?.each(|device| self.fetch(device, &id)))
    }

    fn fetch(&self, device: &Device, id: &AppId) -> Result<Exit, Failure> {
        let (serial, folder) = (&device.serial, self.results.folder(&self.targets, device)?);
        let app = self.reach(device, id, &folder)?;
        let (names, read): (_, fn(&RemoteApp, &str) -> Fetched) = match id.is_ours() {
            true => (app.record_names(), read_records),
            false => (app.recording_names(), read_recording),
        };
        let names = names.map_err(failure)?;
        if names.is_empty() {
            output::note(format_args!("{serial}: the app has kept no records"));
        }
        let mut exit = Exit::Done;
        for name in names.iter().take_while(|_| !interrupt::requested()) {
            match read(&app, name).map_err(failure)? {
                Ok(records) => records.iter().try_for_each(|one| save(one, &folder))?,
                Err(problem) => {
                    output::warn(format_args!("{serial}: {name:?} {problem}"));
                    exit = Exit::Failed;
                }
            }
        }
        Ok(exit)
    }

    /// Waits for a run that an earlier command left under way. Otherwise starts the app anew.
    fn reach<'a>(
        &self,
        device: &'a Device,
        id: &AppId,
        folder: &Path,
    ) -> Result<RemoteApp<'a>, Failure> {
        let serial = &device.serial;
        if let Some(app) = notes::resume(device, id).map_err(failure)? {
            output::note(format_args!(
                "{serial}: following the run that is under way"
            ));
            if id.is_ours() {
                let mut progress = Progress::new(serial);
                match notes::during(&app, || app.follow(|fraction| progress.show(fraction))) {
                    // Its last checkpoint is among the records.
                    Ok(_) | Err(Fault::AppKilled) => {}
                    Err(fault) => return Err(failure(fault)),
                }
            } else {
                let lines = Lines {
                    to_stderr: true,
                    with_serial: self.targets.all,
                };
                output::files_of(&recording::follow(&app, folder, lines, None)?);
            }
            if !matches!(app.record_names(), Err(Fault::AppKilled)) {
                return Ok(app);
            }
        }
        self.results.listen.start(device, id, None)
    }
}

/// The inner error follows the file's name.
type Fetched = Result<Result<Vec<Record>, String>, Fault>;

fn read_records(app: &RemoteApp, name: &str) -> Fetched {
    Ok(match app.record(name)? {
        Ok(json) => Record::parse(json.as_bytes()).map_err(|error| error.to_string()),
        Err(error) => Err(format!("cannot be read: {error}")),
    })
}

fn read_recording(app: &RemoteApp, name: &str) -> Fetched {
    let mut bytes = Vec::new();
    let read = app.read_recording(Some(name), |part| {
        bytes.extend(part);
        let fits = bytes.len() as u64 <= (2 * journal::MAX_MIB) << 20;
        fits.then_some(()).ok_or(io::ErrorKind::FileTooLarge.into())
    });
    let record = match read {
        Ok(()) => journal::parse(&bytes),
        Err(Fault::Io(error)) => Err(error),
        Err(fault) => return Err(fault),
    };
    Ok(record
        .map(|record| vec![record])
        .map_err(|error| format!("cannot be read: {error}")))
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
