//! Reading all of a table's rows, in parallel.

use std::ops::Range;

use rayon::prelude::*;

use super::cell::Kind;
use super::chunk::{Part, Plan, Stop};
use super::growing::{Growing, make_room};
use super::rows::{Fault, next_line};
use super::tally::Tally;
use crate::process::threads;

/// Bytes of text that a thread takes at a time.
pub const CHUNK: usize = 512 << 10;

/// What a thread made of a stretch of the text.
struct Chunk {
    range: Range<usize>,
    /// Where its last row ends.
    end: Result<usize, Stop>,
    parts: Vec<Part>,
    tally: Tally,
}

pub struct Body<'a> {
    pub text: &'a [u8],
    pub start: usize,
    pub chunk: usize,
    pub plan: &'a Plan<'a>,
    /// Told of the bytes that have been read.
    pub done: &'a (dyn Fn(Range<usize>) + Sync),
}

/// What has been appended so far.
struct Gathered<'a> {
    columns: &'a mut [Growing],
    /// The items that the first column had before.
    earlier: usize,
    reached: usize,
    tally: Tally,
}

impl Body<'_> {
    /// Appends to `columns`, one for each of the plan's parts.
    pub fn read(&self, columns: &mut [Growing]) -> Result<Tally, Stop> {
        let (count, mut cut) = (columns.len(), self.start);
        let mut gathered = Gathered { earlier: columns[0].len(), columns, reached: cut, tally: Tally::default() };
        let (mut ready, mut spare): (Vec<Chunk>, Vec<Chunk>) = Default::default();
        if self.text.len() - cut <= self.chunk {
            ready.push(self.parse(cut..self.text.len(), count, Vec::new()));
            cut = self.text.len();
        }
        // One thread appends a round of chunks while the others parse the next.
        let mut round = threads();
        while cut < self.text.len() {
            let mut jobs = Vec::new();
            while jobs.len() < round && cut < self.text.len() {
                let end = next_line(self.text, cut + self.chunk);
                let buffers = spare.pop().map(|old| old.parts).unwrap_or_default();
                jobs.push((std::mem::replace(&mut cut, end)..end, buffers));
            }
            let jobs = jobs.into_par_iter().with_max_len(1);
            let (appended, parsed) = rayon::join(
                || self.append(&mut ready, &mut gathered),
                || jobs.map(|(range, buffers)| self.parse(range, count, buffers)).collect(),
            );
            appended?;
            spare = std::mem::replace(&mut ready, parsed);
            prepare(&mut ready, gathered.columns);
            // The first rounds are short, since a column's kind often changes in them.
            round = (2 * round).min(4 * threads());
        }
        self.append(&mut ready, &mut gathered)?;
        Ok(gathered.tally)
    }

    fn parse(&self, range: Range<usize>, count: usize, buffers: Vec<Part>) -> Chunk {
        let mut old = buffers.into_iter();
        let mut parts: Vec<Part> = (0..count).map(|_| old.next().unwrap_or_default()).collect();
        for part in &mut parts {
            part.items.clear();
            part.words.clear();
        }
        let mut tally = Tally::default();
        let end = self.plan.read(self.text, range.clone(), &mut parts, &mut tally);
        (self.done)(range.clone());
        Chunk { range, end, parts, tally }
    }

    fn append(&self, chunks: &mut [Chunk], gathered: &mut Gathered) -> Result<(), Stop> {
        let Gathered { columns, earlier, reached, tally } = gathered;
        for chunk in chunks {
            // The chunk was cut inside a quoted cell of several lines, so what was read from there means nothing.
            if chunk.range.start != *reached {
                *chunk = self.parse(*reached..chunk.range.end.max(*reached), columns.len(), Vec::new());
            }
            *reached = std::mem::replace(&mut chunk.end, Ok(0))?;
            tally.extend(&chunk.tally);
            let share = (*reached - self.start) as f64 / (self.text.len() - self.start) as f64;
            make_room(columns, &chunk.parts, *earlier, share)
                .and_then(|()| {
                    columns.iter_mut().zip(&mut chunk.parts).try_for_each(|(column, part)| column.append(part))
                })
                .map_err(|error| Stop::Fault(Fault(chunk.range.start, error)))?;
        }
        Ok(())
    }
}

fn prepare(chunks: &mut [Chunk], columns: &[Growing]) {
    if columns.iter().any(|column| column.kind == Kind::Text) {
        chunks.par_iter_mut().with_max_len(1).for_each(|chunk| {
            columns.iter().zip(&mut chunk.parts).for_each(|(column, part)| column.prepare(part));
        });
    }
}
