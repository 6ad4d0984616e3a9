//! Explains a build from what its build system printed, or from its config.log.
//!
//! [`log`] reads the lines once, into what [`configure`], [`make`] or Ninja, and the other [`tools`] did. Compilers'
//! messages become [`symptom`]s. [`blame`] picks the check that configure's error is about, and [`cause`], [`advice`]
//! and [`complaint`] put it in words that fit the [`system`]. Only [`known`] knows particular packages, and it never
//! decides which check failed.

mod advice;
mod blame;
mod cause;
mod check;
mod complaint;
mod configure;
mod diff;
mod features;
mod interruption;
mod known;
mod line;
mod log;
mod make;
mod setting;
mod spack;
mod symptom;
mod system;
#[cfg(test)]
mod tests;
mod tools;

use serde::Serialize;

use super::log::{Quote, groups, regex};
use cause::Diagnosis;
pub use diff::{Difference, differences};
use features::Feature;
use interruption::Interruption;
use system::System;
use tools::Complaint;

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
    /// What the outcome is about. None if the log shows no build system.
    pub stage: Option<&'static str>,
    #[serde(flatten)]
    pub diagnosis: Diagnosis,
    pub features: Vec<Feature>,
    pub notes: Vec<String>,
}

impl Log {
    pub fn explain(&self) -> Explanation {
        let mut notes = Vec::new();
        let (stage, outcome, diagnosis) = match self.failure(&mut notes) {
            Some((stage, diagnosis)) => (Some(stage), Outcome::Failed, diagnosis),
            None => {
                let (stage, outcome) = self.end(&mut notes);
                (stage, outcome, Diagnosis::default())
            }
        };
        let features = features::of(self);
        notes.extend(features::remarks(self, &features));
        Explanation {
            package: self.package().map(str::to_owned),
            version: self.version().map(str::to_owned),
            configure_line: self.configure.command.clone(),
            compiler: self.configure.compiler.clone().or_else(|| self.tools.compiler.clone()),
            outcome,
            stage,
            diagnosis,
            features,
            notes,
        }
    }

    /// The stage that failed first, and why. What the later ones say is only a consequence.
    fn failure(&self, notes: &mut Vec<String>) -> Option<(&'static str, Diagnosis)> {
        let (complaint, interruption) = (self.tools.complaint.as_ref(), self.interruption());
        let of_complaint = |complaint: &Complaint| (complaint.system.name(), cause::of_complaint(self, complaint));
        let of_interruption = |report: &Interruption| {
            let outer = self.stage()?;
            let stage = report.builder().filter(|_| self.system() < System::Pip).unwrap_or(outer);
            Some((stage, cause::of_interruption(self, report)))
        };
        let interrupted = || of_interruption(interruption?);
        if self.configure.failed() {
            return Some(("configure", cause::of_configure(self, notes)));
        }
        if let Some(complaint) = complaint.filter(|complaint| complaint.system < System::Pip) {
            return Some(of_complaint(complaint));
        }
        if let Some(failure) = self.make.failure() {
            let is_unexplained = failure.symptom.is_none_or(|symptom| symptom.kind == symptom::Kind::Other);
            let from_outside =
                interrupted().filter(|_| is_unexplained && interruption.is_some_and(Interruption::is_the_schedulers));
            return from_outside.or_else(|| Some((self.make.name(), cause::of_make(self, &failure, notes))));
        }
        let unexplained = |(system, quote): &(System, Quote)| (system.name(), cause::of_silence(*system, quote));
        (complaint.map(of_complaint))
            .or_else(|| interrupted().filter(|_| interruption.is_some_and(Interruption::explains)))
            .or_else(|| self.tools.last_error.as_ref().map(of_complaint))
            .or_else(|| self.tools.failure.as_ref().map(unexplained))
            .or_else(interrupted)
    }

    /// The stage that the log ends in.
    fn stage(&self) -> Option<&'static str> {
        let driver = self.tools.system.filter(|&system| system >= System::Pip);
        let stages = [
            driver.map(System::name),
            self.make.started.then(|| self.make.name()),
            self.configure.started.then_some("configure"),
            self.tools.system.map(System::name),
        ];
        stages.into_iter().flatten().next()
    }

    /// How a build ended that shows no failure. Success needs evidence.
    fn end(&self, notes: &mut Vec<String>) -> (Option<&'static str>, Outcome) {
        let stage = self.stage();
        let doubt = match stage {
            None => Some("Nothing in it comes from a build system."),
            Some("configure") => self.configure.doubt(),
            Some("make" | "ninja") => self.make.doubt(),
            Some(_) => {
                (!self.tools.succeeded).then_some("The log shows no error, and no end either: it may be cut off.")
            }
        };
        notes.extend(doubt.map(str::to_owned));
        if stage == Some("make") && doubt.is_none() {
            notes.push("make prints no verdict: this one holds if the log has its stderr too.".into());
        }
        (stage, if doubt.is_none() { Outcome::Succeeded } else { Outcome::Unknown })
    }
}
