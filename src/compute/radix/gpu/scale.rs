//! Fits the map from keys to positions, which position.cuh describes, to a sample.

use bytemuck::Zeroable;

use super::tuning::{MOST_BINS, Scale};
use crate::compute::radix::order::Order;
use crate::data::Width;

/// Keys may lie this many times denser than on average. A normal distribution reaches about 4, and chance doubles that.
const DENSEST: f64 = 16.0;

/// A scale for keys whose sample has these evenly spaced ordinals, unless they are too uneven for one.
///
/// It reaches past each end of the sample by as much as the outermost quantiles lie apart: hardly at all for keys with
/// a sharp edge, and far enough for a bell's tails.
pub fn fit(order: Order, quantiles: &[u64; MOST_BINS]) -> Option<Scale> {
    let [least, second, .., last_but_one, greatest] = *quantiles;
    let distance = |from: u64, to: u64| match order.dtype.is_float() {
        true => (order.float_of(to) - order.float_of(from)).abs(),
        false => (to - from) as f64,
    };
    let least_gap = distance(least, greatest) / MOST_BINS as f64 / DENSEST;
    if !quantiles.windows(2).all(|pair| distance(pair[0], pair[1]) > least_gap) {
        return None;
    }
    if order.dtype.is_float() {
        let beyond = |end: u64, inner: u64| 2.0 * order.float_of(end) - order.float_of(inner);
        return of_floats(order, beyond(least, second), beyond(greatest, last_but_one));
    }
    let high = greatest.saturating_add(greatest - last_but_one).min(order.greatest_ordinal());
    Some(of_integers(order, least.saturating_sub(second - least), high))
}

/// None for floats too far apart or too close for their own arithmetic.
fn of_floats(order: Order, first: f64, last: f64) -> Option<Scale> {
    let per_unit = f64::from(u32::MAX) / (last - first);
    let is_usable = match order.dtype.width() {
        Width::Four => (per_unit as f32).is_normal() && (first as f32).is_finite(),
        Width::Eight => per_unit.is_normal(),
    };
    is_usable.then_some(Scale { origin: first, per_unit, ..Scale::zeroed() })
}

/// From the ordinal `low` to a greater one.
fn of_integers(order: Order, low: u64, high: u64) -> Scale {
    let range = high - low;
    let top = range << range.leading_zeros() >> 32;
    let stretch = ((u64::from(u32::MAX) - top) << 32) / top;
    let shift = range.leading_zeros() - order.greatest_ordinal().leading_zeros();
    Scale { flip: order.flip, low, range, shift, stretch: stretch as u32, ..Scale::zeroed() }
}
