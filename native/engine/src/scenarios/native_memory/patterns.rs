//! The three patterns of HotSpot's NMTBenchmark, as ordered passes over every block.

use gctest_tracker::{AllocError, Allocator, Block, Mode, Tracker};
use parking_lot::Mutex;

use super::chains;
use crate::scenarios::threads::ThreadGroup;
use crate::{Control, Stop};

const BLOCKS_BETWEEN_CANCEL_CHECKS: usize = 2048;

impl From<AllocError> for Stop {
    fn from(_: AllocError) -> Self {
        Self::OutOfMemory
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Pattern {
    Allocate,
    AllocateFree,
    AllocateReallocate,
}

/// What a tracker must show at the end of a pattern.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Totals {
    pub allocations: u64,
    pub resizes: u64,
    pub live_blocks: u64,
    pub live_bytes: u64,
}

impl Pattern {
    pub(super) const ALL: [Self; 3] =
        [Self::Allocate, Self::AllocateFree, Self::AllocateReallocate];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Allocate => "allocate",
            Self::AllocateFree => "allocate_free",
            Self::AllocateReallocate => "allocate_reallocate",
        }
    }

    pub(super) fn expected(self, count: u64, size: u64) -> Totals {
        let all_live = Totals {
            allocations: count,
            resizes: 0,
            live_blocks: count,
            live_bytes: count * size,
        };
        let (grown, shrunk) = (count.div_ceil(3), count.div_ceil(2) - count.div_ceil(6));
        match self {
            Self::Allocate => all_live,
            Self::AllocateFree => Totals {
                live_blocks: 0,
                live_bytes: 0,
                ..all_live
            },
            Self::AllocateReallocate => Totals {
                resizes: grown + shrunk,
                live_bytes: (count + grown) * size - shrunk * size / 2,
                ..all_live
            },
        }
    }
}

/// The places for `count` blocks, cut into a slice for each thread of the group.
pub(super) struct Blocks<'a> {
    group: &'a ThreadGroup<'a>,
    control: &'a Control,
    pub count: usize,
    pub size: usize,
    slices: Vec<Slice>,
}

struct Slice {
    first: usize,
    places: Mutex<Vec<Option<Block>>>,
}

impl<'a> Blocks<'a> {
    pub(super) fn new(
        group: &'a ThreadGroup,
        control: &'a Control,
        count: usize,
        size: usize,
    ) -> Self {
        let slice = |thread| {
            let [first, end] = [thread, thread + 1].map(|thread| count * thread / group.size());
            Slice {
                first,
                places: Mutex::new((first..end).map(|_| None).collect()),
            }
        };
        Self {
            group,
            control,
            count,
            size,
            slices: (0..group.size()).map(slice).collect(),
        }
    }

    /// Has each thread write to more memory than any pattern will ask of it.
    pub(super) fn touch_memory(&self) -> Result<(), Stop> {
        let tracker = Tracker::new(Mode::Off);
        let category = tracker.category("warm-up");
        let touched = self.pass(&tracker, 0, |allocator, _, place| {
            place
                .insert(allocator.allocate(self.size + self.size / 2, category)?)
                .fill(1);
            Ok(())
        });
        self.free_all(&tracker).and(touched.map(drop))
    }

    /// Returns the nanoseconds that the passes took. Blocks may be live afterwards, on an error too.
    pub(super) fn run(&self, pattern: Pattern, tracker: &Tracker) -> Result<u64, Stop> {
        let (size, category) = (self.size, tracker.category("blocks"));
        let first_ns = self.pass(tracker, 0, |allocator, number, place| {
            let block = place.insert(chains::allocate(allocator, number, size, category)?);
            match pattern {
                Pattern::AllocateFree if number % 3 == 0 => free(allocator, place),
                Pattern::AllocateReallocate if number % 3 == 0 => {
                    allocator.resize(block, size * 2)?
                }
                _ => {}
            }
            Ok(())
        })?;
        let free_each = |even_only: bool| {
            self.pass(tracker, 1, |allocator, number, place| {
                if !even_only || number % 2 == 0 {
                    free(allocator, place);
                }
                Ok(())
            })
        };
        let later_ns = match pattern {
            Pattern::Allocate => 0,
            Pattern::AllocateFree => free_each(true)? + free_each(false)?,
            Pattern::AllocateReallocate => {
                self.pass(tracker, 1, |allocator, number, place| match place {
                    Some(block) if number % 2 == 0 && number % 3 != 0 => {
                        allocator.resize(block, size / 2)
                    }
                    _ => Ok(()),
                })?
            }
        };
        Ok(first_ns + later_ns)
    }

    /// The untimed clean-up, which cancelling does not stop.
    pub(super) fn free_all(&self, tracker: &Tracker) -> Result<(), Stop> {
        let freed = self.group.run(|thread| {
            let mut allocator = tracker.allocator();
            let mut places = self.slices[thread].places.lock();
            places
                .iter_mut()
                .for_each(|place| free(&mut allocator, place));
            Ok(())
        });
        freed.map(drop)
    }

    /// Thread t visits slice t + `shift`, so with a shift it meets another thread's blocks.
    fn pass(
        &self,
        tracker: &Tracker,
        shift: usize,
        visit: impl Fn(&mut Allocator, usize, &mut Option<Block>) -> Result<(), AllocError> + Sync,
    ) -> Result<u64, Stop> {
        self.group.run(|thread| {
            let mut allocator = tracker.allocator();
            let slice = &self.slices[(thread + shift) % self.slices.len()];
            let mut places = slice.places.lock();
            let mut number = slice.first;
            for chunk in places.chunks_mut(BLOCKS_BETWEEN_CANCEL_CHECKS) {
                self.control.proceed()?;
                for place in chunk {
                    visit(&mut allocator, number, place)?;
                    number += 1;
                }
            }
            Ok(())
        })
    }
}

#[inline]
fn free(allocator: &mut Allocator, place: &mut Option<Block>) {
    if let Some(block) = place.take() {
        allocator.free(block);
    }
}
