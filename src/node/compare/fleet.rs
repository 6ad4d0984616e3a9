//! Three or more reports: each device beside the median of its kind.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde::Serialize;

use super::load::{Reports, Run, Sample, Subject};
use super::verdict::{Verdict, change};
use super::{Failure, failures, nothing_in_common};
use crate::error::{Error, Result};
use crate::report::plot::grouped;
use crate::spelling::Float;

/// With fewer times than this, a median does not say which is the odd one.
const QUORUM: usize = 3;
/// However widely a fleet scatters, a time that is further than this many percent from the median stands out.
const WIDEST_SCATTER: f64 = 20.0;

#[derive(Default, Serialize)]
pub struct Fleet<'a> {
    pub reports: usize,
    pub threshold_percent: f64,
    /// The hosts of `failed_checks`, `missing` and `outliers`.
    pub odd_hosts: BTreeSet<&'a str>,
    pub failed_checks: Vec<Failure<'a>>,
    pub missing: Vec<Missing<'a>>,
    pub outliers: Vec<Outlier<'a>>,
    /// Far from the median, but not by more than their own spread.
    pub unclear: Vec<Outlier<'a>>,
    pub medians: Vec<Group<'a>>,
    /// Measurements that too few reports have.
    pub not_compared: Vec<&'a Subject>,
    /// One for each report that has nothing in common with the rest.
    #[serde(skip)]
    pub strangers: Vec<Error>,
}

/// The times of one measurement that are set beside one median.
#[derive(Serialize)]
pub struct Group<'a> {
    #[serde(flatten)]
    pub subject: &'a Subject,
    pub device: &'a str,
    count: usize,
    median_us: f64,
    /// The threshold, or what the fleet's own scatter raised it to.
    allowed_percent: f64,
    #[serde(skip)]
    pub median: &'a Sample,
    /// The changes from the median of the times that do not stand out.
    #[serde(skip)]
    pub plain: Vec<f64>,
}

#[derive(Serialize)]
pub struct Outlier<'a> {
    #[serde(flatten)]
    pub run: &'a Run,
    #[serde(flatten)]
    pub subject: &'a Subject,
    #[serde(flatten)]
    pub sample: &'a Sample,
    pub fleet_median_us: f64,
    pub change_percent: Float,
    pub verdict: Verdict,
    /// Its position in `medians`.
    #[serde(skip)]
    pub group: usize,
}

/// A measurement that a report has for fewer devices than most reports do.
#[derive(Serialize)]
pub struct Missing<'a> {
    #[serde(flatten)]
    pub run: &'a Run,
    #[serde(flatten)]
    pub subject: &'a Subject,
    pub devices: usize,
    pub usual_devices: usize,
}

impl<'a> Fleet<'a> {
    pub fn new(Reports { runs, subjects, .. }: &'a Reports, threshold_percent: f64) -> Result<Self> {
        let shared = |subject: &&Subject| subject.samples.len() >= QUORUM && by_run(&subject.samples).count() > 1;
        let (shared, not_compared): (Vec<_>, Vec<_>) = subjects.iter().partition(shared);
        let checks_shared = runs.iter().filter(|run| run.has_checks).count() > 1;
        let mut takes_part: Vec<bool> = runs.iter().map(|run| run.has_checks && checks_shared).collect();
        shared.iter().flat_map(|subject| &subject.samples).for_each(|sample| takes_part[sample.run] = true);
        if !takes_part.contains(&true) {
            let count = runs.len();
            return Err(nothing_in_common(format!(
                "the {count} reports have nothing in common: no measurement is in {QUORUM} of them"
            )));
        }

        let (reports, failed_checks) = (takes_part.iter().filter(|&&part| part).count(), failures(runs));
        let mut fleet = Self { reports, threshold_percent, failed_checks, not_compared, ..Self::default() };
        let mut by_command: HashMap<&str, Vec<usize>> = HashMap::new();
        for (position, run) in runs.iter().enumerate() {
            if takes_part[position] {
                by_command.entry(&run.command).or_default().push(position);
            } else {
                fleet
                    .strangers
                    .push(nothing_in_common(format!("{}: it has nothing in common with the rest", run.file)));
            }
        }
        for subject in shared {
            fleet.find_missing(subject, runs, &by_command[&*runs[subject.samples[0].run].command]);
            let models = grouped(subject.samples.iter().map(|sample| (&*sample.device, sample)));
            for (device, members) in models {
                // A lone card of another model, or a fallback to the CPU, is the odd one out.
                let everyone = (members.len() < QUORUM).then(|| subject.samples.iter().collect());
                let (median, scatter) = centre(everyone.unwrap_or_else(|| members.clone()));
                let (count, median_us, plain) = (members.len(), median.point.median_us, Vec::new());
                let allowed_percent = scatter.max(threshold_percent);
                fleet.add(Group { subject, device, count, median_us, allowed_percent, median, plain }, &members, runs);
            }
        }
        fleet.outliers.sort_by(|a, b| b.change_percent.0.abs().total_cmp(&a.change_percent.0.abs()));
        let odd = fleet.failed_checks.iter().map(|failure| failure.run);
        let odd = odd.chain(fleet.missing.iter().map(|gap| gap.run)).chain(fleet.outliers.iter().map(|odd| odd.run));
        fleet.odd_hosts = odd.map(|run| &*run.host).collect();
        Ok(fleet)
    }

    /// One line. `left_out` files could not be used.
    pub fn summary(&self, left_out: usize) -> String {
        let left_out = if left_out > 0 { format!(" ({left_out} could not be used)") } else { String::new() };
        let hosts = Vec::from_iter(self.odd_hosts.iter().copied());
        let verdict = match hosts.len() {
            0 => "no host stands out".to_owned(),
            1 => format!("1 host stands out: {}", hosts[0]),
            count => format!("{count} hosts stand out: {}", hosts.join(",")),
        };
        let unclear = match self.unclear.len() {
            count @ 1.. if hosts.is_empty() => format!(", but {count} of the times could not be judged for noise"),
            _ => String::new(),
        };
        format!("of {} reports{left_out}, {verdict}{unclear}", self.reports)
    }

    fn add(&mut self, mut group: Group<'a>, members: &[&'a Sample], runs: &'a [Run]) {
        for &sample in members {
            let percent = change(&group.median.point, &sample.point);
            if percent.abs() <= group.allowed_percent {
                group.plain.push(percent);
                continue;
            }
            let verdict = Verdict::of(&group.median.point, &sample.point, group.allowed_percent);
            let list = if verdict == Verdict::Unclear { &mut self.unclear } else { &mut self.outliers };
            list.push(Outlier {
                run: &runs[sample.run],
                subject: group.subject,
                sample,
                fleet_median_us: group.median_us,
                change_percent: Float(percent),
                verdict,
                group: self.medians.len(),
            });
        }
        self.medians.push(group);
    }

    /// `peers` are the reports of the command that takes this measurement.
    fn find_missing(&mut self, subject: &'a Subject, runs: &'a [Run], peers: &[usize]) {
        let counts = by_run(&subject.samples).map(|own| (&own[0].device, (own.len(), own[0].run)));
        let (mut present, mut most) = (HashSet::new(), (0, 0));
        for (_, mut counts) in grouped(counts) {
            counts.sort_unstable();
            let usual_devices = counts[(counts.len() - 1) / 2].0;
            for &(devices, run) in counts.iter().take_while(|count| count.0 < usual_devices) {
                self.missing.push(Missing { run: &runs[run], subject, devices, usual_devices });
            }
            present.extend(counts.iter().map(|count| count.1));
            most = most.max((counts.len(), usual_devices));
        }
        if 2 * present.len() > peers.len() {
            let absent = peers.iter().filter(|run| !present.contains(run));
            self.missing.extend(absent.map(|&run| Missing {
                run: &runs[run],
                subject,
                devices: 0,
                usual_devices: most.1,
            }));
        }
    }
}

fn by_run(samples: &[Sample]) -> impl Iterator<Item = &[Sample]> {
    samples.chunk_by(|a, b| a.run == b.run)
}

/// The median, and how many percent from it the furthest of so many healthy times may be expected to lie.
///
/// Of two middle times the faster is taken, so that where half of a fleet is slow, that half is named.
fn centre(mut samples: Vec<&Sample>) -> (&Sample, f64) {
    let middle = (samples.len() - 1) / 2;
    let median = *samples.select_nth_unstable_by(middle, |a, b| a.point.median_us.total_cmp(&b.point.median_us)).1;
    let mut distances: Vec<f64> = samples.iter().map(|sample| change(&median.point, &sample.point).abs()).collect();
    // The median distance, scaled to a standard deviation. The greatest of n normal values is near √(2 ln n) of those.
    let deviation = 1.4826 * *distances.select_nth_unstable_by(middle, f64::total_cmp).1;
    let scatter = deviation * ((2.0 * (samples.len() as f64).ln()).sqrt() + 1.0);
    (median, (10.0 * scatter.min(WIDEST_SCATTER)).round() / 10.0)
}
