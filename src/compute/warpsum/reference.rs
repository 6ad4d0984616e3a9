//! The definition in mod.rs written out plainly, against which the fast paths are checked.

use super::summand::{Sum, Summand, Total};
use super::{GROUP, ROW_BYTES, TILE_BYTES};
use crate::process::parallel;

/// The groups that a thread checks at a time.
const TASK: usize = 1 << 10;

pub fn sum<T: Summand>(items: &[T]) -> Total {
    let columns = ROW_BYTES / size_of::<T>();
    let of_tile = |tile: &[T]| {
        let of_column =
            |column: usize| tile[column..].iter().step_by(columns).map(|item| item.widen()).reduce(|a, b| a + b);
        tree(&(0..columns.min(tile.len())).filter_map(of_column).collect::<Vec<_>>())
    };
    let tiles = parallel::map(items.chunks(TILE_BYTES / size_of::<T>()), of_tile);
    // Sums of integers outgrow `T::Sum`; sums of floats do not, and so need no code shared with the fast paths.
    T::Sum::total(if T::DTYPE.is_float() && !tiles.is_empty() { vec![tree(&tiles)] } else { tiles })
}

/// The first group whose sum is not bit for bit the right one.
pub fn first_wrong_group<T: Summand>(items: &[T], sums: &[T::Sum]) -> Option<usize> {
    assert_eq!(sums.len(), items.len().div_ceil(GROUP));
    let is_wrong = |&index: &usize| {
        let (group, sum) = (&items[index * GROUP..items.len().min((index + 1) * GROUP)], &sums[index]);
        let wide: [T::Sum; GROUP] = std::array::from_fn(|i| group[i % group.len()].widen());
        bytemuck::bytes_of(&tree(&wide[..group.len()]).canonical()) != bytemuck::bytes_of(sum)
    };
    parallel::find_first(sums.len().div_ceil(TASK), &|task| {
        (task * TASK..sums.len().min((task + 1) * TASK)).find(is_wrong)
    })
}

fn tree<S: Sum>(values: &[S]) -> S {
    if let [only] = values {
        return *only;
    }
    let (left, right) = values.split_at(values.len().next_power_of_two() / 2);
    tree(left) + tree(right)
}
