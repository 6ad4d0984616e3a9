//! Rejoins the lines of a build's log that Spack has wrapped in its summary of errors.

use crate::text::log::regex;

/// Of a longer line, the rest is dropped.
const LONGEST: usize = 1 << 16;

#[derive(Default)]
pub struct Summary {
    is_open: bool,
    /// A numbered line that may go on: its own number in this log, its text, and the width of Spack's margin.
    held: Option<(u64, String, usize)>,
}

impl Summary {
    /// Gives `take` the lines that `text` completes.
    pub fn take(&mut self, number: u64, text: &str, take: &mut dyn FnMut(u64, &str)) {
        let margin = self.is_open.then(|| regex!(r"^ *(?:>>)? +\d+ {4,}").find(text)).flatten();
        let indent = text.len() - text.trim_start_matches(' ').len();
        if let Some((_, held, width)) = &mut self.held
            && indent >= "  >> 1    ".len()
            && (indent >= *width || margin.is_none())
        {
            return held.push_str(if held.len() < LONGEST { &text[indent.min(*width)..] } else { "" });
        }
        self.finish(take);
        match margin {
            Some(margin) => self.held = Some((number, text.to_owned(), margin.end())),
            None => {
                self.is_open =
                    text.ends_with(" found in build log:") || self.is_open && !text.starts_with("See build log");
                take(number, text);
            }
        }
    }

    pub fn finish(&mut self, take: &mut dyn FnMut(u64, &str)) {
        if let Some((number, text, _)) = self.held.take() {
            take(number, &text);
        }
    }
}
