use std::path::{Path, PathBuf};

use super::app_package::PackageArgs;
use crate::args::ProfileArgs;
use crate::exit::{Exit, Failure};
use crate::output;

const EXAMPLES: &str = "\
Examples:
  gctest pack --security-profile MyTV -o signed.tpk
  gctest pack --tpk TizenGCTest.tpk --author author.p12 --distributor distributor.p12 -o signed.tpk";

/// Make a signed tpk, the app's package for Tizen devices
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The tpk to write
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    /// The profile file to pack, in place of the app's own
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
    #[command(flatten)]
    package: PackageArgs,
}

impl Args {
    pub fn run(self) -> Result<Exit, Failure> {
        let profiles = self.profile.as_deref().map(checked_profiles).transpose()?;
        let package = self.package.signed(|package| {
            package.remove_signatures();
            if let Some(xml) = profiles {
                package.set_profiles(xml);
            }
        })?;
        let file = self.output.display();
        package
            .save(&self.output)
            .map_err(|error| Failure::bad_input(format!("cannot write {file}: {error}")))?;
        output::note(format_args!(
            "saved {file}, for {}",
            package.cpus().join(", ")
        ));
        Ok(Exit::Done)
    }
}

fn checked_profiles(path: &Path) -> Result<Vec<u8>, Failure> {
    let args = ProfileArgs {
        profile: Some(path.into()),
        ..ProfileArgs::default()
    };
    let xml = args.read()?;
    gctest_workload::ProfileFile::parse(&xml).map_err(|error| args.name_file(error))?;
    Ok(xml)
}
