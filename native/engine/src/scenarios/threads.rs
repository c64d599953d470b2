//! Threads that are started once, untimed, and then do many short jobs together.

use std::io;
use std::sync::Barrier;

use rayon_core::{ThreadBuilder, ThreadPool, ThreadPoolBuilder};

use crate::{Stop, clock};

/// Runs `body` with a pool of `threads`, more than 0, and joins them before it returns.
pub(super) fn with_pool<T>(
    threads: usize,
    body: impl FnOnce(&ThreadPool) -> Result<T, Stop>,
) -> Result<T, Stop> {
    let builder = ThreadPoolBuilder::new()
        .num_threads(threads)
        .thread_name(|index| format!("gctest-{index}"));
    builder
        .build_scoped(ThreadBuilder::run, body)
        .map_err(|error| Stop::no_thread(io::Error::other(error)))?
}

/// Some threads, or else the caller alone.
pub(super) struct ThreadGroup<'a>(Option<&'a ThreadPool>);

impl ThreadGroup<'_> {
    /// With 0 `threads`, the caller does the jobs itself.
    pub(super) fn with<T>(
        threads: usize,
        body: impl FnOnce(&ThreadGroup) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        match threads {
            0 => body(&ThreadGroup(None)),
            _ => with_pool(threads, |pool| body(&ThreadGroup(Some(pool)))),
        }
    }

    pub(super) fn size(&self) -> usize {
        self.0.map_or(1, ThreadPool::current_num_threads)
    }

    /// Starts `job` on all threads at once. Returns the nanoseconds from the first start to the last end.
    pub(super) fn run(&self, job: impl Fn(usize) -> Result<(), Stop> + Sync) -> Result<u64, Stop> {
        let ready = Barrier::new(self.size());
        let span_of = |thread| {
            ready.wait();
            let start_ns = clock::now_ns();
            job(thread).map(|()| (start_ns, clock::now_ns()))
        };
        let spans = match self.0 {
            Some(pool) => pool.broadcast(|thread| span_of(thread.index())),
            None => vec![span_of(0)],
        };
        let (mut first_ns, mut last_ns) = (u64::MAX, 0);
        for span in spans {
            let (start_ns, end_ns) = span?;
            (first_ns, last_ns) = (first_ns.min(start_ns), last_ns.max(end_ns));
        }
        Ok(last_ns - first_ns)
    }
}
