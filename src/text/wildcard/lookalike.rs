//! What the author of a pattern that matched nothing may have had in mind.

#[derive(Debug, PartialEq)]
pub enum Lookalike {
    /// Such as `node[01-16]`.
    HostList,
    RegularExpression,
    /// Text to be found anywhere in a line, as by grep.
    BareWord,
}

/// Common in regular expressions, and unlikely in a pattern.
const OF_REGULAR_EXPRESSIONS: [&str; 13] =
    [".*", ".+", "]+", "]{", ")+", "(?", "|", r"\d", r"\s", r"\S", r"\w", r"\b", r"\."];

impl Lookalike {
    pub fn of(pattern: &str) -> Option<Self> {
        let is_anchored = pattern.starts_with('^') || pattern.ends_with('$');
        if has_host_range(pattern) {
            Some(Self::HostList)
        } else if is_anchored || OF_REGULAR_EXPRESSIONS.iter().any(|sign| pattern.contains(sign)) {
            Some(Self::RegularExpression)
        } else if !pattern.starts_with('*') && !pattern.ends_with('*') {
            Some(Self::BareWord)
        } else {
            None
        }
    }
}

/// A bracket of numbers that is no ordinary set of digits, as `[0-3]` and `[137]` are.
fn has_host_range(pattern: &str) -> bool {
    pattern.split('[').skip(1).filter_map(|rest| rest.split_once(']')).any(|(inside, _)| {
        let numbers: Vec<&str> = inside.split([',', '-']).collect();
        let is_number = |text: &&str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        let has_long_range = matches!(numbers[..], [first, last] if first.len() > 1 || last.len() > 1);
        numbers.iter().all(is_number) && (inside.contains(',') || has_long_range)
    })
}

#[cfg(test)]
mod tests {
    use super::Lookalike::{self, *};

    #[test]
    fn other_notations_are_told_from_patterns() {
        for pattern in ["node[01-16]", "*gpu[1,3]*", "n[8-12]", "r[1-2]n[001-004,009]"] {
            assert_eq!(Lookalike::of(pattern), Some(HostList), "{pattern}");
        }
        for pattern in ["ERROR.*timeout", "^rank", "*ms$", "*Xid|ECC*", r"*rank\d*", "*[0-9]+*"] {
            assert_eq!(Lookalike::of(pattern), Some(RegularExpression), "{pattern}");
        }
        for pattern in ["timeout", "node0[0-3]?", "a*b"] {
            assert_eq!(Lookalike::of(pattern), Some(BareWord), "{pattern}");
        }
        for pattern in ["*ERROR*", "node[0-9]*", "*n[137]", "*[0-35-7]*", "*.log"] {
            assert_eq!(Lookalike::of(pattern), None, "{pattern}");
        }
    }
}
