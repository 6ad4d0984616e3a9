//! Launches the kernels that take pairs to their slices and build those, by the route that the plan names.

use super::partition::{Columns, Partitioner, Sliced};
use super::{Plan, Route, build_threads, kernel, optional};
use crate::compute::hash::Word;
use crate::compute::hash::tuning::{SCANNED_SLICES, TILE_THREADS, Target};
use crate::device::{Buffer, ByValue, Gpu, Kernel, Module, Span, module};
use crate::error::Result;

static PICKED: Module = module!("hash_picked");
static GATHERED: Module = module!("hash_gathered", 90);
static PARTITIONED: Module = module!("hash_partitioned");

/// A route's kernels and scratch.
pub struct Slicer<'a, W> {
    slices: usize,
    build: Kernel<'a>,
    before: Before<'a, W>,
}

/// What runs before the slices are built.
enum Before<'a, W> {
    Nothing,
    Sort { sort: Kernel<'a>, tile: usize, bounds: Buffer<u16>, sorted: Columns<W> },
    Partition(Box<Partitioner<'a, W>>),
}

/// As `bounds_in_tile` of gathered.cu, for all tiles.
fn bounds(plan: &Plan, tile: usize) -> usize {
    plan.pairs.div_ceil(tile) * (plan.slices() + 1).next_multiple_of(SCANNED_SLICES)
}

impl<'a, W: Word> Slicer<'a, W> {
    const THREADS: usize = build_threads(size_of::<W>());

    pub fn new(gpu: &'a Gpu, plan: &Plan, with_values: bool) -> Result<Self> {
        let build = |module| kernel::<W>(gpu, module, "build");
        let (build, before) = match plan.route {
            Route::Picked => (build(&PICKED)?, Before::Nothing),
            Route::Gathered { tile } => {
                assert!(plan.pairs.div_ceil(tile) <= Self::THREADS, "a thread looks up one run");
                let sort =
                    kernel::<W>(gpu, &GATHERED, if tile == plan.long_tile() { "sort_long" } else { "sort_short" })?;
                let before = Before::Sort {
                    sort: sort.with_shared(tile * size_of::<W>())?,
                    tile,
                    bounds: gpu.alloc(bounds(plan, tile))?,
                    sorted: Columns::new(gpu, plan.pairs, with_values)?,
                };
                let runs_bytes = Self::THREADS * size_of::<[u32; 2]>();
                (build(&GATHERED)?.with_shared(runs_bytes)?.overlapping(), before)
            }
            Route::Partitioned => {
                (build(&PARTITIONED)?, Before::Partition(Box::new(Partitioner::new(gpu, plan, with_values)?)))
            }
        };
        Ok(Self { slices: plan.slices(), build, before })
    }

    pub fn bytes(plan: &Plan, with_values: bool) -> usize {
        match plan.route {
            Route::Picked => 0,
            Route::Gathered { tile } => {
                Columns::<W>::bytes(plan.pairs, with_values) + bounds(plan, tile) * size_of::<u16>()
            }
            Route::Partitioned => Partitioner::<W>::bytes(plan, with_values),
        }
    }

    /// Takes as many keys as the plan has pairs. Without `values`, a key's value is its row.
    ///
    /// # Safety
    /// `target` must have room for the plan's slices and buckets.
    pub unsafe fn queue(&self, keys: Span<W>, values: Span<W>, seed: u64, target: Target) -> Result<()> {
        let (n, row_flip, target) = (keys.len() as u32, target.row_flip, ByValue(target));
        // SAFETY: there is a block for each slice, `Plan::buckets` is the most that they take, and the scratch was
        // made for the plan.
        unsafe {
            match &self.before {
                Before::Nothing => {
                    self.build.launch(self.slices, Self::THREADS, &[&keys, &optional(values), &n, &seed, &target])
                }
                Before::Sort { sort, tile, bounds, sorted } => {
                    let (tiles, sorted_values) = (keys.len().div_ceil(*tile), optional(sorted.values.span()));
                    #[rustfmt::skip]
                    sort.launch(tiles, TILE_THREADS, &[
                        &keys, &optional(values), &n, &seed, &row_flip, &(self.slices as u32), bounds,
                        &sorted.remainders, &sorted.priorities, &sorted_values,
                    ])?;
                    #[rustfmt::skip]
                    let queued = self.build.launch(self.slices, Self::THREADS, &[
                        &sorted.remainders, &sorted.priorities, &sorted_values, bounds, &(tiles as u32),
                        &(*tile as u32), &target,
                    ]);
                    queued
                }
                Before::Partition(partitioner) => {
                    let Sliced { columns, starts, ends } = partitioner.queue(keys, values, seed, row_flip)?;
                    let (remainders, priorities, values) =
                        (&columns.remainders, &columns.priorities, optional(columns.values.span()));
                    self.build.launch(
                        self.slices,
                        Self::THREADS,
                        &[remainders, priorities, &values, &starts, &ends, &target],
                    )
                }
            }
        }
    }
}
