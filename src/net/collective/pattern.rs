//! What each rank puts into a collective, and what must come out. Either costs the same for any number of ranks.
//!
//! For a sum, rank r gives level(r + 1) − level(r), where levels are small random whole numbers. Any partial sum is
//! then exact, and the whole is level(n) − level(0). Other collectives move random bits.

use super::{Call, Dtype, Operation};
use crate::data::random::bits;
use crate::device::vectorised;

/// An output is filled with this first. In no type is it a sum that can come up.
pub const POISON: u8 = 0x7f;

/// Levels take at least this many values.
const FEWEST_LEVELS: usize = 8;

#[derive(Clone, Copy)]
pub struct Pattern {
    pub call: Call,
    pub seed: u64,
}

impl Pattern {
    /// Writes the bytes of `rank`'s input from `offset` on, which like their number is a multiple of an element.
    pub fn input(&self, rank: usize, offset: usize, bytes: &mut [u8]) {
        if self.call.operation.sums() {
            return self.differences(rank, offset, bytes);
        }
        let key = self.key(rank);
        match self.call.dtype {
            Dtype::F32 | Dtype::I32 => fill(bytes, offset, |at| noise(key, at).to_le_bytes()),
            Dtype::Bf16 => fill(bytes, offset, |at| (noise(key, at) as u16).to_le_bytes()),
        }
    }

    /// The same for its output.
    pub fn output(&self, rank: usize, mut offset: usize, mut bytes: &mut [u8]) {
        let Call { operation, ranks, root, part, .. } = self.call;
        while !bytes.is_empty() {
            let (index, within) = (offset / part, offset % part);
            let piece;
            (piece, bytes) = bytes.split_at_mut(bytes.len().min(part - within));
            match operation {
                Operation::Allreduce => self.sums(within, piece),
                Operation::ReduceScatter => self.sums(rank * part + within, piece),
                Operation::Allgather => self.input(index, within, piece),
                Operation::Alltoall => self.input(index, rank * part + within, piece),
                Operation::Broadcast => self.input(root, within, piece),
                Operation::Sendrecv => self.input((rank + ranks - 1) % ranks, within, piece),
            }
            offset += piece.len();
        }
    }

    /// An element as a person reads it.
    pub fn spell(&self, element: &[u8]) -> String {
        let word = element.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
        match self.call.dtype {
            _ if !self.call.operation.sums() => format!("{word:#x}"),
            Dtype::F32 => format!("{:?}", f32::from_bits(word)),
            Dtype::Bf16 => format!("{:?}", f32::from_bits(word << 16)),
            Dtype::I32 => (word as i32).to_string(),
        }
    }

    fn differences(&self, rank: usize, offset: usize, bytes: &mut [u8]) {
        let Teams { size, count, levels } = self.teams();
        let [below, above] = [rank % size, rank % size + 1].map(|step| self.key(step));
        let (team, turn) = (rank / size, self.turn());
        if count == 1 {
            return self.numbers(offset, bytes, |at| level(above, at, levels) - level(below, at, levels));
        }
        self.numbers(offset, bytes, |at| match (at + turn) % count == team {
            true => level(above, at, levels) - level(below, at, levels),
            false => 0,
        });
    }

    fn sums(&self, offset: usize, bytes: &mut [u8]) {
        let Teams { size, count, levels } = self.teams();
        let [bottom, top, last_top] = [0, size, self.call.ranks - (count - 1) * size].map(|step| self.key(step));
        let turn = self.turn();
        if count == 1 {
            return self.numbers(offset, bytes, |at| level(top, at, levels) - level(bottom, at, levels));
        }
        self.numbers(offset, bytes, |at| {
            let top = if (at + turn) % count == count - 1 { last_top } else { top };
            level(top, at, levels) - level(bottom, at, levels)
        });
    }

    fn teams(&self) -> Teams {
        // Every whole number up to this has a value of the type.
        let exact: usize = match self.call.dtype {
            Dtype::F32 => 1 << 24,
            Dtype::I32 => 1 << 30,
            Dtype::Bf16 => 1 << 8,
        };
        let size = self.call.ranks.min(exact / FEWEST_LEVELS);
        Teams { size, count: self.call.ranks.div_ceil(size), levels: 1 << (exact / size).ilog2() }
    }

    fn turn(&self) -> usize {
        self.seed as u32 as usize
    }

    fn key(&self, index: usize) -> u64 {
        bits(self.seed, index as u64)
    }

    #[inline(always)]
    fn numbers(&self, offset: usize, bytes: &mut [u8], number: impl Fn(usize) -> i32) {
        match self.call.dtype {
            Dtype::F32 => fill(bytes, offset, |at| (number(at) as f32).to_le_bytes()),
            Dtype::I32 => fill(bytes, offset, |at| number(at).to_le_bytes()),
            Dtype::Bf16 => fill(bytes, offset, |at| (((number(at) as f32).to_bits() >> 16) as u16).to_le_bytes()),
        }
    }
}

/// Where a type is too narrow for all the ranks, teams of them take turns by element, and the others give 0.
struct Teams {
    size: usize,
    count: usize,
    /// A power of two.
    levels: u32,
}

#[inline(always)]
fn fill<const BYTES: usize>(bytes: &mut [u8], offset: usize, element: impl Fn(usize) -> [u8; BYTES]) {
    let (elements, first) = (bytes.as_chunks_mut().0, offset / BYTES);
    vectorised(
        #[inline(always)]
        || elements.iter_mut().enumerate().for_each(|(index, bytes)| *bytes = element(first + index)),
    );
}

#[inline(always)]
fn level(key: u64, at: usize, levels: u32) -> i32 {
    (noise(key, at) & (levels - 1)) as i32
}

/// In 32-bit steps, which vectors do eight or sixteen at a time.
#[inline(always)]
fn noise(key: u64, at: usize) -> u32 {
    let x = (at as u32).wrapping_add(key as u32).wrapping_mul(0x9E37_79B1);
    let x = (x ^ (x >> 15) ^ ((key ^ at as u64) >> 32) as u32).wrapping_mul(0x85EB_CA6B);
    x ^ (x >> 16)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbers(dtype: Dtype, bytes: &[u8]) -> Vec<f64> {
        let number = |element: &[u8]| match (dtype, element) {
            (Dtype::F32, &[a, b, c, d]) => f32::from_le_bytes([a, b, c, d]).into(),
            (Dtype::I32, &[a, b, c, d]) => i32::from_le_bytes([a, b, c, d]).into(),
            _ => f32::from_le_bytes([0, 0, element[0], element[1]]).into(),
        };
        bytes.chunks(dtype.bytes()).map(number).collect()
    }

    fn inputs(pattern: &Pattern) -> Vec<Vec<u8>> {
        let input = |rank| {
            let mut bytes = vec![0; pattern.call.input_bytes()];
            pattern.input(rank, 0, &mut bytes);
            bytes
        };
        (0..pattern.call.ranks).map(input).collect()
    }

    /// Asks for it in two pieces.
    fn output(pattern: &Pattern, rank: usize) -> Vec<u8> {
        let mut bytes = vec![0; pattern.call.output_bytes()];
        let (head, tail) = bytes.split_at_mut(12);
        pattern.output(rank, 0, head);
        pattern.output(rank, 12, tail);
        bytes
    }

    #[test]
    fn sums_are_exact_in_any_order_and_every_rank_counts() {
        for (&dtype, exact) in Dtype::ALL.iter().zip([1 << 24, i32::MAX, 256]) {
            for ranks in [1, 2, 3, 32, 33, 100, 1000] {
                let call = Call { operation: Operation::Allreduce, dtype, ranks, root: 0, part: 1024 };
                let pattern = Pattern { call, seed: ranks as u64 };
                let inputs: Vec<_> = inputs(&pattern).iter().map(|bytes| numbers(dtype, bytes)).collect();
                for (at, &sum) in numbers(dtype, &output(&pattern, 0)).iter().enumerate() {
                    assert_eq!(inputs.iter().map(|input| input[at]).sum::<f64>(), sum);
                    assert!(inputs.iter().map(|input| input[at].abs()).sum::<f64>() <= exact.into());
                }
                assert!(inputs.iter().all(|input| input.iter().any(|&number| number != 0.0)));
                assert!(inputs.windows(2).all(|pair| pair[0] != pair[1]));
                assert_ne!(output(&pattern, 0), output(&Pattern { seed: 0, ..pattern }, 0));
            }
        }
    }

    #[test]
    fn each_output_is_what_the_collective_makes_of_the_inputs() {
        for &operation in Operation::ALL {
            let pattern = Pattern { call: Call { operation, dtype: Dtype::I32, ranks: 3, root: 2, part: 20 }, seed: 5 };
            let inputs = inputs(&pattern);
            for rank in 0..3 {
                let own_part = |input: &Vec<u8>| input[20 * rank..][..20].to_vec();
                let sum = |parts: Vec<Vec<u8>>| {
                    let total = |at: usize| parts.iter().map(|part| numbers(Dtype::I32, part)[at] as i32).sum::<i32>();
                    (0..5).flat_map(|at| total(at).to_le_bytes()).collect()
                };
                let expected = match operation {
                    Operation::Allreduce => sum(inputs.clone()),
                    Operation::ReduceScatter => sum(inputs.iter().map(own_part).collect()),
                    Operation::Allgather => inputs.concat(),
                    Operation::Alltoall => inputs.iter().flat_map(own_part).collect(),
                    Operation::Broadcast => inputs[2].clone(),
                    Operation::Sendrecv => inputs[[2, 0, 1][rank]].clone(),
                };
                assert_eq!(output(&pattern, rank), expected, "{operation}");
            }
        }
    }
}
