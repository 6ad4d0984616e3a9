//! The flags that choose a device and describe a benchmark.

use super::values;
use crate::device::Choice;
use crate::timing::Sampler;

#[derive(clap::Args)]
pub struct DeviceArgs {
    /// Where to run: auto, cpu, gpu or gpu:N. gpu never falls back to the CPU
    #[arg(long, default_value = "auto")]
    pub device: Choice,
}

#[derive(clap::Args)]
pub struct SamplerArgs {
    /// Take exactly this many samples [default: until the spread settles, or for a second]
    #[arg(long, value_name = "N", help_heading = HEADING, value_parser = values::count_in(1..=1_000_000))]
    trials: Option<usize>,
}

impl SamplerArgs {
    pub fn sampler(&self) -> Sampler {
        Sampler::new(self.trials)
    }
}

/// A command's inputs declare `conflicts_with = "n"`.
#[derive(clap::Args)]
pub struct BenchArgs {
    /// Benchmark seeded data of this size; a list such as 1M,16M sweeps
    #[arg(long, value_name = "COUNT", help_heading = HEADING, value_delimiter = ',', value_parser = values::count)]
    n: Vec<usize>,

    /// The seed of the benchmark's data
    #[arg(long, value_name = "N", help_heading = HEADING, default_value_t = 0)]
    pub seed: u64,

    #[command(flatten)]
    sampler: SamplerArgs,
}

impl BenchArgs {
    /// The sizes of `--n`, or else `default`.
    pub fn sizes(&self, default: usize) -> Vec<usize> {
        if self.n.is_empty() { vec![default] } else { self.n.clone() }
    }

    pub fn sampler(&self) -> Sampler {
        self.sampler.sampler()
    }
}

pub const HEADING: &str = "Benchmark";
