//! An array of any shape inside a file's bytes.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::{Array, Column, Dictionary, Element, Keys, Stored, with_dtype};
use crate::error::{Error, Result, bail};
use crate::input::Contents;
use crate::process::require_memory;

/// Items that are widened at a time.
const BLOCK: usize = 1 << 18;

#[derive(Clone)]
pub struct Tensor {
    contents: Arc<Contents>,
    start: usize,
    pub stored: Stored,
    big_endian: bool,
    pub shape: Vec<usize>,
    /// For each dimension, the items from one index to the next.
    strides: Vec<usize>,
}

/// How a file lays out an array's items.
#[derive(Clone, Copy, Default)]
pub struct Order {
    pub big_endian: bool,
    /// The first index runs fastest, not the last.
    pub fortran: bool,
}

impl Tensor {
    /// The items from `start` on, which `contents` must hold in full.
    pub(super) fn new(contents: Arc<Contents>, start: usize, stored: Stored, shape: Vec<usize>, order: Order) -> Self {
        let faster = |axis: usize| if order.fortran { &shape[..axis] } else { &shape[axis + 1..] };
        let strides = (0..shape.len()).map(|axis| product(faster(axis))).collect();
        Self { contents, start, stored, big_endian: order.big_endian, shape, strides }
    }

    /// A file of nothing but little-endian items.
    pub(super) fn raw(contents: Contents, stored: Stored) -> Result<Self> {
        let (bytes, size) = (contents.len(), stored.size());
        if bytes % size != 0 {
            bail!("its {bytes} bytes are not a whole number of {stored} items"; "check --dtype, and that the file is complete");
        }
        Ok(Self::new(Arc::new(contents), 0, stored, vec![bytes / size], Order::default()))
    }

    pub fn len(&self) -> usize {
        product(&self.shape)
    }

    /// Rows and columns. One dimension is one column.
    pub(super) fn sides(&self) -> Result<(usize, usize)> {
        match self.shape[..] {
            [] => Ok((1, 1)),
            [rows] => Ok((rows, 1)),
            [rows, columns] => Ok((rows, columns)),
            _ => {
                bail!("the array has {} dimensions, shape {:?}", self.shape.len(), self.shape; "save one or two, as with array.ravel()")
            }
        }
    }

    /// One of the columns that [`Tensor::sides`] counts.
    pub(super) fn column(&self, index: usize) -> Self {
        let (&[rows, _], &[down, across]) = (&self.shape[..], &self.strides[..]) else { return self.clone() };
        let offset = if rows == 0 { 0 } else { index * across * self.stored.size() };
        Self { start: self.start + offset, shape: vec![rows], strides: vec![down], ..self.clone() }
    }

    /// Whether the items lie end to end, with the last index running fastest.
    fn is_packed(&self) -> bool {
        (0..self.shape.len())
            .all(|axis| self.shape[axis] == 1 || self.strides[axis] == product(&self.shape[axis + 1..]))
    }

    /// Where each item is in the file, from the one at `first` in row-major order on.
    fn offsets(&self, first: usize) -> impl Iterator<Item = usize> {
        let (mut indices, mut rest, mut item) = (vec![0; self.shape.len()], first, 0);
        for axis in (0..self.shape.len()).rev() {
            (indices[axis], rest) = (rest % self.shape[axis].max(1), rest / self.shape[axis].max(1));
            item += indices[axis] * self.strides[axis];
        }
        (first..self.len()).map(move |_| {
            let offset = self.start + item * self.stored.size();
            for axis in (0..self.shape.len()).rev() {
                indices[axis] += 1;
                item += self.strides[axis];
                if indices[axis] < self.shape[axis] {
                    break;
                }
                item -= std::mem::take(&mut indices[axis]) * self.strides[axis];
            }
            offset
        })
    }

    /// The bytes of these items, if the array is packed.
    fn bytes(&self, items: &Range<usize>) -> Range<usize> {
        self.start + items.start * self.stored.size()..self.start + items.end * self.stored.size()
    }

    pub fn require_numbers(&self) -> Result<()> {
        if let Stored::Text { .. } = self.stored {
            bail!("the array holds text, where numbers are needed"; "save numbers, as with array.astype('f8')");
        }
        Ok(())
    }

    /// Every number in row-major order, widened.
    pub fn all(&self) -> Result<Column> {
        self.require_numbers()?;
        let (count, dtype) = (self.len(), self.stored.dtype());
        if let Some(column) = self.in_place(&(0..count)) {
            return Ok(column);
        }
        require_memory(count as u128 * dtype.size() as u128, format_args!("converting {count} items"))?;
        let fill = |bytes: &mut [u8]| {
            bytes.par_chunks_mut(BLOCK * dtype.size()).enumerate().for_each(|(block, bytes)| {
                let items = block * BLOCK..count.min((block + 1) * BLOCK);
                self.widen(&items, bytes);
                self.release(items);
            });
        };
        Ok(self.filled(count, &fill))
    }

    /// A few of those numbers. [`Tensor::require_numbers`] must have passed.
    pub fn piece(&self, items: Range<usize>) -> Column {
        self.in_place(&items).unwrap_or_else(|| self.filled(items.len(), &|bytes| self.widen(&items, bytes)))
    }

    /// Gives back the pages of mapped items that are done with.
    pub fn release(&self, items: Range<usize>) {
        if self.is_packed() {
            self.contents.release(self.bytes(&items));
        } else if let [stride] = self.strides[..] {
            let rows = self.bytes(&(items.start * stride..items.end * stride));
            self.contents.release(rows.start..rows.end.min(self.contents.len()));
        }
    }

    fn in_place(&self, items: &Range<usize>) -> Option<Column> {
        let Stored::Plain(dtype) = self.stored else { return None };
        let is_ready = self.is_packed() && !self.big_endian;
        is_ready.then(|| with_dtype!(dtype, T => Array::shared(&self.contents, self.bytes(items)).map(T::column)))?
    }

    fn filled(&self, count: usize, fill: &dyn Fn(&mut [u8])) -> Column {
        with_dtype!(self.stored.dtype(), T => {
            let mut items: Vec<T> = bytemuck::zeroed_vec(count);
            fill(bytemuck::cast_slice_mut(&mut items));
            items.into()
        })
    }

    fn widen(&self, items: &Range<usize>, out: &mut [u8]) {
        if self.is_packed() && !self.big_endian {
            return self.stored.widen(&self.contents[self.bytes(items)], out);
        }
        let gather = match self.stored.size() {
            1 => Self::gather::<1>,
            2 => Self::gather::<2>,
            4 => Self::gather::<4>,
            _ => Self::gather::<8>,
        };
        self.stored.widen(&gather(self, items), out);
    }

    /// The items end to end, and little-endian.
    fn gather<const SIZE: usize>(&self, items: &Range<usize>) -> Vec<u8> {
        let bytes: &[u8] = &self.contents;
        let item = |offset: usize| {
            let mut item: [u8; SIZE] = *bytes[offset..].first_chunk().expect("the file holds every item");
            if self.big_endian {
                item.reverse();
            }
            item
        };
        let gathered: Vec<_> = match self.strides[..] {
            [stride] => items.clone().map(|index| item(self.start + index * stride * SIZE)).collect(),
            _ => self.offsets(items.start).take(items.len()).map(item).collect(),
        };
        gathered.into_flattened()
    }

    /// The items as keys, numbered by `dictionary`. They must be text.
    pub(super) fn words(&self, mut dictionary: Dictionary) -> Result<Keys> {
        let Stored::Text { size, letter } = self.stored else { panic!("the array holds text") };
        require_memory(4 * self.len() as u128, format_args!("reading {} keys", self.len()))?;
        let (mut ids, mut word) = (Vec::with_capacity(self.len()), String::new());
        let code = if self.big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
        for offset in self.offsets(0) {
            let mut bytes = &self.contents[offset..][..size];
            // NumPy pads text with zeros.
            bytes = &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| (last / letter + 1) * letter)];
            if letter == 4 {
                word.clear();
                for code in bytes.as_chunks().0.iter().copied().map(code) {
                    let broken =
                        || Error::new(format!("item {} holds {code:#x}, which is no character", ids.len() + 1));
                    word.push(char::from_u32(code).ok_or_else(broken)?);
                }
                bytes = word.as_bytes();
            }
            ids.push(dictionary.intern(bytes)?);
        }
        Ok(Keys::text(ids, Arc::new(dictionary)))
    }
}

/// An array with a side of 0 may have others of any length.
fn product(sides: &[usize]) -> usize {
    sides.iter().fold(1, |product, &side| product.saturating_mul(side))
}
