//! What CI systems, mail and shells put in front of a line.

use crate::text::log::{groups, regex};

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
