//! The hosts of a Slurm step, and which ranks run on each.

use std::env;

use crate::error::{Context, Result, bail};
use crate::hostlist;

pub struct Step {
    pub hosts: Vec<String>,
    /// How many ranks each host has; empty if Slurm does not say.
    tasks: Vec<usize>,
}

impl Step {
    pub fn from_environment(ranks: usize) -> Result<Self> {
        let hosts = hostlist::expand(&env::var("SLURM_STEP_NODELIST").unwrap_or_default());
        let hosts = hosts.context("cannot read SLURM_STEP_NODELIST")?;
        if hosts.is_empty() {
            bail!("SLURM_STEP_NODELIST names no host"; "name a meeting place with --rendezvous HOST:PORT");
        }
        let tasks = env::var("SLURM_STEP_TASKS_PER_NODE").ok().and_then(|text| tasks_per_node(&text, hosts.len()));
        Ok(Self { hosts, tasks: tasks.filter(|tasks| tasks.iter().sum::<usize>() == ranks).unwrap_or_default() })
    }

    /// The host of each rank under the block distribution and under the cyclic one, the likelier first.
    pub fn placements(&self) -> Vec<Vec<String>> {
        let counted = || self.hosts.iter().zip(self.tasks.iter().copied());
        let block = counted().flat_map(|(host, tasks)| vec![host.clone(); tasks]).collect();
        let laps = 0..self.tasks.iter().copied().max().unwrap_or(0);
        let lap = |lap| counted().filter(move |&(_, tasks)| lap < tasks).map(|(host, _)| host.clone());
        let cyclic = laps.flat_map(lap).collect();
        let is_cyclic = env::var("SLURM_DISTRIBUTION").is_ok_and(|name| name.starts_with("cyclic"));
        if is_cyclic { vec![cyclic, block] } else { vec![block, cyclic] }
    }
}

/// Reads `2(x3),1`.
fn tasks_per_node(text: &str, hosts: usize) -> Option<Vec<usize>> {
    let mut tasks = Vec::new();
    for run in text.split(',') {
        let (count, repeats) = run.strip_suffix(')').and_then(|run| run.split_once("(x")).unwrap_or((run, "1"));
        let repeats = repeats.parse().ok().filter(|&repeats: &usize| repeats <= hosts)?;
        tasks.extend(std::iter::repeat_n(usize::from(count.parse::<u16>().ok()?), repeats));
    }
    (tasks.len() == hosts).then_some(tasks)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_fill_hosts_in_blocks_or_in_laps() {
        let step =
            Step { hosts: ["a", "b", "c"].map(String::from).into(), tasks: tasks_per_node("2(x2),1", 3).unwrap() };
        assert_eq!(step.placements().iter().map(|hosts| hosts.concat()).collect::<Vec<_>>(), ["aabbc", "abcab"]);
        assert!(["", "2(x9)", "1,1", "x"].iter().all(|text| tasks_per_node(text, 3).is_none()));
    }
}
