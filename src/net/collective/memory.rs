//! A rank's input and output, where they are its own.

use std::ops::Range;

use super::Call;
use crate::device::{Buffer, Gpu, Span};
use crate::error::Result;
use crate::net::mpi::Pages;
use crate::process::require_memory;

#[derive(Clone, Copy)]
pub enum Side {
    Input,
    Output,
}

pub trait Memory {
    fn write(&mut self, side: Side, offset: usize, bytes: &[u8]) -> Result<()>;

    fn read(&mut self, side: Side, offset: usize, bytes: &mut [u8]) -> Result<()>;

    /// Sets every byte of `range`.
    fn fill(&mut self, side: Side, range: Range<usize>, byte: u8) -> Result<()> {
        self.write(side, range.start, &vec![byte; range.len()])
    }

    /// For a library that takes either kind of memory.
    fn address(&mut self, side: Side) -> *mut u8;
}

/// Refuses a call whose buffers do not fit, for `neighbours` ranks on this host.
pub fn require_host_memory(largest: &Call, neighbours: usize) -> Result<()> {
    let each = largest.input_bytes() as u128 + largest.output_bytes() as u128;
    let (phrase, size) = (largest.operation.phrase(), largest.size());
    require_memory(
        each * neighbours as u128,
        format_args!("{phrase} of {size} bytes among {neighbours} ranks on one host"),
    )
}

pub struct OnHost {
    pages: [Pages; 2],
    lengths: [usize; 2],
}

impl OnHost {
    pub fn new(largest: &Call, neighbours: usize) -> Result<Self> {
        require_host_memory(largest, neighbours)?;
        Ok(Self { pages: Default::default(), lengths: [largest.input_bytes(), largest.output_bytes()] })
    }

    fn bytes(&mut self, side: Side) -> &mut [u8] {
        self.pages[side as usize].first(self.lengths[side as usize])
    }
}

impl Memory for OnHost {
    fn write(&mut self, side: Side, offset: usize, bytes: &[u8]) -> Result<()> {
        self.bytes(side)[offset..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }

    fn read(&mut self, side: Side, offset: usize, bytes: &mut [u8]) -> Result<()> {
        bytes.copy_from_slice(&self.bytes(side)[offset..][..bytes.len()]);
        Ok(())
    }

    fn address(&mut self, side: Side) -> *mut u8 {
        self.bytes(side).as_mut_ptr()
    }
}

pub struct OnGpu<'a> {
    gpu: &'a Gpu,
    buffers: [Buffer<u8>; 2],
}

impl<'a> OnGpu<'a> {
    pub fn new(gpu: &'a Gpu, largest: &Call) -> Result<Self> {
        let (input, output) = (largest.input_bytes(), largest.output_bytes());
        let what = format_args!("{} of {} bytes", largest.operation.phrase(), largest.size());
        gpu.require_memory(input as u128 + output as u128, what).map_err(|error| error.hint("lower --sizes"))?;
        let buffers = [gpu.zeros(input)?, gpu.zeros(output)?];
        gpu.stream.synchronize()?;
        Ok(Self { gpu, buffers })
    }

    pub fn span(&self, side: Side) -> Span<'_, u8> {
        self.buffers[side as usize].span()
    }
}

impl Memory for OnGpu<'_> {
    fn write(&mut self, side: Side, offset: usize, bytes: &[u8]) -> Result<()> {
        // SAFETY: the copy is waited for while `bytes` is still borrowed.
        unsafe { self.gpu.stream.send(self.span(side).slice(offset..offset + bytes.len()), bytes) }?;
        self.gpu.stream.synchronize()
    }

    fn read(&mut self, side: Side, offset: usize, bytes: &mut [u8]) -> Result<()> {
        let from = self.span(side).slice(offset..offset + bytes.len());
        // SAFETY: the copy is waited for while `bytes` is still borrowed.
        unsafe { self.gpu.stream.receive(bytes, from) }?;
        self.gpu.stream.synchronize()
    }

    fn fill(&mut self, side: Side, range: Range<usize>, byte: u8) -> Result<()> {
        self.gpu.stream.fill(self.span(side).slice(range), byte)?;
        self.gpu.stream.synchronize()
    }

    fn address(&mut self, side: Side) -> *mut u8 {
        self.span(side).address() as *mut u8
    }
}
