//! Three or more reports: each device beside the median of its kind, and each host beside the majority.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::aspect::{Difference, Kind};
use super::attendance::{self, Stale};
use super::load::{Reports, Run, Sample, Subject};
use super::scatter::Centre;
use super::verdict::{Verdict, change};
use super::{Failure, QUORUM, failures, nothing_in_common};
use crate::error::{Error, Result};
use crate::hostlist;
use crate::report::plot::grouped;
use crate::spelling::{Float, counted};

#[derive(Default, Serialize)]
pub struct Fleet<'a> {
    pub reports: usize,
    pub threshold_percent: f64,
    /// The hosts that are at fault, or worse off than the rest.
    pub odd_hosts: Vec<&'a str>,
    /// Hosts that did badly together, where no one of them is singled out.
    pub odd_groups: Vec<&'a [String]>,
    /// Expected, and without a fresh report.
    pub absent: Vec<&'a str>,
    pub stale: Vec<Stale<'a>>,
    pub differences: Vec<Difference<'a>>,
    /// The facts on which no majority agrees.
    pub undecided: Vec<&'a str>,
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
    /// `expected` are the hosts that should have sent a report, if that is known.
    pub fn new(reports: &'a Reports, threshold_percent: f64, expected: &'a [String]) -> Result<Self> {
        let Reports { runs, subjects, aspects, .. } = reports;
        let shared = |subject: &&Subject| subject.samples.len() >= QUORUM && by_run(&subject.samples).count() > 1;
        let (shared, not_compared): (Vec<_>, Vec<_>) = subjects.iter().partition(shared);
        let mut fleet = Self { threshold_percent, failed_checks: failures(runs), not_compared, ..Self::default() };
        fleet.not_compared.retain(|subject| !runs[subject.samples[0].run].is_of_fabric());
        let by_command = fleet.admit(runs, &shared)?;
        let judged = shared.iter().map(|subject| subject.samples.len()).sum();
        let mut misfits = HashSet::new();
        for subject in shared {
            let first = &runs[subject.samples[0].run];
            if !first.is_of_fabric() {
                fleet.find_missing(subject, runs, &by_command[&*first.command]);
            }
            let mut on_other_devices = fleet.judge_times(subject, runs, judged);
            on_other_devices.retain(|misfit| misfits.insert((std::ptr::from_ref(misfit.run), misfit.value)));
            fleet.differences.extend(on_other_devices);
        }
        fleet.outliers.sort_by(|a, b| b.change_percent.0.abs().total_cmp(&a.change_percent.0.abs()));
        for aspect in aspects {
            match aspect.dissenters(runs) {
                Some(dissenters) => fleet.differences.extend(dissenters),
                None => fleet.undecided.push(&aspect.name),
            }
        }
        fleet.differences.sort_by_key(|difference| !difference.stands_out);
        fleet.stale = attendance::stale(runs);
        fleet.absent = attendance::absent(expected, runs, &fleet.stale);
        fleet.charge(runs, expected);
        Ok(fleet)
    }

    pub fn is_good(&self) -> bool {
        self.odd_hosts.is_empty() && self.odd_groups.is_empty()
    }

    /// One line, which names no host but the odd ones. `left_out` files could not be used.
    pub fn summary(&self, left_out: usize) -> String {
        let left_out = if left_out > 0 { format!(" ({left_out} could not be used)") } else { String::new() };
        let verdict = match (self.odd_hosts.len(), self.odd_groups.len(), self.unclear.len()) {
            (0, 0, 0) => "no host stands out".to_owned(),
            (0, 0, unclear) => format!("no host stands out, but {unclear} of the times could not be judged for noise"),
            (0, groups, _) => format!("no host stands out, but {} of hosts did badly", counted(groups, "group")),
            (1, ..) => format!("1 host stands out: {}", hostlist::compress(&self.odd_hosts)),
            (count, ..) => format!("{count} hosts stand out: {}", hostlist::compress(&self.odd_hosts)),
        };
        format!("of {}{left_out}, {verdict}", counted(self.reports, "report"))
    }

    /// The positions of each command's reports, less those that have nothing in common with the rest.
    fn admit(&mut self, runs: &'a [Run], shared: &[&Subject]) -> Result<HashMap<&'a str, Vec<usize>>> {
        let checks_shared = runs.iter().filter(|run| run.has_checks).count() > 1;
        // So few reports are a fleet only because more were expected.
        let takes_part = |run: &Run| runs.len() < QUORUM || run.is_of_fabric() || run.has_checks && checks_shared;
        let mut takes_part: Vec<bool> = runs.iter().map(takes_part).collect();
        shared.iter().flat_map(|subject| &subject.samples).for_each(|sample| takes_part[sample.run] = true);
        let mut by_command: HashMap<&str, Vec<usize>> = HashMap::new();
        for (position, run) in runs.iter().enumerate() {
            if takes_part[position] {
                by_command.entry(&run.command).or_default().push(position);
                self.reports += 1;
            } else {
                self.strangers.push(nothing_in_common(format!("{}: it has nothing in common with the rest", run.file)));
            }
        }
        if by_command.is_empty() {
            let count = runs.len();
            return Err(nothing_in_common(format!(
                "the {count} reports have nothing in common: no measurement is in {QUORUM} of them"
            )));
        }
        Ok(by_command)
    }

    /// Sets each time beside its model's median. Returns the hosts that have a rare GPU, or fell back to the CPU.
    fn judge_times(&mut self, subject: &'a Subject, runs: &'a [Run], judged: usize) -> Vec<Difference<'a>> {
        let voters = |samples: &[&Sample]| samples.iter().map(|one| runs[one.run].voter).collect::<HashSet<_>>();
        let models = grouped(subject.samples.iter().map(|sample| (&*sample.device, sample)));
        let models: Vec<_> = models.map(|(device, members)| (device, voters(&members).len(), members)).collect();
        let all: Vec<_> = subject.samples.iter().collect();
        let with_gpu = voters(&Vec::from_iter(all.iter().copied().filter(|sample| sample.gpu().is_some())));
        let gpus_are_usual = 2 * with_gpu.len() >= voters(&all).len();
        let candidates = models.iter().filter(|(_, _, members)| members[0].gpu().is_some() == gpus_are_usual);
        let (usual, usual_hosts, usual_members) = candidates.max_by_key(|model| model.1).unwrap_or(&models[0]);
        let common = Centre::of(if *usual_hosts > 1 { usual_members } else { &all }, runs, judged);

        let mut misfits = Vec::new();
        for &(device, hosts, ref members) in &models {
            let is_rare = hosts < QUORUM && hosts < *usual_hosts;
            let is_misfit = |sample: &Sample| match sample.gpu() {
                Some(_) => is_rare,
                None => !with_gpu.contains(&runs[sample.run].voter),
            };
            misfits.extend(members.iter().filter(|sample| gpus_are_usual && is_misfit(sample)).map(|sample| {
                let (run, kind, name) = (&runs[sample.run], Kind::Device, &*subject.label);
                Difference { run, kind, name, device_id: None, value: device, usual, stands_out: true, reason: None }
            }));
            let has_own_median = hosts >= QUORUM && device != *usual;
            let Centre { median, allowed_percent } =
                if has_own_median { Centre::of(members, runs, judged) } else { common };
            let (count, median_us, plain) = (members.len(), median.point.median_us, Vec::new());
            let allowed_percent = allowed_percent.max(self.threshold_percent);
            self.add(Group { subject, device, count, median_us, allowed_percent, median, plain }, members, runs);
        }
        misfits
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
