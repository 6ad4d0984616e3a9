//! Brings the buckets and runs that a split has filed to their final places.

use bytemuck::Zeroable;

use super::tuning::{
    BIG_FILL_PERCENT, BIG_FINISH_THREADS, Bucket, FINISH_CELLS, FINISH_ITEMS, FINISH_THREADS, Findings,
    HUGE_FINISH_THREADS, KeyOrder, Lists, MOST_BINS, SETTLE_THREADS, Spellings,
};
use super::{Arrays, Shape, Task};
use crate::data::Width;
use crate::device::{ByValue, Gpu, Kernel, Module, module};
use crate::error::Result;

static ALONE: [Module; 2] = [module!("sort_alone32"), module!("sort_alone64")];
static STABLE: [Module; 2] = [module!("sort_stable32"), module!("sort_stable64")];
static HUGE: Module = module!("sort_huge32");

/// A finishing block's shared memory, beside its bucket.
const STATIC_BYTES: usize = 1 << 10;

/// How keys that are equal are treated.
#[derive(Clone, Copy)]
pub enum Ties {
    /// They have no values and the same bits, so their order cannot show.
    Alike(Spellings),
    Kept,
}

impl Ties {
    /// Of keys alone, until a count finds floats that need a spelling.
    pub fn alike() -> Self {
        Self::Alike(Spellings::zeroed())
    }

    pub fn module(self, shape: Shape) -> &'static Module {
        match self {
            Self::Alike(_) => shape.by_width(ALONE.each_ref()),
            Self::Kept => shape.by_width(STABLE.each_ref()),
        }
    }

    fn spellings(self) -> Spellings {
        match self {
            Self::Alike(spellings) => spellings,
            Self::Kept => Spellings::zeroed(),
        }
    }
}

/// Where the items lie between two steps, and how their keys become ordinals there.
#[derive(Clone, Copy)]
pub struct Stored<'a> {
    pub arrays: Arrays<'a>,
    pub order: KeyOrder,
}

impl<'a> Stored<'a> {
    /// Keys that are still as they were given.
    pub fn plainly(task: Task, arrays: Arrays<'a>) -> Self {
        Self { arrays, order: task.key_order() }
    }

    pub fn is_in_place(self, task: Task) -> bool {
        self.arrays.keys.address() == task.items.keys.address()
    }
}

/// The shared memory in which a block of `threads` sorts. A column of values takes the keys' place afterwards.
pub fn shared_sort_bytes(shape: Shape, threads: usize) -> usize {
    let (items, cells) = (shape.by_width(FINISH_ITEMS), shape.by_width(FINISH_CELLS));
    threads * (4 * cells + shape.key_size().max(shape.value_size) * items)
}

/// What a GPU must have to split such items: the room of a big bucket, which no other kernel exceeds.
pub fn least_shared_bytes(shape: Shape) -> usize {
    shared_sort_bytes(shape, BIG_FINISH_THREADS) + STATIC_BYTES
}

pub fn most_in_one_round(gpu: &Gpu, shape: Shape) -> usize {
    one_round_room(shape, big_threads(gpu, shape))
}

/// The most items that one round brings into big buckets of this many threads.
fn one_round_room(shape: Shape, big_threads: usize) -> usize {
    MOST_BINS * big_threads * shape.by_width(FINISH_ITEMS) * BIG_FILL_PERCENT / 100
}

/// The threads of a block that finishes a big bucket.
pub fn big_threads(gpu: &Gpu, shape: Shape) -> usize {
    let [usually, with_huge] = [BIG_FINISH_THREADS, HUGE_FINISH_THREADS].map(|threads| one_round_room(shape, threads));
    let fits = shared_sort_bytes(shape, HUGE_FINISH_THREADS) + STATIC_BYTES <= gpu.info.shared_bytes;
    let saves_a_round = shape.len > usually && shape.len <= with_huge;
    if shape.key_width == Width::Four && fits && saves_a_round { HUGE_FINISH_THREADS } else { BIG_FINISH_THREADS }
}

pub struct Finisher<'a> {
    task: Task<'a>,
    pub ties: Ties,
    finish: Kernel<'a>,
    finish_big: Kernel<'a>,
    settle: Kernel<'a>,
    /// How many big buckets the GPU sorts at once.
    big_at_once: usize,
    big_threads: usize,
}

impl<'a> Finisher<'a> {
    pub fn new(gpu: &'a Gpu, task: Task<'a>, ties: Ties) -> Result<Self> {
        let kernel = |name| gpu.kernel(ties.module(task.shape), name);
        let finish = kernel("finish")?.with_shared(shared_sort_bytes(task.shape, FINISH_THREADS))?;
        let big_threads = big_threads(gpu, task.shape);
        let finish_big = match (big_threads, ties) {
            (HUGE_FINISH_THREADS, Ties::Alike(_)) => gpu.kernel(&HUGE, "finish_alone"),
            (HUGE_FINISH_THREADS, Ties::Kept) => gpu.kernel(&HUGE, "finish_stably"),
            _ => kernel("finish_big"),
        };
        let finish_big = finish_big?.with_shared(shared_sort_bytes(task.shape, big_threads))?;
        let big_at_once = finish_big.resident_blocks(big_threads)?;
        Ok(Self { task, ties, finish, finish_big, settle: kernel("settle")?, big_at_once, big_threads })
    }

    pub fn finish_filed(&self, from: Stored, lists: &Lists, found: &Findings) -> Result<()> {
        let (buckets, big_buckets) = (found.buckets as usize, found.big_buckets as usize);
        let first_big = lists.buckets - (size_of::<Bucket>() * big_buckets) as u64;
        let fit_the_same_waves = buckets + big_buckets <= big_buckets.next_multiple_of(self.big_at_once);
        if fit_the_same_waves {
            self.sort_buckets(from, true, first_big, big_buckets + buckets)?;
        } else {
            self.sort_buckets(from, true, first_big, big_buckets)?;
            self.sort_buckets(from, false, lists.buckets, buckets)?;
        }
        if matches!(self.ties, Ties::Kept) && from.is_in_place(self.task) {
            return Ok(());
        }
        let route = ByValue(self.task.route(from.arrays, self.task.items));
        let (order, spellings) = (ByValue(self.task.key_order()), ByValue(self.ties.spellings()));
        // SAFETY: the split filed this many runs, each within the arrays.
        unsafe { self.settle.launch(found.runs as usize, SETTLE_THREADS, &[&route, &lists.runs, &order, &spellings]) }
    }

    /// `list` is the address of the buckets.
    fn sort_buckets(&self, from: Stored, are_big: bool, list: u64, count: usize) -> Result<()> {
        let (kernel, threads) =
            if are_big { (&self.finish_big, self.big_threads) } else { (&self.finish, FINISH_THREADS) };
        let route = ByValue(self.task.route(from.arrays, self.task.items));
        let [stored, order] = [from.order, self.task.key_order()].map(ByValue);
        // SAFETY: each bucket lies within the arrays, and fits the kernel's shared memory.
        unsafe { kernel.launch(count, threads, &[&route, &list, &stored, &order, &ByValue(self.ties.spellings())]) }
    }
}
