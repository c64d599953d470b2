//! A piece of native memory. All of the crate's unsafe code is here.

use std::alloc::{self, Layout};
use std::ptr::NonNull;

const ALIGNMENT: usize = align_of::<usize>();

#[derive(Clone, Copy, Debug, Eq, PartialEq, thiserror::Error)]
#[error("cannot allocate {0} bytes of native memory")]
pub struct AllocError(pub usize);

/// The accounts that a block is charged to, as positions in its tracker's books.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tag {
    pub(crate) category: u32,
    pub(crate) site: u32,
}

/// Uninitialised memory, to be freed through an allocator of the tracker that it came from.
#[derive(Debug)]
#[must_use = "a block that is not freed is a leak"]
pub struct Block {
    /// Allocated with `layout(size)`, and owned by this block alone.
    start: NonNull<u8>,
    size: usize,
    pub(crate) tag: Tag,
}

// SAFETY: a block is the only owner of its memory, and any thread may free that.
unsafe impl Send for Block {}

#[inline]
fn layout(size: usize) -> Result<Layout, AllocError> {
    let layout = Layout::from_size_align(size, ALIGNMENT).ok();
    layout.filter(|_| size > 0).ok_or(AllocError(size))
}

impl Block {
    #[inline]
    pub(crate) fn allocate(size: usize) -> Result<Self, AllocError> {
        // SAFETY: `layout` refuses a size of zero.
        let start = unsafe { alloc::alloc(layout(size)?) };
        Ok(Self {
            start: NonNull::new(start).ok_or(AllocError(size))?,
            size,
            tag: Tag::default(),
        })
    }

    #[inline]
    pub fn size(&self) -> usize {
        self.size
    }

    /// Writes to every byte, which makes the system back the block with real pages.
    pub fn fill(&mut self, byte: u8) {
        // SAFETY: the block owns `size` bytes from `start`.
        unsafe { self.start.write_bytes(byte, self.size) }
    }

    #[inline]
    pub(crate) fn resize(&mut self, size: usize) -> Result<(), AllocError> {
        let size = layout(size)?.size();
        // SAFETY: `start` has this layout, and the new size has just been found valid.
        let start = unsafe { alloc::realloc(self.start.as_ptr(), self.layout(), size) };
        self.start = NonNull::new(start).ok_or(AllocError(size))?;
        self.size = size;
        Ok(())
    }

    #[inline]
    pub(crate) fn free(self) {
        // SAFETY: `start` has this layout, and taking `self` rules out a second free.
        unsafe { alloc::dealloc(self.start.as_ptr(), self.layout()) }
    }

    #[inline]
    fn layout(&self) -> Layout {
        // SAFETY: `size` passed `layout` before it was stored.
        unsafe { Layout::from_size_align_unchecked(self.size, ALIGNMENT) }
    }
}
