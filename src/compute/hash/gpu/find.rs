//! Launches lookup.cu, which answers a batch of queries.

use std::ops::Range;

use super::partition::{Allotter, Source};
use super::{MOST_BINS, TILE_BYTES, TILE_THREADS, Table, kernel, modes, tile};
use crate::compute::hash::{Answers, Mode, Word};
use crate::device::{Buffer, Kernel, Module, Span, module};
use crate::error::Result;

static KERNELS: Module = module!("hash_lookup");

const PROBE_THREADS: usize = 256;
const PROBES_IN_BLOCK: usize = 4 * PROBE_THREADS;

/// Room for a batch of queries and their answers.
pub struct Finder<'t, W> {
    table: &'t Table<'t, W>,
    pub queries: Buffer<W>,
    values: Buffer<W>,
    found: Buffer<u8>,
    counts: Buffer<W>,
    probe: Kernel<'t>,
    binned: Option<Binned<'t, W>>,
}

/// What it takes to sort the queries by the part of the table that they need, and the answers back.
struct Binned<'a, W> {
    allotter: Allotter<'a>,
    spread: Kernel<'a>,
    collect: Kernel<'a>,
    counters: Buffer<u32>,
    starts: Buffer<u32>,
    /// Hashes, and then the values that were found for them.
    words: Buffer<W>,
    found: Buffer<u8>,
    places: Buffer<u16>,
    runs: Buffer<u64>,
}

/// The most memory that a batch takes beside its queries and answers.
pub fn scratch_bytes<W>(batch: usize) -> usize {
    batch * (size_of::<W>() + 1 + size_of::<u16>()) + (batch.div_ceil(tile::<W>()) + 1) * MOST_BINS * size_of::<u64>()
}

impl<'t, W: Word> Finder<'t, W> {
    pub fn new(table: &'t Table<W>, batch: usize) -> Result<Self> {
        let (bytes, l2) = (table.bucket_bytes(), table.gpu.info.l2_bytes);
        // Bins pay once the table is well beyond the L2 and the queries are dense enough to share its lines.
        // On an H100 and a table of 2 GiB, anything from 128 to 512 of them takes the same time.
        let pays = bytes > 2 * l2 && batch * 64 > bytes;
        Self::with_bins(table, batch, pays.then(|| bytes.div_ceil(l2 / 6).min(MOST_BINS)))
    }

    /// Without `bins`, each query goes straight to the table.
    pub fn with_bins(table: &'t Table<W>, batch: usize, bins: Option<usize>) -> Result<Self> {
        assert!(batch < u32::MAX as usize);
        let gpu = table.gpu;
        let binned = |bins: usize| -> Result<_> {
            Ok(Binned {
                allotter: Allotter::new::<W>(gpu)?,
                spread: kernel::<W>(gpu, &KERNELS, "spread")?.with_shared(TILE_BYTES)?,
                collect: kernel::<W>(gpu, &KERNELS, "collect")?.with_shared(TILE_BYTES)?,
                counters: gpu.alloc(bins + 1)?,
                starts: gpu.alloc(bins)?,
                words: gpu.alloc(batch)?,
                found: gpu.alloc(batch)?,
                places: gpu.alloc(batch)?,
                runs: gpu.alloc(batch.div_ceil(tile::<W>()) * bins)?,
            })
        };
        Ok(Self {
            table,
            queries: gpu.alloc(batch)?,
            values: gpu.alloc(batch)?,
            found: gpu.alloc(batch)?,
            counts: gpu.alloc(if table.mode == Mode::Multi { batch } else { 0 })?,
            probe: kernel::<W>(gpu, &KERNELS, "probe")?,
            binned: bins.map(binned).transpose()?,
        })
    }

    /// Queues the search for the first `n` queries.
    pub fn queue(&self, n: usize) -> Result<()> {
        let (queries, values, found) = (self.queries.slice(..n), self.values.slice(..n), self.found.span());
        match &self.binned {
            Some(binned) => self.queue_binned(binned, queries)?,
            None => self.queue_probe(queries, false, values, found)?,
        }
        if self.table.mode == Mode::Multi {
            modes::queue_counts(self.table, values, found, self.counts.span())?;
        }
        Ok(())
    }

    fn queue_probe(&self, queries: Span<W>, binned: bool, values: Span<W>, found: Span<u8>) -> Result<()> {
        let (table, n, blocks) = (self.table, queries.len() as u32, queries.len().div_ceil(PROBES_IN_BLOCK));
        #[rustfmt::skip]
        // SAFETY: the slices name only buckets that were built, and each query has room for its answer.
        unsafe {
            self.probe.launch(blocks, PROBE_THREADS, &[
                &queries, &n, &u32::from(binned), &table.seed, &table.slices, &(table.slices.len() as u32),
                &table.buckets, &values, &found,
            ])?;
        };
        Ok(())
    }

    fn queue_binned(&self, binned: &Binned<W>, queries: Span<W>) -> Result<()> {
        let Binned { counters, words, found, places, runs, .. } = binned;
        let (n, tiles, bins) = (queries.len() as u32, queries.len().div_ceil(tile::<W>()), binned.starts.len() as u32);
        let (words, seed) = (words.slice(..queries.len()), self.table.seed);
        self.table.gpu.stream.fill(counters.span(), 0)?;
        let source = Source { keys: queries, seed, segments: None };
        binned.allotter.queue(source, counters.span(), binned.starts.span(), None)?;
        // SAFETY: each bin has room for what was counted in it, each query a place, and each tile its runs.
        unsafe {
            binned.spread.launch(tiles, TILE_THREADS, &[&queries, &n, &seed, &bins, counters, &words, places, runs])?;
            self.queue_probe(words, true, words, found.span())?;
            binned.collect.launch(
                tiles,
                TILE_THREADS,
                &[&words, found, &n, &bins, places, runs, &self.values, &self.found],
            )
        }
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
