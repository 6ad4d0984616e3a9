//! What the fast paths do with a column's cells.

use super::cell::Kind;
use super::chunk::{Plan, Reading};
use super::rows::is_of_rule;
use crate::data::DType;

/// How a column's cells are read, with every choice made beforehand.
#[derive(Clone, Copy)]
pub enum Step {
    /// At most `largest[0]`, or `largest[1]` after a minus sign. A `key` is spelt as an integer prints.
    Integer {
        largest: [u64; 2],
        key: bool,
    },
    F32,
    F64 {
        exact: bool,
    },
    /// An f64, unless it ends as the job step 1001.10 does.
    Unpadded,
    WithUnit,
    Text,
    Blank,
    /// With the count of such columns from here on, where they can be passed together.
    Unread(usize),
    Never,
}

impl From<&Reading> for Step {
    fn from(column: &Reading) -> Self {
        match column.kind {
            _ if column.unit.is_some() => Self::WithUnit,
            Kind::Real if column.watches_steps => Self::Unpadded,
            kind => kind.into(),
        }
    }
}

impl From<Kind> for Step {
    fn from(kind: Kind) -> Self {
        let largest = match (kind, kind.dtype()) {
            (Kind::Text, _) => return Self::Text,
            (Kind::Blank, _) => return Self::Blank,
            (Kind::Unread, _) => return Self::Unread(1),
            (Kind::TooWide, _) => return Self::Never,
            (_, DType::F32) => return Self::F32,
            (_, DType::F64) => return Self::F64 { exact: kind == Kind::Real },
            (_, DType::U32) => [u32::MAX.into(), 0],
            (_, DType::I32) => [(1 << 31) - 1, 1 << 31],
            (_, DType::U64) => [u64::MAX, 0],
            (_, DType::I64) => [(1 << 63) - 1, 1 << 63],
        };
        Self::Integer { largest, key: matches!(kind, Kind::SignedKey | Kind::UnsignedKey) }
    }
}

/// Whether a row with this first cell is surely neither blank, a rule, nor the header again after a byte order mark
/// or none.
#[inline(always)]
pub fn starts_data(word: &[u8], plan: &Plan) -> bool {
    let is_header = plan.layout.header.first().is_some_and(|name| name == word);
    word.last().is_some_and(|&last| !is_of_rule(last)) && word[0] != 0xef && !is_header
}
