//! One untimed call, of which every rank checks every element.

use std::ops::Range;

use super::memory::Side;
use super::pattern::{POISON, Pattern};
use super::{Call, Carrier};
use crate::error::{Error, Result};
use crate::net::group::{Agreement, STRIDE};

/// Bytes are made and compared in blocks that fit a cache.
const BLOCK: usize = 512 << 10;

pub fn verify(carrier: &mut dyn Carrier, call: &Call, seed: u64) -> Result<()> {
    let (pattern, rank) = (Pattern { call: *call, seed }, carrier.group().rank());
    let mut expected = vec![0; BLOCK.min(call.size())];
    in_blocks(carrier, call.input_bytes(), |carrier, block| {
        let bytes = &mut expected[..block.len()];
        pattern.input(rank, block.start, bytes);
        carrier.memory().write(Side::Input, block.start, bytes)
    })?;
    in_blocks(carrier, call.output_bytes(), |carrier, block| carrier.memory().fill(Side::Output, block, POISON))?;

    carrier.run(call)?;

    let mut found = vec![0; expected.len()];
    let (side, mut verdict) = (carrier.side_of_result(call, rank), Ok(()));
    in_blocks(carrier, call.output_bytes(), |carrier, block| {
        let (expected, found) = (&mut expected[..block.len()], &mut found[..block.len()]);
        pattern.output(rank, block.start, expected);
        carrier.memory().read(side, block.start, found)?;
        if verdict.is_ok() && found != expected {
            verdict = Err(wrong(&pattern, block.start, found, expected));
        }
        Ok(())
    })?;
    carrier.group().agree(verdict)
}

fn in_blocks(
    carrier: &mut dyn Carrier,
    length: usize,
    mut work: impl FnMut(&mut dyn Carrier, Range<usize>) -> Result<()>,
) -> Result<()> {
    for start in (0..length).step_by(BLOCK) {
        if start > 0 && start.is_multiple_of(STRIDE) {
            carrier.group().barrier()?;
        }
        work(carrier, start..length.min(start + BLOCK))?;
    }
    Ok(())
}

fn wrong(pattern: &Pattern, start: usize, found: &[u8], expected: &[u8]) -> Error {
    let (call, width) = (&pattern.call, pattern.call.dtype.bytes());
    let at = found.iter().zip(expected).take_while(|(found, expected)| found == expected).count() / width * width;
    let [found, expected] = [found, expected].map(|bytes| &bytes[at..at + width]);
    let found = if found.iter().all(|&byte| byte == POISON) { "nothing".to_owned() } else { pattern.spell(found) };
    Error::no(format!(
        "{} of {} bytes gave a wrong result at byte offset {} (element {}): {found} in place of {}",
        call.operation.phrase(),
        call.size(),
        start + at,
        (start + at) / width,
        pattern.spell(expected)
    ))
}
