//! Launches modes.cu: what `compact` and `multi` add to a table of first rows.

use super::{BUCKET_WORDS, Table, kernel};
use crate::compute::hash::Word;
use crate::compute::hash::tuning::{MARKED_ROWS, MODE_THREADS, Marks, Totals};
use crate::compute::radix::{Shape, Sorter};
use crate::device::{Buffer, Gpu, Kernel, Module, Span, module};
use crate::error::Result;

static KERNELS: Module = module!("hash_modes");

/// The rows whose marks one block tallies.
const BLOCK_ROWS: usize = MARKED_ROWS * MODE_THREADS;

/// Replaces each key's first row with how many first rows come before it.
pub struct Numberer<'a> {
    mark: Kernel<'a>,
    tally: Kernel<'a>,
    renumber: Kernel<'a>,
    marks: Buffer<Marks>,
    blocks: Buffer<u32>,
    arrivals: Buffer<u32>,
}

impl<'a> Numberer<'a> {
    pub fn new<W: Word>(gpu: &'a Gpu, rows: usize) -> Result<Self> {
        let blocks = rows.div_ceil(BLOCK_ROWS);
        Ok(Self {
            mark: kernel::<W>(gpu, &KERNELS, "mark")?,
            tally: gpu.kernel(&KERNELS, "tally")?,
            renumber: kernel::<W>(gpu, &KERNELS, "renumber")?,
            marks: gpu.alloc(blocks * MODE_THREADS)?,
            blocks: gpu.alloc(blocks)?,
            arrivals: gpu.zeros(1)?,
        })
    }

    pub fn bytes(rows: usize) -> usize {
        rows.div_ceil(BLOCK_ROWS) * (MODE_THREADS * size_of::<Marks>() + size_of::<u32>())
    }

    pub fn queue<W: Word>(&self, table: &Table<W>, totals: Span<Totals>) -> Result<()> {
        let blocks = (table.buckets.len() / BUCKET_WORDS).div_ceil(MODE_THREADS);
        table.gpu.stream.fill(self.marks.span(), 0)?;
        // SAFETY: the buckets that `totals` counts hold rows, and each row has a mark.
        unsafe {
            self.mark.launch(blocks, MODE_THREADS, &[&table.buckets, &totals, &self.marks])?;
            self.tally.launch(self.blocks.len(), MODE_THREADS, &[&self.marks, &self.blocks, &self.arrivals])?;
            self.renumber.launch(blocks, MODE_THREADS, &[&table.buckets, &totals, &self.marks, &self.blocks])
        }
    }
}

/// Brings each key's values together, by a stable sort.
pub struct Grouper<'a, W: Word> {
    measure: Kernel<'a>,
    sorted: Buffer<W>,
    sorter: Sorter<'a>,
}

impl<'a, W: Word> Grouper<'a, W> {
    pub fn new(gpu: &'a Gpu, pairs: usize, sorting: Span<'a, u8>) -> Result<Self> {
        let sorter = Sorter::new(gpu, sorting)?;
        Ok(Self { measure: kernel::<W>(gpu, &KERNELS, "measure")?, sorted: gpu.alloc(pairs)?, sorter })
    }

    pub fn bytes(pairs: usize) -> usize {
        pairs * size_of::<W>() + Self::sorting_bytes(pairs)
    }

    pub fn sorting_bytes(pairs: usize) -> usize {
        Shape::of::<W, W>(pairs).scratch_bytes() as usize
    }

    /// Fills the table's `grouped` and `counts`, and returns the keys in the same order.
    pub fn queue(&self, keys: Span<W>, values: Span<W>, table: &Table<W>) -> Result<Span<'_, W>> {
        let (sorted, n) = (self.sorted.span(), keys.len());
        self.sorter.queue_pairs((keys, values), (sorted, table.grouped.span()))?;
        // SAFETY: there is a count for each key.
        unsafe { self.measure.launch(n.div_ceil(MODE_THREADS), MODE_THREADS, &[&sorted, &(n as u32), &table.counts])? };
        Ok(sorted)
    }
}

/// Looks up how many values follow each of `starts` that was found.
pub fn queue_counts<W: Word>(table: &Table<W>, starts: Span<W>, found: Span<u8>, counts: Span<W>) -> Result<()> {
    let (kernel, n) = (kernel::<W>(table.gpu, &KERNELS, "count_values")?, starts.len());
    assert!(found.len() >= n && counts.len() >= n);
    // SAFETY: a start that was found is a row of the table's `counts`.
    unsafe {
        kernel.launch(n.div_ceil(MODE_THREADS), MODE_THREADS, &[&starts, &found, &(n as u32), &table.counts, &counts])
    }
}
