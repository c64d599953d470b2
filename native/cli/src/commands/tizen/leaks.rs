//! `gctest device leaks`.

use std::io;

use gctest_heap::live::{Connection, Refusal, Target};
use gctest_program::{Exit, Failure, prepare_folder};
use gctest_remote::RunOrder;
use gctest_session::interrupt;
use gctest_system::machine;
use gctest_tizen::{AppId, Device, Fault, RemoteApp};

use super::app_package::{PackageArgs, install};
use super::targets::{ListenArgs, TargetArgs, failure};
use crate::commands::heap::hunt::{Hunt, HuntArgs};
use crate::output;

const EXAMPLES: &str = "\
Examples:
  gctest device leaks --app MyApp.tpk --security-profile
  gctest device leaks --app MyApp.tpk --no-install --every 20 -o leaks.html

Exit status: 1 if something keeps growing, or if the app could not be judged; otherwise 0.";

/// Find the pages that your own app leaks, while you open and close them
#[derive(clap::Args)]
#[command(
    after_help = EXAMPLES,
    mut_arg("app", |app| app.required(true)),
    mut_arg("all", |all| all.hide(true)),
    mut_arg("every", |every| every.help("The time that you have after each snapshot [default: 10]"))
)]
pub struct Args {
    #[command(flatten)]
    targets: TargetArgs,
    #[command(flatten)]
    listen: ListenArgs,
    #[command(flatten)]
    hunt: HuntArgs,
    /// Use the app that is installed
    #[arg(long, conflicts_with_all = ["tpk", "cpu", "security_profile", "author"])]
    no_install: bool,
    #[command(flatten)]
    package: PackageArgs,
}

impl Args {
    pub fn run(mut self) -> Result<Exit, Failure> {
        if self.targets.all {
            return Err(Failure::bad_input(
                "leaks are found on one device at a time\n  choose it with --device",
            ));
        }
        let unpacked = self.package.symbols()?;
        self.hunt.symbols = self.hunt.symbols.and(unpacked.path());
        self.hunt.check()?;
        prepare_folder(&self.hunt.out)?;
        let (id, package) = self.package.theirs(self.no_install)?;
        Ok(self.targets.find()?.each_until_ctrl_c(|device| {
            package
                .iter()
                .try_for_each(|package| install(device, package))?;
            self.hunt_on(device, &id)
        }))
    }

    fn hunt_on(&self, device: &Device, id: &AppId) -> Result<Exit, Failure> {
        let order = RunOrder {
            scenario: "leaks".into(),
            ..RunOrder::default()
        };
        let target = OnDevice(self.listen.start(device, id, Some(&order))?);
        target.0.process().map_err(failure)?;
        output::note(format_args!(
            "{}: open a page and go back, for each page that you suspect. Do the same after each snapshot, \
             during which the app stands still. Ctrl-C judges the snapshots so far",
            device.serial
        ));
        let mut hunt = Hunt::with_a_person(&self.hunt, self.hunt.check()?);
        hunt.run(&target);
        let early_end = hunt.refusal.as_ref().map(why_refused);
        hunt.finish(early_end, None)
    }
}

/// With only the cures that a device allows.
fn why_refused(refusal: &Refusal) -> Failure {
    let fault = match refusal {
        Refusal::Failed(error) => error.get_ref().and_then(|inner| inner.downcast_ref()),
        _ => None,
    };
    Failure::failed(match (refusal, fault) {
        (_, Some(Fault::AppKilled)) => "the app was closed, or killed as the system does when memory is short".into(),
        (_, Some(Fault::DeviceLost(_))) => "the device was lost, and did not come back".into(),
        (Refusal::TooLittleMemory { .. } | Refusal::LostEvents { .. }, _) => "a snapshot does not fit the \
            device's free memory and storage\n  close other apps, free some storage, or use an emulator".into(),
        _ => format!("cannot take a snapshot: {refusal}"),
    })
}

struct OnDevice<'a>(RemoteApp<'a>);

impl Target for OnDevice<'_> {
    fn connect(&self) -> io::Result<Box<dyn Connection>> {
        Ok(Box::new(self.0.tunnel()))
    }

    fn name(&self) -> String {
        self.0.id.app().into()
    }

    fn version(&self) -> Option<String> {
        Some(self.0.process().ok()?.version)
    }

    fn resident_bytes(&self) -> Option<u64> {
        self.0.process().ok()?.resident_bytes
    }

    fn spare_bytes(&self) -> Option<u64> {
        self.0.process().ok()?.spare_bytes
    }

    fn own_spare_bytes(&self) -> Option<u64> {
        machine::available_memory_bytes()
    }

    fn is_abandoned(&self) -> bool {
        interrupt::requested()
    }
}
