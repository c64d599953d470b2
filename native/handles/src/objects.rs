//! The objects that a table owns.

use std::num::NonZeroU32;

use crate::Error;

/// An object's position plus one, so that 0 can mean "no target" in a slot.
#[derive(Clone, Copy)]
pub(crate) struct ObjectId(NonZeroU32);

impl ObjectId {
    pub(crate) const BITS: u32 = 29;

    #[inline]
    pub(crate) fn from_bits(bits: u32) -> Option<Self> {
        NonZeroU32::new(bits)
            .filter(|bits| bits.get() < 1 << Self::BITS)
            .map(Self)
    }

    #[inline]
    pub(crate) fn bits(self) -> u32 {
        self.0.get()
    }

    #[inline]
    pub(crate) fn position(self) -> usize {
        self.bits() as usize - 1
    }

    fn at(position: usize) -> Option<Self> {
        Self::from_bits(position as u32 + 1)
    }
}

struct Entry<T> {
    /// Boxed, so that an object keeps its address when the list grows.
    value: Option<Box<T>>,
    rooted: bool,
}

pub(crate) struct Objects<T> {
    entries: Vec<Entry<T>>,
    vacant: Vec<ObjectId>,
}

impl<T> Objects<T> {
    pub(crate) const fn new() -> Self {
        Self {
            entries: Vec::new(),
            vacant: Vec::new(),
        }
    }

    pub(crate) fn add(&mut self, value: Box<T>) -> Result<ObjectId, Error> {
        let entry = Entry {
            value: Some(value),
            rooted: false,
        };
        if let Some(id) = self.vacant.pop() {
            self.entries[id.position()] = entry;
            return Ok(id);
        }
        let id = ObjectId::at(self.entries.len()).ok_or(Error::Full)?;
        self.entries.push(entry);
        Ok(id)
    }

    pub(crate) fn get(&self, id: ObjectId) -> Option<&T> {
        self.entries[id.position()].value.as_deref()
    }

    pub(crate) fn set_rooted(&mut self, id: ObjectId, rooted: bool) {
        self.entries[id.position()].rooted = rooted;
    }

    /// A mark for each position, set where the object is rooted.
    pub(crate) fn mark_roots(&self) -> Vec<bool> {
        self.entries.iter().map(|entry| entry.rooted).collect()
    }

    /// Takes out every object whose mark is not set.
    pub(crate) fn sweep(&mut self, marks: &[bool]) -> Vec<Box<T>> {
        let mut dead = Vec::new();
        for (position, entry) in self.entries.iter_mut().enumerate() {
            if let Some(value) = entry.value.take_if(|_| !marks[position]) {
                dead.push(value);
                self.vacant.extend(ObjectId::at(position));
            }
        }
        dead
    }
}
