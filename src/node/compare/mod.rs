//! Saved reports set side by side: two against each other, or a fleet's against their median.

mod aspect;
mod attendance;
mod charge;
mod contents;
mod figure;
mod fleet;
mod load;
mod pair;
mod scatter;
#[cfg(test)]
mod tests;
mod verdict;

pub use aspect::Difference;
pub use fleet::{Fleet, Outlier};
pub use load::{Reports, Run, Sample, Subject};
pub use pair::Pair;
pub use verdict::Verdict;

use serde::Serialize;

use crate::error::Error;
use crate::report::SavedCheck;
use contents::Fault;

/// With fewer hosts than this, a median or a majority does not say which is the odd one.
const QUORUM: usize = 3;

#[derive(Serialize)]
pub struct Failure<'a> {
    /// The host at fault; or where `fabric` blames a link or a whole rail, the hosts concerned.
    pub host: String,
    pub file: &'a str,
    #[serde(flatten)]
    pub check: &'a SavedCheck,
    #[serde(skip)]
    hosts: &'a [String],
    #[serde(skip)]
    run: &'a Run,
}

fn failures(runs: &[Run]) -> Vec<Failure<'_>> {
    let faults = runs.iter().flat_map(|run| run.faults.iter().map(move |fault| (run, fault)));
    let failures = faults.map(|(run, Fault { hosts, check })| {
        let host = if hosts.is_empty() { run.who() } else { hosts.join(" → ") };
        Failure { host, file: &run.file, check, hosts, run }
    });
    failures.collect()
}

fn nothing_in_common(message: String) -> Error {
    Error::new(message).hint("compare reports of one command, run with the same sizes and options")
}
