//! A column of the result while its rows come in.

use std::sync::Arc;

use super::cell::{Kind, Misfit};
use super::chunk::Part;
use crate::data::{Column, DType, Dictionary, Keys, Width};
use crate::error::{Error, Result};
use crate::process::require_memory;

/// Its items' bits are in one of the two vectors.
pub struct Growing {
    pub kind: Kind,
    narrow: Vec<u32>,
    wide: Vec<u64>,
    words: Dictionary,
}

impl Growing {
    /// Text is numbered by `words`, which may know some already.
    pub fn new(kind: Kind, words: Dictionary) -> Self {
        Self { kind, narrow: Vec::new(), wide: Vec::new(), words }
    }

    fn is_narrow(&self) -> bool {
        match self.kind.dtype().width() {
            Width::Four => true,
            Width::Eight => false,
        }
    }

    pub fn len(&self) -> usize {
        self.narrow.len() + self.wide.len()
    }

    fn capacity(&self) -> usize {
        if self.is_narrow() { self.narrow.capacity() } else { self.wide.capacity() }
    }

    pub fn truncate(&mut self, length: usize) {
        self.narrow.truncate(length);
        self.wide.truncate(length);
    }

    /// Does the share of [`Growing::append`] that threads can do side by side.
    pub fn prepare(&self, part: &mut Part) {
        self.words.look_up(&mut part.words);
    }

    pub fn append(&mut self, part: &mut Part) -> Result<()> {
        if self.kind == Kind::Text {
            let numbers = self.words.add_batch(&mut part.words)?;
            self.narrow.extend(part.items.iter().map(|&place| numbers[place as usize]));
        } else if self.is_narrow() {
            self.narrow.extend(part.items.iter().map(|&bits| bits as u32));
        } else {
            self.wide.extend_from_slice(&part.items);
        }
        Ok(())
    }

    /// Changes the integers that it holds to `kind`, or to a wider one that they need. Their text is gone by now, so
    /// they are spelt again.
    pub fn widen(&mut self, kind: Kind) -> Result<()> {
        let (signed, mut buffer) = (self.kind.dtype() == DType::I64, itoa::Buffer::new());
        let integer = |bits: u64| if signed { i128::from(bits as i64) } else { i128::from(bits) };
        if kind == Kind::Text {
            require_memory(4 * self.wide.len() as u128, format_args!("reading {} keys", self.wide.len()))?;
            for bits in std::mem::take(&mut self.wide) {
                self.narrow.push(self.words.intern(buffer.format(integer(bits)).as_bytes())?);
            }
        }
        for index in 0..self.wide.len() {
            match kind.bits(buffer.format(integer(self.wide[index])).as_bytes()) {
                Ok(bits) => self.wide[index] = bits,
                Err(Misfit::Widen(Kind::Text)) => return self.widen(Kind::Text),
                Err(Misfit::Broken(error)) => return Err(error),
                Err(_) => return Err(too_wide()),
            }
        }
        self.kind = kind;
        Ok(())
    }

    pub fn finish(self) -> Keys {
        use bytemuck::cast_vec;
        let ids = match self.kind.dtype() {
            _ if self.kind == Kind::Text => return Keys::text(self.narrow, Arc::new(self.words)),
            DType::U32 => Column::from(self.narrow),
            DType::I32 => cast_vec::<_, i32>(self.narrow).into(),
            DType::F32 => cast_vec::<_, f32>(self.narrow).into(),
            DType::U64 => self.wide.into(),
            DType::I64 => cast_vec::<_, i64>(self.wide).into(),
            DType::F64 => cast_vec::<_, f64>(self.wide).into(),
        };
        ids.into()
    }
}

pub fn too_wide() -> Error {
    Error::new("with this integer, the column fits neither i64 nor u64").hint("add --dtype f64 to round it")
}

/// Grows the columns to what the text seems to need, so that a file that cannot fit is refused near its start.
/// With `parts`, the items after the first `earlier` stand for `share` of a window.
pub fn make_room(columns: &mut [Growing], parts: &[Part], earlier: usize, share: f64) -> Result<()> {
    let held = columns[0].len();
    let length = held + parts[0].items.len();
    if columns.iter().all(|column| length <= column.capacity()) {
        return Ok(());
    }
    // How many windows are to come is unknown.
    let expected = earlier + earlier / 4 + ((length - earlier) as f64 / share) as usize;
    let more = expected.max(length) + expected / 32 - held;
    // Reserved pages count against a cgroup only once touched, so the columns must be asked for together.
    let row_bytes: usize = columns.iter().map(|column| column.kind.dtype().size()).sum();
    require_memory(more as u128 * row_bytes as u128, format_args!("reading about {expected} items"))?;
    for column in columns {
        if column.is_narrow() { column.narrow.reserve_exact(more) } else { column.wide.reserve_exact(more) }
    }
    Ok(())
}
