//! The heap's limit, however it was set, and the sizes that are safe to ask of this collector.

use crate::table::PART_LIMITS;
use crate::{Collector, Knob, Setting};

const MIB: u64 = 1 << 20;
/// Half a segment, which is all that workstation GC gives gen0.
const MOST_GEN0: u64 = 128 * MIB;
/// A 32-bit runtime obeys up to 8 MiB, but above this it runs short of its 16 MiB segment, and collects older generations.
const MOST_GEN0_32_BIT: u64 = 4 * MIB;
const SMALLEST_REGION: u64 = MIB;
/// The first version that keeps the threshold of large objects within a region by itself.
const THRESHOLD_CAPPED_SINCE: u32 = 9;
/// The default of `GCHighMemPercent`, below 80 GiB of memory.
pub(crate) const HIGH_MEMORY_PERCENT: u64 = 90;

impl Collector<'_> {
    /// The most that the heap may commit, where that is less than the machine's memory.
    pub fn heap_limit(&self) -> Option<u64> {
        if self.is_32_bit() == Some(true) {
            return None;
        }
        let environment = &self.record.environment;
        let reported = self
            .runtime()
            .and_then(|runtime| runtime.available_memory_bytes);
        let reported =
            reported.filter(|&limit| environment.memory_bytes.is_none_or(|all| limit < all));
        let set = || {
            self.limits()
                .map(|limit| self.bytes_of(limit))
                .reduce(|a, b| Some(a?.saturating_add(b?)))?
        };
        // In a container, the runtime takes three quarters for the heap.
        let container = self
            .number("GCTotalPhysicalMemory")
            .or(environment.memory_limit_bytes);
        reported
            .or_else(set)
            .or(container.map(|limit| limit / 4 * 3))
    }

    /// The settings that double the heap's limit, or give it one of twice `needed`. Empty if the memory has no room.
    pub fn doubled_limit(&self, needed: u64) -> Vec<Setting> {
        let (doubled, memory) = (
            needed.saturating_mul(2),
            self.record.environment.memory_bytes,
        );
        if memory.is_some_and(|memory| doubled > memory / 4 * 3) {
            return Vec::new();
        }
        // Limits for each kind of heap outrank one for the whole.
        match Vec::from_iter(self.limits()) {
            parts if parts.len() > 1 => parts
                .into_iter()
                .map(Setting::doubled)
                .collect::<Option<_>>()
                .unwrap_or_default(),
            _ => Vec::from_iter(Knob::HeapHardLimit.at(doubled.div_ceil(MIB).saturating_mul(MIB))),
        }
    }

    /// The largest gen0 budget that is worth asking for: it is obeyed, and leaves the older generations room.
    pub fn most_gen0(&self) -> u64 {
        let small_heap = self.limits().next().and_then(|limit| self.bytes_of(limit));
        let room = small_heap
            .or(self.heap_limit())
            .or(self.record.environment.memory_bytes);
        let heaps = u64::from(self.heap_counts().last().unwrap_or(1).max(1));
        let most = match self.is_32_bit() {
            Some(true) => MOST_GEN0_32_BIT,
            _ => MOST_GEN0,
        };
        room.map_or(most, |bytes| most.min(bytes / 8 / heaps))
    }

    /// The highest threshold of large objects that is safe. One that does not fit a region can crash the runtime.
    pub fn high_loh_threshold(&self) -> Option<Setting> {
        let unguarded = self.regions() != Some(false) && self.major < Some(THRESHOLD_CAPPED_SINCE);
        let region = self.number("GCRegionSize").unwrap_or(SMALLEST_REGION);
        Knob::LohThreshold.at(match unguarded {
            true => region.min(SMALLEST_REGION) / 16 * 15,
            false => 3 * MIB,
        })
    }

    /// The memory load from which the collector compacts eagerly.
    pub fn high_memory_percent(&self) -> u64 {
        self.number(Knob::HighMemPercent.name())
            .unwrap_or(HIGH_MEMORY_PERCENT)
    }

    /// The settings that limit the heap: one, or three with the small object heap's first.
    fn limits(&self) -> impl Iterator<Item = &Setting> {
        let first = self.limit();
        let parts = PART_LIMITS.iter().find(|names| Some(names[0]) == first);
        let names = parts.map_or(Vec::from_iter(first), |names| names.to_vec());
        names.into_iter().filter_map(|name| self.get(name))
    }

    fn bytes_of(&self, limit: &Setting) -> Option<u64> {
        if !limit.is_percentage() {
            return Some(limit.value());
        }
        let memory = self
            .number("GCTotalPhysicalMemory")
            .or(self.record.environment.memory_bytes)?;
        Some((memory / 100).saturating_mul(limit.value()))
    }
}
