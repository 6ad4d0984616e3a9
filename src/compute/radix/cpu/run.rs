//! Keys and their values, moved as one.

use std::ops::Range;

use bytemuck::Pod;
use rayon::prelude::*;

/// Items that a thread copies at a time.
const PIECE: usize = 1 << 18;

/// Keys alone have values of `()`, which cost nothing.
pub struct Run<'a, K, V> {
    pub keys: &'a mut [K],
    pub values: &'a mut [V],
}

impl<'a, K: Pod + Send + Sync, V: Pod + Send + Sync> Run<'a, K, V> {
    pub fn len(&self) -> usize {
        self.keys.len()
    }

    pub fn part(&mut self, range: Range<usize>) -> Run<'_, K, V> {
        Run { keys: &mut self.keys[range.clone()], values: &mut self.values[range] }
    }

    /// Takes the first `len` items away.
    pub fn split_off(&mut self, len: usize) -> Self {
        let parts = self.keys.split_off_mut(..len).zip(self.values.split_off_mut(..len));
        let (keys, values) = parts.expect("the run is long enough");
        Self { keys, values }
    }

    pub fn copy_from(&mut self, other: &Run<K, V>) {
        copy(self.keys, other.keys);
        copy(self.values, other.values);
    }
}

fn copy<T: Pod + Send + Sync>(to: &mut [T], from: &[T]) {
    if to.len() <= PIECE || size_of::<T>() == 0 {
        return to.copy_from_slice(from);
    }
    to.par_chunks_mut(PIECE).zip(from.par_chunks(PIECE)).for_each(|(to, from)| to.copy_from_slice(from));
}
