//! The map from keys to positions, which split.cuh describes.

use bytemuck::{Pod, Zeroable};

use crate::compute::radix::order::Order;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Scale {
    flip: u64,
    low: u64,
    origin: f64,
    per_unit: f64,
    shift: u32,
    stretch: u32,
}

impl Scale {
    /// Spreads all integers of the type evenly, and puts all floats in one place.
    pub fn whole(order: Order) -> Self {
        Self { flip: order.flip, ..Self::zeroed() }
    }

    /// Spreads the keys from the ordinal `low` to a greater one, `high`. None for floats too far apart or too close.
    pub fn between(order: Order, low: u64, high: u64) -> Option<Self> {
        if order.dtype.is_float() {
            let origin = order.float_of(low);
            let per_unit = f64::from(u32::MAX) / (order.float_of(high) - origin);
            return per_unit.is_normal().then_some(Self { origin, per_unit, ..Self::whole(order) });
        }
        let zeros = (high - low).leading_zeros();
        let top = (high - low) << zeros >> 32;
        let stretch = ((u64::from(u32::MAX) - top) << 32) / top;
        let shift = zeros - (64 - 8 * order.dtype.size() as u32);
        Some(Self { low, shift, stretch: stretch as u32, ..Self::whole(order) })
    }
}
