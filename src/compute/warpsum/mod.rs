//! warpsum.
