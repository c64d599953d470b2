use gctest_handles::{Handle, Kind, Local, Root};

pub(super) fn kind_of(number: u32) -> Kind {
    Kind::ALL[number as usize % Kind::ALL.len()]
}

/// One thread's use of our table, a handle at a time. Managed code calls it too, so it never panics.
pub struct TableClient<'a> {
    pub(super) local: Local<'a, u32>,
    pub(super) targets: &'a [Root<'a, u32>],
}

impl TableClient<'_> {
    /// The addresses of this client and of the two functions that managed code calls on it.
    pub(super) fn entry_points(&mut self) -> [u64; 3] {
        extern "C" fn alloc(table: &mut TableClient, number: u32) -> u64 {
            table.alloc(number)
        }
        extern "C" fn free(table: &mut TableClient, handle: u64) -> u32 {
            table.free(handle).into()
        }
        let client = std::ptr::from_mut(self) as *const ();
        [client, alloc as *const (), free as *const ()].map(|address| address as u64)
    }

    /// A handle of the kind `number` mod 4 to target `number`, or 0 on failure.
    #[inline]
    pub fn alloc(&mut self, number: u32) -> u64 {
        let target = self.targets.get(number as usize);
        target
            .and_then(|target| self.local.alloc(kind_of(number), target).ok())
            .unwrap_or_default()
            .0
    }

    #[inline]
    pub fn free(&mut self, handle: u64) -> bool {
        self.local.free(Handle(handle)).is_ok()
    }
}
