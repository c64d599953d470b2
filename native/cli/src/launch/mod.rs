//! One launch: a fresh process with its own runtime and settings, whose death cannot take us with it.

mod aftermath;
mod child;
pub mod dotnet;
mod host_files;

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use gctest_engine::Request;
use gctest_record::Heap;
use gctest_session::host::Order;
use gctest_session::{Job, Outcome, interrupt};
use gctest_settings::Setting;

use crate::exit::Failure;

pub struct LaunchSpec<'a> {
    pub request: &'a Request,
    /// `None`: the first that [`dotnet::find`] finds.
    pub dotnet: Option<&'a Path>,
    pub settings: &'a [Setting],
    /// Checked beforehand with [`prepare_folder`].
    pub out: &'a Path,
    /// A run that takes longer is cancelled.
    pub timeout: Option<Duration>,
    pub verbose: bool,
}

/// Finds out before any run whether `folder` can take results, making it if need be.
pub fn prepare_folder(folder: &Path) -> Result<(), Failure> {
    gctest_session::prepare_folder(folder).map_err(|error| {
        Failure::bad_input(format!(
            "cannot write results to {}: {error}; choose another folder with --out",
            folder.display()
        ))
    })
}

/// Refuses settings that clash with each other, and a runtime or settings that nothing would use.
pub fn check_runtime_choices(
    request: &Request,
    dotnet: Option<&Path>,
    settings: &[Setting],
) -> Result<(), Failure> {
    gctest_settings::check_together(settings).map_err(Failure::bad_input)?;
    if request.workload.heap == Heap::Native && (dotnet.is_some() || !settings.is_empty()) {
        return Err(Failure::bad_input(
            "--gc and --dotnet do not apply to --heap native, which has no collector",
        ));
    }
    Ok(())
}

/// Runs the request to its end, however that comes. From here on, Ctrl-C only sets [`interrupt::requested`].
///
/// A host that was killed gives its last checkpoint, with the status `running`; one that died for
/// want of heap gives `out_of_memory`. Fails only if no host could be started.
pub fn launch(spec: &LaunchSpec, progress: &mut dyn FnMut(f64)) -> Result<Outcome, Failure> {
    interrupt::catch();
    let job = Job {
        settings: spec.settings.to_vec(),
        ..Job::new(spec.request, vec![spec.out.to_owned()])
    };
    let order = Order {
        job,
        verbose: spec.verbose,
    };
    // Holds the host's files, if they had to go in a temporary folder.
    let unpacked;
    let mut command = match spec.request.workload.heap {
        Heap::Managed => {
            let mut command = Command::new(dotnet::find(spec.dotnet)?);
            unpacked = host_files::unpack()?;
            command.arg(unpacked.entry_point());
            command
        }
        Heap::Native => {
            let mut command = Command::new(std::env::current_exe().map_err(Failure::failed)?);
            command.arg("host");
            command
        }
    };
    command.envs(spec.settings.iter().flat_map(Setting::variables));
    let program = command.get_program().display().to_string();
    let ended = child::run(command, &order, spec.timeout, progress)
        .map_err(|error| Failure::failed(format!("cannot run {program}: {error}")))?;
    ended.or_else(|death| aftermath::outcome(order.job, &death, &program))
}
