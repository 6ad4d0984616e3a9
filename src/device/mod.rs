//! Where work runs: choosing a device, and a GPU's context, memory and kernels.

mod choice;
mod cpu;
mod driver;
mod gpu;
mod hardware;
mod info;
mod kernel;
mod memory;
mod module;
pub mod nvml;
mod stream;
mod transfer;

pub use choice::{Choice, Device, Job};
pub use cpu::{copy_in_parallel, cpu, prefetch_after, vectorised};
pub(crate) use driver::cuda;
pub use driver::{Function, cuda_version, gpu_count};
pub use gpu::Gpu;
pub use hardware::Hardware;
pub use info::{Info, is_gb10};
pub use kernel::{Arg, ByValue, Kernel};
pub use memory::{Buffer, Pinned, Span};
pub use module::Module;
pub(crate) use module::module;
pub use stream::{Event, Stream};
