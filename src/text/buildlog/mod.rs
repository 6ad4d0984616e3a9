//! Explains an autoconf build from its config.log, or from what `configure` and `make` printed.
//!
//! [`log`] reads the lines once, into what [`configure`] and [`make`] did. Compilers' messages become
//! [`symptom`]s. [`blame`] picks the check that configure's error is about, and [`cause`] and [`advice`] put it
//! in words. Only [`known`] knows particular packages, and it never decides which check failed.

mod advice;
mod blame;
mod cause;
mod check;
mod configure;
mod diff;
mod features;
mod known;
mod line;
mod log;
mod make;
mod symptom;
#[cfg(test)]
mod tests;

use serde::Serialize;

use super::log::{groups, regex};
use cause::Diagnosis;
pub use diff::{Difference, differences};
use features::Feature;

pub use log::Log;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Succeeded,
    Failed,
    Unknown,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::Succeeded => "succeeded",
            Self::Failed => "failed",
            Self::Unknown => "unknown",
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Explanation {
    pub package: Option<String>,
    pub version: Option<String>,
    pub configure_line: Option<String>,
    pub compiler: Option<String>,
    pub outcome: Outcome,
    /// What the outcome is about. None if the log shows neither configure nor make.
    pub stage: Option<&'static str>,
    #[serde(flatten)]
    pub diagnosis: Diagnosis,
    pub features: Vec<Feature>,
    pub notes: Vec<String>,
}

impl Log {
    pub fn explain(&self) -> Explanation {
        let (configure, make) = (&self.configure, &self.make);
        let mut notes = Vec::new();
        // What make says after configure failed is only a consequence.
        let (stage, outcome, diagnosis) = if configure.failed() {
            (Some("configure"), Outcome::Failed, cause::of_configure(self, &mut notes))
        } else if let Some(failure) = make.failure() {
            (Some("make"), Outcome::Failed, cause::of_make(self, &failure, &mut notes))
        } else {
            let (stage, doubt) = match (make.started, configure.started) {
                (true, _) => (Some("make"), make.doubt()),
                (false, true) => (Some("configure"), configure.doubt()),
                (false, false) => (None, Some("Nothing in it comes from configure or make.")),
            };
            notes.extend(doubt.map(str::to_owned));
            if make.started && doubt.is_none() {
                notes.push("make prints no verdict: this one holds if the log has its stderr too.".into());
            }
            (stage, if doubt.is_none() { Outcome::Succeeded } else { Outcome::Unknown }, Diagnosis::default())
        };
        let features = features::of(self);
        notes.extend(features::remarks(self, &features));
        Explanation {
            package: self.package().map(str::to_owned),
            version: self.version().map(str::to_owned),
            configure_line: configure.command.clone(),
            compiler: configure.compiler.clone(),
            outcome,
            stage,
            diagnosis,
            features,
            notes,
        }
    }
}
