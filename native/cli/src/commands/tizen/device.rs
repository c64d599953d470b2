use gctest_tizen::{Attached, Device, Fault, Package, Sdb};

use super::app_package::PackageArgs;
use super::fleet::{FleetArgs, SdbArgs};
use super::{fetch, run};
use crate::exit::{Exit, Failure};
use crate::output;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show the connected devices
    List(SdbArgs),
    /// Install the app
    Install {
        #[command(flatten)]
        fleet: FleetArgs,
        #[command(flatten)]
        package: PackageArgs,
    },
    Run(Box<run::Args>),
    Fetch(fetch::Args),
}

impl Command {
    pub fn run(self) -> Result<Exit, Failure> {
        match self {
            Self::List(args) => list(&args.sdb()),
            Self::Install { fleet, package } => {
                let fleet = fleet.find()?;
                let package = package.signed(|_| ())?;
                Ok(fleet
                    .each(|member, device| install(member, device, &package).map(|()| Exit::Done)))
            }
            Self::Run(args) => args.run(),
            Self::Fetch(args) => args.run(),
        }
    }
}

pub fn install(member: &Attached, device: &Device, package: &Package) -> Result<(), Failure> {
    output::note(format_args!("{}: installing", member.serial));
    device.install(package)?;
    output::note(format_args!("{}: installed", member.serial));
    Ok(())
}

fn list(sdb: &Sdb) -> Result<Exit, Failure> {
    let attached = sdb.attached()?;
    if attached.is_empty() {
        output::note(Fault::NoDevice);
    }
    for member in attached {
        let description = Device::connect(sdb, &member).and_then(|device| {
            device.check_version()?;
            Ok(format!(
                "{}, Tizen {}, {}",
                device.kind(),
                device.version(),
                device.cpu()
            ))
        });
        let description = description.unwrap_or_else(|fault| fault.to_string());
        output::text(format_args!(
            "{:<22} {:<20} {description}\n",
            member.serial, member.name
        ))?;
    }
    Ok(Exit::Done)
}
