use std::net::Ipv4Addr;
use std::os::unix::fs::PermissionsExt;
use std::time::Instant;
use std::{fs, thread};

use gctest_remote::{Client, ClientError, LAUNCH_FOLDER, LaunchFile, RunOrder, State};

use super::link::{Link, POLL_INTERVAL};
use super::{Device, Fault};
use crate::AppId;

/// Below the ports that the kernel hands out itself.
const DEVICE_PORTS: std::ops::Range<u16> = 10_000..26_000;

/// Which of the device's addresses the app listens on.
#[derive(Clone, Copy)]
pub enum Listen {
    Loopback,
    All,
}

/// One start of an app, in a new process. Dropping it ends the app, unless the device is lost.
pub struct RemoteApp<'a> {
    device: &'a Device,
    id: AppId,
    link: Link<'a>,
    /// An app that never answered is left running, since its screen may say why.
    ends_with_us: bool,
}

impl<'a> RemoteApp<'a> {
    /// Returns once the app has answered. With no `run`, the app only serves its records.
    pub fn start(device: &'a Device, run: Option<RunOrder>, listen: Listen) -> Result<Self, Fault> {
        Self::start_app(device, &AppId::ours(), run, listen)
    }

    /// As [`RemoteApp::start`], for any app that takes a launch file.
    pub fn start_app(
        device: &'a Device,
        id: &AppId,
        run: Option<RunOrder>,
        listen: Listen,
    ) -> Result<Self, Fault> {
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
        device.kill_app(id)?;
        let mut app = Self::linked(device, id, launch)?;
        app.push_launch_file(&app.link.launch.to_bytes())?;
        let started = device.launch_app(id).and_then(|()| app.await_answer());
        app.ends_with_us = started.is_ok() || device.sdb.is_interrupted();
        started.map(|()| app)
    }

    /// Finds the app that an earlier [`RemoteApp::launch_file`] started. `None` if it has gone.
    pub fn resume(
        device: &'a Device,
        id: &AppId,
        launch: LaunchFile,
    ) -> Result<Option<Self>, Fault> {
        let mut app = Self::linked(device, id, launch)?;
        match app.link.ask(Client::record_names) {
            Ok(_) => app.ends_with_us = true,
            Err(Fault::AppKilled) => return Ok(None),
            Err(fault) => return Err(fault),
        }
        Ok(Some(app))
    }

    fn linked(device: &'a Device, id: &AppId, launch: LaunchFile) -> Result<Self, Fault> {
        Ok(Self {
            device,
            id: id.clone(),
            link: Link::open(device, launch)?,
            ends_with_us: false,
        })
    }

    pub fn launch_file(&self) -> &LaunchFile {
        &self.link.launch
    }

    fn await_answer(&self) -> Result<(), Fault> {
        let (start, timeout) = (Instant::now(), self.device.sdb.timeout);
        loop {
            match self.link.try_to(Client::state) {
                Ok(_) => return Ok(()),
                Err(ClientError::Failed(message)) => return Err(Fault::CannotStart(message)),
                Err(_) if start.elapsed() <= timeout => self.pause()?,
                Err(_) if self.device.is_reachable() => return Err(Fault::NeverAnswered(timeout)),
                Err(_) => return Err(Fault::Offline("no longer answering".into())),
            }
        }
    }

    /// Waits for the run's record, reporting the fraction done meanwhile.
    pub fn follow(&self, mut report: impl FnMut(f64)) -> Result<String, Fault> {
        let (start, timeout) = (Instant::now(), self.device.sdb.timeout);
        loop {
            match self.link.ask(Client::state)? {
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
        self.link.ask(Client::record_names)
    }

    /// The inner error says why the app could not read this one file.
    pub fn record(&self, name: &str) -> Result<Result<String, String>, Fault> {
        self.link.ask(|client| match client.record(name) {
            Err(ClientError::Failed(message)) => Ok(Err(message)),
            answer => answer.map(Ok),
        })
    }

    fn pause(&self) -> Result<(), Fault> {
        thread::sleep(POLL_INTERVAL);
        if self.device.sdb.is_interrupted() {
            return Err(Fault::Interrupted);
        }
        Ok(())
    }

    fn push_launch_file(&self, contents: &[u8]) -> Result<(), Fault> {
        // sdb copies the mode, and the app is another user; the folder keeps the token private here.
        let folder = tempfile::Builder::new()
            .permissions(PermissionsExt::from_mode(0o700))
            .tempdir()?;
        let file = folder.path().join(LaunchFile::file_name());
        fs::write(&file, contents)?;
        fs::set_permissions(&file, PermissionsExt::from_mode(0o644))?;
        // The app looks in one folder only. A device may know it by another name.
        let mut folders = vec![LAUNCH_FOLDER, self.device.tool_folder()];
        folders.dedup();
        self.device
            .push(&file, &folders, self.device.sdb.timeout)
            .map(drop)
    }
}

impl Drop for RemoteApp<'_> {
    fn drop(&mut self) {
        if self.link.is_lost() {
            return;
        }
        // The command's result stands, whatever becomes of these.
        if self.ends_with_us {
            let _ = self.device.kill_app(&self.id);
        }
        // Only now, since a push would disturb the run. The app may never have read the file.
        let _ = self.push_launch_file(b"");
    }
}
