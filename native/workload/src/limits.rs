//! The largest input accepted. docs/profiles.md lists these.

pub const FILE_MIB: u64 = 4;
pub const PROFILES_PER_FILE: usize = 256;
pub const NAME_CHARS: usize = 200;
pub const TOTAL_MIB: u32 = 65_536;
pub const BUCKET_MIB: u32 = 256;
pub const LARGE_ARRAY_KIB: u32 = 1 << 20;
pub const THREADS: u32 = 1024;
pub const ITERATIONS: u32 = 100_000;
/// `total_size` times `iteration-times`.
pub const RUN_MIB: u64 = 10_000_000;
/// Values in a lifetime row. A table entry holds a lifetime in one byte.
pub const LIFETIMES: std::ops::RangeInclusive<usize> = 2..=256;
