//! One line of a log, freed of what terminals, CI systems and mail add to it.

use std::borrow::Cow;

use serde::Serialize;

use super::{groups, regex};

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

/// `text` without a time stamp, a line number, a docker step or the mark of a quotation in front.
pub fn unprefixed(text: &str) -> &str {
    let text = text.trim();
    if !text.starts_with(|c: char| c.is_ascii_digit() || "[#>".contains(c)) {
        return text;
    }
    let prefix = regex!(r"^(?:> *|\[?(?:[\d-]{10}[T ])?\d\d:\d\d:\d\d[\d.,+:Z]*\]?\s+|#\d+ \d+\.\d+ |\d+\s+)+");
    prefix.find(text).map_or(text, |prefix| text[prefix.end()..].trim_start())
}

/// The command after a shell's prompt, if `text` starts with one.
pub fn typed(text: &str) -> Option<&str> {
    let head = &text.as_bytes()[..text.len().min(160)];
    let sign = |at: usize| b"$#%>+".contains(&head[at]) && head.get(at + 1).is_none_or(|&next| next == b' ');
    if !(0..head.len()).any(sign) && !text.starts_with(['❯', '➜']) {
        return None;
    }
    let prompt = regex!(
        r"^(?:(?:\(\S+\) )?(?:\[?[\w.-]+@[\w.-]+[^$#%>']{0,120}|[\w.-]+:[~/]\S* ?|~\S* ?|(?:ba)?sh-[\d.]+)[$#%>]|[$%❯]|➜ +\S+(?: git:\S+)?(?: ✗)?)(?: +(.*))?$"
    );
    // These two signs also start comments and diffs.
    let traced = regex!(r"^[#+]+ ((?:\S*/configure|g?make)(?: .*)?)$");
    groups(prompt, text).or_else(|| groups(traced, text)).map(|[command]| command)
}
