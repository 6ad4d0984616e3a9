//! Throughput and time against size, side by side, with a legend under them.

use plotters::style::RGBColor;
use plotters::style::text_anchor::HPos;

use super::axis::Axis;
use super::canvas::{Canvas, GREY, GRID, INK, LETTER, MARGIN, WIDTH, Xy, shortened};
use crate::error::Result;
use crate::report::Measurement;
use crate::spelling::figure;

/// Neighbours differ in lightness as well as hue.
pub const PALETTE: [RGBColor; 10] = [
    RGBColor(0, 119, 187),
    RGBColor(238, 119, 51),
    RGBColor(0, 153, 136),
    RGBColor(204, 51, 17),
    RGBColor(170, 68, 153),
    RGBColor(51, 187, 238),
    RGBColor(153, 153, 51),
    RGBColor(51, 34, 136),
    RGBColor(238, 51, 119),
    RGBColor(17, 119, 51),
];

const PANEL: Xy = (420, 320);
/// Room under a panel for its ticks and label.
const FOOT: i32 = 64;
const LEGEND_ROW: i32 = 20;

/// The figures of a [`Measurement`] that plots and comparisons use.
#[derive(Clone, Copy, Debug)]
pub struct Point {
    pub items: u64,
    pub bytes: u64,
    pub p25_us: f64,
    pub median_us: f64,
    pub p75_us: f64,
    pub samples: u64,
    pub peak_gb_per_s: Option<f64>,
}

impl From<&Measurement> for Point {
    fn from(&Measurement { items, bytes, stats, peak_gb_per_s, .. }: &Measurement) -> Self {
        let (p25_us, median_us, p75_us, samples) = (stats.p25_us, stats.median_us, stats.p75_us, stats.samples);
        Self { items, bytes, p25_us, median_us, p75_us, samples, peak_gb_per_s }
    }
}

/// Curves with the same label share a colour and an entry in the legend.
pub struct Curve {
    pub label: String,
    pub points: Vec<Point>,
}

/// The quantity at a point, given one of its times.
type Quantity = fn(&Point, f64) -> f64;

fn gb_per_s(point: &Point, us: f64) -> f64 {
    if us > 0.0 { point.bytes as f64 / us / 1e3 } else { 0.0 }
}

pub struct Curves<'a> {
    curves: &'a [Curve],
    labels: Vec<&'a str>,
    legend_columns: i32,
}

impl<'a> Curves<'a> {
    pub fn new(curves: &'a [Curve]) -> Self {
        let labels: Vec<&str> = super::grouped(curves.iter().map(|curve| (&*curve.label, ()))).map(|g| g.0).collect();
        let longest = labels.iter().map(|label| label.chars().count().min(200)).max().unwrap_or(0) as i32;
        Self { curves, labels, legend_columns: ((WIDTH - 2 * MARGIN) / (longest * LETTER + 50)).max(1) }
    }

    pub fn height(&self) -> i32 {
        let rows = self.labels.len().div_ceil(self.legend_columns as usize) as i32;
        if rows == 0 { 0 } else { PANEL.1 + FOOT + rows * LEGEND_ROW + MARGIN }
    }

    pub fn draw(&self, canvas: &mut Canvas, top: i32) -> Result<()> {
        if self.curves.is_empty() {
            return Ok(());
        }
        let mut peaks: Vec<f64> = self.points().filter_map(|point| point.peak_gb_per_s).filter(|&p| p > 0.0).collect();
        peaks.sort_by(f64::total_cmp);
        peaks.dedup();
        let rate_frame = self.frame((MARGIN + 60, top), self.rate_axis(&peaks));
        rate_frame.draw(canvas, self.size_label(), "throughput (GB/s)")?;
        for peak in peaks {
            let (y, ends) = (rate_frame.y(peak), rate_frame.across);
            canvas.dashes(&[(ends.0, y), (ends.1, y)], INK, 1)?;
            canvas.text(&format!("peak {} GB/s", figure(peak)), (ends.0 + 6, y - 10), HPos::Left, INK)?;
        }
        self.trace(canvas, &rate_frame, gb_per_s)?;

        let times = Axis::logarithmic(self.points().flat_map(|point| [point.p25_us, point.median_us, point.p75_us]));
        let time_frame = self.frame((WIDTH - MARGIN - PANEL.0 - 10, top), times);
        time_frame.draw(canvas, self.size_label(), "median time and quartiles (µs)")?;
        self.trace(canvas, &time_frame, |_, us| us)?;
        self.legend(canvas, top + PANEL.1 + FOOT)
    }

    fn points(&self) -> impl Iterator<Item = &Point> {
        self.curves.iter().flat_map(|curve| &curve.points)
    }

    fn size_label(&self) -> &'static str {
        // A copy's items are bytes too, though it moves twice as many.
        let bytes = 2 * self.points().filter(|point| point.items == point.bytes.max(1)).count() > self.points().count();
        if bytes { "size (bytes, log scale)" } else { "size (items, log scale)" }
    }

    /// Linear, unless that would press some curve flat, as device memory does to PCIe.
    fn rate_axis(&self, peaks: &[f64]) -> Axis {
        let rate = |point: &Point| gb_per_s(point, point.median_us);
        let bests = self.curves.iter().map(|curve| curve.points.iter().map(rate).fold(0.0, f64::max));
        let bests: Vec<f64> = bests.filter(|&best| best > 0.0).collect();
        let quartiles = self.points().flat_map(|point| [rate(point), gb_per_s(point, point.p25_us)]);
        // A peak's label goes above its line.
        let values = quartiles.chain(peaks.iter().map(|peak| 1.07 * peak));
        let highest = bests.iter().copied().fold(0.0, f64::max);
        if bests.iter().any(|best| 30.0 * best < highest) { Axis::logarithmic(values) } else { Axis::linear(values) }
    }

    fn frame(&self, (left, top): Xy, values: Axis) -> Frame {
        let sizes = Axis::sizes(self.points().map(|point| point.items as f64));
        Frame { across: (left, left + PANEL.0), up: (top + PANEL.1, top), sizes, values }
    }

    fn trace(&self, canvas: &mut Canvas, frame: &Frame, quantity: Quantity) -> Result<()> {
        for curve in self.curves {
            let index = self.labels.iter().position(|label| *label == curve.label).unwrap_or(0);
            let at = |point: &Point, us: f64| (frame.x(point.items as f64), frame.y(quantity(point, us)));
            let mut line: Vec<Xy> = curve.points.iter().map(|point| at(point, point.median_us)).collect();
            line.sort_unstable();
            stroke(canvas, &line, &line, index)?;
            for point in &curve.points {
                canvas.line(&[at(point, point.p25_us), at(point, point.p75_us)], PALETTE[index % PALETTE.len()], 1)?;
            }
        }
        Ok(())
    }

    fn legend(&self, canvas: &mut Canvas, top: i32) -> Result<()> {
        let width = (WIDTH - 2 * MARGIN) / self.legend_columns;
        for (label, index) in self.labels.iter().zip(0..) {
            let (x, y) = (MARGIN + index % self.legend_columns * width, top + index / self.legend_columns * LEGEND_ROW);
            stroke(canvas, &[(x, y), (x + 30, y)], &[(x + 15, y)], index as usize)?;
            canvas.text(&shortened(label, ((width - 40) / LETTER) as usize), (x + 38, y), HPos::Left, INK)?;
        }
        Ok(())
    }
}

/// A line in the style of the legend's entry `index`. Dashes begin where the colours run out.
fn stroke(canvas: &mut Canvas, line: &[Xy], dots: &[Xy], index: usize) -> Result<()> {
    let colour = PALETTE[index % PALETTE.len()];
    if index < PALETTE.len() { canvas.line(line, colour, 2) } else { canvas.dashes(line, colour, 2) }?;
    dots.iter().try_for_each(|&dot| canvas.dot(dot, 3, colour))
}

struct Frame {
    across: (i32, i32),
    up: (i32, i32),
    sizes: Axis,
    values: Axis,
}

impl Frame {
    fn x(&self, size: f64) -> i32 {
        self.sizes.pixel(size, self.across)
    }

    fn y(&self, value: f64) -> i32 {
        self.values.pixel(value, self.up)
    }

    fn draw(&self, canvas: &mut Canvas, size_label: &str, value_label: &str) -> Result<()> {
        let ((left, right), (bottom, top)) = (self.across, self.up);
        for (size, label) in &self.sizes.ticks {
            canvas.line(&[(self.x(*size), bottom), (self.x(*size), top)], GRID, 1)?;
            canvas.text(label, (self.x(*size), bottom + 14), HPos::Center, INK)?;
        }
        for (value, label) in &self.values.ticks {
            canvas.line(&[(left, self.y(*value)), (right, self.y(*value))], GRID, 1)?;
            canvas.text(label, (left - 6, self.y(*value)), HPos::Right, INK)?;
        }
        canvas.line(&[(left, top), (left, bottom), (right, bottom)], GREY, 1)?;
        canvas.text(size_label, ((left + right) / 2, bottom + 36), HPos::Center, INK)?;
        canvas.upright(value_label, (left - 60, (top + bottom) / 2))
    }
}
