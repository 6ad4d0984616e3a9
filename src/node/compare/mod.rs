//! Saved reports set side by side: two against each other, or a fleet's against their median.

mod figure;
mod fleet;
mod load;
mod pair;
mod verdict;

pub use fleet::{Fleet, Outlier};
pub use load::{Reports, Run, Sample, Subject};
pub use pair::Pair;
pub use verdict::Verdict;

use serde::Serialize;

use crate::error::Error;
use crate::report::SavedCheck;

#[derive(Serialize)]
pub struct Failure<'a> {
    #[serde(flatten)]
    pub run: &'a Run,
    #[serde(flatten)]
    pub check: &'a SavedCheck,
}

fn failures(runs: &[Run]) -> Vec<Failure<'_>> {
    runs.iter().flat_map(|run| run.failed.iter().map(move |check| Failure { run, check })).collect()
}

fn nothing_in_common(message: String) -> Error {
    Error::new(message).hint("compare reports of one command, run with the same sizes and options")
}
