use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::os::unix::fs::PermissionsExt;

use std::time::{Duration, Instant};
use std::{fs, io, thread};

use gctest_remote::{Client, ClientError, LaunchFile, RunOrder, State};

use super::{Device, Fault};

/// Each question costs the device a little of the CPU that it is measuring.
const POLL_INTERVAL: Duration = Duration::from_millis(500);

/// After this many dropped connections in a row, the app is taken to be dead.
const MAX_DROPPED_CONNECTIONS: u32 = 4;

/// Below the ports that the kernel hands out itself.
const DEVICE_PORTS: std::ops::Range<u16> = 10_000..26_000;

/// Which of the device's addresses the app listens on.
#[derive(Clone, Copy)]
pub enum Listen {
    Loopback,
    All,
}

/// One start of the app, in a new process. Dropping it ends the app and the port forwarding.
pub struct RemoteApp<'a> {
    device: &'a Device,
    client: Client,
    forwarded: String,

    /// An app that never answered is left running, since its screen may say why.
    has_answered: bool,
}

impl<'a> RemoteApp<'a> {
    /// Returns once the app has answered. With no `run`, the app only serves its records.
    pub fn start(device: &'a Device, run: Option<RunOrder>, listen: Listen) -> Result<Self, Fault> {
        device.check_version()?;
        let address = match listen {
            Listen::Loopback => Ipv4Addr::LOCALHOST,
            Listen::All => Ipv4Addr::UNSPECIFIED,
        };
        let launch = LaunchFile {
            run_id: format!("{:016x}", rand::random::<u64>()),
            token: format!("{:032x}", rand::random::<u128>()),
            listen: (address, rand::random_range(DEVICE_PORTS)).into(),
            run,
        };
        // A running app would only come to the front, and never read the file.
        device.kill_app()?;
        let local = forward(device, launch.listen.port())?;
        let mut app = Self {
            device,
            client: Client::new(local, &launch, device.sdb.timeout),
            forwarded: format!("tcp:{}", local.port()),
            has_answered: false,
        };
        push_launch_file(device, &launch.to_bytes())?;
        let started = device.launch_app().and_then(|()| app.await_answer());
        app.has_answered = started.is_ok();
        // If the app has not deleted the file, the next start from the app grid would obey it.
        let emptied = push_launch_file(device, b"");
        started.and(emptied).map(|()| app)
    }

    fn await_answer(&self) -> Result<(), Fault> {
        let (start, timeout) = (Instant::now(), self.device.sdb.timeout);
        while self.client.state().is_err() {
            if start.elapsed() > timeout {
                return Err(self.lost_or(Fault::NeverAnswered(timeout)));
            }
            self.pause()?;
        }
        Ok(())
    }

    /// Waits for the run's record, reporting the fraction done meanwhile.
    pub fn follow(&self, mut report: impl FnMut(f64)) -> Result<String, Fault> {
        let (start, timeout) = (Instant::now(), self.device.sdb.timeout);
        loop {
            match self.ask(Client::state)? {
                State::Idle if start.elapsed() > timeout => {
                    return Err(Fault::AppFrozen(timeout));
                }
                State::Idle => {}
                State::Running { fraction } => report(fraction),
                State::Finished { record } => return Ok(record),
                State::Refused { message } => return Err(Fault::Refused(message)),
            }
            self.pause()?;
        }
    }

    pub fn record_names(&self) -> Result<Vec<String>, Fault> {
        self.ask(Client::record_names)
    }

    /// The inner error says why the app could not read this one file.
    pub fn record(&self, name: &str) -> Result<Result<String, String>, Fault> {
        self.ask(|client| match client.record(name) {
            Err(ClientError::Failed(message)) => Ok(Err(message)),
            answer => answer.map(Ok),
        })
    }

    fn ask<T>(&self, question: impl Fn(&Client) -> Result<T, ClientError>) -> Result<T, Fault> {
        use io::ErrorKind::{ConnectionRefused, TimedOut, WouldBlock};
        for _ in 0..MAX_DROPPED_CONNECTIONS {
            match question(&self.client) {
                Ok(answer) => return Ok(answer),
                Err(ClientError::Failed(message)) => return Err(io::Error::other(message).into()),
                // sdb closes the computer's port when the device goes, even if it comes back.
                Err(ClientError::Silent(error)) if error.kind() == ConnectionRefused => {
                    return Err(Fault::DeviceLost);
                }
                Err(ClientError::Silent(error))
                    if matches!(error.kind(), TimedOut | WouldBlock) =>
                {
                    return Err(self.lost_or(Fault::AppFrozen(self.device.sdb.timeout)));
                }
                Err(ClientError::Silent(_) | ClientError::OtherRun) => self.pause()?,
            }
        }
        Err(self.lost_or(Fault::AppKilled))
    }

    fn lost_or(&self, fault: Fault) -> Fault {
        if self.device.is_reachable() {
            fault
        } else {
            Fault::DeviceLost
        }
    }

    fn pause(&self) -> Result<(), Fault> {
        thread::sleep(POLL_INTERVAL);
        if self.device.sdb.is_interrupted() {
            return Err(Fault::Interrupted);
        }
        Ok(())
    }
}

impl Drop for RemoteApp<'_> {
    fn drop(&mut self) {
        // A device that has gone needs no cleanup, and its fault is on its way to the user.
        let _ = self.device.call(&["forward", "--remove", &self.forwarded]);
        if self.has_answered || self.device.sdb.is_interrupted() {
            let _ = self.device.kill_app();
        }
    }
}

/// Returns the computer's end.
fn forward(device: &Device, device_port: u16) -> Result<SocketAddr, Fault> {
    let mut output = String::new();
    // Another program can take a free port before sdb does.
    for _attempt in 0..3 {
        let local = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?;
        let ports = [local.port(), device_port].map(|port| format!("tcp:{port}"));
        output = device.call(&["forward", &ports[0], &ports[1]])?;
        if output.trim().is_empty() {
            return Ok(local);
        }
    }
    Err(device.explain("forward a port", &output))
}

fn push_launch_file(device: &Device, contents: &[u8]) -> Result<(), Fault> {
    // sdb copies the mode, and the app is another user; the folder keeps the token private here.
    let folder = tempfile::Builder::new()
        .permissions(PermissionsExt::from_mode(0o700))
        .tempdir()?;
    let name = LaunchFile::file_name();
    let file = folder.path().join(&name);
    fs::write(&file, contents)?;
    fs::set_permissions(&file, PermissionsExt::from_mode(0o644))?;
    device.push(&file, &name, device.sdb.timeout).map(drop)
}
