//! Accepts connections on a thread of its own.

use std::net::{SocketAddr, TcpListener};
use std::time::Duration;
use std::{io, thread};

use crate::protocol::{Connection, Greeting};

/// How long one connection may keep the next waiting.
const PATIENCE: Duration = Duration::from_secs(3);

/// Greets every connection with `error`, for as long as the process lasts.
pub fn announce(address: SocketAddr, run_id: String, error: String) -> io::Result<()> {
    let greeting = Greeting {
        run_id,
        error: Some(error.chars().take(600).collect()),
    };
    listen(address, move |mut connection| connection.send(&greeting)).map(drop)
}

pub(crate) fn listen(
    address: SocketAddr,
    converse: impl Fn(Connection) -> io::Result<()> + Send + 'static,
) -> io::Result<SocketAddr> {
    let listener = TcpListener::bind(address)?;
    let address = listener.local_addr()?;
    let serve = move || {
        for stream in listener.incoming() {
            match stream {
                // A broken exchange is the peer's to notice and repeat.
                Ok(stream) => drop(Connection::new(stream, PATIENCE).and_then(&converse)),
                Err(_) => thread::sleep(PATIENCE),
            }
        }
    };
    let thread = thread::Builder::new().name("gctest-socket".into());
    thread.spawn(serve).map(|_| address)
}
