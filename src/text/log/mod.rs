//! What the commands that explain a log share: its lines, quotes of them as evidence, and tables of rules.

mod excerpt;
mod line;
mod rules;
mod sieve;

pub use excerpt::excerpts;
pub use line::{Quote, plain};
pub use rules::{Match, Rules};
pub use sieve::Sieve;

/// A regular expression that is compiled when it is first used.
macro_rules! regex {
    ($pattern:expr) => {{
        static COMPILED: std::sync::LazyLock<regex_lite::Regex> =
            std::sync::LazyLock::new(|| regex_lite::Regex::new($pattern).expect("the expression is valid"));
        &COMPILED
    }};
}
pub(crate) use regex;

/// The groups of the first match, from 1. One that took no part is empty.
pub fn groups<'t, const N: usize>(regex: &regex_lite::Regex, text: &'t str) -> Option<[&'t str; N]> {
    let captures = regex.captures(text)?;
    Some(std::array::from_fn(|index| captures.get(index + 1).map_or("", |group| group.as_str())))
}
