//! Launches the kernel that counts digits.

use bytemuck::{Pod, Zeroable};

use crate::compute::radix::Digit;
use crate::device::{Buffer, ByValue, Gpu, Kernel, Module, Span, module};
use crate::error::Result;

static KERNELS: Module = module!("radix_histogram");

const THREADS: usize = 1024;
/// What a block reads in one step.
const STEP_BYTES: usize = THREADS * 64;
/// A block's counters have 32 bits.
const LAUNCH_BYTES: usize = 8 << 30;
/// Counters are copied for as long as they stay within this many.
const COPIED_COUNTERS: usize = 8192;
/// How much of a host array is on the GPU at a time.
pub const PART_BYTES: usize = 16 << 20;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Layout {
    shift: u32,
    mask: u32,
    copy_bits: u32,
    slices: u32,
    slice_len: u32,
}

pub struct Counter<'a> {
    kernel: Kernel<'a>,
    layout: Layout,
    key_size: usize,
    resident_blocks: usize,
    /// They start at zero.
    pub counts: Buffer<u64>,
}

impl<'a> Counter<'a> {
    pub fn new(gpu: &'a Gpu, key_size: usize, digit: Digit) -> Result<Self> {
        let slice_len = digit.values().min(1 << (gpu.info.shared_bytes / 4).ilog2());
        let copies = (COPIED_COUNTERS / slice_len).clamp(1, 32);
        let kernel = gpu.kernel(&KERNELS, &format!("histogram_{key_size}"))?.with_shared(4 * slice_len * copies)?;
        let layout = Layout {
            shift: digit.shift(),
            mask: digit.values() as u32 - 1,
            copy_bits: copies.ilog2(),
            slices: (digit.values() / slice_len) as u32,
            slice_len: slice_len as u32,
        };
        let (resident_blocks, counts) = (kernel.resident_blocks(THREADS)?, gpu.zeros(digit.values())?);
        Ok(Self { kernel, layout, key_size, resident_blocks, counts })
    }

    /// Adds these keys to the counts.
    pub fn queue(&self, keys: Span<u8>) -> Result<()> {
        let slices = self.layout.slices as usize;
        keys.chunks(LAUNCH_BYTES).try_for_each(|keys| {
            let blocks = keys.len().div_ceil(STEP_BYTES).min(self.resident_blocks / slices).max(1) * slices;
            let len = keys.len() / self.key_size;
            // SAFETY: there is a count for each value of the digit.
            unsafe { self.kernel.launch(blocks, THREADS, &[&keys, &len, &ByValue(self.layout), &self.counts]) }
        })
    }
}

pub fn histogram(gpu: &Gpu, keys: &[u8], key_size: usize, digit: Digit, part_bytes: usize) -> Result<Vec<u64>> {
    let (counter, mut feed) = (Counter::new(gpu, key_size, digit)?, gpu.feed(keys, part_bytes)?);
    while let Some(part) = feed.next_part()? {
        counter.queue(part)?;
    }
    gpu.download(counter.counts.span())
}
