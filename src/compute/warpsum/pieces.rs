//! Sums and statistics on the CPU of numbers that come a piece at a time, and may be larger than memory.

use serde::Serialize;

use super::cpu;
use super::summand::{Sum, Summand, Total};
use crate::data::{Column, Numbers, with_column};
use crate::device::vectorised;
use crate::process::parallel;
use crate::sink::Progress;

/// Items that stay in the L2 cache once widened. It is a power of two of tiles, so its sum is a subtree of the whole.
const PIECE: usize = 1 << 16;
/// Items whose pages are given back together.
const STRETCH: usize = 32 * PIECE;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Stats {
    pub sum: Total,
    /// Of the items that are no NaN, if there are any.
    pub min: Option<Total>,
    pub max: Option<Total>,
    pub nan: usize,
    pub inf: usize,
    /// The position from 0, in row-major order, of the first NaN or infinity.
    pub first_non_finite: Option<usize>,
}

/// It has the bits of [`sum`](super::sum) over the widened items.
pub fn sum(numbers: &Numbers) -> Total {
    total(numbers, each_piece(numbers, &(), |piece, _| with_column!(piece, items => cpu::sum(items))))
}

/// `progress` counts items.
pub fn stats(numbers: &Numbers, progress: &dyn Progress) -> Stats {
    let pieces = each_piece(numbers, progress, |piece, start| with_column!(piece, items => stats_of(items, start)));
    Stats {
        sum: total(numbers, pieces.iter().map(|piece| piece.sum).collect()),
        min: pieces.iter().filter_map(|piece| piece.min).reduce(|a, b| if b.is_below(a) { b } else { a }),
        max: pieces.iter().filter_map(|piece| piece.max).reduce(|a, b| if a.is_below(b) { b } else { a }),
        nan: pieces.iter().map(|piece| piece.nan).sum(),
        inf: pieces.iter().map(|piece| piece.inf).sum(),
        first_non_finite: pieces.iter().find_map(|piece| piece.first_non_finite),
    }
}

/// What `work` makes of each piece and its position, in order.
fn each_piece<R: Send>(numbers: &Numbers, progress: &dyn Progress, work: fn(&Column, usize) -> R) -> Vec<R> {
    let count = numbers.len();
    let of_stretch = |index: usize| {
        let stretch = index * STRETCH..count.min((index + 1) * STRETCH);
        let of_piece = |start: usize| work(&numbers.piece(start..stretch.end.min(start + PIECE)), start);
        let results = parallel::map(stretch.clone().step_by(PIECE), of_piece);
        progress.advance(stretch.len() as u64);
        numbers.release(stretch);
        results
    };
    parallel::map(0..count.div_ceil(STRETCH), of_stretch).into_iter().flatten().collect()
}

fn total(numbers: &Numbers, sums: Vec<Total>) -> Total {
    let (mut integers, mut floats) = (Vec::new(), Vec::new());
    for sum in sums {
        match sum {
            Total::Integer(sum) => integers.push(sum),
            Total::Float(sum) => floats.push(sum),
        }
    }
    if numbers.stored().dtype().is_float() { Sum::total(floats) } else { Sum::total(integers) }
}

fn stats_of<T: Summand>(items: &[T], start: usize) -> Stats {
    let exact = |item: T| T::Sum::total(vec![item.widen()]);
    let (min, max) = extremes(items).map(|(min, max)| (exact(min), exact(max))).unzip();
    let mut stats = Stats { sum: cpu::sum(items), min, max, nan: 0, inf: 0, first_non_finite: None };
    // A finite sum proves that every item is finite.
    if matches!(stats.sum, Total::Float(sum) if !sum.is_finite()) {
        stats.nan = items.iter().filter(|item| is_nan(**item)).count();
        stats.inf = items.iter().filter(|item| !item.widen().is_finite()).count() - stats.nan;
        stats.first_non_finite = items.iter().position(|item| !item.widen().is_finite()).map(|index| start + index);
    }
    stats
}

fn is_nan<T: PartialOrd>(item: T) -> bool {
    item.partial_cmp(&item).is_none()
}

/// The least and the greatest. No comparison with a NaN holds, so none is ever taken.
fn extremes<T: Summand>(items: &[T]) -> Option<(T, T)> {
    const LANES: usize = 32;
    let first = *items.iter().find(|item| !is_nan(**item))?;
    let lesser = |least: T, item: T| if item < least { item } else { least };
    let greater = |most: T, item: T| if item > most { item } else { most };
    let (rows, rest) = items.as_chunks::<LANES>();
    let (least, most) = vectorised(
        #[inline(always)]
        || {
            let (mut least, mut most) = ([first; LANES], [first; LANES]);
            for row in rows {
                for lane in 0..LANES {
                    least[lane] = lesser(least[lane], row[lane]);
                    most[lane] = greater(most[lane], row[lane]);
                }
            }
            (least, most)
        },
    );
    Some((least.iter().chain(rest).copied().fold(first, lesser), most.iter().chain(rest).copied().fold(first, greater)))
}
