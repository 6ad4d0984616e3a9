//! Two reports: B beside A.

use std::collections::{HashMap, VecDeque};

use serde::Serialize;

use super::load::{Reports, Run, Sample, Subject};
use super::verdict::{Verdict, change};
use super::{Difference, Failure, failures, nothing_in_common};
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
    pub differences: Vec<Difference<'a>>,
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
        let differences = reports.aspects.iter().filter_map(|aspect| aspect.change(&reports.runs)).collect();
        let mut pair = Self { a, b, threshold_percent, comparisons, only_in_a, only_in_b, failed_checks, differences };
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
        let has_less = self.differences.iter().any(|difference| difference.stands_out);
        self.count(Verdict::Slower) == 0 && self.failed_checks.is_empty() && !has_less
    }

    /// A GPU is set beside itself where both reports have it. The others pair off in order.
    fn add(&mut self, subject: &'a Subject) {
        let (first, second) = subject.samples.split_at(subject.samples.partition_point(|sample| sample.run == 0));
        let mut free: Vec<_> = second.iter().map(Some).collect();
        let mut places = HashMap::<&str, VecDeque<usize>>::new();
        second.iter().enumerate().for_each(|(place, b)| places.entry(&b.device_id).or_default().push_back(place));
        let itself = |a: &Sample| free[places.get_mut(&*a.device_id)?.pop_front()?].take();
        let partners: Vec<Option<&Sample>> = first.iter().map(itself).collect();
        let mut free = free.into_iter().flatten();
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
