//! Keys and their values, moved as one.

use std::ops::Range;

use bytemuck::Pod;

use crate::device::copy_in_parallel;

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
        copy_in_parallel(self.keys, other.keys);
        copy_in_parallel(self.values, other.values);
    }
}
