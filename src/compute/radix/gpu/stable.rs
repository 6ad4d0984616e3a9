//! Stable passes over 8-bit digits, from the least significant up, leaving out those that order nothing.

use bytemuck::{Pod, Zeroable};

use super::{Arrays, Job, Shape, Sorter, carve};
use crate::compute::radix::order::width;
use crate::device::{Arg, ByValue, Gpu, Kernel, Module, Span, module};
use crate::error::Result;

static KERNELS: Module = module!("radix_stable");

const DIGITS: usize = 256;
/// A counting block takes up to this many tiles, as long as that leaves enough blocks.
const CHUNK_TILES: usize = 8;
const WANTED_CHUNKS: usize = 2048;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Pass {
    len: u64,
    flip: u64,
    base: u64,
    shift: u32,
    is_float: u32,
    tile_len: u32,
    chunk_tiles: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Spread {
    not_low: u64,
    high: u64,
    differing: u64,
}

impl Spread {
    /// What to subtract from each key, and a mask of the bits that then order the keys. Small
    /// numbers of both signs differ in every bit, but their distances from the least do not.
    fn deciding_bits(self, is_float: bool) -> (u64, u64) {
        // The lowest digit, which has been counted already, stays as it is.
        let base = !self.not_low & !0xFF;
        let of_distance = u64::MAX.checked_shr(64 - width(self.high - base)).unwrap_or(0);
        let digits = |bits: u64| bits.to_le_bytes().iter().filter(|&&digit| digit != 0).count();
        if !is_float && digits(of_distance) < digits(self.differing) {
            (base, of_distance)
        } else {
            (0, self.differing)
        }
    }
}

/// The threads of a block that moves a tile, and the items of each thread, as in stable.cu.
fn block(shape: Shape) -> (usize, usize) {
    match (shape.key_size, shape.value_size) {
        (4, 0 | 4) => (256, 24),
        (8, 8) => (256, 12),
        _ => (256, 16),
    }
}

fn tile_len(shape: Shape) -> usize {
    block(shape).0 * block(shape).1
}

/// The bytes of the counts before each tile, of those of each chunk, and of the totals with the spread.
pub fn room(shape: Shape) -> [usize; 3] {
    let tiles = shape.len.div_ceil(tile_len(shape));
    let chunks = tiles.min(WANTED_CHUNKS).max(tiles.div_ceil(CHUNK_TILES));
    [tiles * DIGITS * 4, chunks * DIGITS * 8, DIGITS * 8 + size_of::<Spread>()]
}

/// The kernels and counters for passes over one job's items.
struct Passes<'a> {
    gpu: &'a Gpu,
    count: Kernel<'a>,
    place: Kernel<'a>,
    scatter: Kernel<'a>,
    before_tile: Span<'a, u8>,
    of_chunk: Span<'a, u8>,
    totals: Span<'a, u8>,
    threads: usize,
    tiles: usize,
    pass: Pass,
}

impl<'a> Passes<'a> {
    fn new(gpu: &'a Gpu, mut job: Job<'a>) -> Result<Self> {
        let Shape { len, key_size, value_size } = job.shape;
        let (tile_len, [before_tile, of_chunk, totals]) = (tile_len(job.shape), carve(&mut job.room, room(job.shape)));
        let tiles = len.div_ceil(tile_len);
        let scatter = gpu.kernel(&KERNELS, &format!("move_{key_size}_{value_size}"))?;
        Ok(Self {
            gpu,
            count: gpu.kernel(&KERNELS, &format!("count_{key_size}"))?,
            place: gpu.kernel(&KERNELS, "place_chunks")?,
            scatter: scatter.with_shared(tile_len * (key_size + value_size))?,
            before_tile,
            of_chunk,
            totals,
            threads: block(job.shape).0,
            tiles,
            pass: Pass {
                len: len as u64,
                flip: job.order.flip,
                base: 0,
                shift: 0,
                is_float: job.order.dtype.is_float().into(),
                tile_len: tile_len as u32,
                chunk_tiles: tiles.div_ceil(WANTED_CHUNKS).min(CHUNK_TILES) as u32,
            },
        })
    }

    fn spread(&self) -> Span<'a, u8> {
        self.totals.slice(DIGITS * 8..)
    }

    fn count(&mut self, items: Arrays, shift: u32) -> Result<()> {
        self.pass.shift = shift;
        let (chunks, pass) = (self.tiles.div_ceil(self.pass.chunk_tiles as usize), ByValue(self.pass));
        let (spread, Self { before_tile, of_chunk, totals, .. }) = (self.spread(), &*self);
        self.gpu.stream.fill(*totals, 0)?;
        // SAFETY: `room` sized the counters for these tiles and chunks.
        unsafe {
            self.count.launch(chunks, DIGITS, &[&items.keys, &pass, before_tile, of_chunk, totals, &spread])?;
            self.place.launch(DIGITS, DIGITS, &[of_chunk, &(chunks as u32), totals])
        }
    }

    /// Moves the items that were counted last.
    fn scatter(&self, from: Arrays, to: Arrays) -> Result<()> {
        let (pass, Self { before_tile, of_chunk, .. }) = (ByValue(self.pass), self);
        // SAFETY: the counts are of these keys, so each item has a place of its own within the arrays.
        unsafe {
            let args: [&dyn Arg; _] = [&from.keys, &to.keys, &from.values, &to.values, &pass, before_tile, of_chunk];
            self.scatter.launch(self.tiles, self.threads, &args)
        }
    }
}

impl<'a> Sorter<'a> {
    pub(super) fn sort_stably(&mut self, mut job: Job<'a>) -> Result<Arrays<'a>> {
        let mut passes = Passes::new(self.gpu, job)?;
        passes.count(job.items, 0)?;
        let (base, deciding) = self.fetch::<Spread>(passes.spread())?.deciding_bits(job.order.dtype.is_float());
        passes.pass.base = base;
        for shift in (0..u64::BITS).step_by(8).filter(|shift| deciding >> shift & 0xFF != 0) {
            if shift > 0 {
                passes.count(job.items, shift)?;
            }
            passes.scatter(job.items, job.spare)?;
            job = job.swapped();
        }
        Ok(job.items)
    }

    /// Takes a pass over every digit, which brings `from` to the job's items by way of its spare arrays.
    pub(super) fn queue_all_passes(&self, mut from: Arrays<'a>, mut job: Job<'a>) -> Result<()> {
        let mut passes = Passes::new(self.gpu, job)?;
        for shift in (0..8 * job.shape.key_size as u32).step_by(8) {
            passes.count(from, shift)?;
            passes.scatter(from, job.spare)?;
            (from, job) = (job.spare, job.swapped());
        }
        Ok(())
    }
}
