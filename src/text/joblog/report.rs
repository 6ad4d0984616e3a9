//! The reports in which torchrun, Open MPI and Hydra take several lines to say how a process ended.

use std::collections::HashMap;

use super::prefix::{Line, Who, host_name, number, number_after};

/// The keys are those who print the reports.
#[derive(Default)]
pub struct Reports {
    /// What has been said so far of a process whose status is still to come.
    named: HashMap<Who, Who>,
    /// The process whose status came last.
    ended: HashMap<Who, Who>,
}

impl Reports {
    /// Takes a line that names a report's process, or that says nothing of its end.
    pub fn take(&mut self, line: &Line) -> bool {
        let text = line.body.trim_start_matches([' ', '=']);
        let named = if let Some(name) = text.strip_prefix("host      : ") {
            Who { host: host_name(name.trim()), ..Who::default() }
        } else if let Some((rank, rest)) = text.strip_prefix("rank      : ").and_then(number) {
            let earlier = self.named.remove(&line.who).unwrap_or_default();
            Who { rank: Some(rank), local: number_after(rest, "local_rank:"), ..earlier }
        } else if let Some(name) = text.strip_prefix("Process name: [") {
            Who { rank: number_after(name, "],").or_else(|| number_after(name, ",")), ..Who::default() }
        } else if let Some((process, name)) = text.split_once(" RUNNING AT ").filter(|_| line.body.starts_with('=')) {
            Who {
                rank: number_after(process, "RANK"),
                pid: number_after(process, "PID"),
                host: host_name(name.trim()),
                ..Who::default()
            }
        } else {
            return text.starts_with("traceback : ") || text.starts_with("error_file: ");
        };
        self.named.insert(line.who.clone(), named);
        true
    }

    /// The process whose status `line` gives. `who` is what the line itself tells of it.
    pub fn ended(&mut self, line: &Line, who: &Who) -> Who {
        let who = self.named.remove(&line.who).unwrap_or_default().or(who);
        // Hydra gives the signal on a later line.
        if line.body.contains("EXIT CODE") {
            self.named.insert(line.who.clone(), who.clone());
        }
        self.ended.insert(line.who.clone(), who.clone());
        who
    }

    /// The process whose traceback `line` repeats.
    pub fn subject(&self, line: &Line) -> Who {
        self.ended.get(&line.who).unwrap_or(&line.who).clone()
    }
}

/// Whether Open MPI has broken its sentence on a rank here. Where it does depends on the lengths of the names.
pub fn is_wrapped(body: &str) -> bool {
    ["noticed that process rank", "has exited due to process rank"].iter().any(|words| body.contains(words))
        && !body.ends_with(").")
}
