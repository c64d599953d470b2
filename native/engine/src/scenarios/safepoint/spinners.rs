//! The loops that the runtime has to stop.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::Stop;
use crate::calls::{argument, managed_calls};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ManagedLoop {
    Plain,
    CallingEmpty,
    CallingIncrement,
    Allocating,
}

argument! { ManagedLoop: |body| [body as u64]; }

managed_calls! {
    "safepoint",
    pub trait Spinners: Sync {
        /// Loops in managed code until `stop` is not 0, and writes its count of turns to `turns`.
        ///
        /// Both words are native memory, so the loop can be ended while the runtime waits for it.
        fn spin(&self, body: ManagedLoop, stop: &AtomicU32, turns: &AtomicU32) -> Result<(), Stop>;
    }
}

#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub name: &'static str,
    /// `None` for a loop in native code.
    body: Option<ManagedLoop>,
}

impl Shape {
    pub(super) fn all(calling: ManagedLoop) -> [Self; 4] {
        let bodies = [
            ("plain", Some(ManagedLoop::Plain)),
            ("calling", Some(calling)),
            ("allocating", Some(ManagedLoop::Allocating)),
            ("native", None),
        ];
        bodies.map(|(name, body)| Self { name, body })
    }

    pub(super) fn spin(
        self,
        spinners: &dyn Spinners,
        stop: &AtomicU32,
        turns: &AtomicU32,
    ) -> Result<(), Stop> {
        if let Some(body) = self.body {
            return spinners.spin(body, stop, turns);
        }

        while stop.load(Relaxed) == 0 {
            turns.store(turns.load(Relaxed).wrapping_add(1), Relaxed);
        }
        Ok(())
    }
}

/// Makes this a thread that the runtime knows and must account for, with a call that returns at once.
pub(super) fn attach(spinners: &dyn Spinners) -> Result<(), Stop> {
    spinners.spin(ManagedLoop::Plain, &AtomicU32::new(1), &AtomicU32::new(0))
}
