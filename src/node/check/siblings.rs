//! Holds the speeds of GPUs of one model against each other, which needs no baseline and knows every model.

use super::row::{Finding, Grade};
use crate::report::Measurement;
use crate::timing::Stats;

/// The finding of one GPU, made worse by its place among `others`. None if it keeps up.
pub fn lagging(own: &Finding, others: &[&Finding]) -> Option<Finding> {
    let share_of_others = |m: &Measurement| {
        let alike = |other: &&Measurement| (&other.name, other.items, &other.device) == (&m.name, m.items, &m.device);
        let times = others.iter().flat_map(|other| &other.measurements).filter(alike);
        let typical = Stats::of(times.map(|other| other.stats.median_us).collect()).median_us;
        (typical > 0.0).then(|| typical / m.stats.median_us)
    };
    let shares = own.measurements.iter().filter_map(|m| Some((share_of_others(m)?, m)));
    let (share, m) = shares.min_by(|a, b| a.0.total_cmp(&b.0))?;
    let grade = own.among_siblings?.grade(share);
    (grade > own.status.max(Grade::Pass)).then(|| Finding {
        status: grade,
        reason: format!("{} at {:.0}% of the other GPUs' speed; {}", m.name, 100.0 * share, own.reason),
        expected: None,
        ..own.clone()
    })
}
