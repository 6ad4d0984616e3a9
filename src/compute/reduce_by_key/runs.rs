//! The rows of an answer, kept as bytes so that only the inner loops need know their types.

use bytemuck::{cast_slice, cast_slice_mut};
use hashbrown::HashSet;
use rayon::prelude::*;

use super::fold::{Fold, Pass, with_fold};
use super::tree::OpenRun;
use crate::data::{DType, Field, with_dtype};
use crate::device::copy_in_parallel;
use crate::error::Result;
use crate::process::require_memory;

/// Bytes that a thread takes at once.
const PIECE: usize = 512 << 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Plain(DType),
    /// An i128.
    Wide,
}

impl Kind {
    pub fn size(self) -> usize {
        match self {
            Self::Plain(dtype) => dtype.size(),
            Self::Wide => size_of::<i128>(),
        }
    }
}

/// A column of any [`Kind`].
#[derive(Debug, PartialEq)]
pub struct Cells {
    pub(super) kind: Kind,
    len: usize,
    /// Aligned for every kind.
    store: Vec<i128>,
}

impl Cells {
    pub(super) fn zeroed(kind: Kind, len: usize) -> Result<Self> {
        require_memory(len as u128 * kind.size() as u128, format_args!("an answer of {len} rows"))?;
        Ok(Self { kind, len, store: bytemuck::zeroed_vec((len * kind.size()).div_ceil(size_of::<i128>())) })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn field<'a>(&'a self, name: &'a str) -> Field<'a> {
        match self.kind {
            Kind::Plain(dtype) => with_dtype!(dtype, T => Field::new::<T>(name, cast_slice(self.bytes()))),
            Kind::Wide => Field::wide(name, &self.store),
        }
    }

    /// Whether one of the first keys comes again. Keeping them all would cost more than the reduction did.
    pub fn has_repeat(&self) -> bool {
        const KEPT: usize = 1 << 12;
        let (first, later) = self.bytes().split_at(KEPT.min(self.len) * self.kind.size());
        let kept: HashSet<&[u8]> = first.chunks(self.kind.size()).collect();
        kept.len() < KEPT.min(self.len)
            || later.par_chunks(self.kind.size()).with_min_len(KEPT).any(|key| kept.contains(key))
    }

    pub(super) fn bytes(&self) -> &[u8] {
        &cast_slice(&self.store)[..self.len * self.kind.size()]
    }

    pub(super) fn bytes_mut(&mut self) -> &mut [u8] {
        &mut cast_slice_mut(&mut self.store)[..self.len * self.kind.size()]
    }

    pub(super) fn cell(&self, row: usize) -> &[u8] {
        &self.bytes()[row * self.kind.size()..][..self.kind.size()]
    }

    /// The cell as the nearest f64.
    #[allow(clippy::unnecessary_cast, reason = "one of the six types is f64")]
    pub(super) fn number(&self, row: usize) -> f64 {
        match self.kind {
            Kind::Plain(dtype) => with_dtype!(dtype, T => cast_slice::<i128, T>(&self.store)[row] as f64),
            Kind::Wide => self.store[row] as f64,
        }
    }

    /// Adds the cells of `later`, but for its first `skipped`.
    fn extend(&mut self, later: &Self, skipped: usize) -> Result<()> {
        let (start, added) = (self.bytes().len(), &later.bytes()[skipped * self.kind.size()..]);
        self.len += later.len - skipped;
        require_memory(added.len() as u128, format_args!("an answer of over {} rows", self.len))?;
        // Faulting the new pages in is most of the work, so threads share it.
        let words = (start + added.len()).div_ceil(size_of::<i128>()) - self.store.len();
        self.store.par_extend(rayon::iter::repeat_n(0, words).with_min_len(PIECE / size_of::<i128>()));
        copy_in_parallel(&mut self.bytes_mut()[start..], added);
        Ok(())
    }
}

/// The key of each run, and its total in each pass.
#[derive(Debug, PartialEq)]
pub struct Runs {
    pub keys: Cells,
    pub totals: Vec<Cells>,
}

impl Runs {
    pub fn zeroed(keys: DType, passes: &[Pass], len: usize) -> Result<Self> {
        let row_bytes = keys.size() + passes.iter().map(|pass| pass.total().size()).sum::<usize>();
        require_memory(len as u128 * row_bytes as u128, format_args!("an answer of {len} rows"))?;
        let totals = passes.iter().map(|pass| Cells::zeroed(pass.total(), len)).collect::<Result<_>>()?;
        Ok(Self { keys: Cells::zeroed(Kind::Plain(keys), len)?, totals })
    }

    /// The keys and the results. Two passes are the sums and counts of a mean.
    pub fn finish(mut self) -> (Cells, Cells) {
        let mut results = self.totals.pop().expect("there is always a pass");
        if let Some(sums) = self.totals.pop() {
            let counts: &mut [i64] = cast_slice_mut(results.bytes_mut());
            counts.par_iter_mut().enumerate().with_min_len(1 << 14).for_each(|(row, cell)| {
                *cell = bytemuck::cast(sums.number(row) / *cell as f64);
            });
            results.kind = Kind::Plain(DType::F64);
        }
        (self.keys, results)
    }
}

/// Gathers the answer for an input from those for its parts, whose length is a power of two.
pub struct Gatherer<'a> {
    passes: &'a [Pass],
    runs: Runs,
    parts: usize,
    /// For each pass, the totals of the last run within each of the latest parts that it lies in.
    last_run: Vec<Vec<u8>>,
}

impl<'a> Gatherer<'a> {
    pub fn new(keys: DType, passes: &'a [Pass]) -> Result<Self> {
        Ok(Self { passes, runs: Runs::zeroed(keys, passes, 0)?, parts: 0, last_run: vec![Vec::new(); passes.len()] })
    }

    /// Adds the runs of the next part, which is not empty. Its first may go on from our last.
    pub fn add(&mut self, part: Runs) -> Result<()> {
        let goes_on = self.parts > 0 && self.runs.keys.cell(self.runs.keys.len - 1) == part.keys.cell(0);
        if goes_on {
            self.note_piece(&part, 0);
        }
        if part.keys.len > usize::from(goes_on) {
            self.close_last_run(self.parts + usize::from(goes_on));
            self.note_piece(&part, part.keys.len - 1);
        }
        self.parts += 1;
        if self.parts == 1 {
            self.runs = part;
            return Ok(());
        }
        let mut columns = self.runs.totals.iter_mut().zip(&part.totals).chain([(&mut self.runs.keys, &part.keys)]);
        columns.try_for_each(|(ours, theirs)| ours.extend(theirs, goes_on.into()))
    }

    pub fn finish(mut self) -> Runs {
        self.close_last_run(self.parts);
        self.runs
    }

    fn note_piece(&mut self, part: &Runs, row: usize) {
        self.last_run.iter_mut().zip(&part.totals).for_each(|(pieces, totals)| pieces.extend(totals.cell(row)));
    }

    /// Joins the pieces of the last run, which ends before part number `end`, into its row.
    fn close_last_run(&mut self, end: usize) {
        fn typed<F: Fold>(fold: F, pieces: &[u8], end: usize, totals: &mut [F::Total]) {
            let (mut run, pieces) = (OpenRun::new(fold), pieces.chunks(size_of::<F::Total>()));
            for (part, piece) in (end - pieces.len()..).zip(pieces) {
                run.take(part, fold.resume(bytemuck::pod_read_unaligned(piece)));
            }
            if let Some(last) = totals.last_mut() {
                *last = fold.finish(run.close(fold.identity()));
            }
        }
        for ((&pass, pieces), totals) in self.passes.iter().zip(&mut self.last_run).zip(&mut self.runs.totals) {
            with_fold!(pass, fold => typed(fold, &std::mem::take(pieces), end, cast_slice_mut(totals.bytes_mut())));
        }
    }
}
