use std::path::Path;

use clap::value_parser;
use gctest_engine::Request;
use gctest_program::{Exit, Failure};
use gctest_record::{App, EventSource, Heap, Record};
use gctest_remote::RunOrder;
use gctest_session::{Outcome, Recorder, interrupt};
use gctest_tizen::{AppId, Device, Package};
use parking_lot::Mutex;
use tempfile::TempDir;

use super::app_package::{PackageArgs, install};
use super::notes;
use super::progress::DeviceProgress;
use super::recording::{self, Lines};
use super::targets::{ResultArgs, TargetArgs, Targets, failure};
use crate::args::{RecordingArgs, SECONDS, SymbolsArgs, WorkloadArgs};
use crate::output;

/// Of all devices, each with its device's serial.
type Outcomes = Mutex<Vec<(String, Outcome)>>;

const EXAMPLES: &str = "\
Examples:
  gctest device run --security-profile MyTV
  gctest device run --tpk signed.tpk --all --launches 6 --out results
  gctest device run frames --no-install -s 192.168.0.101
  gctest device run --app MyApp.tpk --security-profile --seconds 120    your own app, in use
  gctest device run --app MyApp.tpk --security-profile --allocations    with its lines";

/// Run a scenario on the device, or record your own app there
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("heap", |arg| arg.hide(true)), mut_arg("events", |arg| arg.hide(true)))]
#[command(mut_arg(SECONDS, |seconds| seconds.help_heading("Workload").help("With --app: end the recording after this long")))]
pub struct Args {
    #[command(flatten)]
    targets: TargetArgs,
    #[command(flatten)]
    results: ResultArgs,
    /// How many times to start the app and run
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u16).range(1..=1000))]
    launches: u16,
    /// Print JSON in place of the summary, as `gctest run` does
    #[arg(long)]
    json: bool,
    /// With --app: name the lines behind each finding; this slows the app
    #[arg(long, requires = "app")]
    allocations: bool,
    #[command(flatten)]
    symbols: SymbolsArgs,
    /// Use the app that is installed
    #[arg(long, conflicts_with_all = ["tpk", "cpu", "security_profile", "author"])]
    no_install: bool,
    #[command(flatten)]
    package: PackageArgs,
    #[command(flatten, next_help_heading = "Workload")]
    workload: WorkloadArgs,
}

impl Args {
    pub fn run(mut self) -> Result<Exit, Failure> {
        if self.package.app.is_some() {
            self.package.for_lines = self.allocations;
            return self.record_app();
        }
        let requests = self.workload.requests()?;
        let orders = requests
            .iter()
            .map(|request| self.order(request))
            .collect::<Result<Vec<_>, _>>()?;
        let launches = orders.len() * usize::from(self.launches);
        let targets = self.targets.find()?;
        let package = (!self.no_install)
            .then(|| self.package.signed(|_| ()))
            .transpose()?;

        let (progress, outcomes) = (
            DeviceProgress::new(self.workload.scenario()),
            Outcomes::default(),
        );
        let exit = targets.each(|device| {
            let exit = self.repeat(
                device,
                package.as_ref(),
                launches,
                &outcomes,
                |done, folder| {
                    let advance = |part| {
                        progress.advance(&device.serial, (done as f64 + part) / launches as f64)
                    };
                    let record = self.launch(device, &orders[done % orders.len()], advance)?;
                    advance(1.0);
                    Ok(gctest_session::save(record, &[folder.into()]))
                },
            );
            progress.forget(&device.serial);
            exit
        });
        drop(progress);
        self.print(&targets, outcomes, launches > 1).map(|()| exit)
    }

    fn record_app(&self) -> Result<Exit, Failure> {
        let order = self.recording_order()?;
        let (id, package) = self.package.theirs(self.no_install)?;
        let unpacked = self
            .allocations
            .then(|| self.package.symbols())
            .transpose()?;
        let search = |folder: &TempDir| self.symbols.clone().and(folder.path()).search();
        let symbols = unpacked.as_ref().map(search).transpose()?;
        let targets = self.targets.find()?;
        let lines = Lines {
            to_stderr: self.json,
            with_serial: self.targets.all,
        };
        let (launches, outcomes) = (self.launches.into(), Outcomes::default());
        let exit = targets.each_until_ctrl_c(|device| {
            self.repeat(
                device,
                package.as_ref(),
                launches,
                &outcomes,
                |_, folder| {
                    let app = self.results.listen.start(device, &id, Some(&order))?;
                    recording::follow(&app, folder, lines, symbols.as_ref())
                },
            )
        });
        self.print(&targets, outcomes, launches > 1).map(|()| exit)
    }

    /// Installs, then makes each launch. `launch` gets how many are done, and the folder for its record.
    fn repeat(
        &self,
        device: &Device,
        package: Option<&Package>,
        launches: usize,
        outcomes: &Outcomes,
        launch: impl Fn(usize, &Path) -> Result<Outcome, Failure>,
    ) -> Result<Exit, Failure> {
        let folder = self.results.folder(&self.targets, device)?;
        package.map_or(Ok(()), |package| install(device, package))?;
        let mut exit = Exit::Done;
        for done in 0..launches {
            let outcome = launch(done, &folder)?;
            exit = exit.max(Exit::of(&outcome));
            outcomes.lock().push((device.serial.clone(), outcome));
            // The device's Back key cancels the remaining launches too.
            if exit == Exit::Interrupted || interrupt::requested() {
                break;
            }
        }
        Ok(exit)
    }

    fn recording_order(&self) -> Result<RunOrder, Failure> {
        let refuse = |option| format!("{option} is for gctest's own scenarios, not for --app");
        let seconds = self.workload.seconds_alone().map_err(refuse);
        let seconds = seconds.map_err(Failure::bad_input)?;
        let limit_ms = RecordingArgs::default().scope(seconds.as_deref())?.limit_ms;
        Ok(RunOrder {
            scenario: App::SCENARIO.into(),
            options: limit_ms
                .iter()
                .map(|ms| (Recorder::LIMIT_OPTION.into(), ms.to_string()))
                .collect(),
            ..RunOrder::default()
        })
    }

    /// The device does its own planning, since it has its own number of CPUs.
    fn order(&self, request: &Request) -> Result<RunOrder, Failure> {
        if request.workload.heap != Heap::Managed || request.events != EventSource::EventPipe {
            return Err(Failure::bad_input(
                "--heap and --events apply only to `gctest run`, not to a device",
            ));
        }
        let options = request.workload.options.keys();
        let mut order = RunOrder {
            scenario: request.scenario.clone(),
            quick: request.workload.quick,
            options: options
                .filter_map(|name| Some((name.clone(), request.workload.spell(name)?)))
                .collect(),
            ..RunOrder::default()
        };
        if request.workload.profile.is_some() {
            let profile = &self.workload.profile;
            let bytes = profile.read()?;
            order.profile_text = Some(
                gctest_files::text(&bytes)
                    .map_err(Failure::bad_input)?
                    .into(),
            );
            order.profile_name = profile.name.clone();
            (order.threads, order.iterations) = (profile.threads, profile.iterations);
        }
        Ok(order)
    }

    fn launch(
        &self,
        device: &Device,
        order: &RunOrder,
        progress: impl FnMut(f64),
    ) -> Result<Record, Failure> {
        let listen = &self.results.listen;
        let app = listen.start(device, &AppId::ours(), Some(order))?;
        let json = notes::during(&app, || app.follow(progress)).map_err(failure)?;
        let mut records = Record::parse(json.as_bytes())
            .map_err(|error| Failure::failed(format!("what the app sent {error}")))?;
        Ok(records.swap_remove(0))
    }

    fn print(&self, targets: &Targets, outcomes: Outcomes, several: bool) -> Result<(), Failure> {
        let (mut outcomes, mut all) = (outcomes.into_inner(), Vec::new());
        for attached in &targets.devices {
            let own = outcomes.extract_if(.., |(serial, _)| *serial == attached.serial);
            let own = own.map(|(_, outcome)| outcome).inspect(output::files_of);
            let records: Vec<_> = own.map(|outcome| outcome.record).collect();
            if self.json || records.is_empty() {
                all.extend(records);
                continue;
            }
            let mut text = match &records[..] {
                [record @ Record { app: Some(_), .. }] => {
                    format!("\n{}", gctest_report::explained_summary(record))
                }
                _ => gctest_report::launches_summary(&records),
            };
            if self.targets.all {
                text = format!("== {} ({})\n{text}\n", attached.serial, attached.name);
            }
            output::text(text)?;
        }
        if all.is_empty() {
            return Ok(());
        }
        output::records(&all, self.json, several || self.targets.all)
    }
}
