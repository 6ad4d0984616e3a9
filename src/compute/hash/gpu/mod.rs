//! The table on a GPU: built slice by slice in shared memory, and asked in batches.

mod build;
mod find;
mod modes;
mod partition;
mod plan;
mod routes;

pub use build::{Builder, Pairs};
pub use find::Finder;
pub use plan::{Plan, Route};

use super::tuning::{BUILD_BLOCK_BYTES, SLOTS, Slice, TILE_THREAD_BYTES, TILE_THREADS, Totals};
use super::{Answers, Mode, Spec, Word};
use crate::device::{Buffer, Gpu, Kernel, Module, Span};
use crate::error::Result;

/// How many of a file's queries are on the GPU at a time.
pub const BATCH: usize = 64 << 20;

const BUCKET_WORDS: usize = 2 * SLOTS;
const TILE_BYTES: usize = TILE_THREAD_BYTES * TILE_THREADS;
/// For a pointer that a kernel can do without.
const NULL: u64 = 0;

pub struct Table<'a, W> {
    gpu: &'a Gpu,
    mode: Mode,
    seed: u64,
    slices: Buffer<Slice>,
    /// With room for every pair to have a key of its own.
    buckets: Buffer<W>,
    totals: Totals,
    /// In `multi` mode, the values with those of each key together.
    grouped: Buffer<W>,
    /// In `multi` mode, at each key's start in `grouped`, how many values it has.
    counts: Buffer<u32>,
}

impl<W: Word> Table<'_, W> {
    pub fn distinct_keys(&self) -> usize {
        self.totals.keys as usize
    }

    pub fn slots(&self) -> usize {
        self.totals.buckets as usize * SLOTS
    }

    /// All that lookups read.
    pub fn bytes(&self) -> usize {
        self.bucket_bytes() + self.slices.span().bytes() + self.grouped.span().bytes() + self.counts.span().bytes()
    }

    fn bucket_bytes(&self) -> usize {
        self.totals.buckets as usize * BUCKET_WORDS * size_of::<W>()
    }

    pub fn grouped(&self) -> Result<Vec<W>> {
        self.gpu.download(self.grouped.span())
    }

    /// Answers queries in host memory, `batch` at a time.
    pub fn find(&self, queries: &[W], answers: &mut Answers<W>, batch: usize) -> Result<()> {
        let finder = Finder::new(self, queries.len().min(batch))?;
        for (part, start) in queries.chunks(batch).zip((0..).step_by(batch)) {
            self.gpu.write(finder.queries.slice(..part.len()), part)?;
            finder.queue(part.len())?;
            finder.read(answers, start..start + part.len())?;
        }
        Ok(())
    }
}

/// The most device memory that building a table and then asking it `batch` queries holds at once.
pub fn bytes_for<W: Word>(spec: Spec, pairs: usize, batch: usize) -> Result<u128> {
    let plan = Plan::new::<W>(pairs, spec.load)?;
    let input = pairs * size_of::<W>() * if spec.mode == Mode::Compact { 1 } else { 2 };
    let grouped = if spec.mode == Mode::Multi { pairs * (size_of::<W>() + size_of::<u32>()) } else { 0 };
    let table = plan.buckets() * BUCKET_WORDS * size_of::<W>() + plan.slices() * size_of::<Slice>() + grouped;
    let building = input + Builder::<W>::scratch_bytes(spec.mode, &plan);
    let finding =
        batch * size_of::<W>() + Answers::<W>::bytes(spec.mode, batch) as usize + find::scratch_bytes::<W>(batch);
    Ok((table + building.max(finding)) as u128)
}

/// Builds a table from pairs in host memory. `values` is empty in `compact` mode.
pub fn build<'a, W: Word>(gpu: &'a Gpu, spec: Spec, keys: &[W], values: &[W]) -> Result<Table<'a, W>> {
    let plan = Plan::new::<W>(keys.len(), spec.load)?;
    Builder::build(gpu, plan, &Pairs::upload(gpu, spec.mode, keys, values)?)?.finish()
}

/// The items in a tile that is split into bins.
const fn full_tile(word_bytes: usize) -> usize {
    TILE_BYTES / word_bytes
}

const fn build_threads(word_bytes: usize) -> usize {
    BUILD_BLOCK_BYTES / word_bytes
}

/// The address of values, which need not be there.
fn optional<W: Word>(values: Span<W>) -> u64 {
    if values.len() == 0 { NULL } else { values.address() }
}

/// The version of a kernel for this word.
fn kernel<'a, W: Word>(gpu: &'a Gpu, module: &Module, name: &str) -> Result<Kernel<'a>> {
    gpu.kernel(module, &format!("{name}_{}", W::DTYPE))
}
