//! A square of coloured cells: a figure for each pair of things.

use std::collections::BTreeMap;

use plotters::style::RGBColor;
use plotters::style::text_anchor::HPos;

use super::TOP;
use super::canvas::{Canvas, GREY, INK, LETTER, MARGIN, shortened};
use crate::error::Result;
use crate::spelling::figure;

const LONGEST_LABEL: usize = 20;
const SIDE: i32 = 640;
const WIDEST_CELL: i32 = 64;
/// Beyond this many rows, neighbours share a cell, which shows the lowest of them.
const MOST_CELLS: usize = 128;
/// The room that a label or a figure needs.
const LINE: i32 = 16;
const FIGURE: i32 = 48;

const UNMEASURED: RGBColor = RGBColor(240, 240, 240);
const FAILED: RGBColor = RGBColor(0, 0, 0);
/// From nothing to the full figure. It grows lighter throughout, so that it reads without colour too.
const SCALE: [RGBColor; 4] =
    [RGBColor(140, 10, 30), RGBColor(215, 70, 40), RGBColor(245, 160, 80), RGBColor(175, 215, 235)];

pub struct HeatMap {
    pub caption: String,
    /// Of the rows, and alike of the columns.
    pub labels: Vec<String>,
    /// The top of the scale.
    pub full: f64,
    /// Row, column and figure. Zero is drawn as a failure.
    pub cells: Vec<(usize, usize, f64)>,
}

impl HeatMap {
    /// `maps`, one under another.
    pub fn svg(title: &str, maps: &[Self]) -> Result<String> {
        Canvas::svg(title, TOP + maps.iter().map(Self::height).sum::<i32>(), &|canvas| {
            maps.iter().try_fold(TOP, |top, map| map.draw(canvas, top).map(|()| top + map.height())).map(drop)
        })
    }

    /// The rows in a cell, the cells in a row, and a cell's pixels.
    fn grid(&self) -> (usize, i32, i32) {
        let rows_in_cell = self.labels.len().div_ceil(MOST_CELLS).max(1);
        let cells = self.labels.len().div_ceil(rows_in_cell).max(1) as i32;
        (rows_in_cell, cells, (SIDE / cells).min(WIDEST_CELL))
    }

    fn label_room(&self) -> i32 {
        let letters = self.labels.iter().map(|label| label.chars().count()).max().unwrap_or(0);
        letters.min(LONGEST_LABEL) as i32 * LETTER + 12
    }

    fn height(&self) -> i32 {
        let (_, cells, size) = self.grid();
        LINE + self.label_room() + (cells * size).max(8 * LINE + FIGURE) + 2 * MARGIN
    }

    fn colour(&self, value: f64) -> RGBColor {
        if value <= 0.0 {
            return FAILED;
        }
        let place = (value / self.full).min(1.0) * (SCALE.len() - 1) as f64;
        let (low, high) = (SCALE[place as usize], SCALE[place.ceil() as usize]);
        let blend = |low: u8, high: u8| (f64::from(low) + (f64::from(high) - f64::from(low)) * place.fract()) as u8;
        RGBColor(blend(low.0, high.0), blend(low.1, high.1), blend(low.2, high.2))
    }

    fn draw(&self, canvas: &mut Canvas, top: i32) -> Result<()> {
        let (rows_in_cell, cells, size) = self.grid();
        let (left, room) = (MARGIN + self.label_room(), self.label_room());
        canvas.text(&shortened(&self.caption, 120), (MARGIN, top), HPos::Left, INK)?;
        let top = top + LINE + room;
        canvas.fill((left, top), (left + cells * size, top + cells * size), UNMEASURED)?;
        for ((row, column), value) in self.lowest_of_each_cell(rows_in_cell) {
            let (x, y) = (left + column * size, top + row * size);
            canvas.fill((x, y), (x + size, y + size), self.colour(value))?;
            if size >= FIGURE {
                let ink = if value > self.full / 2.0 { INK } else { UNMEASURED };
                let text = if value > 0.0 { figure(value) } else { "failed".to_owned() };
                canvas.text(&text, (x + size / 2, y + size / 2), HPos::Center, ink)?;
            }
        }
        for cell in (0..cells).step_by((LINE as usize).div_ceil(size as usize)) {
            let label = shortened(&self.labels[cell as usize * rows_in_cell], LONGEST_LABEL);
            canvas.text(&label, (left - 6, top + cell * size + size / 2), HPos::Right, INK)?;
            canvas.upright(&label, (left + cell * size + size / 2, top - room / 2))?;
        }
        self.draw_key(canvas, (left + cells * size + 2 * MARGIN, top))
    }

    fn lowest_of_each_cell(&self, rows_in_cell: usize) -> BTreeMap<(i32, i32), f64> {
        let mut lowest = BTreeMap::new();
        for &(row, column, value) in &self.cells {
            let cell = lowest.entry(((row / rows_in_cell) as i32, (column / rows_in_cell) as i32)).or_insert(value);
            *cell = value.min(*cell);
        }
        lowest
    }

    fn draw_key(&self, canvas: &mut Canvas, (left, top): (i32, i32)) -> Result<()> {
        let steps = [1.0, 0.8, 0.6, 0.4, 0.2].map(|share| (self.colour(share * self.full), figure(share * self.full)));
        let others = [(FAILED, "failed".to_owned()), (UNMEASURED, "not measured".to_owned())];
        for ((colour, text), y) in steps.into_iter().chain(others).zip((top..).step_by(LINE as usize + 6)) {
            canvas.fill((left, y), (left + LINE, y + LINE), colour)?;
            canvas.text(&text, (left + LINE + 8, y + LINE / 2), HPos::Left, GREY)?;
        }
        Ok(())
    }
}
