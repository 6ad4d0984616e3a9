//! What a probe finds, and the verdict on all of it.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::Probe;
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
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub measurements: Vec<Measurement>,
}

impl Grade {
    pub fn because(self, reason: impl Display) -> Finding {
        let reason = reason.to_string().split_whitespace().collect::<Vec<_>>().join(" ");
        Finding { status: self, figure: None, unit: None, expected: None, reason, measurements: Vec::new() }
    }
}

impl Finding {
    pub fn figure(self, figure: f64, unit: &str) -> Self {
        Self { figure: Some(figure), unit: Some(unit.to_owned()), ..self }
    }

    pub fn expecting(self, expected: Option<impl Display>) -> Self {
        Self { expected: expected.map(|expected| expected.to_string()), ..self }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Row {
    pub name: Probe,
    /// `gpu:N`, or the PCI address of a GPU that CUDA does not number.
    pub device: Option<String>,
    pub device_id: Option<String>,
    #[serde(flatten)]
    pub finding: Finding,
}

impl Row {
    pub fn of_node(name: Probe, finding: Finding) -> Self {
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
    #[serde(skip)]
    pub measurements: Vec<Measurement>,
}

/// In characters. `sinfo -R` and its like show a line at most.
const LONGEST_REASON: usize = 200;

impl Verdict {
    /// `untested` says why no GPU was put to work, if that is so.
    pub fn of(mut checks: Vec<Row>, untested: Option<&str>) -> Self {
        let measurements = checks.iter_mut().flat_map(|row| std::mem::take(&mut row.finding.measurements)).collect();
        let status = checks.iter().map(|row| row.finding.status).max().unwrap_or(Grade::Skip);
        let graded = |grade| checks.iter().filter(move |row| row.finding.status == grade);
        let [passed, warned, skipped] = [Grade::Pass, Grade::Warn, Grade::Skip].map(|grade| graded(grade).count());
        let first = |grade| graded(grade).next().map(|row| format!("{}: {}", row.title(), row.finding.reason));
        let (text, end) = match status {
            Grade::Fail => {
                let more = graded(status).count() - 1;
                let end = if more > 0 { format!(" (and {more} more failed)") } else { String::new() };
                (format!("FAIL: {}", first(status).unwrap_or_default()), end)
            }
            Grade::Skip => (format!("SKIP: nothing was checked; {}", first(status).unwrap_or_default()), String::new()),
            Grade::Pass | Grade::Warn => {
                let note = untested.map(|reason| format!("; no GPU was tested: {reason}")).unwrap_or_default();
                (format!("PASS: {passed} passed, {warned} warned, {skipped} skipped{note}"), String::new())
            }
        };
        let mut reason: String = text.chars().take(LONGEST_REASON - end.len()).collect();
        reason += &end;
        Self { status, reason, checks, measurements }
    }

    pub fn exit_status(&self) -> Status {
        match self.status {
            Grade::Skip => Status::Unavailable,
            Grade::Pass | Grade::Warn => Status::Yes,
            Grade::Fail => Status::No,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_drain_message_is_one_short_line_that_counts_the_other_failures() {
        let fail = |probe| Row::of_node(probe, Grade::Fail.because("é\n".repeat(300)));
        let verdict = Verdict::of(vec![fail(Probe::Mpi), fail(Probe::Ucx)], None);
        assert!(verdict.reason.starts_with("FAIL: mpi: é é") && verdict.reason.ends_with(" (and 1 more failed)"));
        assert_eq!(verdict.reason.chars().count(), LONGEST_REASON);
    }
}
