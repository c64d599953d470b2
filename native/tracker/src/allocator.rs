//! Tracked allocation on one thread.

use std::panic::Location;
use std::{mem, ptr};

use rustc_hash::FxHashMap;

use crate::block::Tag;
use crate::tally::Tally;
use crate::{AllocError, Block, Category, Mode, Site, Tracker};

/// One thread's allocator. A block may be resized or freed by any allocator of the same tracker,
/// and stays charged to the category and site that allocated it.
pub struct Allocator<'tracker> {
    tracker: &'tracker Tracker,
    mode: Mode,
    /// By account.
    tallies: Vec<Tally>,
    /// The account of each site that this thread has used, by the address of its `Location`.
    sites: FxHashMap<(usize, Category), u32>,
}

impl Tracker {
    /// An allocator for the calling thread.
    pub fn allocator(&self) -> Allocator<'_> {
        Allocator {
            tracker: self,
            mode: self.mode,
            tallies: Vec::new(),
            sites: FxHashMap::default(),
        }
    }
}

impl Allocator<'_> {
    /// Allocates `size` bytes, more than 0. A wrapper marked `#[track_caller]` passes the charge
    /// on to its own caller.
    #[inline]
    #[track_caller]
    pub fn allocate(&mut self, size: usize, category: Category) -> Result<Block, AllocError> {
        let mut block = Block::allocate(size)?;
        block.tag.category = category.0;
        if self.mode == Mode::Detail {
            block.tag.site = self.site_account(category, Location::caller());
        }
        self.charge(block.tag, |tally| tally.allocated(size));
        Ok(block)
    }

    /// Grows or shrinks a block. On failure it is left as it was.
    #[inline]
    pub fn resize(&mut self, block: &mut Block, size: usize) -> Result<(), AllocError> {
        let before = block.size();
        block.resize(size)?;
        self.charge(block.tag, |tally| tally.resized(before, size));
        Ok(())
    }

    #[inline]
    pub fn free(&mut self, block: Block) {
        self.charge(block.tag, |tally| tally.freed(block.size()));
        block.free();
    }

    /// Brings the tracker up to date with this allocator.
    pub fn flush(&mut self) {
        (0..self.tallies.len()).for_each(|account| self.publish(account));
    }

    #[inline(always)]
    fn charge(&mut self, tag: Tag, change: impl Fn(&mut Tally)) {
        if self.mode != Mode::Off {
            self.charge_account(tag.category as usize, &change);
            if self.mode == Mode::Detail {
                self.charge_account(tag.site as usize, &change);
            }
        }
    }

    #[inline(always)]
    fn charge_account(&mut self, account: usize, change: &impl Fn(&mut Tally)) {
        let tally = match self.tallies.get_mut(account) {
            Some(tally) => tally,
            None => self.add_tally(account),
        };
        change(tally);
        if tally.is_due() {
            self.publish(account);
        }
    }

    #[inline]
    fn site_account(&mut self, category: Category, site: Site) -> u32 {
        let key = (ptr::from_ref(site).addr(), category);
        match self.sites.get(&key) {
            Some(&account) => account,
            None => self.add_site(key, site),
        }
    }

    #[cold]
    fn add_site(&mut self, key: (usize, Category), site: Site) -> u32 {
        let account = self.tracker.open_site(key.1, site);
        self.sites.insert(key, account);
        account
    }

    #[cold]
    fn add_tally(&mut self, account: usize) -> &mut Tally {
        self.tallies.resize(account + 1, Tally::default());
        &mut self.tallies[account]
    }

    #[cold]
    fn publish(&mut self, account: usize) {
        let tally = mem::take(&mut self.tallies[account]);
        self.tracker.publish(account, tally);
    }
}

impl Drop for Allocator<'_> {
    fn drop(&mut self) {
        self.flush();
    }
}
