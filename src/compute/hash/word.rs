//! The two widths in which tables hold keys and values, and columns as such words.

use std::borrow::Cow;
use std::hash::Hash;

use bytemuck::{cast_slice, cast_slice_mut, zeroed_vec};

use crate::data::{Column, DType, Element, Width, random, with_dtype};
use crate::error::Result;
use crate::process::parallel;

pub trait Word: Element + Ord + Hash {
    /// Keeps the low bits.
    fn cut(bits: u64) -> Self;

    fn bits(self) -> u64;

    #[inline]
    fn from_index(index: usize) -> Self {
        Self::cut(index as u64)
    }

    #[inline]
    fn index(self) -> usize {
        self.bits() as usize
    }
}

macro_rules! word {
    ($($type:ty),+) => {$(
        impl Word for $type {
            #[inline]
            fn cut(bits: u64) -> Self {
                bits as Self
            }

            #[inline]
            fn bits(self) -> u64 {
                self as _
            }
        }
    )+};
}
word!(u32, u64);

/// The bits of a column's items, which must be no wider than `W`.
pub fn words<W: Word>(column: &Column) -> Result<Cow<'_, [W]>> {
    if column.dtype().size() == size_of::<W>() {
        return Ok(Cow::Borrowed(cast_slice(column.bytes())));
    }
    let narrow: &[u32] = cast_slice(column.bytes());
    random::generate(narrow.len(), |position| W::cut(narrow[position as usize].into())).map(Cow::Owned)
}

/// Undoes [`words`].
pub fn column<W: Word>(words: Vec<W>, dtype: DType) -> Column {
    fn resized<W: Word, To: Word>(words: &[W], items: &mut [To]) {
        parallel::fill(items, |position| To::cut(words[position].bits()));
    }
    with_dtype!(dtype, T => bytemuck::try_cast_vec::<W, T>(words).unwrap_or_else(|(_, words)| {
        let mut items: Vec<T> = zeroed_vec(words.len());
        match dtype.width() {
            Width::Four => resized::<W, u32>(&words, cast_slice_mut(&mut items)),
            Width::Eight => resized::<W, u64>(&words, cast_slice_mut(&mut items)),
        }
        items
    }).into())
}
