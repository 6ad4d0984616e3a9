//! How far times are from a reference: a row for each measurement, and a dot for each host or GPU.

use std::collections::BTreeSet;

use plotters::style::RGBColor;
use plotters::style::text_anchor::HPos;

use super::axis::Axis;
use super::canvas::{Canvas, GREY, GRID, INK, LETTER, MARGIN, WIDTH, shortened};
use super::curves::PALETTE;
use crate::error::Result;

const ROW: i32 = 30;
const ACROSS: (i32, i32) = (420, WIDTH - MARGIN - 30);
const FOOT: i32 = 56;
/// Beyond this many percent a dot stays at the edge, so that one wild time does not squeeze the rest together.
const WIDEST: f64 = 200.0;

pub struct Strips {
    /// What the percentages are of.
    pub axis_label: String,
    /// Percent on either side of zero that is shaded.
    pub threshold: f64,
    pub rows: Vec<Strip>,
}

pub struct Strip {
    pub label: String,
    /// Percent, for those that do not stand out.
    pub plain: Vec<f64>,
    /// Percent and caption, for those that do. Captions that would overlap give way to earlier ones.
    pub marked: Vec<(f64, String)>,
}

impl Strips {
    pub(super) fn height(&self) -> i32 {
        self.rows.len() as i32 * ROW + FOOT
    }

    pub(super) fn draw(&self, canvas: &mut Canvas, top: i32) -> Result<()> {
        let all = self.rows.iter().flat_map(|row| row.plain.iter().chain(row.marked.iter().map(|mark| &mark.0)));
        let axis = Axis::linear(all.chain(&[-self.threshold, self.threshold]).map(|value| value.clamp(-100.0, WIDEST)));
        let (x, bottom) = (|percent: f64| axis.pixel(percent, ACROSS), top + self.rows.len() as i32 * ROW);
        canvas.fill((x(-self.threshold), top), (x(self.threshold), bottom), RGBColor(234, 243, 236))?;
        for (tick, label) in &axis.ticks {
            canvas.line(&[(x(*tick), top), (x(*tick), bottom)], if *tick == 0.0 { GREY } else { GRID }, 1)?;
            canvas.text(&format!("{label}%"), (x(*tick), bottom + 14), HPos::Center, INK)?;
        }
        canvas.text(&shortened(&self.axis_label, 90), ((ACROSS.0 + ACROSS.1) / 2, bottom + 36), HPos::Center, INK)?;
        for (row, y) in self.rows.iter().zip((top + ROW - 9..).step_by(ROW as usize)) {
            let label = shortened(&row.label, ((ACROSS.0 - MARGIN) / LETTER) as usize);
            canvas.text(&label, (ACROSS.0 - 12, y), HPos::Right, INK)?;
            canvas.line(&[(ACROSS.0, y), (ACROSS.1, y)], GRID, 1)?;
            // One dot a pixel keeps the file small for any fleet.
            for x in row.plain.iter().map(|&percent| x(percent)).collect::<BTreeSet<_>>() {
                canvas.dot((x, y), 3, GREY)?;
            }
            let (mut dotted, mut taken) = (BTreeSet::new(), Vec::<(i32, i32)>::new());
            for (percent, caption) in row.marked.iter().filter(|mark| dotted.insert(x(mark.0))) {
                let (colour, caption) = (PALETTE[if *percent > 0.0 { 3 } else { 0 }], shortened(caption, 48));
                canvas.dot((x(*percent), y), 4, colour)?;
                let half = caption.chars().count() as i32 * LETTER / 2 + 4;
                let middle = x(*percent).clamp(ACROSS.0 + half - 12, WIDTH - half);
                if taken.iter().all(|&(other, room)| (middle - other).abs() >= half + room) {
                    canvas.text(&caption, (middle, y - 13), HPos::Center, colour)?;
                    taken.push((middle, half));
                }
            }
        }
        Ok(())
    }
}
