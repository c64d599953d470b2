//! The devices that a command works on, all at once.

use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use clap::value_parser;
use gctest_program::{Exit, Failure, prepare_folder};
use gctest_remote::RunOrder;
use gctest_session::{default_folder, interrupt};
use gctest_tizen::{AppId, Attached, Device, Fault, RemoteApp, Sdb};

use crate::output;

#[derive(clap::Args)]
pub struct SdbArgs {
    /// The sdb program [default: the one on PATH, or else the Tizen SDK's]
    #[arg(long, value_name = "FILE")]
    sdb: Option<PathBuf>,
    /// How long sdb or the app may stay silent
    #[arg(long, value_name = "SECONDS", default_value_t = Sdb::DEFAULT_TIMEOUT.as_secs(), value_parser = value_parser!(u64).range(1..=3600))]
    timeout: u64,
}

impl SdbArgs {
    pub fn sdb(&self) -> Sdb {
        Sdb::new(
            self.sdb.clone(),
            Duration::from_secs(self.timeout),
            &interrupt::REQUESTED,
        )
        .with_notes(|line| output::note(line))
    }
}

#[derive(clap::Args)]
pub struct TargetArgs {
    /// The device's serial, address or name [default: the only one connected]
    #[arg(long, short = 's', value_name = "DEVICE")]
    device: Option<String>,
    /// Every connected device, at once
    #[arg(long, conflicts_with = "device")]
    pub all: bool,
    #[command(flatten)]
    sdb: SdbArgs,
}

impl TargetArgs {
    pub fn find(&self) -> Result<Targets, Failure> {
        let sdb = self.sdb.sdb();
        let pick = |attached| Attached::pick(attached, self.device.as_deref(), self.all);
        let devices = sdb.attached().and_then(pick).map_err(failure)?;
        Ok(Targets { sdb, devices })
    }
}

/// Where the records go, and how the app sends them.
#[derive(clap::Args)]
pub struct ResultArgs {
    /// The folder for the result files; with --all, each device gets a folder in it
    #[arg(long, value_name = "DIR", default_value_os_t = default_folder())]
    out: PathBuf,
    #[command(flatten)]
    pub listen: ListenArgs,
}

impl ResultArgs {
    /// Makes the folder for one device's results.
    pub fn folder(&self, targets: &TargetArgs, device: &Device) -> Result<PathBuf, Failure> {
        let folder = if targets.all {
            self.out.join(folder_name(&device.serial))
        } else {
            self.out.clone()
        };
        prepare_folder(&folder).map(|()| folder)
    }
}

#[derive(clap::Args)]
pub struct ListenArgs {
    /// Where the app listens; "all" is for firmware whose sdb cannot reach loopback
    #[arg(long, value_name = "WHERE", ignore_case = true, default_value = "loopback", value_parser = ["loopback", "all"])]
    listen: String,
}

impl ListenArgs {
    pub fn start<'a>(
        &self,
        device: &'a Device,
        id: &AppId,
        order: Option<&RunOrder>,
    ) -> Result<RemoteApp<'a>, Failure> {
        let address = match self.listen.eq_ignore_ascii_case("all") {
            true => Ipv4Addr::UNSPECIFIED,
            false => Ipv4Addr::LOCALHOST,
        };
        RemoteApp::start(device, id, order.cloned(), address).map_err(failure)
    }
}

pub fn folder_name(serial: &str) -> String {
    serial.trim_start_matches('.').replace(
        |c: char| !c.is_ascii_alphanumeric() && !".-".contains(c),
        "_",
    )
}

pub struct Targets {
    sdb: Sdb,
    pub devices: Vec<Attached>,
}

impl Targets {
    /// Does `work` on each device, on a thread of its own, and reports each failure as it comes.
    /// From here on, Ctrl-C only sets a flag, so that the devices are left tidy.
    pub fn each(&self, work: impl Fn(&Device) -> Result<Exit, Failure> + Sync) -> Exit {
        output::unless_interrupted(self.each_until_ctrl_c(work))
    }

    /// As [`Targets::each`], for work that Ctrl-C brings to its normal end.
    pub fn each_until_ctrl_c(
        &self,
        work: impl Fn(&Device) -> Result<Exit, Failure> + Sync,
    ) -> Exit {
        interrupt::catch();
        let work_on = |attached: &Attached| {
            let device = Device::connect(&self.sdb, attached).map_err(failure);
            match device.and_then(|device| work(&device)) {
                // Ctrl-C also ends an sdb that is running, which looks like a fault.
                Err(_) if interrupt::requested() => Exit::Interrupted,
                Ok(exit) => exit,
                Err(failure) => {
                    output::note(format_args!(
                        "error: {}: {}",
                        attached.serial, failure.message
                    ));
                    failure.exit
                }
            }
        };
        thread::scope(|scope| {
            let threads: Vec<_> = self
                .devices
                .iter()
                .map(|attached| scope.spawn(|| work_on(attached)))
                .collect();
            let exits = threads
                .into_iter()
                .map(|thread| thread.join().unwrap_or(Exit::Failed));
            exits.fold(Exit::Done, Exit::max)
        })
    }
}

pub fn failure(fault: Fault) -> Failure {
    match fault {
        Fault::SeveralDevices(_) | Fault::NoSuchDevice(..) | Fault::Refused(_) => {
            Failure::bad_input(fault)
        }
        _ => Failure::failed(fault),
    }
}
