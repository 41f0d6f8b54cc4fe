//! Threads whose stacks are large enough for the passes.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, thread};

use crate::Error;

/// The passes recurse as deeply as a specification nests. Only what they use is ever touched.
const STACK_BYTES: usize = 512 << 20;
/// The largest job is about this share of all of them, so more threads would gain nothing.
const MAX_THREADS: usize = 4;

/// Does `work` on a large stack.
pub fn run<T: Send>(work: impl Fn() -> T + Sync) -> Result<T, Error> {
    Ok(run_on(1, work)?.remove(0))
}

/// The results of the jobs from 0 to `count`, in order. Each thread makes its own worker.
pub fn share<T: Send, W: FnMut(usize) -> T>(
    count: usize,
    new_worker: impl Fn() -> W + Sync,
) -> Result<Vec<T>, Error> {
    let next = AtomicUsize::new(0);
    let threads = thread::available_parallelism().map_or(1, |it| it.get().min(MAX_THREADS));
    let results = run_on(threads, || {
        let mut worker = new_worker();
        let jobs = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        Vec::from_iter(
            jobs.take_while(|&job| job < count)
                .map(|job| (job, worker(job))),
        )
    })?;
    let mut results: Vec<_> = results.into_iter().flatten().collect();
    results.sort_by_key(|(job, _)| *job);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}

fn run_on<T: Send>(threads: usize, work: impl Fn() -> T + Sync) -> Result<Vec<T>, Error> {
    thread::scope(|scope| {
        let spawn = |_| {
            thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, &work)
        };
        let threads: Vec<_> = (0..threads)
            .map(spawn)
            .collect::<Result<_, _>>()
            .map_err(Error::Thread)?;
        let results = threads.into_iter().map(|it| it.join());
        Ok(results
            .map(|it| it.unwrap_or_else(|cause| panic::resume_unwind(cause)))
            .collect())
    })
}
