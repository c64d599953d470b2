//! What a tracker has seen.

use std::fmt;
use std::panic::Location;

/// The source position of a call that allocates.
pub type Site = &'static Location<'static>;

/// The figures of one account.
///
/// They are exact once all allocators have flushed, but for the peaks of an account that several
/// threads use: those can be out by the 256 KiB that each other thread may hold back. The live
/// figures are signed because a free can be published before its allocation.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub struct Usage {
    pub live_bytes: i64,
    pub live_blocks: i64,
    pub peak_bytes: i64,
    pub peak_blocks: i64,
    pub allocations: u64,
    pub resizes: u64,
}

/// The usage of a category, or of one call site within it.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Account {
    pub category: &'static str,
    pub site: Option<Site>,
    pub usage: Usage,
}

#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Report {
    pub categories: Vec<Account>,
    /// In order of first use; empty in summary mode.
    pub sites: Vec<Account>,
}

impl Report {
    /// Where the blocks that are still live came from: their sites if known, else their categories.
    pub fn leaks(&self) -> impl Iterator<Item = &Account> {
        let finest = if self.sites.is_empty() {
            &self.categories
        } else {
            &self.sites
        };
        finest.iter().filter(|each| each.usage.live_blocks != 0)
    }
}

impl fmt::Display for Account {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let usage = self.usage;
        out.write_str(self.category)?;
        if let Some(site) = self.site {
            write!(out, " at {site}")?;
        }
        write!(
            out,
            ": {} bytes in {} blocks live; peak {} bytes, {} blocks",
            usage.live_bytes, usage.live_blocks, usage.peak_bytes, usage.peak_blocks
        )
    }
}
