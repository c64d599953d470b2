//! Keeps page faults, which cost several times more than the tracker, out of the timings.

use gctest_system::malloc::trim_own_heap;
use gctest_system::memory::{set_malloc_trimming, trim_malloc};

use crate::scenarios::threads::ThreadGroup;

/// While this lives, `malloc` gives no memory back to the system.
pub(super) struct Untrimmed<'a>(&'a ThreadGroup<'a>);

impl<'a> Untrimmed<'a> {
    pub(super) fn new(group: &'a ThreadGroup) -> Self {
        set_malloc_trimming(false);
        Self(group)
    }
}

impl Drop for Untrimmed<'_> {
    fn drop(&mut self) {
        set_malloc_trimming(true);
        let _ = self.0.run(|_| {
            trim_own_heap();
            Ok(())
        });
        trim_malloc();
    }
}
