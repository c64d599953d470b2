//! The table: its objects, reading them, and collecting them.

use parking_lot::{RwLock, RwLockReadGuard};

use crate::objects::{ObjectId, Objects};
use crate::slots::Slots;
use crate::{Error, Handle};

/// Objects of type `T` and up to 2²⁵ handles to them, shared between threads.
///
/// Handles are traced, not counted: an object lives until a [collection](Self::collect) finds
/// neither a strong handle nor a [`Root`] for it. So allocating a handle never touches its target.
pub struct Table<T> {
    pub(crate) slots: Slots,
    pub(crate) objects: RwLock<Objects<T>>,
}

impl<T> Table<T> {
    pub const fn new() -> Self {
        Self {
            slots: Slots::new(),
            objects: RwLock::new(Objects::new()),
        }
    }

    /// Adds an object that lives at least as long as the returned root.
    pub fn root(&self, value: T) -> Result<Root<'_, T>, Error> {
        let mut objects = self.objects.write();
        let id = objects.add(Box::new(value))?;
        objects.set_rooted(id, true);
        Ok(Root { table: self, id })
    }

    /// A read lock on the objects. While it is held handles come and go, but collecting, adding an
    /// object and dropping a root all wait, so its holder must do none of them.
    pub fn reader(&self) -> Reader<'_, T> {
        Reader {
            slots: &self.slots,
            objects: self.objects.read(),
        }
    }

    /// Drops every object with no root and no strong handle, and clears the weak handles to it.
    pub fn collect(&self) {
        // Handles may be allocated during the scan, but only to rooted objects, and no root can
        // be dropped while the lock is held. So a handle that the scan misses has a marked target.
        let mut objects = self.objects.write();
        let mut marks = objects.mark_roots();
        self.slots
            .strong_targets()
            .for_each(|id| marks[id.position()] = true);
        self.slots.clear_targets(|id| !marks[id.position()]);
        let dead = objects.sweep(&marks);
        // Unlock first: a destructor may use the table.
        drop(objects);
        drop(dead);
    }
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self::new()
    }
}

/// Keeps an object alive, as a local variable does in .NET.
pub struct Root<'table, T> {
    pub(crate) table: &'table Table<T>,
    pub(crate) id: ObjectId,
}

impl<T> Drop for Root<'_, T> {
    fn drop(&mut self) {
        self.table.objects.write().set_rooted(self.id, false);
    }
}

/// Reads handles' targets; see [`Table::reader`].
pub struct Reader<'table, T> {
    slots: &'table Slots,
    objects: RwLockReadGuard<'table, Objects<T>>,
}

impl<T> Reader<'_, T> {
    /// The handle's target, or `None` if the handle is weak and its target has been collected.
    #[inline]
    pub fn get(&self, handle: Handle) -> Result<Option<&T>, Error> {
        let target = self.slots.target(handle)?;
        Ok(target.and_then(|id| self.objects.get(id)))
    }
}
