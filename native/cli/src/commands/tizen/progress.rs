//! The progress and the results of devices that run at the same time.

use std::collections::BTreeMap;

use gctest_session::Outcome;
use parking_lot::Mutex;

use crate::progress::Progress;

pub struct DeviceProgress(Mutex<Counts>);

/// The maps are by serial.
struct Counts {
    progress: Progress,
    /// Of the devices that are still at work.
    fractions: BTreeMap<String, f64>,
    outcomes: BTreeMap<String, Vec<Outcome>>,
}

/// One device's part, from its first launch until it ends or fails.
pub struct OneDevice<'a> {
    all: &'a DeviceProgress,
    serial: &'a str,
    launches: usize,
}

impl DeviceProgress {
    pub fn new(label: &str) -> Self {
        Self(Mutex::new(Counts {
            progress: Progress::new(label),
            fractions: BTreeMap::new(),
            outcomes: BTreeMap::new(),
        }))
    }

    pub fn device<'a>(&'a self, serial: &'a str, launches: usize) -> OneDevice<'a> {
        self.0.lock().fractions.insert(serial.into(), 0.0);
        OneDevice {
            all: self,
            serial,
            launches,
        }
    }

    /// Also clears the progress bar.
    pub fn into_outcomes(self) -> BTreeMap<String, Vec<Outcome>> {
        self.0.into_inner().outcomes
    }
}

impl OneDevice<'_> {
    /// `fraction` is of the current launch. The slowest device's progress is the one shown.
    pub fn advance(&self, fraction: f64) {
        let mut counts = self.all.0.lock();
        let done = counts.outcomes.get(self.serial).map_or(0, Vec::len);
        counts.fractions.insert(
            self.serial.into(),
            (done as f64 + fraction) / self.launches as f64,
        );
        let slowest = counts.fractions.values().copied().fold(1.0, f64::min);
        counts.progress.show(slowest);
    }

    pub fn add(&self, outcome: Outcome) {
        self.advance(1.0);
        self.all
            .0
            .lock()
            .outcomes
            .entry(self.serial.into())
            .or_default()
            .push(outcome);
    }
}

impl Drop for OneDevice<'_> {
    fn drop(&mut self) {
        self.all.0.lock().fractions.remove(self.serial);
    }
}
