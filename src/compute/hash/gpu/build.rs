//! Builds a table from pairs that are on the GPU.

use std::cell::Cell;
use std::hash::{BuildHasher, RandomState};

use super::modes::{Grouper, Numberer};
use super::routes::Slicer;
use super::{BUCKET_WORDS, Plan, Table};
use crate::compute::hash::tuning::{Target, Totals};
use crate::compute::hash::{Mode, Word};
use crate::device::{Buffer, Gpu, Span};
use crate::error::{Error, Result};

/// The values of [`Target::row_flip`].
const LAST_ROW_WINS: u32 = 0;
const FIRST_ROW_WINS: u32 = !0;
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
    /// Builds take these two by turns, and each clears the other's, which saves a launch.
    totals: Buffer<Totals>,
    builds: Cell<usize>,
    slicer: Slicer<'a, W>,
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
            if builder.read_totals()?.full == 0 {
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
        let slicer = Slicer::new(gpu, &plan, mode == Mode::Map)?;
        Ok(Self { table, plan, pairs, totals: gpu.zeros(2)?, builds: Cell::new(0), slicer, extra })
    }

    /// The memory that a build takes beside its pairs and its table.
    pub fn scratch_bytes(mode: Mode, plan: &Plan) -> usize {
        let extra = match mode {
            Mode::Map => 0,
            Mode::Multi => Grouper::<W>::bytes(plan.pairs),
            Mode::Compact => Numberer::bytes(plan.pairs),
        };
        Slicer::<W>::bytes(plan, mode == Mode::Map) + extra
    }

    /// Queues a whole build.
    pub fn queue(&self) -> Result<()> {
        let (table, keys, values) = (&self.table, self.pairs.keys.span(), self.pairs.values.span());
        let none = values.slice(..0);
        self.builds.set(self.builds.get() + 1);
        // The other modes start from a table of each key's first row.
        match &self.extra {
            Extra::Map => self.queue_slices(keys, values, LAST_ROW_WINS),
            Extra::Multi(grouper) => self.queue_slices(grouper.queue(keys, values, table)?, none, FIRST_ROW_WINS),
            Extra::Compact(numberer) => {
                self.queue_slices(keys, none, FIRST_ROW_WINS)?;
                numberer.queue(table, self.totals_of(self.builds.get()))
            }
        }
    }

    fn queue_slices(&self, keys: Span<W>, values: Span<W>, row_flip: u32) -> Result<()> {
        let target = Target {
            slices: self.table.slices.span().address(),
            buckets: self.table.buckets.span().address(),
            totals: self.totals_of(self.builds.get()).address(),
            next_totals: self.totals_of(self.builds.get() + 1).address(),
            buckets_per_key: self.plan.buckets_per_key,
            row_flip,
        };
        // SAFETY: the table was made for the plan.
        unsafe { self.slicer.queue(keys, values, self.table.seed, target) }
    }

    fn totals_of(&self, build: usize) -> Span<'_, Totals> {
        self.totals.slice(build % 2..=build % 2)
    }

    /// Overwrites the table, so that a later build that writes nothing is caught.
    pub fn spoil(&self) -> Result<()> {
        let Table { gpu, buckets, grouped, .. } = &self.table;
        [buckets, grouped].into_iter().try_for_each(|words| gpu.stream.fill(words.span(), 0xFF))
    }

    fn read_totals(&self) -> Result<Totals> {
        Ok(self.table.gpu.download(self.totals_of(self.builds.get()))?[0])
    }

    /// Waits for the build, and frees its scratch.
    pub fn finish(self) -> Result<Table<'a, W>> {
        Ok(Table { totals: self.read_totals()?, ..self.table })
    }
}
