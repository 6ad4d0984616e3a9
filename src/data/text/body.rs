//! Reading all of a table's rows, in parallel.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::cell::Kind;
use super::chunk::{self, Part, Plan, Stop};
use super::rows::{Fault, line_end};
use crate::data::{Column, DType, Dictionary, Keys, Width};
use crate::error::Result;
use crate::process::{require_memory, threads};

/// Bytes of text that a thread takes at a time.
pub const CHUNK: usize = 512 << 10;

type Chunk = (Range<usize>, Result<usize, Stop>, Vec<Part>);

pub struct Body<'a> {
    pub text: &'a [u8],
    pub start: usize,
    pub chunk: usize,
    /// Told of the bytes that have been read.
    pub done: &'a (dyn Fn(Range<usize>) + Sync),
}

impl Body<'_> {
    /// One column for each of `kinds`, which are the kinds of the plan's parts.
    pub fn read(&self, plan: &Plan, kinds: &[Kind]) -> Result<Vec<Keys>, Stop> {
        let mut columns: Vec<Growing> = kinds.iter().map(|&kind| Growing::new(kind)).collect();
        let (mut cut, mut reached) = (self.start, self.start);
        let (mut ready, mut spare): (Vec<Chunk>, Vec<Chunk>) = Default::default();
        if self.text.len() - cut <= self.chunk {
            ready.push(self.parse(cut..self.text.len(), plan, kinds.len(), Vec::new()));
            cut = self.text.len();
        }
        // One thread appends a round of chunks while the others parse the next.
        let mut round = threads();
        while cut < self.text.len() {
            let mut jobs = Vec::new();
            while jobs.len() < round && cut < self.text.len() {
                let end = self.next_line(cut + self.chunk);
                jobs.push((std::mem::replace(&mut cut, end)..end, spare.pop().map(|old| old.2).unwrap_or_default()));
            }
            let jobs = jobs.into_par_iter().with_max_len(1);
            let (appended, parsed) = rayon::join(
                || self.append(&mut ready, &mut reached, plan, &mut columns),
                || jobs.map(|(range, parts)| self.parse(range, plan, kinds.len(), parts)).collect(),
            );
            appended?;
            spare = std::mem::replace(&mut ready, parsed);
            // The first rounds are short, since a column's kind often changes in them.
            round = (2 * round).min(4 * threads());
        }
        self.append(&mut ready, &mut reached, plan, &mut columns)?;
        Ok(columns.into_iter().map(Growing::finish).collect())
    }

    fn next_line(&self, at: usize) -> usize {
        let end = line_end(self.text, at.min(self.text.len()));
        self.text.len().min(end + if self.text[end..].starts_with(b"\r\n") { 2 } else { 1 })
    }

    /// `parts` are buffers to use again.
    fn parse(&self, range: Range<usize>, plan: &Plan, count: usize, parts: Vec<Part>) -> Chunk {
        let mut old = parts.into_iter();
        let mut parts: Vec<Part> = (0..count).map(|_| old.next().unwrap_or_default()).collect();
        for part in &mut parts {
            part.items.clear();
            part.words.clear();
        }
        let end = chunk::read(self.text, range.clone(), plan, &mut parts);
        (self.done)(range.clone());
        (range, end, parts)
    }

    fn append(
        &self,
        chunks: &mut [Chunk],
        reached: &mut usize,
        plan: &Plan,
        columns: &mut [Growing],
    ) -> Result<(), Stop> {
        for chunk in chunks {
            // The chunk was cut inside a quoted cell of several lines, so what was read from there means nothing.
            if chunk.0.start != *reached {
                *chunk = self.parse(*reached..chunk.0.end.max(*reached), plan, columns.len(), Vec::new());
            }
            *reached = std::mem::replace(&mut chunk.1, Ok(0))?;
            let share = (*reached - self.start) as f64 / (self.text.len() - self.start) as f64;
            make_room(columns, &chunk.2, share)
                .and_then(|()| columns.iter_mut().zip(&chunk.2).try_for_each(|(column, part)| column.append(part)))
                .map_err(|error| Stop::Fault(Fault(chunk.0.start, error)))?;
        }
        Ok(())
    }
}

/// A column of the result. Its items' bits are in one of the two vectors.
struct Growing {
    kind: Kind,
    narrow: Vec<u32>,
    wide: Vec<u64>,
    words: Dictionary,
}

impl Growing {
    fn new(kind: Kind) -> Self {
        Self { kind, narrow: Vec::new(), wide: Vec::new(), words: Dictionary::default() }
    }

    fn is_narrow(&self) -> bool {
        match self.kind.dtype().width() {
            Width::Four => true,
            Width::Eight => false,
        }
    }

    /// Its length and capacity.
    fn filled(&self) -> (usize, usize) {
        (self.narrow.len() + self.wide.len(), self.narrow.capacity() + self.wide.capacity())
    }

    fn append(&mut self, part: &Part) -> Result<()> {
        if self.kind == Kind::Text {
            let numbers = self.words.merge(&part.words)?;
            self.narrow.extend(part.items.iter().map(|&id| numbers[id as usize]));
        } else if self.is_narrow() {
            self.narrow.extend(part.items.iter().map(|&bits| bits as u32));
        } else {
            self.wide.extend_from_slice(&part.items);
        }
        Ok(())
    }

    fn finish(self) -> Keys {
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

/// Grows the columns to what the whole text seems to need, so that a file that cannot fit is refused near its start.
/// `share` is how much of the text has been read, with `parts`.
fn make_room(columns: &mut [Growing], parts: &[Part], share: f64) -> Result<()> {
    let (held, room) = columns[0].filled();
    let length = held + parts[0].items.len();
    if length <= room {
        return Ok(());
    }
    let expected = (length as f64 / share) as usize;
    let more = expected.max(length) + expected / 32 - held;
    // Reserved pages count against a cgroup only once touched, so the columns must be asked for together.
    let row_bytes: usize = columns.iter().map(|column| column.kind.dtype().size()).sum();
    require_memory(more as u128 * row_bytes as u128, format_args!("reading about {expected} items"))?;
    for column in columns {
        if column.is_narrow() { column.narrow.reserve_exact(more) } else { column.wide.reserve_exact(more) }
    }
    Ok(())
}
