//! The peak resident memory since a moment. An app's earlier runs must not count.

use crate::memory::{forget_peak, peak_bytes};

#[derive(Clone, Copy)]
pub struct PeakMemory {
    earlier_peak: Option<u64>,
}

impl PeakMemory {
    pub fn from_now() -> Self {
        let earlier_peak = forget_peak();
        Self { earlier_peak }
    }

    pub fn read(&self) -> Result<u64, &'static str> {
        const HIDDEN: &str =
            "the process peaked before this run, and the system does not let it reset the peak";
        let peak = Some(peak_bytes()?).filter(|&peak| Some(peak) > self.earlier_peak);
        peak.ok_or(HIDDEN)
    }
}
