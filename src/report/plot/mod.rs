//! Sweeps and comparisons drawn as SVG.

mod axis;
mod canvas;
mod curves;
mod heat;
mod strips;

pub use curves::{Curve, Point};
pub use heat::HeatMap;
pub use strips::{Strip, Strips};

use std::collections::HashMap;
use std::hash::Hash;

use super::Measurement;
use crate::error::Result;
use canvas::Canvas;
use curves::{Curves, PALETTE};

/// Curves that can each have a colour of their own.
pub const COLOURS: usize = PALETTE.len();

/// Room for the title.
const TOP: i32 = 56;

pub struct Figure {
    pub title: String,
    pub curves: Vec<Curve>,
    pub strips: Option<Strips>,
}

impl Figure {
    /// A curve for each name, set of parameters and device.
    pub fn sweep(title: &str, measurements: &[Measurement]) -> Self {
        let series = measurements.iter().map(|m| ((m.label(), &m.device, &m.device_id), Point::from(m)));
        let series: Vec<_> = grouped(series).collect();
        let one_model = measurements.windows(2).all(|pair| pair[0].device == pair[1].device);
        let curve = |((label, device, id), points): &((String, &String, &String), Vec<Point>)| {
            let twins = series.iter().filter(|(other, _)| (&other.0, other.1) == (label, *device)).count() > 1;
            let model = if one_model { String::new() } else { format!(", {device}") };
            // With more curves than colours, those of like GPUs share one.
            let id = if twins && series.len() <= COLOURS { format!(", {id}") } else { String::new() };
            Curve { label: format!("{label}{model}{id}"), points: points.clone() }
        };
        let title = match measurements.first() {
            Some(first) if one_model => format!("{title}: {}", first.device),
            _ => title.to_owned(),
        };
        Self { title, curves: series.iter().map(curve).collect(), strips: None }
    }

    pub fn svg(&self) -> Result<String> {
        let curves = Curves::new(&self.curves);
        let height = TOP + curves.height() + self.strips.as_ref().map_or(0, Strips::height);
        Canvas::svg(&self.title, height, &|canvas| {
            curves.draw(canvas, TOP)?;
            self.strips.iter().try_for_each(|strips| strips.draw(canvas, TOP + curves.height()))
        })
    }
}

/// The values of each key, with keys in the order of their first appearance.
pub fn grouped<K: Clone + Eq + Hash, V>(pairs: impl Iterator<Item = (K, V)>) -> impl Iterator<Item = (K, Vec<V>)> {
    let (mut positions, mut groups) = (HashMap::new(), Vec::<(K, Vec<V>)>::new());
    for (key, value) in pairs {
        let position = *positions.entry(key).or_insert_with_key(|key: &K| {
            groups.push((key.clone(), Vec::new()));
            groups.len() - 1
        });
        groups[position].1.push(value);
    }
    groups.into_iter()
}
