//! The primitives that run on a CPU or a GPU.

pub mod candybox;
pub mod hash;
pub mod matpow;
pub mod radix;
pub mod reduce_by_key;
pub mod warpsum;
