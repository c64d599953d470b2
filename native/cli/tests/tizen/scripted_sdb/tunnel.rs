use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Weak};
use std::{io, thread};

/// A forwarded port, open until dropped. Like sdb's, it accepts even if nothing listens behind it.
pub struct Tunnel {
    pub local: u16,
    /// Whether it has stalled.
    open: Option<Arc<AtomicBool>>,
}

impl Tunnel {
    pub fn open(local: u16, remote: u16) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, local))?;
        let open = Arc::new(AtomicBool::new(false));
        let watch = Arc::downgrade(&open);
        thread::spawn(move || relay(&listener, remote, &watch));
        Ok(Self {
            local,
            open: Some(open),
        })
    }

    /// From now on it accepts connections and carries nothing, as when the Wi-Fi fades.
    pub fn stall(&self) {
        self.open.as_ref().unwrap().store(true, SeqCst);
    }
}

impl Drop for Tunnel {
    fn drop(&mut self) {
        self.open = None;
        // Wakes the listener, which then ends.
        let _ = TcpStream::connect((Ipv4Addr::LOCALHOST, self.local));
    }
}

fn relay(listener: &TcpListener, remote: u16, open: &Weak<AtomicBool>) {
    let mut stalled = Vec::new();
    for near in listener
        .incoming()
        .flatten()
        .take_while(|_| open.strong_count() > 0)
    {
        if open.upgrade().is_some_and(|open| open.load(SeqCst)) {
            stalled.push(near);
            continue;
        }
        let Ok(far) = TcpStream::connect((Ipv4Addr::LOCALHOST, remote)) else {
            continue;
        };
        let back = (far.try_clone().unwrap(), near.try_clone().unwrap());
        for (mut from, mut to) in [(near, far), back] {
            thread::spawn(move || {
                let _ = io::copy(&mut from, &mut to);
                let _ = to.shutdown(Shutdown::Write);
            });
        }
    }
}
