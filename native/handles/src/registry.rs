//! Handles for objects that cross the C ABI.

use std::any::Any;
use std::sync::Arc;

use crate::{Error, Handle, Kind, Table};

/// Strong handles to shared objects of any type, each released as soon as its handle is freed.
#[derive(Default)]
pub struct Registry(Table<Arc<dyn Any + Send + Sync>>);

impl Registry {
    pub const fn new() -> Self {
        Self(Table::new())
    }

    /// Returns a handle to `object`, never 0.
    pub fn insert(&self, object: Arc<dyn Any + Send + Sync>) -> Result<u64, Error> {
        Ok(self.0.local().insert(Kind::Normal, object)?.0)
    }

    pub fn get<T: Any + Send + Sync>(&self, handle: u64) -> Result<Arc<T>, Error> {
        let object = self.0.reader().get(Handle(handle))?.cloned();
        let object = object.ok_or(Error::Stale)?;
        object.downcast().map_err(|_| Error::WrongType)
    }

    /// Frees a handle to a `T` and hands back the object. Of racing callers, one succeeds.
    pub fn free<T: Any + Send + Sync>(&self, handle: u64) -> Result<Arc<T>, Error> {
        let object = self.get(handle)?;
        self.0.local().free(Handle(handle))?;
        self.0.collect();
        Ok(object)
    }

    /// How many handles are allocated.
    pub fn count(&self) -> usize {
        self.0.slots.strong_targets().count()
    }
}
