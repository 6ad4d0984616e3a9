//! Two reports: B beside A.

use serde::Serialize;

use super::load::{Reports, Run, Sample, Subject};
use super::verdict::{Verdict, change};
use super::{Failure, failures, nothing_in_common};
use crate::error::Result;
use crate::spelling::Float;

#[derive(Serialize)]
pub struct Pair<'a> {
    pub a: &'a Run,
    pub b: &'a Run,
    pub threshold_percent: f64,
    pub comparisons: Vec<Comparison<'a>>,
    pub only_in_a: Vec<Unmatched<'a>>,
    pub only_in_b: Vec<Unmatched<'a>>,
    pub failed_checks: Vec<Failure<'a>>,
}

#[derive(Serialize)]
pub struct Comparison<'a> {
    #[serde(flatten)]
    pub subject: &'a Subject,
    pub a: &'a Sample,
    pub b: &'a Sample,
    pub change_percent: Float,
    pub verdict: Verdict,
}

#[derive(Serialize)]
pub struct Unmatched<'a> {
    #[serde(flatten)]
    pub subject: &'a Subject,
    #[serde(flatten)]
    sample: &'a Sample,
}

impl<'a> Pair<'a> {
    /// `reports` holds two.
    pub fn new(reports: &'a Reports, threshold_percent: f64) -> Result<Self> {
        let (a, b, failed_checks) = (&reports.runs[0], &reports.runs[1], failures(&reports.runs));
        let (comparisons, only_in_a, only_in_b) = Default::default();
        let mut pair = Self { a, b, threshold_percent, comparisons, only_in_a, only_in_b, failed_checks };
        reports.subjects.iter().for_each(|subject| pair.add(subject));
        if pair.comparisons.is_empty() && !(a.has_checks && b.has_checks) {
            let [a, b] = [(a, &pair.only_in_a), (b, &pair.only_in_b)].map(|(run, own)| match own.first() {
                Some(first) => format!("{} has {}", run.file, first.subject),
                None => format!("{} has no measurements", run.file),
            });
            return Err(nothing_in_common(format!("the reports have nothing in common: {a}, and {b}")));
        }
        Ok(pair)
    }

    pub fn count(&self, verdict: Verdict) -> usize {
        self.comparisons.iter().filter(|comparison| comparison.verdict == verdict).count()
    }

    pub fn is_good(&self) -> bool {
        self.count(Verdict::Slower) == 0 && self.failed_checks.is_empty()
    }

    /// A GPU is set beside itself where both reports have it. The others pair off in order.
    fn add(&mut self, subject: &'a Subject) {
        let (first, second) = subject.samples.split_at(subject.samples.partition_point(|sample| sample.run == 0));
        let mut free: Vec<&Sample> = second.iter().collect();
        let itself = |a: &Sample| Some(free.remove(free.iter().position(|b| b.device_id == a.device_id)?));
        let partners: Vec<Option<&Sample>> = first.iter().map(itself).collect();
        let mut free = free.into_iter();
        for (a, partner) in first.iter().zip(partners) {
            match partner.or_else(|| free.next()) {
                Some(b) => {
                    let verdict = Verdict::of(&a.point, &b.point, self.threshold_percent);
                    let change_percent = Float(change(&a.point, &b.point));
                    self.comparisons.push(Comparison { subject, a, b, change_percent, verdict });
                }
                None => self.only_in_a.push(Unmatched { subject, sample: a }),
            }
        }
        self.only_in_b.extend(free.map(|sample| Unmatched { subject, sample }));
    }
}
