//! Checks a sort without sorting: by comparing neighbours, and by a fingerprint that ignores order.

use std::cmp::Ordering;

use crate::data::Element;
use crate::data::random::mix;
use crate::error::{Error, Result};
use crate::process::parallel;

const TASK: usize = 1 << 16;

/// NumPy's order, from the type's own comparison.
#[inline]
pub fn compare<T: Element>(a: &T, b: &T, descending: bool) -> Ordering {
    let is_nan = |key: &T| key.partial_cmp(key).is_none();
    let order = if descending { b.partial_cmp(a) } else { a.partial_cmp(b) };
    order.unwrap_or_else(|| is_nan(a).cmp(&is_nan(b)))
}

#[inline]
pub fn bits<T: Element>(item: T) -> u64 {
    bytemuck::try_cast::<T, u32>(item).map_or_else(|_| bytemuck::cast(item), u64::from)
}

/// The sum of a hash of each key with its value. Two contents share one by a chance of about 2^-64.
#[derive(Clone, Copy, PartialEq)]
pub struct Fingerprint(u64);

impl Fingerprint {
    /// Keys alone have no `positions`.
    pub fn of<T: Element, P: Copy + Sync + Into<u64>>(keys: &[T], positions: &[P]) -> Self {
        let of_task = |(task, keys): (usize, &[T])| {
            let position = |at: usize| positions.get(task * TASK + at).map_or(0, |&position| mix(position.into()));
            keys.iter().enumerate().fold(0u64, |sum, (at, &key)| sum.wrapping_add(mix(bits(key) ^ position(at))))
        };
        Self(parallel::map(keys.chunks(TASK).enumerate(), of_task).into_iter().fold(0, u64::wrapping_add))
    }

    /// Whether these are the same items, in order; `positions`, which rose in the input, must still rise among equal keys.
    pub fn check<T: Element, P: Copy + Sync + Into<u64>>(
        self,
        keys: &[T],
        positions: &[P],
        descending: bool,
    ) -> Result<()> {
        let fault = |at: usize| match compare(&keys[at - 1], &keys[at], descending) {
            Ordering::Greater => Some((at, "is out of order")),
            Ordering::Equal if !positions.is_empty() && positions[at - 1].into() > positions[at].into() => {
                Some((at, "was overtaken by an equal key"))
            }
            _ => None,
        };
        let of_task = |task: usize| (task * TASK + 1..keys.len().min((task + 1) * TASK + 1)).find_map(fault);
        if let Some((at, fault)) = parallel::find_first(keys.len().div_ceil(TASK), &of_task) {
            return Err(Error::no(format!("wrong result: the key at {at}, {:?}, {fault}", keys[at])));
        }
        if Self::of(keys, positions) != self {
            return Err(Error::no("wrong result: the sorted items are not those that were given"));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_wrong_result_is_caught() {
        let input = Fingerprint::of(&[7, 3, 7], &[0u32, 1, 2]);
        let fault = |keys: [i32; 3], positions: [u32; 3]| input.check(&keys, &positions, false).unwrap_err().message;
        input.check(&[3, 7, 7], &[1u32, 0, 2], false).unwrap();
        input.check(&[7, 7, 3], &[0u32, 2, 1], true).unwrap();
        assert!(fault([7, 3, 7], [0, 1, 2]).contains("out of order"));
        assert!(fault([3, 7, 7], [1, 2, 0]).contains("overtaken"));
        assert!(fault([3, 3, 7], [0, 1, 2]).contains("not those"));
        assert!(fault([3, 7, 7], [0, 1, 2]).contains("not those"));
    }

    #[test]
    fn the_seams_between_tasks_are_checked() {
        let mut keys: Vec<u32> = (0..2 * TASK as u32).collect();
        keys.swap(TASK - 1, TASK);
        assert!(Fingerprint::of::<_, u32>(&keys, &[]).check::<_, u32>(&keys, &[], false).is_err());
    }
}
