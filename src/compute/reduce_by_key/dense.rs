//! Grouping on the CPU where the keys number a few words: one count and one move, in place of a sort.

use bytemuck::{Pod, zeroed_vec};

use crate::data::{Column, with_column};
use crate::process::{parallel, threads};

/// With more keys, the places being written to no longer fit in a core's cache.
pub const MOST_KEYS: usize = 1 << 13;

/// The fewest pairs that are worth another thread.
const TASK: usize = 1 << 17;

/// The pairs as a stable sort leaves them. Each of `ids` is below `distinct`.
pub fn group(ids: &[u32], distinct: usize, values: Option<&Column>) -> (Column, Option<Column>) {
    let task_len = ids.len().div_ceil(threads()).max(TASK);
    let counts = parallel::map(ids.chunks(task_len), |ids| count(ids, distinct));
    let mut keys: Vec<u32> = zeroed_vec(ids.len());
    parallel::each(places(&mut keys, &counts), |places| {
        places.into_iter().zip(0..).for_each(|(place, key)| place.fill(key));
    });
    (keys.into(), values.map(|values| with_column!(values, values => moved(ids, values, task_len, &counts).into())))
}

fn count(ids: &[u32], distinct: usize) -> Vec<usize> {
    let mut counts = vec![0; distinct];
    ids.iter().for_each(|&id| counts[id as usize] += 1);
    counts
}

/// For each task and each key, the stretch of `out` that those pairs go to.
fn places<'a, T>(mut out: &'a mut [T], counts: &[Vec<usize>]) -> Vec<Vec<&'a mut [T]>> {
    let mut places: Vec<Vec<&mut [T]>> = counts.iter().map(|_| Vec::new()).collect();
    for key in 0..counts.first().map_or(0, Vec::len) {
        for (places, counts) in places.iter_mut().zip(counts) {
            places.push(out.split_off_mut(..counts[key]).expect("the counts add up to the length"));
        }
    }
    places
}

fn moved<T: Pod + Send + Sync>(ids: &[u32], values: &[T], task_len: usize, counts: &[Vec<usize>]) -> Vec<T> {
    let mut out = zeroed_vec(values.len());
    let tasks = ids.chunks(task_len).zip(values.chunks(task_len));
    parallel::each(places(&mut out, counts).into_iter().zip(tasks), |(mut places, (ids, values))| {
        for (&id, &value) in ids.iter().zip(values) {
            *places[id as usize].split_off_first_mut().expect("each pair was counted") = value;
        }
    });
    out
}

#[cfg(test)]
mod tests {
    use crate::data::random;

    #[test]
    fn it_orders_pairs_as_a_stable_sort_does() {
        for (len, distinct) in [(0, 0), (1, 1), (1000, 3000), (300_001, 7)] {
            let ids: Vec<u32> = (0..len).map(|n| (random::bits(1, n) % distinct) as u32).collect();
            let mut expected: Vec<u64> = (0..len).collect();
            let (keys, values) = super::group(&ids, distinct as usize, Some(&expected.clone().into()));
            expected.sort_by_key(|&n| ids[n as usize]);
            assert!(keys.into_array::<u32>().unwrap().iter().eq(expected.iter().map(|&n| &ids[n as usize])));
            assert!(*values.unwrap().into_array::<u64>().unwrap() == *expected);
        }
    }
}
