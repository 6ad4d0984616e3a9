//! Work on the pool, for code that is compiled for many types.
//!
//! Each use of rayon's iterators is some 6 KiB of code for each type, which came to a quarter of the time that a build
//! takes. These share one use. A job costs a lock and a call, so it should be a stretch of items and not one.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;

use super::lock;

/// Calls `work` with each number below `count`.
fn each_number(count: usize, work: &(dyn Fn(usize) + Sync)) {
    (0..count).into_par_iter().for_each(work);
}

pub fn each<J: Send>(jobs: impl IntoIterator<Item = J>, work: impl Fn(J) + Sync) {
    let jobs: Vec<Mutex<Option<J>>> = jobs.into_iter().map(|job| Mutex::new(Some(job))).collect();
    each_number(jobs.len(), &|number| {
        let job = lock(&jobs[number]).take();
        work(job.expect("each number comes once"));
    });
}

/// Sets each item to what `item` makes of its position.
pub fn fill<T: Send>(items: &mut [T], item: impl Fn(usize) -> T + Sync) {
    const TASK: usize = 1 << 14;
    each(items.chunks_mut(TASK).enumerate(), |(task, items)| {
        items.iter_mut().zip(task * TASK..).for_each(|(place, position)| *place = item(position));
    });
}

/// The results, in the order of the jobs.
pub fn map<J: Send, R: Send>(jobs: impl IntoIterator<Item = J>, work: impl Fn(J) -> R + Sync) -> Vec<R> {
    let mut jobs: Vec<(Option<J>, Option<R>)> = jobs.into_iter().map(|job| (Some(job), None)).collect();
    each(&mut jobs, |(job, result)| *result = job.take().map(&work));
    jobs.into_iter().filter_map(|(_, result)| result).collect()
}

/// What `search` finds for the least number below `count`. Greater numbers may be left out.
pub fn find_first<R: Send>(count: usize, search: &(dyn Fn(usize) -> Option<R> + Sync)) -> Option<R> {
    let (least, first) = (AtomicUsize::new(usize::MAX), Mutex::new(None));
    each_number(count, &|number| {
        if number < least.load(Relaxed)
            && let Some(found) = search(number)
        {
            let mut first = lock(&first);
            if number < least.fetch_min(number, Relaxed) {
                *first = Some(found);
            }
        }
    });
    lock(&first).take()
}

#[cfg(test)]
mod tests {
    #[test]
    fn results_come_as_on_one_thread() {
        for count in [0, 1, 2, 5000] {
            assert!(super::map(0..count, |number| 3 * number).into_iter().eq((0..count).map(|number| 3 * number)));
            let search = |number: usize| (number % 1000 == 999).then_some(number);
            assert_eq!(super::find_first(count, &search), (0..count).find_map(search));
        }
    }
}
