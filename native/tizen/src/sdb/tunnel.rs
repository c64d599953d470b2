//! A connection to the diagnostics socket of a user's app, through the app's relay.

use std::io::{self, Cursor, ErrorKind, Read, Write};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use super::Fault;
use super::link::Link;

const QUIET: Duration = Duration::from_millis(100);

/// It carries one request, which is sent at the first read. A read times out when the runtime is
/// quiet, and outlasts a link that drops and comes back. Any other error holds a [`Fault`].
pub struct Tunnel {
    /// How long a read waits for a quiet runtime, beyond a moment.
    pub patience: Duration,
    link: Arc<Link>,
    id: u64,
    /// `None` once it is sent.
    request: Option<Vec<u8>>,
    part: Cursor<Vec<u8>>,
    /// Of the next part.
    offset: u64,
}

impl Tunnel {
    pub(super) fn new(link: Arc<Link>) -> Self {
        Self {
            patience: Duration::ZERO,
            link,
            id: rand::random::<u32>().into(),
            request: Some(Vec::new()),
            part: Cursor::default(),
            offset: 0,
        }
    }

    /// Whether more can come.
    fn fetch(&mut self) -> Result<bool, Fault> {
        if let Some(request) = self.request.take() {
            self.link.ask(|client| client.open(self.id, &request))?;
        }
        let part = self.link.ask(|client| client.read(self.id, self.offset))?;
        self.offset += part.bytes.len() as u64;
        self.part = Cursor::new(part.bytes);
        Ok(!part.is_past_end)
    }
}

impl Read for Tunnel {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let asked = Instant::now();
        let is_used_up = self.part.position() == self.part.get_ref().len() as u64;
        while is_used_up
            && self.fetch().map_err(io::Error::other)?
            && self.part.get_ref().is_empty()
        {
            thread::sleep(QUIET);
            if asked.elapsed() >= self.patience {
                return Err(ErrorKind::TimedOut.into());
            }
        }
        self.part.read(buffer)
    }
}

impl Write for Tunnel {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.request
            .as_mut()
            .ok_or(ErrorKind::BrokenPipe)?
            .write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Tunnel {
    fn drop(&mut self) {
        // Failing that, the app closes it after some minutes.
        let _ = self.link.try_to(|client| client.close(self.id));
    }
}
