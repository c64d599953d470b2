//! Handles, their kinds, and why one is refused.

/// Names one slot of one table until it is freed. Any `u64` may be tried; 0 is never valid.
#[derive(Clone, Copy, Debug, Default, Eq, Hash, PartialEq)]
pub struct Handle(pub u64);

impl Handle {
    #[inline]
    pub(crate) fn new(index: u32, generation: u32) -> Self {
        Self(u64::from(generation) << 32 | u64::from(index))
    }

    #[inline]
    pub(crate) fn index(self) -> u32 {
        self.0 as u32
    }

    #[inline]
    pub(crate) fn generation(self) -> u32 {
        (self.0 >> 32) as u32
    }
}

/// The kinds of .NET's `GCHandleType`, with the same numbers.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Kind {
    Weak,
    /// Acts as `Weak`, since a dropped Rust object cannot come back.
    WeakTrackResurrection,
    Normal,
    /// Acts as `Normal`, since the table never moves an object.
    Pinned,
}

impl Kind {
    pub const ALL: [Self; 4] = [
        Self::Weak,
        Self::WeakTrackResurrection,
        Self::Normal,
        Self::Pinned,
    ];

    /// Whether a handle of this kind keeps its target alive.
    #[inline]
    pub fn is_strong(self) -> bool {
        matches!(self, Self::Normal | Self::Pinned)
    }
}

#[derive(Clone, Copy, Debug, Eq, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("the handle has been freed, or was never allocated")]
    Stale,
    #[error("the handle refers to an object of another type")]
    WrongType,
    #[error("the handle table is full")]
    Full,
}
