//! Answers a batch of queries: straight from the table (direct.cu), or by way of bins (binned.cu).

use std::ops::Range;

use super::{TILE_BYTES, Table, full_tile, kernel, modes};
use crate::compute::hash::tuning::{BLOCK_QUERIES, Bins, MOST_BINS, PROBE_THREADS, ROUND_QUERIES, Run, TILE_THREADS};
use crate::compute::hash::{Answers, Mode, Word};
use crate::device::{Buffer, ByValue, Kernel, Module, Span, module};
use crate::error::Result;

static DIRECT: Module = module!("hash_direct");
static BINNED: Module = module!("hash_binned");

/// The most queries that are in the bins at once, so that the bins and their spill have under 2^32 words.
const MOST_BINNED: usize = 1 << 30;
/// A bin has room for this share more than an even split would bring it.
const SPARE_ROOM: f64 = 1.0 / 32.0;

/// Room for a batch of queries and their answers.
pub struct Finder<'t, W> {
    table: &'t Table<'t, W>,
    pub queries: Buffer<W>,
    values: Buffer<W>,
    found: Buffer<u8>,
    counts: Buffer<W>,
    method: Method<'t, W>,
}

enum Method<'a, W> {
    Direct(Kernel<'a>),
    Binned(Box<Binner<'a, W>>),
}

/// What it takes to sort the queries by the part of the table that they need, and the answers back.
struct Binner<'a, W> {
    spread: Kernel<'a>,
    probe: Kernel<'a>,
    collect: Kernel<'a>,
    /// How far ahead `spread` and `collect` prefetch.
    tiles_ahead: u32,
    spill_blocks: usize,
    cursors: Buffer<u32>,
    words: Buffer<W>,
    found: Buffer<u32>,
    places: Buffer<u16>,
    runs: Buffer<Run>,
}

fn bin_room(queries: usize, bins: usize) -> usize {
    ((queries as f64 * (1.0 + SPARE_ROOM) / bins as f64) as usize).next_multiple_of(BLOCK_QUERIES)
}

/// The bins, and a spill that could take every query.
fn binned_words(queries: usize, bins: usize) -> usize {
    bins * bin_room(queries, bins) + queries.next_multiple_of(BLOCK_QUERIES)
}

/// The most memory that a batch takes beside its queries and answers.
pub fn scratch_bytes<W>(batch: usize) -> usize {
    let queries = batch.min(MOST_BINNED);
    let words = binned_words(queries, 1) + MOST_BINS * BLOCK_QUERIES;
    let runs = (queries.div_ceil(full_tile(size_of::<W>())) + 1) * MOST_BINS;
    words * size_of::<W>() + words / 8 + queries * size_of::<u16>() + runs * size_of::<Run>()
}

impl<'a, W: Word> Binner<'a, W> {
    fn new(table: &Table<'a, W>, queries: usize, bins: usize) -> Result<Self> {
        let (gpu, words) = (table.gpu, binned_words(queries, bins));
        let spread = kernel::<W>(gpu, &BINNED, "spread")?.with_shared(TILE_BYTES)?;
        let probe = kernel::<W>(gpu, &BINNED, "probe")?;
        Ok(Self {
            tiles_ahead: spread.blocks_ahead(TILE_THREADS, TILE_BYTES)? as u32,
            spill_blocks: probe.resident_blocks(PROBE_THREADS)?,
            spread,
            probe,
            collect: kernel::<W>(gpu, &BINNED, "collect")?.with_shared(TILE_BYTES)?,
            cursors: gpu.alloc(bins + 1)?,
            words: gpu.alloc(words)?,
            found: gpu.alloc(words / u32::BITS as usize)?,
            places: gpu.alloc(queries)?,
            runs: gpu.alloc(queries.div_ceil(full_tile(size_of::<W>())) * bins)?,
        })
    }

    fn queue(&self, table: &Table<W>, queries: Span<W>, values: Span<W>, found: Span<u8>) -> Result<()> {
        let Self { places, runs, tiles_ahead, .. } = self;
        let (n, tiles) = (queries.len() as u32, queries.len().div_ceil(full_tile(size_of::<W>())));
        let (count, slices) = (self.cursors.len() - 1, table.slices.len() as u32);
        let room = bin_room(queries.len(), count);
        assert!(queries.len() <= places.len());
        let bins = ByValue(Bins {
            cursors: self.cursors.span().address(),
            words: self.words.span().address(),
            found: self.found.span().address(),
            count: count as u32,
            room: room as u32,
        });
        table.gpu.stream.fill(self.cursors.span(), 0)?;
        // SAFETY: the spill has room for every query, each query has a place, and each tile its runs. Any word is a
        // hash that the table can be asked for.
        unsafe {
            self.spread.launch(tiles, TILE_THREADS, &[&queries, &n, &table.seed, &bins, tiles_ahead, places, runs])?;
            let blocks = count * room / BLOCK_QUERIES + self.spill_blocks;
            self.probe.launch(blocks, PROBE_THREADS, &[&bins, &table.slices, &slices, &table.buckets])?;
            self.collect.launch(tiles, TILE_THREADS, &[&bins, &n, tiles_ahead, places, runs, &values, &found])
        }
    }
}

impl<'t, W: Word> Finder<'t, W> {
    pub fn new(table: &'t Table<W>, batch: usize) -> Result<Self> {
        let (bytes, l2) = (table.bucket_bytes(), table.gpu.info.l2_bytes);
        // Bins pay once the table is well beyond the L2 and the queries are dense enough to share its lines.
        // 128M hits on an H100 and a table of 2 GiB: 96 bins take 3% longer than 170, and 340 take 1% longer.
        let pays = bytes > 2 * l2 && batch * 64 > bytes;
        Self::with_bins(table, batch, pays.then(|| bytes.div_ceil(l2 / 5).min(MOST_BINS)))
    }

    /// Without `bins`, each query goes straight to the table.
    pub fn with_bins(table: &'t Table<W>, batch: usize, bins: Option<usize>) -> Result<Self> {
        assert!(batch < u32::MAX as usize);
        let gpu = table.gpu;
        let method = match bins {
            Some(bins) => Method::Binned(Box::new(Binner::new(table, batch.min(MOST_BINNED), bins)?)),
            None => Method::Direct(kernel::<W>(gpu, &DIRECT, "probe")?),
        };
        Ok(Self {
            table,
            queries: gpu.alloc(batch)?,
            values: gpu.alloc(batch)?,
            found: gpu.alloc(batch)?,
            counts: gpu.alloc(if table.mode == Mode::Multi { batch } else { 0 })?,
            method,
        })
    }

    /// Queues the search for the first `n` queries.
    pub fn queue(&self, n: usize) -> Result<()> {
        let (table, queries, values, found) =
            (self.table, self.queries.slice(..n), self.values.slice(..n), self.found.slice(..n));
        match &self.method {
            #[rustfmt::skip]
            // SAFETY: the slices name only buckets that were built, and each query has room for its answer.
            Method::Direct(probe) => unsafe {
                probe.launch(n.div_ceil(ROUND_QUERIES), PROBE_THREADS, &[
                    &queries, &(n as u32), &table.seed, &table.slices, &(table.slices.len() as u32), &table.buckets,
                    &values, &found,
                ])?;
            },
            Method::Binned(binner) => {
                let answers = values.chunks(MOST_BINNED).zip(found.chunks(MOST_BINNED));
                for (queries, (values, found)) in queries.chunks(MOST_BINNED).zip(answers) {
                    binner.queue(table, queries, values, found)?;
                }
            }
        }
        if table.mode == Mode::Multi {
            modes::queue_counts(table, values, found, self.counts.span())?;
        }
        Ok(())
    }

    /// Waits for the search, and puts its answers at `rows`.
    pub fn read(&self, answers: &mut Answers<W>, rows: Range<usize>) -> Result<()> {
        let (gpu, n) = (self.table.gpu, rows.len());
        if self.table.mode == Mode::Multi {
            gpu.read(&mut answers.counts[rows.clone()], self.counts.slice(..n))?;
        }
        gpu.read(&mut answers.values[rows.clone()], self.values.slice(..n))?;
        gpu.read(&mut answers.found[rows], self.found.slice(..n))
    }
}
