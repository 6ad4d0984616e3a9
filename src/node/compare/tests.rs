//! How often simulated fleets raise a false alarm, and how often a slow host is found.

use super::{Fleet, Reports};
use crate::data::random::bits;
use crate::device::Hardware;
use crate::report::{Measurement, Report};
use crate::timing::Stats;

#[derive(Clone, Copy, Debug)]
struct Shape {
    hosts: u64,
    gpus: u64,
    measurements: u64,
    /// Whether a host's GPUs are all off by the same amount.
    together: bool,
}

fn normal(seed: u64, position: u64) -> f64 {
    let [radius, angle] = [0, 1].map(|half| ((bits(seed, 2 * position + half) >> 11) + 1) as f64 / (1u64 << 53) as f64);
    (-2.0 * radius.ln()).sqrt() * (std::f64::consts::TAU * angle).cos()
}

/// Times scatter by 2%. The first of n0's measurements takes `slowdown` times as long.
fn odd_hosts(Shape { hosts, gpus, measurements, together }: Shape, seed: u64, slowdown: f64) -> Vec<String> {
    let mut reports = Reports::default();
    for host in 0..hosts {
        let measure = |index: u64| {
            let (items, gpu) = (index / gpus, index % gpus);
            let draw = normal(seed, (host * measurements + items) * gpus + if together { 0 } else { gpu });
            let us = 100.0 * (1.0 + 0.02 * draw) * if (host, items) == (0, 0) { slowdown } else { 1.0 };
            let stats = Stats { p25_us: 0.99 * us, median_us: us, p75_us: 1.01 * us, samples: 200, ..Stats::default() };
            let card = Hardware { name: "H100".into(), id: format!("GPU-{host}-{gpu}"), peak_gb_per_s: None };
            Measurement::verified("copy", items, 1, &card, stats)
        };
        let report = Report::new("check", None, (0..measurements * gpus).map(measure).collect());
        reports.add(String::new(), Report { host: format!("n{host}"), ..report });
    }
    Fleet::new(&reports, 5.0, &[]).unwrap().odd_hosts.into_iter().map(str::to_owned).collect()
}

#[test]
fn two_healthy_fleets_in_100_raise_an_alarm_at_most_and_95_slow_hosts_are_found() {
    let small = [3, 4, 5, 8, 12].into_iter().flat_map(|hosts| [(hosts, 1, 1), (hosts, 1, 5)]);
    for (hosts, gpus, measurements) in small.chain([(3, 4, 2), (8, 4, 1), (30, 2, 1), (150, 1, 1)]) {
        for together in [false, true].into_iter().take(gpus as usize) {
            let shape = Shape { hosts, gpus, measurements, together };
            let false_alarms = (0..100).filter(|&seed| !odd_hosts(shape, seed, 1.0).is_empty()).count();
            let found = (100..200).filter(|&seed| odd_hosts(shape, seed, 1.2) == ["n0"]).count();
            assert!(false_alarms <= 2 && found >= 95, "{shape:?}: {false_alarms} false alarms, {found} found");
        }
    }
}
