//! The progress and the results of devices that run at the same time.

use std::collections::BTreeMap;

use gctest_session::Outcome;
use parking_lot::Mutex;

use crate::progress::Progress;

pub struct Tally(Mutex<Counts>);

/// The maps are by serial.
struct Counts {
    progress: Progress,
    /// Of the devices that are still at work.
    fractions: BTreeMap<String, f64>,
    outcomes: BTreeMap<String, Vec<Outcome>>,
}

/// One device's part, from its first launch until it ends or fails.
pub struct Share<'a> {
    tally: &'a Tally,
    serial: &'a str,
    launches: usize,
}

impl Tally {
    pub fn new(label: &str) -> Self {
        Self(Mutex::new(Counts {
            progress: Progress::new(label),
            fractions: BTreeMap::new(),
            outcomes: BTreeMap::new(),
        }))
    }

    pub fn share_of<'a>(&'a self, serial: &'a str, launches: usize) -> Share<'a> {
        self.0.lock().fractions.insert(serial.into(), 0.0);
        Share {
            tally: self,
            serial,
            launches,
        }
    }

    /// Also clears the progress bar.
    pub fn into_outcomes(self) -> BTreeMap<String, Vec<Outcome>> {
        self.0.into_inner().outcomes
    }
}

impl Share<'_> {
    /// `fraction` is of the current launch. The slowest device's progress is the one shown.
    pub fn advance(&self, fraction: f64) {
        let mut counts = self.tally.0.lock();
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
        self.tally
            .0
            .lock()
            .outcomes
            .entry(self.serial.into())
            .or_default()
            .push(outcome);
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        self.tally.0.lock().fractions.remove(self.serial);
    }
}
