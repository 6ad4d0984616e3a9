//! Host memory, with every thread at work.

use super::measured;
use super::pattern::{Pattern, WORD};
use crate::device::{copy_in_parallel, cpu};
use crate::error::{Context, Result};
use crate::process::{require_memory, threads};
use crate::report::Measurement;
use crate::timing::{Sampler, Stats};

/// Reads, writes and copies `words`.
pub fn measure(words: usize, sampler: &Sampler) -> Result<Vec<Measurement>> {
    require_memory(2 * words as u128 * WORD as u128, "measuring host memory")?;
    let (mut from, mut to, pattern) = (vec![0; words], vec![0; words], Pattern::fresh());
    let write = sampler.wall(|| {
        pattern.write(&mut from);
        Ok(())
    })?;
    let read = sampler.wall(|| pattern.check(&from)).context("reading host memory")?;
    let copy = sampler.wall(|| {
        copy_in_parallel(&mut to, &from);
        Ok(())
    })?;
    pattern.check(&to).context("copying host memory")?;
    Ok(vec![row("host-read", words, 1, read), row("host-write", words, 1, write), row("host-copy", words, 2, copy)])
}

fn row(name: &str, words: usize, passes: usize, stats: Stats) -> Measurement {
    measured(name, words, passes, &cpu(), stats).param("threads", threads())
}
