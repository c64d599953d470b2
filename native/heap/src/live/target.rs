//! What a snapshot is taken of.

use std::io::{self, Read, Write};

use gctest_record::major_version;

/// The runtime's walk takes about this long for each object.
const WALK_NS_PER_OBJECT: u64 = 150;
/// A heap of small objects has about one for so many bytes of the process.
const BYTES_PER_OBJECT: u64 = 32;

pub trait Connection: Read + Write + Send {}

impl<Stream: Read + Write + Send> Connection for Stream {}

/// A .NET process, on this computer or a device.
pub trait Target {
    /// A new connection to its diagnostics socket. A read must time out after a moment of silence.
    fn connect(&self) -> io::Result<Box<dyn Connection>>;
    fn name(&self) -> String;
    /// Its runtime's, such as `8.0.15`.
    fn version(&self) -> Option<String>;
    fn resident_bytes(&self) -> Option<u64>;
    /// How much more memory it can take, within its container's limit too.
    fn spare_bytes(&self) -> Option<u64>;
    /// How much memory gctest itself can take without harm to it.
    fn own_spare_bytes(&self) -> Option<u64>;
    /// Whether the user has asked gctest to stop.
    fn is_abandoned(&self) -> bool;
    /// Where gctest can read the file that the target knows as `path`, if that may differ.
    fn seen_from_here(&self, _path: &str) -> Option<String> {
        None
    }
}

/// About the longest that a snapshot stops the target for, judged by its size.
pub fn expected_stop_ns(target: &dyn Target) -> Option<u64> {
    let major = target.version().as_deref().and_then(major_version);
    // Before .NET 10, ending a snapshot walks the heap again and then collects once more.
    let fifths = if major >= Some(10) { 5 } else { 12 };
    Some(target.resident_bytes()? / BYTES_PER_OBJECT * WALK_NS_PER_OBJECT * fifths / 5)
}
