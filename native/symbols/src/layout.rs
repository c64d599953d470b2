//! Which entry of a compilation's map an instruction's native code comes under.
//!
//! Optimised code has no entry for a part of a statement that the JIT merged into a later part. It
//! may also have none for a whole branch, whose code can then lie behind any entry.

use std::collections::BTreeSet;
use std::ops::Range;

pub(crate) struct Layout<'a> {
    /// The IL offsets that the map has.
    pub(crate) entries: &'a BTreeSet<u32>,
    /// Those of the instructions that may not go on to the next.
    pub(crate) branches: &'a BTreeSet<u32>,
    /// The number of the line at an offset.
    pub(crate) line: &'a dyn Fn(u32) -> Option<u32>,
}

impl Layout<'_> {
    pub(crate) fn is_straight(&self, range: Range<u32>) -> bool {
        self.branches.range(range).next().is_none()
    }

    fn entry_before(&self, offset: u32) -> u32 {
        self.entries
            .range(..=offset)
            .next_back()
            .map_or(0, |&of| of)
    }

    fn is_one_line(&self, one: u32, other: u32) -> bool {
        (self.line)(one) == (self.line)(other)
    }

    /// Whether its code can follow that of the entry before it.
    pub(crate) fn follows(&self, offset: u32) -> bool {
        let entry = self.entry_before(offset);
        self.is_straight(entry..offset) || self.is_one_line(entry, offset)
    }

    /// The later entry of its statement that it was merged into.
    pub(crate) fn merged_into(&self, offset: u32) -> Option<u32> {
        let next = *self.entries.range(offset..).next()?;
        let is_merged = self.is_straight(offset..next)
            && self.is_one_line(offset, next)
            && !self.is_one_line(self.entry_before(offset), offset);
        is_merged.then_some(next)
    }

    pub(crate) fn is_left_out(&self, offset: u32) -> bool {
        !self.follows(offset) && self.merged_into(offset).is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_instruction_follows_an_entry_is_merged_into_the_next_or_is_left_out() {
        // A line has ten bytes. The first is an `if`, and the third ends its branch.
        let layout = Layout {
            entries: &BTreeSet::from([0, 15]),
            branches: &BTreeSet::from([8, 28]),
            line: &|offset| Some(offset / 10),
        };
        let placed = [9, 11, 16, 22, 31].map(|at| (layout.follows(at), layout.merged_into(at)));
        let follows = (true, None);
        assert_eq!(
            placed,
            [follows, (false, Some(15)), follows, follows, (false, None)]
        );
        assert!(layout.is_left_out(31) && !layout.is_left_out(11));
    }
}
