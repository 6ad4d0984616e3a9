//! One `checking ...` of configure: what it looked for, and what came of it.

use super::symptom::Symptom;
use super::{groups, regex};
use crate::text::log::Quote;

pub struct Check {
    /// The words after `checking`.
    pub subject: String,
    pub quote: Quote,
    /// None until configure prints it.
    pub result: Option<String>,
    /// The line of the configure script that printed the result. Only config.log has it.
    pub script_line: Option<u64>,
    /// The last command that it ran.
    pub command: String,
    pub ran_a_test_program: bool,
    pub symptoms: Vec<Symptom>,
}

/// What a check looks for, as far as autoconf's standard wording tells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sought<'a> {
    Header(&'a str),
    Library {
        name: &'a str,
        function: &'a str,
    },
    /// A function in any of several libraries.
    Search(&'a str),
    Declaration(&'a str),
    /// A function, type, program or pkg-config package: the wording is the same for all.
    Name(&'a str),
    Other,
}

impl Check {
    pub fn new(subject: &str, quote: Quote) -> Self {
        Self {
            subject: subject.trim().to_owned(),
            quote,
            result: None,
            script_line: None,
            command: String::new(),
            ran_a_test_program: false,
            symptoms: Vec::new(),
        }
    }

    pub fn failed(&self) -> bool {
        let Some(result) = &self.result else { return false };
        let first = result.split([' ', ',', ';', '.']).next().unwrap_or_default().to_ascii_lowercase();
        ["no", "not", "missing", "failed", "false", "unsupported", "error"].contains(&&*first)
            || result.contains("not found")
            || result.contains("too old")
            || (["none", "0", "unknown"].contains(&&**result) && !self.symptoms.is_empty())
    }

    pub fn passed(&self) -> bool {
        self.result.is_some() && !self.failed()
    }

    pub fn sought(&self) -> Sought<'_> {
        let is_header = |word: &str| [".h", ".hpp", ".hh", ".hxx", ".cuh"].iter().any(|end| word.ends_with(end));
        match self.subject.split_whitespace().collect::<Vec<_>>()[..] {
            ["for", header] | [header, "usability" | "presence"] if is_header(header) => Sought::Header(header),
            ["for", function, "in", library] if library.starts_with("-l") => {
                Sought::Library { name: &library[2..], function }
            }
            ["for", "library", "containing", function] => Sought::Search(function),
            ["whether", name, "is", "declared", ..] => Sought::Declaration(name),
            ["for", name] | ["for", name, ">=" | ">" | "=", ..] => Sought::Name(name),
            _ => Sought::Other,
        }
    }

    /// The message that explains its failure best.
    pub fn symptom(&self) -> Option<&Symptom> {
        self.symptoms.iter().min_by_key(|symptom| symptom.kind)
    }

    /// The directories that its command names after `-I` or `-L`.
    pub fn directories(&self, flag: &str) -> Vec<&str> {
        let mut found: Vec<_> = self.command.split(' ').filter_map(|word| word.strip_prefix(flag)).collect();
        found.retain(|directory| !directory.is_empty() && *directory != ".");
        found.dedup();
        found
    }
}

/// The subject and the result in a line of configure's output.
pub fn printed(after_checking: &str) -> (&str, Option<&str>) {
    match groups(regex!(r"^(.*?)(?:\.\.\.|…) *(.*)"), after_checking) {
        Some([subject, result]) => (subject, Some(result).filter(|result| !result.is_empty())),
        None => (after_checking, None),
    }
}
