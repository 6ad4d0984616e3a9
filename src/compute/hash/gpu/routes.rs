//! Launches the kernels that take pairs to their slices and build those, by the route that the plan names.

use super::partition::{Columns, Partitioner, Sliced};
use super::{Plan, Route, build_threads, kernel, optional};
use crate::compute::hash::Word;
use crate::compute::hash::tuning::{GatheredRun, SCANNED_SLICES, SortedTiles, TILE_THREADS, Target};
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

fn bounds_in_tile(slices: usize) -> usize {
    (slices + 1).next_multiple_of(SCANNED_SLICES)
}

fn bounds(plan: &Plan, tile: usize) -> usize {
    plan.pairs.div_ceil(tile) * bounds_in_tile(plan.slices())
}

impl<'a, W: Word> Slicer<'a, W> {
    const THREADS: usize = build_threads(size_of::<W>());

    pub fn new(gpu: &'a Gpu, plan: &Plan, with_values: bool) -> Result<Self> {
        let build = |module| kernel::<W>(gpu, module, "build");
        let (build, before) = match plan.route {
            Route::Picked => (build(&PICKED)?, Before::Nothing),
            Route::Gathered { tile } => {
                assert!(plan.pairs.div_ceil(tile) <= Self::THREADS, "a thread looks up one run");
                let kind = if tile == plan.long_tile() { "long" } else { "short" };
                let for_tiles = |name: &str| kernel::<W>(gpu, &GATHERED, &format!("{name}_{kind}"));
                let before = Before::Sort {
                    sort: for_tiles("sort")?.with_shared(tile * size_of::<W>())?,
                    tile,
                    bounds: gpu.alloc(bounds(plan, tile))?,
                    sorted: Columns::new(gpu, plan.pairs, with_values)?,
                };
                let runs_bytes = Self::THREADS * size_of::<GatheredRun>();
                (for_tiles("build")?.with_shared(runs_bytes)?.overlapping(), before)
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
                    let tiles = keys.len().div_ceil(*tile);
                    let sorted = ByValue(SortedTiles {
                        remainders: sorted.remainders.span().address(),
                        priorities: sorted.priorities.span().address(),
                        values: optional(sorted.values.span()),
                        bounds: bounds.span().address(),
                        bounds_in_tile: bounds_in_tile(self.slices) as u32,
                        tile_length: *tile as u32,
                        tiles: tiles as u32,
                        slices: self.slices as u32,
                    });
                    sort.launch(tiles, TILE_THREADS, &[&keys, &optional(values), &n, &seed, &row_flip, &sorted])?;
                    self.build.launch(self.slices, Self::THREADS, &[&sorted, &target])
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
