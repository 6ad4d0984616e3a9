//! What `--plot` draws for a comparison.

use std::collections::HashSet;

use super::{Fleet, Pair, Sample, Subject, Verdict};
use crate::report::plot::{COLOURS, Curve, Figure, Point, Strip, Strips, grouped};

impl Pair<'_> {
    pub fn figure(&self) -> Figure {
        let sides = self.comparisons.iter().flat_map(|both| {
            let point = |side, sample: &'_ Sample| {
                ((format!("{side}: {}, {}", both.subject.label, sample.device), sample.device_id.clone()), sample.point)
            };
            [point("A", both.a), point("B", both.b)]
        });
        let rows = grouped(self.comparisons.iter().map(|both| (both.subject.to_string(), both))).map(|(label, all)| {
            let mut strip = Strip { label, plain: Vec::new(), marked: Vec::new() };
            for both in &all {
                let percent = both.change_percent.0;
                let which = if all.len() > 1 { short_id(both.b) } else { String::new() };
                match both.verdict {
                    Verdict::Slower | Verdict::Faster => strip.marked.push((percent, format!("{percent:+.0}%{which}"))),
                    Verdict::Same | Verdict::Unclear => strip.plain.push(percent),
                }
            }
            strip
        });
        Figure {
            title: format!("A: {} ({})  ·  B: {} ({})", self.a.file, self.a.host, self.b.file, self.b.host),
            curves: curves(grouped(sides).map(|((label, _), points)| (label, points))),
            strips: strips("change in time from A to B (right is slower)", self.threshold_percent, rows.collect()),
        }
    }
}

impl Fleet<'_> {
    pub fn figure(&self, left_out: usize) -> Figure {
        let one_model = self.medians.windows(2).all(|pair| pair[0].device == pair[1].device);
        let mut rows = Vec::from_iter(self.medians.iter().map(|group| Strip {
            label: if one_model { group.subject.to_string() } else { format!("{}, {}", group.subject, group.device) },
            plain: group.plain.clone(),
            marked: Vec::new(),
        }));
        for odd in &self.outliers {
            rows[odd.group].marked.push((odd.change_percent.0, format!("{}{}", odd.run.who(), short_id(odd.sample))));
        }
        self.unclear.iter().for_each(|odd| rows[odd.group].plain.push(odd.change_percent.0));

        let medians = self.medians.iter().filter(|group| group.device == &*group.median.device);
        let medians = medians.map(|all| (format!("median: {}, {}", all.subject.label, all.device), all.median.point));
        let mut seen = HashSet::new();
        let worst =
            self.outliers.iter().filter(|odd| seen.insert((odd.sample.run, &odd.sample.device_id, &odd.subject.label)));
        let worst = worst.take(COLOURS / 2).map(|odd| {
            let label = format!("{}{}: {}", odd.run.who(), short_id(odd.sample), odd.subject.label);
            (label, self.sweep_of(odd.subject, odd.sample))
        });
        Figure {
            title: self.summary(left_out),
            curves: curves(grouped(medians).chain(worst)),
            strips: strips("time beside the median (right is slower)", self.threshold_percent, rows),
        }
    }

    /// The same device's points at every size.
    fn sweep_of(&self, subject: &Subject, sample: &Sample) -> Vec<Point> {
        let groups =
            self.medians.iter().filter(|all| all.subject.label == subject.label && all.device == &*sample.device);
        let samples = groups.flat_map(|group| &group.subject.samples);
        samples.filter(|own| own.run == sample.run && own.device_id == sample.device_id).map(|own| own.point).collect()
    }
}

/// The sweeps; or where there are none, the single points, if they are few enough to tell apart.
fn curves(all: impl Iterator<Item = (String, Vec<Point>)>) -> Vec<Curve> {
    let (sweeps, single): (Vec<_>, Vec<_>) =
        all.map(|(label, points)| Curve { label, points }).partition(|curve| curve.points.len() > 1);
    if sweeps.is_empty() && single.len() <= 2 * COLOURS { single } else { sweeps }
}

fn strips(axis_label: &str, threshold: f64, rows: Vec<Strip>) -> Option<Strips> {
    (!rows.is_empty())
        .then(|| Strips { axis_label: format!("{axis_label}; ±{threshold}% is shaded"), threshold, rows })
}

/// A space and as much of a GPU's UUID as tells it from its neighbours.
fn short_id(sample: &Sample) -> String {
    sample.gpu().map_or_else(String::new, |id| format!(" {id:.12}"))
}
