//! sdb exits 0 after most failures and can wait forever, so every call here has a deadline and is
//! judged by what it printed. Nothing that a user typed is ever an argument of `sdb shell`.

mod device;
mod fault;
mod install;
mod listing;
mod remote_app;

use std::io::{Read, Seek};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

pub use device::Device;
pub use fault::Fault;
pub use listing::{Attached, Choice};
pub use remote_app::{Listen, RemoteApp};

const CLEANUP_TIMEOUT: Duration = Duration::from_secs(5);

/// The Smart Development Bridge, Tizen's command for talking to devices.
#[derive(Clone)]
pub struct Sdb {
    program: PathBuf,
    timeout: Duration,
    interrupted: &'static AtomicBool,
}

impl Sdb {
    pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
    #[deprecated = "renamed to DEFAULT_TIMEOUT"]
    pub const USUAL_PATIENCE: Duration = Self::DEFAULT_TIMEOUT;

    /// `program` defaults to the `sdb` on PATH. `timeout` is how long a device may stay silent.
    /// Setting `interrupted` ends whatever is being waited for.
    pub fn new(
        program: Option<PathBuf>,
        timeout: Duration,
        interrupted: &'static AtomicBool,
    ) -> Self {
        let program = program.unwrap_or_else(|| "sdb".into());
        Self {
            program,
            timeout,
            interrupted,
        }
    }

    fn is_interrupted(&self) -> bool {
        self.interrupted.load(Relaxed)
    }

    pub fn attached(&self) -> Result<Vec<Attached>, Fault> {
        let output = self.call(&["devices"], self.timeout)?;
        listing::parse(&output).ok_or_else(|| Fault::unexpected("list the devices", &output))
    }

    /// Returns stdout and stderr together.
    fn call(&self, arguments: &[&str], timeout: Duration) -> Result<String, Fault> {
        // Not a pipe: the server that sdb starts on first use would hold it open.
        let mut output = tempfile::tempfile()?;
        let mut child = Command::new(&self.program)
            .args(arguments)
            .stdin(Stdio::null())
            .stdout(output.try_clone()?)
            .stderr(output.try_clone()?)
            .spawn()
            .map_err(|error| Fault::NoSdb(self.program.clone(), error))?;
        let start = Instant::now();
        // A call that begins after the interruption is cleanup, and gets only a short time.
        let (cleanup, timeout) = match self.is_interrupted() {
            true => (true, timeout.min(CLEANUP_TIMEOUT)),
            false => (false, timeout),
        };
        while child.try_wait()?.is_none() {
            let fault = if self.is_interrupted() && !cleanup {
                Some(Fault::Interrupted)
            } else {
                (start.elapsed() > timeout).then(|| Fault::SdbHung(arguments.join(" "), timeout))
            };
            if let Some(fault) = fault {
                child.kill()?;
                child.wait()?;
                return Err(fault);
            }
            thread::sleep(Duration::from_millis(10));
        }
        let mut bytes = Vec::new();
        output.rewind()?;
        output.read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}
