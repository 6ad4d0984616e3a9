//! One stable pass over an 8-bit digit: count, then move.

use bytemuck::{Pod, Zeroable};

use super::{Arrays, Job, Shape, carve};
use crate::device::{Arg, ByValue, Gpu, Kernel, Module, Span, module};
use crate::error::Result;

static KERNELS: Module = module!("radix_stable");
static LARGE_TILES: Module = module!("radix_large");

pub const DIGITS: usize = 256;
const MOVE_THREADS: usize = 512;
/// The blocks that count.
const MOST_CHUNKS: usize = 2048;
/// Fewer pairs would not give every multiprocessor a few large tiles.
const LARGE_FROM: usize = 4 << 20;
/// The shared memory of a moving block, beside its tile.
const STATIC_BYTES: usize = 3 << 10;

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

/// Of the keys' ordinals.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Spread {
    pub not_low: u64,
    pub high: u64,
    /// The bits in which any two differ.
    pub differing: u64,
}

/// The items in a tile of stable.cu, and in one of large.cu.
fn tile_lens(shape: Shape) -> (usize, Option<usize>) {
    let (small, large) = match (shape.key_size, shape.value_size) {
        (4, 0) => (16, None),
        (8, 0) => (12, None),
        (4, 4) => (14, Some(32)),
        (8, 8) => (7, Some(20)),
        _ => (10, Some(24)),
    };
    (small * MOVE_THREADS, large.map(|large| large * MOVE_THREADS))
}

/// The bytes of the counts before each tile, of those of each chunk, and of the totals with the spread.
pub fn room(shape: Shape) -> [usize; 3] {
    let tiles = shape.len.div_ceil(tile_lens(shape).0);
    [tiles * DIGITS * 4, tiles.min(MOST_CHUNKS) * DIGITS * 8, DIGITS * 8 + size_of::<Spread>()]
}

/// The kernels and counters for passes over one job's items.
pub struct Passes<'a> {
    gpu: &'a Gpu,
    count: Kernel<'a>,
    place: Kernel<'a>,
    scatter: Kernel<'a>,
    before_tile: Span<'a, u8>,
    of_chunk: Span<'a, u8>,
    findings: Span<'a, u8>,
    tiles: usize,
    pass: Pass,
}

impl<'a> Passes<'a> {
    pub fn new(gpu: &'a Gpu, mut job: Job<'a>) -> Result<Self> {
        let Shape { len, key_size, value_size } = job.shape;
        let bytes = |tile_len| tile_len * (key_size + value_size);
        let (module, tile_len) = match tile_lens(job.shape) {
            (_, Some(large)) if len >= LARGE_FROM && bytes(large) + STATIC_BYTES <= gpu.info.shared_bytes => {
                (&LARGE_TILES, large)
            }
            (small, _) => (&KERNELS, small),
        };
        let (tiles, [before_tile, of_chunk, findings]) =
            (len.div_ceil(tile_len), carve(&mut job.room, room(job.shape)));
        Ok(Self {
            gpu,
            count: gpu.kernel(&KERNELS, &format!("count_{key_size}"))?,
            place: gpu.kernel(&KERNELS, "place_chunks")?,
            scatter: gpu.kernel(module, &format!("move_{key_size}_{value_size}"))?.with_shared(bytes(tile_len))?,
            before_tile,
            of_chunk,
            findings,
            tiles,
            pass: Pass {
                len: len as u64,
                flip: job.order.flip,
                base: 0,
                shift: 0,
                is_float: job.order.dtype.is_float().into(),
                tile_len: tile_len as u32,
                chunk_tiles: tiles.div_ceil(MOST_CHUNKS) as u32,
            },
        })
    }

    /// How many keys had each digit, as u64.
    pub fn totals(&self) -> Span<'a, u8> {
        self.findings.slice(..DIGITS * 8)
    }

    /// The [`Spread`], after a count with a shift of 0.
    pub fn spread(&self) -> Span<'a, u8> {
        self.findings.slice(DIGITS * 8..)
    }

    /// Counts the digit at `shift` of each ordinal's distance from `base`, which is 0 for floats.
    pub fn count(&mut self, items: Arrays, base: u64, shift: u32) -> Result<()> {
        (self.pass.base, self.pass.shift) = (base, shift);
        self.queue_count(items, self.pass, &self.before_tile)?;
        // SAFETY: `room` sized the counters for these chunks.
        unsafe { self.place.launch(DIGITS, DIGITS, &[&self.of_chunk, &(self.chunks() as u32), &self.totals()]) }
    }

    /// Takes the totals of tiles from all over the keys, and leaves the last count fit for moving.
    pub fn sample(&self, items: Arrays, base: u64, shift: u32) -> Result<()> {
        self.queue_count(items, Pass { base, shift, ..self.pass }, &0u64)
    }

    /// Moves the items that were counted last.
    pub fn scatter(&self, from: Arrays, to: Arrays) -> Result<()> {
        let (pass, Self { before_tile, of_chunk, .. }) = (ByValue(self.pass), self);
        let args: [&dyn Arg; _] = [&from.keys, &to.keys, &from.values, &to.values, &pass, before_tile, of_chunk];
        // SAFETY: the counts are of these keys, so each item has a place of its own within the arrays.
        unsafe { self.scatter.launch(self.tiles, MOVE_THREADS, &args) }
    }

    fn chunks(&self) -> usize {
        self.tiles.div_ceil(self.pass.chunk_tiles as usize)
    }

    fn queue_count(&self, items: Arrays, pass: Pass, before_tile: &dyn Arg) -> Result<()> {
        self.gpu.stream.fill(self.findings, 0)?;
        let args: [&dyn Arg; _] =
            [&items.keys, &ByValue(pass), before_tile, &self.of_chunk, &self.totals(), &self.spread()];
        // SAFETY: `room` sized the counters for these tiles and chunks.
        unsafe { self.count.launch(self.chunks(), DIGITS, &args) }
    }
}
