//! Verifying a broadcast.

use super::Broadcaster;
use crate::data::random::bits;
use crate::error::{Error, Result};
use crate::net::group::{Agreement, STRIDE};

/// Broadcasts the bytes of `seed` to ranks that hold their complement, so that no byte is right by luck.
pub fn verify(ranks: &mut dyn Broadcaster, size: usize, seed: u64) -> Result<()> {
    let strides = || (0..size).step_by(STRIDE).map(|start| start..size.min(start + STRIDE));
    let flip = if ranks.is_root() { 0 } else { u64::MAX };
    for stride in strides() {
        fill(&mut ranks.message(size)[stride.clone()], seed, stride.start, flip);
        ranks.group().barrier()?;
    }
    ranks.broadcast(size)?;
    let mut wrong = None;
    for stride in strides() {
        wrong = wrong.or_else(|| first_wrong(&ranks.message(size)[stride.clone()], seed, stride.start));
        ranks.group().barrier()?;
    }
    ranks.group().agree(wrong.map_or(Ok(()), |offset| {
        Err(Error::no(format!("a broadcast of {size} bytes delivered a wrong byte at offset {offset}")))
    }))
}

/// Writes the part of a pattern that begins at `offset`, a multiple of 8.
fn fill(bytes: &mut [u8], seed: u64, offset: usize, flip: u64) {
    let word = |index: usize| (bits(seed, (offset / 8 + index) as u64) ^ flip).to_le_bytes();
    let (words, tail) = bytes.as_chunks_mut();
    words.iter_mut().enumerate().for_each(|(index, bytes)| *bytes = word(index));
    tail.copy_from_slice(&word(words.len())[..tail.len()]);
}

fn first_wrong(bytes: &[u8], seed: u64, offset: usize) -> Option<usize> {
    let mut expected = [0; 4096];
    bytes.chunks(expected.len()).zip((offset..).step_by(expected.len())).find_map(|(block, offset)| {
        let expected = &mut expected[..block.len()];
        fill(expected, seed, offset, 0);
        (block != expected).then(|| offset + block.iter().zip(expected).take_while(|(a, b)| a == b).count())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pattern_does_not_depend_on_how_it_is_cut() {
        let mut whole = vec![0; 10_003];
        fill(&mut whole, 7, 0, 0);
        assert_eq!(first_wrong(&whole[4104..], 7, 4104), None);
        assert!(first_wrong(&whole, 8, 0).is_some_and(|offset| offset < 8));
        for offset in [0, 4095, 4096, 10_002] {
            whole[offset] ^= 1;
            assert_eq!(first_wrong(&whole, 7, 0), Some(offset));
            whole[offset] ^= 1;
        }
    }
}
