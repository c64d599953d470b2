//! Allocating and freeing handles.

use std::ptr;

use crate::slots::Slots;
use crate::{Error, Handle, Kind, Root, Table};

/// A large stock keeps a thread on its own slots, whose cache lines then stay with its core.
const MOST_VACANT: usize = 32 * Slots::BATCH;

/// One thread's stock of vacant slots, which it trades with the table in batches. Allocating is
/// then a plain store and freeing one compare-and-swap. Any thread may free any handle.
pub struct Local<'table, T> {
    table: &'table Table<T>,
    vacant: Vec<u32>,
}

impl<T> Table<T> {
    /// The calling thread's means to allocate and free handles.
    pub fn local(&self) -> Local<'_, T> {
        Local {
            table: self,
            vacant: Vec::new(),
        }
    }
}

impl<T> Local<'_, T> {
    /// Allocates a handle to an object that already exists.
    ///
    /// # Panics
    /// If `target` belongs to another table.
    #[inline]
    pub fn alloc(&mut self, kind: Kind, target: &Root<'_, T>) -> Result<Handle, Error> {
        assert!(ptr::eq(self.table, target.table), "a root of another table");
        let index = self.take_slot()?;
        Ok(self.table.slots.occupy(index, kind, target.id))
    }

    /// Adds an object to which only the returned handle refers.
    pub fn insert(&mut self, kind: Kind, value: T) -> Result<Handle, Error> {
        let value = Box::new(value);
        let index = self.take_slot()?;
        // Locked until the handle exists, or a collection could take the object.
        let mut objects = self.table.objects.write();
        let id = objects
            .add(value)
            .inspect_err(|_| self.vacant.push(index))?;
        Ok(self.table.slots.occupy(index, kind, id))
    }

    /// Frees a handle. Its target stays until a collection.
    #[inline]
    pub fn free(&mut self, handle: Handle) -> Result<(), Error> {
        if let Some(index) = self.table.slots.vacate(handle)? {
            self.vacant.push(index);
        }
        if self.vacant.len() == MOST_VACANT {
            self.keep_only(MOST_VACANT / 2);
        }
        Ok(())
    }

    #[inline]
    fn take_slot(&mut self) -> Result<u32, Error> {
        if self.vacant.is_empty() {
            self.table.slots.take_batch(&mut self.vacant);
        }
        self.vacant.pop().ok_or(Error::Full)
    }

    #[cold]
    fn keep_only(&mut self, count: usize) {
        self.table.slots.give_back(self.vacant.drain(count..));
    }
}

impl<T> Drop for Local<'_, T> {
    fn drop(&mut self) {
        self.keep_only(0);
    }
}
