//! Our table, doing what the managed code does with `GCHandle`.

use gctest_handles::{Error, Handle, Root, Table};

use super::table_client::{TableClient, kind_of};
use super::tables::{Census, HandleTable};
use crate::Stop;

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error.to_string())
    }
}

pub(super) struct RustTable<'a> {
    table: &'a Table<u32>,
    targets: Vec<Root<'a, u32>>,
}

impl<'a> RustTable<'a> {
    pub(super) fn new(table: &'a Table<u32>, targets: u32) -> Result<Self, Stop> {
        let targets = (0..targets)
            .map(|number| table.root(number))
            .collect::<Result<_, _>>()?;
        Ok(Self { table, targets })
    }

    pub(super) fn client(&self) -> TableClient<'_> {
        TableClient {
            local: self.table.local(),
            targets: &self.targets,
        }
    }
}

impl HandleTable for RustTable<'_> {
    fn alloc_fresh(&self, first: u32, handles: &mut [u64]) -> Result<(), Stop> {
        let mut local = self.table.local();
        for (number, handle) in (first..).zip(handles) {
            *handle = local.insert(kind_of(number), number)?.0;
        }
        Ok(())
    }

    fn census(&self, first: u32, handles: &[u64]) -> Result<Census, Stop> {
        let (reader, mut census) = (self.table.reader(), Census::default());
        for (number, &handle) in (first..).zip(handles).filter(|(_, handle)| **handle != 0) {
            census.allocated += 1;
            match reader.get(Handle(handle))? {
                Some(&target) => {
                    census.has_target += 1;
                    census.wrong_targets += u64::from(target != number);
                }
                None => census.normal_reclaimed += u64::from(kind_of(number).is_strong()),
            }
        }
        Ok(census)
    }

    fn free(&self, stride: u32, handles: &mut [u64]) -> Result<u32, Stop> {
        let (mut local, mut freed) = (self.table.local(), 0);
        for handle in handles
            .iter_mut()
            .step_by(stride as usize)
            .filter(|handle| **handle != 0)
        {
            local.free(Handle(std::mem::take(handle)))?;
            freed += 1;
        }
        Ok(freed)
    }
}
