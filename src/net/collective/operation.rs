//! The collectives, with nccl-tests' meanings of a size and of bus bandwidth.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

/// nccl-tests keeps each rank's part to a multiple of this, since GPUs are slow on others.
const ALIGNMENT: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Operation {
    Allreduce,
    Allgather,
    ReduceScatter,
    Alltoall,
    Broadcast,
    Sendrecv,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Dtype {
    F32,
    I32,
    Bf16,
}

impl Operation {
    pub const ALL: &[Self] =
        &[Self::Allreduce, Self::Allgather, Self::ReduceScatter, Self::Alltoall, Self::Broadcast, Self::Sendrecv];

    /// With its article.
    pub fn phrase(self) -> &'static str {
        match self {
            Self::Allreduce => "an allreduce",
            Self::Allgather => "an allgather",
            Self::ReduceScatter => "a reduce-scatter",
            Self::Alltoall => "an alltoall",
            Self::Broadcast => "a broadcast",
            Self::Sendrecv => "a sendrecv",
        }
    }

    pub fn sums(self) -> bool {
        matches!(self, Self::Allreduce | Self::ReduceScatter)
    }

    /// Into how many parts a size is cut.
    pub fn parts(self, ranks: usize) -> usize {
        match self {
            Self::Allgather | Self::ReduceScatter | Self::Alltoall => ranks,
            Self::Allreduce | Self::Broadcast | Self::Sendrecv => 1,
        }
    }

    /// The share of the size that must cross each rank's link.
    pub fn bus_factor(self, ranks: usize) -> f64 {
        let others = (ranks - 1) as f64 / ranks as f64;
        match self {
            Self::Allreduce => 2.0 * others,
            Self::Allgather | Self::ReduceScatter | Self::Alltoall => others,
            Self::Broadcast | Self::Sendrecv => 1.0,
        }
    }
}

impl Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Dtype {
    pub const ALL: &[Self] = &[Self::F32, Self::I32, Self::Bf16];

    pub fn bytes(self) -> usize {
        match self {
            Self::F32 | Self::I32 => 4,
            Self::Bf16 => 2,
        }
    }
}

impl Display for Dtype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// One collective of one size.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub operation: Operation,
    pub dtype: Dtype,
    pub ranks: usize,
    pub root: usize,
    /// The bytes of one part.
    pub part: usize,
}

impl Call {
    /// The same collective, of the largest size up to `size` that can be cut into its parts.
    pub fn of_size(self, size: usize) -> Self {
        let parts = self.operation.parts(self.ranks);
        let part = size / parts;
        let unit = if parts > 1 && part >= ALIGNMENT { ALIGNMENT } else { self.dtype.bytes() };
        Self { part: part / unit * unit, ..self }
    }

    pub fn size(&self) -> usize {
        self.part * self.operation.parts(self.ranks)
    }

    pub fn input_bytes(&self) -> usize {
        if self.operation == Operation::Allgather { self.part } else { self.size() }
    }

    pub fn output_bytes(&self) -> usize {
        if self.operation == Operation::ReduceScatter { self.part } else { self.size() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_is_all_the_parts_rounded_down() {
        let lengths = |operation, size| {
            let call = Call { operation, dtype: Dtype::F32, ranks: 3, root: 0, part: 0 }.of_size(size);
            [call.size(), call.input_bytes(), call.output_bytes()]
        };
        assert_eq!(lengths(Operation::Allreduce, 1003), [1000; 3]);
        assert_eq!(lengths(Operation::Allgather, 1 << 20), [1_048_560, 349_520, 1_048_560]);
        assert_eq!(lengths(Operation::ReduceScatter, 32), [24, 24, 8]);
        assert_eq!(lengths(Operation::Alltoall, 8), [0; 3]);
    }

    #[test]
    fn bus_factors_are_those_of_nccl_tests() {
        let factors: Vec<_> = Operation::ALL.iter().map(|operation| operation.bus_factor(4)).collect();
        assert_eq!(factors, [1.5, 0.75, 0.75, 0.75, 1.0, 1.0]);
    }
}
