//! Lines, dots and text at pixel positions, as SVG.

use plotters::prelude::{Color, DrawingBackend, FontTransform, IntoFont, RGBColor, SVGBackend};
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::error::Result;
use crate::spelling::printable;

pub type Xy = (i32, i32);

pub const WIDTH: i32 = 1040;
pub const MARGIN: i32 = 20;
/// A generous width for one character of ordinary text.
pub const LETTER: i32 = 7;

pub const INK: RGBColor = RGBColor(34, 34, 34);
pub const GRID: RGBColor = RGBColor(226, 226, 226);
pub const GREY: RGBColor = RGBColor(120, 120, 120);

pub struct Canvas<'a>(SVGBackend<'a>);

impl Canvas<'_> {
    /// What `draw` draws under `title`, on white.
    pub fn svg(title: &str, height: i32, draw: &dyn Fn(&mut Canvas) -> Result<()>) -> Result<String> {
        let mut svg = String::new();
        let mut canvas = Canvas(SVGBackend::with_string(&mut svg, (WIDTH as u32, height as u32)));
        canvas.fill((0, 0), (WIDTH, height), RGBColor(255, 255, 255))?;
        canvas.write(&shortened(title, 105), (MARGIN, 24), HPos::Left, INK, 20, FontTransform::None)?;
        draw(&mut canvas)?;
        canvas.0.present()?;
        drop(canvas);
        Ok(svg)
    }

    pub fn fill(&mut self, from: Xy, to: Xy, colour: RGBColor) -> Result<()> {
        Ok(self.0.draw_rect(from, to, &colour.filled(), true)?)
    }

    pub fn line(&mut self, points: &[Xy], colour: RGBColor, width: u32) -> Result<()> {
        Ok(self.0.draw_path(points.iter().copied(), &colour.stroke_width(width))?)
    }

    pub fn dashes(&mut self, points: &[Xy], colour: RGBColor, width: u32) -> Result<()> {
        for pair in points.windows(2) {
            let (dx, dy) = (f64::from(pair[1].0 - pair[0].0), f64::from(pair[1].1 - pair[0].1));
            let count = (dx.hypot(dy) / 11.0).ceil();
            let at = |step: f64| (pair[0].0 + (dx * step / count) as i32, pair[0].1 + (dy * step / count) as i32);
            for step in (0..count as u32).map(f64::from) {
                self.line(&[at(step + 0.2), at(step + 0.8)], colour, width)?;
            }
        }
        Ok(())
    }

    pub fn dot(&mut self, at: Xy, radius: u32, colour: RGBColor) -> Result<()> {
        Ok(self.0.draw_circle(at, radius, &colour.filled(), true)?)
    }

    /// `side` of the text is at `at`, halfway up.
    pub fn text(&mut self, text: &str, at: Xy, side: HPos, colour: RGBColor) -> Result<()> {
        self.write(text, at, side, colour, 15, FontTransform::None)
    }

    /// Text that reads upwards, centred on `at`.
    pub fn upright(&mut self, text: &str, at: Xy) -> Result<()> {
        self.write(text, at, HPos::Center, INK, 15, FontTransform::Rotate270)
    }

    fn write(&mut self, text: &str, at: Xy, side: HPos, ink: RGBColor, size: u32, turn: FontTransform) -> Result<()> {
        let style = ("sans-serif", size).into_font().transform(turn).color(&ink).pos(Pos::new(side, VPos::Center));
        // XML has no way to spell these two, nor most control characters.
        Ok(self.0.draw_text(&printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}"), &style, at)?)
    }
}

/// At most `letters` of `text`. The middle goes, since labels tend to differ at their ends.
pub fn shortened(text: &str, letters: usize) -> String {
    let all: Vec<char> = text.chars().collect();
    if all.len() <= letters {
        return text.to_owned();
    }
    let head = letters / 2;
    all[..head].iter().chain(&['…']).chain(&all[all.len() + head + 1 - letters..]).collect()
}
