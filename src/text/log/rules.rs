//! A table of rules: what a line means, by the words in it.

use std::sync::OnceLock;

use regex_lite::{Captures, Regex};

struct Rule<M> {
    meaning: M,
    words: &'static str,
    pattern: &'static str,
    compiled: OnceLock<Regex>,
}

/// The first rule that fits a line counts. An expression is compiled only once a line has its rule's words.
pub struct Rules<M>(Vec<Rule<M>>);

pub struct Match<'t, M> {
    pub meaning: M,
    /// Those of the rule.
    pub words: &'static str,
    captures: Option<Captures<'t>>,
}

impl<M: Copy> Rules<M> {
    /// Each row has a meaning, words that the line must hold, and an expression that it must match too, or "".
    pub fn new(rows: impl IntoIterator<Item = (M, &'static str, &'static str)>) -> Self {
        let rule = |(meaning, words, pattern)| Rule { meaning, words, pattern, compiled: OnceLock::new() };
        Self(rows.into_iter().map(rule).collect())
    }

    pub fn words(&self) -> impl Iterator<Item = &'static str> {
        self.0.iter().map(|rule| rule.words)
    }

    pub fn find<'t>(&self, text: &'t str) -> Option<Match<'t, M>> {
        self.0.iter().filter(|rule| text.contains(rule.words)).find_map(|rule| {
            let captures = if rule.pattern.is_empty() { None } else { Some(rule.regex().captures(text)?) };
            Some(Match { meaning: rule.meaning, words: rule.words, captures })
        })
    }

    /// Panics if an expression is not valid.
    #[cfg(test)]
    pub fn compile(&self) {
        self.0.iter().for_each(|rule| _ = rule.regex());
    }
}

impl<M> Rule<M> {
    fn regex(&self) -> &Regex {
        self.compiled.get_or_init(|| Regex::new(self.pattern).expect(self.pattern))
    }
}

impl<'t, M> Match<'t, M> {
    /// A group of the expression, from 1. One that took no part is empty.
    pub fn group(&self, index: usize) -> &'t str {
        self.captures.as_ref().and_then(|captures| captures.get(index)).map_or("", |group| group.as_str())
    }

    pub fn named(&self, name: &str) -> Option<&'t str> {
        Some(self.captures.as_ref()?.name(name)?.as_str())
    }

    pub fn number(&self, name: &str) -> Option<u32> {
        self.named(name)?.parse().ok()
    }
}
