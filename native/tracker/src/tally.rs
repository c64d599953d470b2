//! What one thread has done to one account since it last told the tracker.

use crate::Usage;

/// A thread publishes an account once it has moved this many bytes either way.
const PUBLISH_BYTES: i64 = 256 * 1024;

/// Plain integers that only their thread touches, which is why tracking is cheap.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    bytes: i64,
    blocks: i64,
    highest_bytes: i64,
    highest_blocks: i64,
    allocations: u64,
    resizes: u64,
}

impl Tally {
    #[inline]
    pub(crate) fn allocated(&mut self, size: usize) {
        self.allocations += 1;
        self.blocks += 1;
        self.highest_blocks = self.highest_blocks.max(self.blocks);
        self.grow(size as i64);
    }

    #[inline]
    pub(crate) fn resized(&mut self, from: usize, to: usize) {
        self.resizes += 1;
        self.grow(to as i64 - from as i64);
    }

    #[inline]
    pub(crate) fn freed(&mut self, size: usize) {
        self.blocks -= 1;
        self.bytes -= size as i64;
    }

    #[inline]
    pub(crate) fn is_due(&self) -> bool {
        !(-PUBLISH_BYTES..PUBLISH_BYTES).contains(&self.bytes)
    }

    pub(crate) fn add_to(self, usage: &mut Usage) {
        usage.peak_bytes = usage.peak_bytes.max(usage.live_bytes + self.highest_bytes);
        usage.peak_blocks = usage
            .peak_blocks
            .max(usage.live_blocks + self.highest_blocks);
        usage.live_bytes += self.bytes;
        usage.live_blocks += self.blocks;
        usage.allocations += self.allocations;
        usage.resizes += self.resizes;
    }

    #[inline]
    fn grow(&mut self, bytes: i64) {
        self.bytes += bytes;
        self.highest_bytes = self.highest_bytes.max(self.bytes);
    }
}
