//! Hosts that sent no report, or only an old one.

use std::collections::HashSet;
use std::net::Ipv4Addr;
use std::time::Duration;

use serde::Serialize;

use super::load::Run;

/// A report is stale if it is older than the middle one by this much, and by this many times the usual difference.
const STALE: Duration = Duration::from_secs(3600);
const STALE_TIMES_USUAL: u32 = 10;

#[derive(Serialize)]
pub struct Stale<'a> {
    #[serde(flatten)]
    pub run: &'a Run,
    pub older_by_s: u64,
}

/// Each command's reports are set beside their own kind. Of two middle times the later is taken.
pub fn stale(runs: &[Run]) -> Vec<Stale<'_>> {
    let dated = runs.iter().filter_map(|run| Some((&run.command, (run.made?, run))));
    let mut found = Vec::new();
    for (_, mut all) in crate::report::plot::grouped(dated) {
        all.sort_by_key(|&(made, _)| made);
        let middle = all[all.len() / 2].0;
        let mut apart: Vec<_> = all.iter().map(|&(made, _)| made.abs_diff(middle)).collect();
        apart.sort_unstable();
        let limit = STALE.max(apart[(apart.len() - 1) / 2].saturating_mul(STALE_TIMES_USUAL));
        let old = all.iter().take_while(|&&(made, _)| middle.saturating_sub(made) > limit);
        found.extend(old.map(|&(made, run)| Stale { run, older_by_s: (middle - made).as_secs() }));
    }
    found
}

/// Those of `expected` that have no report but a stale one.
pub fn absent<'a>(expected: &'a [String], runs: &[Run], stale: &[Stale]) -> Vec<&'a str> {
    let stale: HashSet<_> = stale.iter().map(|stale| std::ptr::from_ref(stale.run)).collect();
    // Having taken part in another host's run does not stand in for a report that the rest have sent themselves.
    let some_are_own = runs.iter().any(|run| run.company.is_empty());
    let counts = |run: &&Run| !stale.contains(&std::ptr::from_ref(*run)) && (run.company.is_empty() || !some_are_own);
    let names = runs.iter().filter(counts).flat_map(|run| run.company.iter().chain([&run.host]));
    let heard: HashSet<&str> = names.map(|name| short(name)).collect();
    let mut listed = HashSet::new();
    expected.iter().map(String::as_str).filter(|name| !heard.contains(short(name)) && listed.insert(*name)).collect()
}

/// The name without its domain, as Slurm usually knows it.
pub fn short(name: &str) -> &str {
    let is_address = name.parse::<Ipv4Addr>().is_ok();
    name.split('.').next().filter(|_| !is_address).unwrap_or(name)
}
