//! Stable passes over 8-bit digits, from the least significant up. They need no word from the host and little shared
//! memory, and count in 64 bits.

use super::tuning::{
    DIGITS, LARGE_PASS_ITEMS_32, LARGE_PASS_ITEMS_64, PASS_ITEMS_32, PASS_ITEMS_64, PASS_THREADS, Pass, Spread,
};
use super::{Arrays, Shape, Sorter, Task, carve};
use crate::compute::radix::order::width;
use crate::device::{Arg, ByValue, Gpu, Kernel, Module, Span, module};
use crate::error::Result;

static KERNELS: Module = module!("sort_passes");
static LARGE_TILES: Module = module!("sort_large_passes");

/// The blocks that count.
const MOST_CHUNKS: usize = 2048;
/// Fewer pairs would not give every multiprocessor a few large tiles.
const LARGE_FROM: usize = 4 << 20;
/// The shared memory of a moving block, beside its tile.
const STATIC_BYTES: usize = 3 << 10;

/// The items in a tile of passes.cu, and in one of large_passes.cu.
fn tile_lens(shape: Shape) -> (usize, Option<usize>) {
    let value_words = shape.value_size / 4;
    let small = shape.by_width([PASS_ITEMS_32, PASS_ITEMS_64])[value_words];
    let large = value_words.checked_sub(1).map(|at| shape.by_width([LARGE_PASS_ITEMS_32, LARGE_PASS_ITEMS_64])[at]);
    (small * PASS_THREADS, large.map(|large| large * PASS_THREADS))
}

/// The bytes of the counts before each tile, of those of each chunk, and of the totals with the spread.
pub fn table_sizes(shape: Shape) -> [usize; 3] {
    let tiles = shape.len.div_ceil(tile_lens(shape).0);
    [tiles * DIGITS * 4, tiles.min(MOST_CHUNKS) * DIGITS * 8, DIGITS * 8 + size_of::<Spread>()]
}

/// The kernels and counters for passes over one task's items.
struct Passes<'a> {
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
    fn new(gpu: &'a Gpu, mut task: Task<'a>) -> Result<Self> {
        let (Shape { len, value_size, .. }, key_size) = (task.shape, task.shape.key_size());
        let bytes = |tile_len| tile_len * (key_size + value_size);
        let (module, tile_len) = match tile_lens(task.shape) {
            (_, Some(large)) if len >= LARGE_FROM && bytes(large) + STATIC_BYTES <= gpu.info.shared_bytes => {
                (&LARGE_TILES, large)
            }
            (small, _) => (&KERNELS, small),
        };
        let (tiles, [before_tile, of_chunk, findings]) =
            (len.div_ceil(tile_len), carve(&mut task.tables, table_sizes(task.shape)));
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
                flip: task.order.flip,
                base: 0,
                shift: 0,
                is_float: task.order.dtype.is_float().into(),
                tile_len: tile_len as u32,
                chunk_tiles: tiles.div_ceil(MOST_CHUNKS) as u32,
            },
        })
    }

    /// Counts the digit at `shift` of each ordinal's distance from `base`, which is 0 for floats. With a shift of 0 it
    /// also finds the spread.
    fn count(&mut self, items: Arrays, base: u64, shift: u32) -> Result<()> {
        (self.pass.base, self.pass.shift) = (base, shift);
        let (chunks, totals) = (self.tiles.div_ceil(self.pass.chunk_tiles as usize), self.findings);
        let args: [&dyn Arg; _] =
            [&items.keys, &ByValue(self.pass), &self.before_tile, &self.of_chunk, &totals, &self.spread()];
        self.gpu.stream.fill(self.findings, 0)?;
        // SAFETY: `table_sizes` has counters for these tiles and chunks.
        unsafe {
            self.count.launch(chunks, DIGITS, &args)?;
            self.place.launch(DIGITS, DIGITS, &[&self.of_chunk, &(chunks as u32), &totals])
        }
    }

    fn spread(&self) -> Span<'a, u8> {
        self.findings.slice(DIGITS * 8..)
    }

    /// Moves the items that were counted last.
    fn scatter(&self, from: Arrays, to: Arrays) -> Result<()> {
        let (pass, Self { before_tile, of_chunk, .. }) = (ByValue(self.pass), self);
        let args: [&dyn Arg; _] = [&from.keys, &to.keys, &from.values, &to.values, &pass, before_tile, of_chunk];
        // SAFETY: the counts are of these keys, so each item has a place of its own within the arrays.
        unsafe { self.scatter.launch(self.tiles, PASS_THREADS, &args) }
    }

    /// Takes these passes, of which one may have been counted already, and returns the task as they leave it.
    fn take(&mut self, mut task: Task<'a>, base: u64, shifts: &[u32], counted: Option<u32>) -> Result<Task<'a>> {
        for &shift in shifts {
            if Some(shift) != counted {
                self.count(task.items, base, shift)?;
            }
            self.scatter(task.items, task.spare)?;
            (task.items, task.spare) = (task.spare, task.items);
        }
        Ok(task)
    }
}

/// What to subtract from each ordinal, and the shifts of the digits that then order the keys. Small
/// numbers of both signs differ in every digit, but their distances from the least do not.
fn deciding_digits(spread: Spread, is_float: bool) -> (u64, Vec<u32>) {
    // The lowest digit, which has been counted already, stays as it is.
    let base = !spread.not_low & !0xFF;
    let of_distance: Vec<u32> = (0..width(spread.high - base)).step_by(8).collect();
    let differing: Vec<u32> = (0..u64::BITS).step_by(8).filter(|shift| spread.differing >> shift & 0xFF != 0).collect();
    if !is_float && of_distance.len() < differing.len() { (base, of_distance) } else { (0, differing) }
}

impl<'a> Sorter<'a> {
    /// Takes a pass over every digit, which brings `from` to the task's items by way of its spare arrays.
    pub(super) fn queue_all_passes(&self, from: Arrays<'a>, task: Task<'a>) -> Result<()> {
        let mut passes = Passes::new(self.gpu, task)?;
        passes.take(Task { items: from, ..task }, 0, &[0], None)?;
        let others: Vec<u32> = (8..8 * task.shape.key_size() as u32).step_by(8).collect();
        passes.take(Task { items: task.spare, spare: task.items, ..task }, 0, &others, None).map(drop)
    }

    /// Takes a pass over each digit that orders anything. Returns where the result will be.
    pub(super) fn sort_by_passes(&mut self, task: Task<'a>) -> Result<Arrays<'a>> {
        let mut passes = Passes::new(self.gpu, task)?;
        passes.count(task.items, 0, 0)?;
        // SAFETY: the copy is waited for before the mail is read.
        unsafe { self.gpu.stream.receive(bytemuck::bytes_of_mut(&mut self.mailbox[0].spread), passes.spread())? };
        self.post()?;
        let (base, shifts) = deciding_digits(self.read_mail()?.spread, task.order.dtype.is_float());
        Ok(passes.take(task, base, &shifts, Some(0))?.items)
    }
}
