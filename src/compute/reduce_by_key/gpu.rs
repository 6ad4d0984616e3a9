//! Launches the kernels, on arrays that are on the GPU or that stream through it. tiles.cuh has their plan.

use std::cell::Cell;

use super::Input;
use super::fold::Pass;
use super::runs::{Gatherer, Runs};
use super::tuning::{
    NARROW_ITEMS, NARROW_ROW_BYTES, Order, PLACED_TILES, Places, RECORD_BYTES, STASH_ROWS, THREADS, TOTAL_BYTES,
    WIDE_ITEMS,
};
use crate::data::{DType, Width};
use crate::device::{Buffer, ByValue, Gpu, Kernel, Module, Span, module};
use crate::error::{Error, Result};

static KEYS_32: Module = module!("reduce_by_key_keys32");
static KEYS_64: Module = module!("reduce_by_key_keys64");
static PLACE: Module = module!("reduce_by_key_place", 90);

/// How many items of a host array are on the GPU at a time. A power of two, so that a part is a subtree.
pub const PART_ITEMS: usize = 4 << 20;

/// The kernels of one pass, and its column of the answer.
struct Stage<'a> {
    order: Order,
    tile_items: usize,
    resident_tiles: usize,
    reduce: Kernel<'a>,
    place: Kernel<'a>,
    totals: Buffer<u8>,
}

impl<'a> Stage<'a> {
    fn new(gpu: &'a Gpu, key_dtype: DType, pass: Pass, capacity: usize) -> Result<Self> {
        let (reduce, place) = match pass {
            Pass::Count => ("count".to_owned(), "place_i64".to_owned()),
            Pass::Sum(dtype) => {
                (format!("sum_{dtype}"), format!("place_{}64", if dtype.is_float() { 'f' } else { 'i' }))
            }
            Pass::WideSum(dtype) => (format!("wide_sum_{}", 8 * dtype.size()), "place_wide".to_owned()),
            Pass::Min(dtype) | Pass::Max(dtype) => {
                (format!("extreme_{}", 8 * dtype.size()), format!("place_extreme_{}", 8 * dtype.size()))
            }
        };
        let module = match key_dtype.width() {
            Width::Four => &KEYS_32,
            Width::Eight => &KEYS_64,
        };
        let row_bytes = key_dtype.size() + pass.total().size();
        let tile_items = THREADS * if row_bytes <= NARROW_ROW_BYTES { NARROW_ITEMS } else { WIDE_ITEMS };
        let reduce = gpu.kernel(module, &reduce)?.with_shared(tile_items * row_bytes)?;
        Ok(Self {
            order: Order::of(pass),
            tile_items,
            resident_tiles: reduce.resident_blocks(THREADS)?,
            reduce,
            place: gpu.kernel(&PLACE, &place)?.overlapping(),
            totals: gpu.alloc(capacity * pass.total().size())?,
        })
    }
}

/// All that reducing needs on the GPU, but for the input.
pub struct Reducer<'a> {
    gpu: &'a Gpu,
    input: &'a Input<'a>,
    capacity: usize,
    stages: Vec<Stage<'a>>,
    tallies: Buffer<u64>,
    stretches: Buffer<[u8; RECORD_BYTES]>,
    heads: Buffer<[u8; TOTAL_BYTES]>,
    stash: Buffer<[u8; RECORD_BYTES]>,
    keys: Buffer<u8>,
    rows: Buffer<usize>,
    launches: Cell<u64>,
}

impl<'a> Reducer<'a> {
    /// For up to `items` of `input` at a time, which make up to `capacity` rows.
    pub fn new(gpu: &'a Gpu, input: &'a Input, items: usize, capacity: usize) -> Result<Self> {
        let stages = input.passes.iter().map(|&pass| Stage::new(gpu, input.key_dtype, pass, capacity));
        let stages: Vec<_> = stages.collect::<Result<_>>()?;
        let tiles = stages.iter().map(|stage| items.div_ceil(stage.tile_items)).max().unwrap_or(0);
        Ok(Self {
            gpu,
            input,
            capacity,
            stages,
            tallies: gpu.zeros(tiles)?,
            stretches: gpu.alloc(tiles)?,
            heads: gpu.zeros(tiles)?,
            stash: gpu.alloc(tiles * STASH_ROWS)?,
            keys: gpu.alloc(capacity * input.key_dtype.size())?,
            rows: gpu.zeros(1)?,
            launches: Cell::new(0),
        })
    }

    /// Queues the reduction of equally many keys and values. A count reads no values.
    pub fn queue(&self, keys: Span<u8>, values: Span<u8>) -> Result<()> {
        let key_bytes = self.input.key_dtype.size();
        let items = keys.len() / key_bytes;
        for stage in &self.stages {
            let tiles = items.div_ceil(stage.tile_items);
            assert!(tiles <= self.tallies.len());
            self.launches.set(self.launches.get() + 1);
            let (order, places) = (ByValue(stage.order), ByValue(self.places(stage)));
            // SAFETY: the scratch has room for every tile, and no row is written beyond the capacity.
            unsafe {
                stage.reduce.launch(tiles, THREADS, &[&keys, &values, &items, &order, &places])?;
                let blocks = tiles.div_ceil(PLACED_TILES);
                stage.place.launch(blocks, THREADS, &[&(tiles as u32), &(key_bytes as u32), &order, &places])?;
            }
        }
        Ok(())
    }

    fn places(&self, stage: &Stage) -> Places {
        Places {
            tallies: self.tallies.span().address(),
            stretches: self.stretches.span().address(),
            heads: self.heads.span().address(),
            stash: self.stash.span().address(),
            keys: self.keys.span().address(),
            totals: stage.totals.span().address(),
            rows: self.rows.span().address(),
            capacity: self.capacity as u64,
            launch: self.launches.get(),
            resident: stage.resident_tiles as u64,
        }
    }

    /// Spoils the last answer, so that a reduction that leaves some of it unwritten is caught.
    pub fn spoil(&self) -> Result<()> {
        let columns = self.stages.iter().map(|stage| &stage.totals).chain([&self.keys]);
        columns.into_iter().try_for_each(|column| self.gpu.stream.fill(column.span(), 0xFF))
    }

    /// Waits for the answer, and fetches it.
    pub fn runs(&self) -> Result<Runs> {
        let rows = self.gpu.download(self.rows.span())?[0];
        if rows > self.capacity {
            return Err(Error::no(format!("wrong result: {rows} runs, where there are at most {}", self.capacity)));
        }
        let mut runs = Runs::zeroed(self.input.key_dtype, &self.input.passes, rows)?;
        let totals = runs.totals.iter_mut().zip(self.stages.iter().map(|stage| &stage.totals));
        for (cells, column) in totals.chain([(&mut runs.keys, &self.keys)]) {
            let bytes = cells.bytes_mut();
            self.gpu.read(bytes, column.slice(..bytes.len()))?;
        }
        Ok(runs)
    }
}

pub fn reduce(gpu: &Gpu, input: &Input, part_items: usize) -> Result<Runs> {
    assert!(part_items.is_power_of_two());
    let mut gatherer = Gatherer::new(input.key_dtype, &input.passes)?;
    if input.len() == 0 {
        return Ok(gatherer.finish());
    }
    let part_items = part_items.min(input.len());
    let reducer = Reducer::new(gpu, input, part_items, part_items)?;
    let feed = |bytes| gpu.feed::<u8>(bytes, part_items * (bytes.len() / input.len()).max(1));
    let (mut keys, mut values) = (feed(input.keys)?, feed(input.values)?);
    while let Some(keys) = keys.next_part()? {
        reducer.queue(keys, values.next_part()?.unwrap_or(keys))?;
        gatherer.add(reducer.runs()?)?;
    }
    Ok(gatherer.finish())
}
