//! The GPU: its context, buffers and kernels.

mod choice;

pub use choice::Choice;
