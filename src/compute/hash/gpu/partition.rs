//! Launches partition.cu, which splits pairs into slices.

use super::{NULL, Plan, TILE_BYTES, full_tile, kernel, optional};
use crate::compute::hash::Word;
use crate::compute::hash::tuning::{MOST_BINS, TILE_THREADS};
use crate::device::{Buffer, Gpu, Kernel, Module, Span, module};
use crate::error::Result;

static KERNELS: Module = module!("hash_partition");

/// Counts the items of each bin, and gives the bins their room.
struct Allotter<'a> {
    count: Kernel<'a>,
    allot: Kernel<'a>,
}

/// What a level reads: keys as they were given, or the segments that the level before has made.
#[derive(Clone, Copy)]
struct Source<'s, W> {
    keys: Span<'s, W>,
    seed: u64,
    /// Each tile's segment, and each segment's end.
    segments: Option<(Span<'s, u32>, Span<'s, u32>)>,
}

impl<W: Word> Source<'_, W> {
    fn addresses(self) -> (u64, u64) {
        self.segments.map_or((NULL, NULL), |(owners, ends)| (owners.address(), ends.address()))
    }

    fn tiles(self) -> usize {
        self.keys.len().div_ceil(full_tile(size_of::<W>()))
    }
}

impl<'a> Allotter<'a> {
    fn new<W: Word>(gpu: &'a Gpu) -> Result<Self> {
        Ok(Self { count: kernel::<W>(gpu, &KERNELS, "count")?, allot: gpu.kernel(&KERNELS, "allot")? })
    }

    /// `counters` must be zeros: a cursor for each bin of each segment, and one more. The cursors
    /// and `starts` are left at the bins' starts, which are whole tiles if there are `owners`.
    fn queue<W: Word>(
        &self,
        source: Source<W>,
        counters: Span<u32>,
        starts: Span<u32>,
        owners: Option<Span<u32>>,
    ) -> Result<()> {
        let (segments, all_bins) = (source.segments.map_or(1, |(_, ends)| ends.len()), counters.len() - 1);
        let (bins, taken) = ((all_bins / segments) as u32, counters.slice(all_bins..));
        assert!(bins as usize <= MOST_BINS && starts.len() >= all_bins);
        let (n, (old_owners, ends)) = (source.keys.len() as u32, source.addresses());
        let (unit, owners) = owners.map_or((1, NULL), |owners| (full_tile(size_of::<W>()) as u32, owners.address()));
        // SAFETY: every bin has its counter and start, and `Plan::room` allows a spare tile for each.
        unsafe {
            let (tiles, Source { keys, seed, .. }) = (source.tiles(), source);
            self.count.launch(tiles, TILE_THREADS, &[&keys, &n, &seed, &old_owners, &ends, &bins, &counters])?;
            self.allot.launch(segments, TILE_THREADS, &[&bins, &unit, &taken, &counters, &starts, &owners])
        }
    }
}

struct Level {
    bins: u32,
    room: usize,
    owners: Buffer<u32>,
}

/// Pairs on their way to the slices.
pub struct Columns<W> {
    pub remainders: Buffer<W>,
    pub priorities: Buffer<u32>,
    /// Empty if the pairs have none.
    pub values: Buffer<W>,
}

impl<W: Word> Columns<W> {
    pub fn new(gpu: &Gpu, len: usize, with_values: bool) -> Result<Self> {
        let values = gpu.alloc(if with_values { len } else { 0 })?;
        Ok(Self { remainders: gpu.alloc(len)?, priorities: gpu.alloc(len)?, values })
    }

    pub fn bytes(len: usize, with_values: bool) -> usize {
        len * (size_of::<W>() * (1 + usize::from(with_values)) + size_of::<u32>())
    }
}

/// The pairs of each slice.
pub struct Sliced<'s, W> {
    pub columns: &'s Columns<W>,
    pub starts: Span<'s, u32>,
    pub ends: Span<'s, u32>,
}

pub struct Partitioner<'a, W> {
    gpu: &'a Gpu,
    allotter: Allotter<'a>,
    scatter: Kernel<'a>,
    levels: Vec<Level>,
    /// Levels write to these by turns.
    sides: [Columns<W>; 2],
    /// Those of all levels, so that one fill clears them.
    counters: Buffer<u32>,
    starts: Buffer<u32>,
}

fn counters(plan: &Plan) -> usize {
    (1..=plan.bins.len()).map(|level| plan.segments(level) + 1).sum()
}

fn side_room(plan: &Plan, side: usize) -> usize {
    (side..plan.bins.len()).step_by(2).map(|level| plan.room(level)).max().unwrap_or(0)
}

impl<'a, W: Word> Partitioner<'a, W> {
    pub fn new(gpu: &'a Gpu, plan: &Plan, with_values: bool) -> Result<Self> {
        let level = |(level, &bins): (usize, &usize)| {
            let room = plan.room(level);
            // A tile that no segment takes is past the end of segment 0, and so is empty.
            Ok(Level { bins: bins as u32, room, owners: gpu.zeros(room / full_tile(size_of::<W>()))? })
        };
        let columns = |side: usize| Columns::new(gpu, side_room(plan, side), with_values);
        Ok(Self {
            gpu,
            allotter: Allotter::new::<W>(gpu)?,
            scatter: kernel::<W>(gpu, &KERNELS, "scatter")?.with_shared(TILE_BYTES)?,
            levels: plan.bins.iter().enumerate().map(level).collect::<Result<_>>()?,
            sides: [columns(0)?, columns(1)?],
            counters: gpu.alloc(counters(plan))?,
            starts: gpu.alloc(plan.slices())?,
        })
    }

    pub fn bytes(plan: &Plan, with_values: bool) -> usize {
        let places = side_room(plan, 0) + side_room(plan, 1);
        let owners = plan.bins.len() * places / full_tile(size_of::<W>());
        Columns::<W>::bytes(places, with_values) + (owners + plan.slices() + counters(plan)) * size_of::<u32>()
    }

    pub fn queue<'s>(
        &'s self,
        keys: Span<'s, W>,
        mut values: Span<'s, W>,
        seed: u64,
        row_flip: u32,
    ) -> Result<Sliced<'s, W>> {
        let (mut source, mut priorities, mut segments) = (Source { keys, seed, segments: None }, NULL, 1);
        let mut counters = self.counters.span();
        self.gpu.stream.fill(counters, 0)?;
        let mut cursors = counters;
        for (index, level) in self.levels.iter().enumerate() {
            let to = &self.sides[index % 2];
            segments *= level.bins as usize;
            let owners = (index + 1 < self.levels.len()).then(|| level.owners.span());
            self.allotter.queue(source, counters.slice(..=segments), self.starts.span(), owners)?;
            (cursors, counters) = (counters.slice(..segments), counters.slice(segments + 1..));
            let (n, (old_owners, ends)) = (source.keys.len() as u32, source.addresses());
            #[rustfmt::skip]
            // SAFETY: each bin was given room for all that was counted in it.
            unsafe {
                self.scatter.launch(source.tiles(), TILE_THREADS, &[
                    &source.keys, &priorities, &optional(values), &n, &seed, &row_flip, &old_owners, &ends,
                    &level.bins, &cursors, &to.remainders, &to.priorities, &to.values,
                ])?;
            };
            source = Source {
                keys: to.remainders.slice(..level.room),
                seed,
                segments: Some((level.owners.span(), cursors)),
            };
            (priorities, values) = (to.priorities.span().address(), to.values.span());
        }
        Ok(Sliced { columns: &self.sides[(self.levels.len() - 1) % 2], starts: self.starts.span(), ends: cursors })
    }
}
