//! The books that all threads share.

use parking_lot::Mutex;

use crate::tally::Tally;
use crate::{Account, Report, Site, Usage};

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Mode {
    Off,
    /// Usage by category.
    Summary,
    /// Usage by category and by call site.
    Detail,
}

impl Mode {
    pub const ALL: [Self; 3] = [Self::Off, Self::Summary, Self::Detail];

    pub fn name(self) -> &'static str {
        match self {
            Self::Off => "off",
            Self::Summary => "summary",
            Self::Detail => "detail",
        }
    }
}

/// What memory is for. It is valid only with the tracker that made it.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub struct Category(pub(crate) u32);

pub struct Tracker {
    pub(crate) mode: Mode,
    accounts: Mutex<Vec<Account>>,
}

impl Tracker {
    pub fn new(mode: Mode) -> Self {
        Self {
            mode,
            accounts: Mutex::default(),
        }
    }

    /// The category of this name, which is made on first use.
    pub fn category(&self, name: &'static str) -> Category {
        Category(self.open(name, None))
    }

    /// The usage so far, or `None` when tracking is off. It is up to date for every allocator that
    /// has been dropped or [flushed](crate::Allocator::flush) since its last use.
    pub fn report(&self) -> Option<Report> {
        (self.mode != Mode::Off).then(|| {
            let accounts = self.accounts.lock().clone();
            let (sites, categories) = accounts.into_iter().partition(|each| each.site.is_some());
            Report { categories, sites }
        })
    }

    pub(crate) fn open_site(&self, category: Category, site: Site) -> u32 {
        let name = self.accounts.lock()[category.0 as usize].category;
        self.open(name, Some(site))
    }

    pub(crate) fn publish(&self, account: usize, tally: Tally) {
        tally.add_to(&mut self.accounts.lock()[account].usage);
    }

    fn open(&self, category: &'static str, site: Option<Site>) -> u32 {
        let mut accounts = self.accounts.lock();
        let matches = |account: &Account| account.category == category && account.site == site;
        let position = accounts.iter().position(matches).unwrap_or_else(|| {
            accounts.push(Account {
                category,
                site,
                usage: Usage::default(),
            });
            accounts.len() - 1
        });
        position as u32
    }
}
