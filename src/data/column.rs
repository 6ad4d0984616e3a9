//! An array whose item type is known only at run time.

use std::ops::Deref;

use super::Element;

/// Items in memory.
#[derive(Debug)]
pub struct Array<T>(Vec<T>);

impl<T: Element> Array<T> {
    pub fn into_vec(self) -> Vec<T> {
        self.0
    }
}

impl<T: Element> Deref for Array<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T: Element> From<Vec<T>> for Array<T> {
    fn from(items: Vec<T>) -> Self {
        Self(items)
    }
}

#[derive(Debug)]
pub enum Column {
    U32(Array<u32>),
    I32(Array<i32>),
    U64(Array<u64>),
    I64(Array<i64>),
    F32(Array<f32>),
    F64(Array<f64>),
}

/// Evaluates an expression with a column's typed array bound: `with_column!(&column, items => items.len())`.
macro_rules! with_column {
    ($column:expr, $items:ident => $body:expr) => {
        match $column {
            $crate::data::Column::U32($items) => $body,
            $crate::data::Column::I32($items) => $body,
            $crate::data::Column::U64($items) => $body,
            $crate::data::Column::I64($items) => $body,
            $crate::data::Column::F32($items) => $body,
            $crate::data::Column::F64($items) => $body,
        }
    };
}
pub(crate) use with_column;
