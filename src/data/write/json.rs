//! An answer as JSON, item by item, so that a long one takes no memory.

use std::ops::Range;

use serde::{Serialize, Serializer};

use super::{Answer, Cell, Field};
use crate::spelling::Float;

impl Serialize for Answer<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Columns(fields) => serializer.collect_map(fields.iter().map(|f| (f.name, List(f, 0..f.len())))),
            Self::Single(field) => serializer.collect_map([(field.name, field.cell(0))]),
            Self::Matrix { items, columns } => {
                let rows: Vec<_> =
                    (0..self.rows()).map(|row| List(items, row * columns..(row + 1) * columns)).collect();
                serializer.collect_map([(items.name, rows)])
            }
        }
    }
}

struct List<'a>(&'a Field<'a>, Range<usize>);

impl Serialize for List<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.1.clone().map(|index| self.0.cell(index)))
    }
}

impl Serialize for Cell<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Missing => serializer.serialize_none(),
            Self::Unsigned(item) => serializer.serialize_u64(item),
            Self::Signed(item) => serializer.serialize_i64(item),
            Self::Wide(item) => serializer.serialize_i128(item),
            Self::F32(item) => Float(item).serialize(serializer),
            Self::F64(item) => Float(item).serialize(serializer),
            Self::Text(words, id) => serializer.serialize_str(words.word(id)),
        }
    }
}
