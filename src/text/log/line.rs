//! One line of a log, freed of what terminals add to it.

use std::borrow::Cow;

use serde::Serialize;

/// Of a longer line, only the start and the end are looked at. Messages say what matters there.
const LONGEST: usize = 4000;

const LONGEST_QUOTE: usize = 400;

/// A line of the log, and its number.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Quote {
    pub line: u64,
    pub text: String,
}

impl Quote {
    pub fn new(line: u64, text: &str) -> Self {
        Self { line, text: shortened(text, LONGEST_QUOTE).into_owned() }
    }
}

fn shortened(text: &str, most: usize) -> Cow<'_, str> {
    if text.len() <= most {
        return text.into();
    }
    let boundary = |at: usize| (0..=at).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0);
    format!("{} ... {}", &text[..boundary(most / 4 * 3)], &text[boundary(text.len() - most / 4)..]).into()
}

/// `text` without colours, and with plain quotes and spaces.
pub fn plain(text: &str) -> Cow<'_, str> {
    let odd = text.bytes().fold(false, |odd, byte| odd | (byte == 0x1b) | (byte == b'`') | !byte.is_ascii());
    if !odd {
        return shortened(text, LONGEST);
    }
    let simple = |c| match c {
        '`' | '‘' | '’' => '\'',
        '“' | '”' => '"',
        '\u{a0}' => ' ',
        _ => c,
    };
    let text: String = anstream::adapter::strip_str(text).flat_map(str::chars).map(simple).collect();
    shortened(&text, LONGEST).into_owned().into()
}
