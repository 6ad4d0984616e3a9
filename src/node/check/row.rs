//! What a probe finds, and the verdict on all of it.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::facts::Facts;
use super::state::Counters;
use crate::error::Status;
use crate::report::Measurement;

/// From best to worst, once something has run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Grade {
    Skip,
    Pass,
    Warn,
    Fail,
}

impl Display for Grade {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub status: Grade,
    pub figure: Option<f64>,
    pub unit: Option<String>,
    /// What the figure must be to pass, such as `>= 2200`.
    pub expected: Option<String>,
    pub reason: String,
    /// What the figure is the sum of.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub parts: BTreeMap<String, f64>,

    // The verdict takes the rest out, so no report's row has them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub measurements: Vec<Measurement>,
    /// How its measurements are held against those of the node's other GPUs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub among_siblings: Option<Limits>,
    /// For `--state`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub counters: Counters,
}

/// The shares of a reference speed below which a probe warns, and fails.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Limits(pub f64, pub f64);

impl Limits {
    pub fn grade(self, share: f64) -> Grade {
        match self {
            Self(_, fail) if share < fail => Grade::Fail,
            Self(warn, _) if share < warn => Grade::Warn,
            _ => Grade::Pass,
        }
    }
}

impl Grade {
    pub fn because(self, reason: impl Display) -> Finding {
        let reason = reason.to_string().split_whitespace().collect::<Vec<_>>().join(" ");
        Finding {
            status: self,
            figure: None,
            unit: None,
            expected: None,
            reason,
            parts: BTreeMap::new(),
            measurements: Vec::new(),
            among_siblings: None,
            counters: Counters::new(),
        }
    }
}

impl Finding {
    /// The worst grade with all the reasons, the worst first. None of none.
    pub fn joined(mut findings: Vec<Self>) -> Option<Self> {
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.status));
        let reasons: Vec<&str> = findings.iter().map(|finding| finding.reason.as_str()).collect();
        Some(findings.first()?.status.because(reasons.join("; ")))
    }

    pub fn figure(self, figure: f64, unit: &str) -> Self {
        Self { figure: Some(figure), unit: Some(unit.to_owned()), ..self }
    }

    pub fn expecting(self, expected: Option<impl Display>) -> Self {
        Self { expected: expected.map(|expected| expected.to_string()), ..self }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Row {
    pub name: &'static str,
    /// `gpu:N`, or the PCI address of a GPU that CUDA does not number.
    pub device: Option<String>,
    pub device_id: Option<String>,
    #[serde(flatten)]
    pub finding: Finding,
}

impl Row {
    pub fn of_node(name: &'static str, finding: Finding) -> Self {
        Self { name, device: None, device_id: None, finding }
    }

    fn title(&self) -> String {
        self.device.as_ref().map_or_else(|| self.name.to_string(), |device| format!("{device} {}", self.name))
    }
}

/// The `result` of the report.
#[derive(Serialize)]
pub struct Verdict {
    /// That of the worst row.
    pub status: Grade,
    /// One line, fit for a drain message.
    pub reason: String,
    pub checks: Vec<Row>,
    pub facts: Facts,
    #[serde(skip)]
    pub counters: Counters,
    #[serde(skip)]
    pub measurements: Vec<Measurement>,
}

/// In characters. `sinfo -R` and its like show a line at most.
const LONGEST_REASON: usize = 200;

impl Verdict {
    /// `untested` says why no GPU was put to work, if that is so.
    pub fn of(mut checks: Vec<Row>, untested: Option<&str>, facts: Facts) -> Self {
        let (mut measurements, mut counters) = (Vec::new(), Counters::new());
        for Row { finding, .. } in &mut checks {
            measurements.append(&mut finding.measurements);
            counters.append(&mut finding.counters);
            finding.among_siblings = None;
        }
        let status = checks.iter().map(|row| row.finding.status).max().unwrap_or(Grade::Skip);
        let reason = match status {
            Grade::Fail => first_of(&checks, status, "FAIL: ", Some("failed")),
            Grade::Skip => first_of(&checks, status, "SKIP: nothing was checked; ", None),
            Grade::Pass | Grade::Warn => {
                let count = |grade| checks.iter().filter(|row| row.finding.status == grade).count();
                let [passed, warned, skipped] = [Grade::Pass, Grade::Warn, Grade::Skip].map(count);
                let note = untested.map(|reason| format!("; no GPU was tested: {reason}")).unwrap_or_default();
                shortened(&format!("PASS: {passed} passed, {warned} warned, {skipped} skipped{note}"), "")
            }
        };
        Self { status, reason, checks, facts, counters, measurements }
    }

    /// The one line for a monitor: the reason, or the first warning where there is nothing worse.
    pub fn brief(&self) -> String {
        match self.status {
            Grade::Warn => first_of(&self.checks, Grade::Warn, "WARN: ", Some("warned")),
            _ => self.reason.clone(),
        }
    }

    pub fn exit_status(&self) -> Status {
        match self.status {
            Grade::Skip => Status::Unavailable,
            Grade::Pass | Grade::Warn => Status::Yes,
            Grade::Fail => Status::No,
        }
    }
}

/// Names the first row of a grade, and counts the others if there is a `verb` for what they did.
fn first_of(checks: &[Row], grade: Grade, start: &str, verb: Option<&str>) -> String {
    let mut rows = checks.iter().filter(|row| row.finding.status == grade);
    let first = rows.next().map(|row| format!("{}: {}", row.title(), row.finding.reason)).unwrap_or_default();
    let end = match (rows.count(), verb) {
        (more @ 1.., Some(verb)) => format!(" (and {more} more {verb})"),
        _ => String::new(),
    };
    shortened(&format!("{start}{first}"), &end)
}

fn shortened(text: &str, end: &str) -> String {
    text.chars().take(LONGEST_REASON - end.len()).chain(end.chars()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_drain_message_is_one_short_line_that_counts_the_other_failures() {
        let fail = |probe| Row::of_node(probe, Grade::Fail.because("é\n".repeat(300)));
        let verdict = Verdict::of(vec![fail("mpi"), fail("ucx")], None, Facts::new());
        assert!(verdict.reason.starts_with("FAIL: mpi: é é") && verdict.reason.ends_with(" (and 1 more failed)"));
        assert_eq!(verdict.reason.chars().count(), LONGEST_REASON);
    }
}
