//! Builds a table from pairs that are on the GPU.

use std::hash::{BuildHasher, RandomState};

use super::modes::{Grouper, Numberer};
use super::partition::{Partitioner, Sliced, optional};
use super::{BUCKET_WORDS, Plan, Table, Totals, kernel};
use crate::compute::hash::{Mode, Word};
use crate::device::{Buffer, Gpu, Kernel, Module, Span, module};
use crate::error::{Error, Result};

static KERNELS: Module = module!("hash_build");

/// A block has a thread for each word of this.
const BLOCK_BYTES: usize = 2048;
const TOTALS: usize = size_of::<Totals>() / size_of::<u32>();
/// A slice is full less than once in 10^10 builds, so a GPU that says so this often is wrong.
const MOST_TRIES: usize = 8;

/// Pairs on the GPU.
pub struct Pairs<W> {
    mode: Mode,
    keys: Buffer<W>,
    values: Buffer<W>,
    /// In `multi` mode, the scratch that their sorter borrows.
    sorting: Buffer<u8>,
}

impl<W: Word> Pairs<W> {
    /// `values` is empty in `compact` mode.
    pub fn upload(gpu: &Gpu, mode: Mode, keys: &[W], values: &[W]) -> Result<Self> {
        assert_eq!(values.len(), if mode == Mode::Compact { 0 } else { keys.len() });
        let sorting = gpu.alloc(if mode == Mode::Multi { Grouper::<W>::sorting_bytes(keys.len()) } else { 0 })?;
        Ok(Self { mode, keys: gpu.upload(keys)?, values: gpu.upload(values)?, sorting })
    }
}

/// A table with all that it takes to build it again.
pub struct Builder<'a, 's, W: Word> {
    table: Table<'a, W>,
    plan: Plan,
    pairs: &'s Pairs<W>,
    /// The totals, and then the partitioner's counters, so that one fill clears them all.
    counters: Buffer<u32>,
    partitioner: Partitioner<'a, W>,
    build: Kernel<'a>,
    extra: Extra<'s, W>,
}

/// What a mode adds to the build.
enum Extra<'a, W: Word> {
    Map,
    Multi(Box<Grouper<'a, W>>),
    Compact(Box<Numberer<'a>>),
}

impl<'a: 's, 's, W: Word> Builder<'a, 's, W> {
    /// Builds the table, again with more slices and another seed for as long as a slice is full.
    pub fn build(gpu: &'a Gpu, mut plan: Plan, pairs: &'s Pairs<W>) -> Result<Self> {
        assert_eq!(pairs.keys.len(), plan.pairs);
        for _ in 0..MOST_TRIES {
            let builder = Self::new(gpu, plan, pairs)?;
            builder.queue()?;
            if builder.totals()?.full == 0 {
                return Ok(builder);
            }
            plan = builder.plan.grown()?;
        }
        Err(Error::no(format!("wrong result: the GPU finds the table full after it has grown {MOST_TRIES} times")))
    }

    fn new(gpu: &'a Gpu, plan: Plan, pairs: &'s Pairs<W>) -> Result<Self> {
        let mode = pairs.mode;
        let grouped = if mode == Mode::Multi { plan.pairs } else { 0 };
        let table = Table {
            gpu,
            mode,
            seed: RandomState::new().hash_one(()),
            slices: gpu.alloc(plan.slices())?,
            buckets: gpu.alloc(plan.buckets() * BUCKET_WORDS)?,
            totals: Totals::default(),
            grouped: gpu.alloc(grouped)?,
            counts: gpu.alloc(grouped)?,
        };
        let extra = match mode {
            Mode::Map => Extra::Map,
            Mode::Multi => Extra::Multi(Box::new(Grouper::new(gpu, plan.pairs, pairs.sorting.span())?)),
            Mode::Compact => Extra::Compact(Box::new(Numberer::new::<W>(gpu, plan.pairs)?)),
        };
        let counters = gpu.alloc(TOTALS + Partitioner::<W>::counters(&plan))?;
        let partitioner = Partitioner::new(gpu, &plan, mode == Mode::Map)?;
        Ok(Self { table, plan, pairs, counters, partitioner, build: kernel::<W>(gpu, &KERNELS, "build")?, extra })
    }

    /// The memory that a build takes beside its pairs and its table.
    pub fn scratch_bytes(mode: Mode, plan: &Plan) -> usize {
        let extra = match mode {
            Mode::Map => 0,
            Mode::Multi => Grouper::<W>::bytes(plan.pairs),
            Mode::Compact => Numberer::bytes(plan.pairs),
        };
        Partitioner::<W>::bytes(plan, mode == Mode::Map) + extra
    }

    /// Queues a whole build.
    pub fn queue(&self) -> Result<()> {
        let (table, keys, values) = (&self.table, self.pairs.keys.span(), self.pairs.values.span());
        let none = values.slice(..0);
        table.gpu.stream.fill(self.counters.span(), 0)?;
        // The other modes start from a table of each key's first row.
        match &self.extra {
            Extra::Map => self.queue_slices(keys, values, 0),
            Extra::Multi(grouper) => self.queue_slices(grouper.queue(keys, values, table)?, none, !0),
            Extra::Compact(numberer) => {
                self.queue_slices(keys, none, !0)?;
                numberer.queue(table, self.counters.slice(..TOTALS).cast())
            }
        }
    }

    fn queue_slices(&self, keys: Span<W>, values: Span<W>, flip: u32) -> Result<()> {
        let (table, counters) = (&self.table, self.counters.slice(TOTALS..));
        let Sliced { remainders, priorities, values, starts, ends } =
            self.partitioner.queue(keys, values, table.seed, flip, counters)?;
        #[rustfmt::skip]
        // SAFETY: there is a block for each slice, and `Plan::buckets` is the most that they take.
        unsafe {
            self.build.launch(table.slices.len(), BLOCK_BYTES / size_of::<W>(), &[
                &remainders, &priorities, &optional(values), &starts, &ends, &flip, &self.plan.spread,
                &self.counters, &table.slices, &table.buckets,
            ])?;
        };
        Ok(())
    }

    /// Overwrites the table, so that a later build that writes nothing is caught.
    pub fn spoil(&self) -> Result<()> {
        let Table { gpu, buckets, grouped, .. } = &self.table;
        [buckets, grouped].into_iter().try_for_each(|words| gpu.stream.fill(words.span(), 0xFF))
    }

    fn totals(&self) -> Result<Totals> {
        Ok(self.table.gpu.download(self.counters.slice(..TOTALS).cast())?[0])
    }

    /// Waits for the build, and frees its scratch.
    pub fn finish(self) -> Result<Table<'a, W>> {
        Ok(Table { totals: self.totals()?, ..self.table })
    }
}
