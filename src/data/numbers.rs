//! Numbers of any shape that can be taken a piece at a time, so that a file's narrow items are never widened whole.

use std::ops::Range;

use super::{Column, DType, Stored, Tensor, with_column};
use crate::error::Result;

pub enum Numbers {
    InFile(Tensor),
    /// With their shape.
    Held(Column, Vec<usize>),
}

impl From<Column> for Numbers {
    fn from(column: Column) -> Self {
        let shape = vec![column.len()];
        Self::Held(column, shape)
    }
}

impl Numbers {
    /// The tensor's numbers, as `dtype` if that is given.
    pub(super) fn new(tensor: Tensor, dtype: Option<DType>) -> Result<Self> {
        tensor.require_numbers()?;
        match dtype.filter(|&dtype| dtype != tensor.stored.dtype()) {
            Some(dtype) => Ok(Self::Held(tensor.all()?.cast(dtype)?, tensor.shape)),
            None => Ok(Self::InFile(tensor)),
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::InFile(tensor) => tensor.len(),
            Self::Held(column, _) => column.len(),
        }
    }

    pub fn shape(&self) -> &[usize] {
        match self {
            Self::InFile(tensor) => &tensor.shape,
            Self::Held(_, shape) => shape,
        }
    }

    pub fn stored(&self) -> Stored {
        match self {
            Self::InFile(tensor) => tensor.stored,
            Self::Held(column, _) => Stored::Plain(column.dtype()),
        }
    }

    /// All of them, in row-major order.
    pub fn into_column(self) -> Result<Column> {
        match self {
            Self::InFile(tensor) => tensor.all(),
            Self::Held(column, _) => Ok(column),
        }
    }

    /// A few of them, by their positions in that order.
    pub fn piece(&self, range: Range<usize>) -> Column {
        match self {
            Self::InFile(tensor) => tensor.piece(range),
            Self::Held(column, _) => with_column!(column, items => items[range].to_vec().into()),
        }
    }

    /// Says that these are done with.
    pub fn release(&self, range: Range<usize>) {
        if let Self::InFile(tensor) = self {
            tensor.release(range);
        }
    }
}
