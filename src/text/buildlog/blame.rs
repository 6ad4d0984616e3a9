//! Picks the check that configure's error is about.
//!
//! Most failed checks are harmless, and the last one often is. A check is blamed because the error names what it
//! looked for, or because the error can only be about it.

use super::check::{Check, Sought};
use super::configure::Fatal;
use super::symptom::{Kind, Symptom};
use super::{known, regex};

/// With more lines of the script than this between a result and an error, the error is not that check's own.
const OWN_LINES: u64 = 10;

/// Words of error messages that name nothing in particular.
const FILLER: &str = "\
    a abort aborted aborting an and any appropriate are at available be been broken build building but by c can \
    cannot check compile compiler config configure continue correct could couldn dependencies dependency detect \
    detected dev devel development did dir directory disable does doesn either enable enabled error exist explicitly \
    failed fails file files find for found from function functions h has have header headers in include includes \
    install installation installed invalid is it its later least lib libraries library libs link locate log make \
    missing more must need needed needs new newer no not of old on one or package packages path please present \
    program programs provide requested require required requirements requires run see set specified specify suitable \
    support supported switch system test that the this to too try unable unsupported usable use used using valid \
    version warning was were with without work working works yes you your";

pub struct Blame<'a> {
    pub check: &'a Check,
    /// The error names what the check looked for, or interrupted it.
    pub certain: bool,
    /// A header of the same package that was found.
    pub header: Option<&'a str>,
}

pub fn blame<'a>(checks: &'a [Check], error: &Fatal) -> Option<Blame<'a>> {
    let (checks, pasted_below) = checks.split_at(error.checks);
    let last = checks.last().filter(|_| !error.from_shell && !error.quote.text.starts_with("config.status"))?;
    let text = subject_of(error);
    let keywords = keywords(&text);
    let (index, certain) = if last.result.is_none()
        && (!last.symptoms.is_empty() || last.quote.line == error.quote.line)
    {
        (checks.len() - 1, true)
    } else if let Some(index) = named(checks, &text, &keywords) {
        (index, true)
    } else {
        // Only AC_MSG_FAILURE points to config.log, and it is meant for the check that has just failed.
        let points = error.after.iter().any(|quote| quote.text.contains("config.log"));
        // No check is meant to fail for want of a library at run time, of memory or of space.
        let is_broken = |symptom: &Symptom| [Kind::NotLoadable, Kind::Killed, Kind::NoSpace].contains(&symptom.kind);
        let points = points || last.symptom().is_some_and(is_broken);
        let follows = last.failed() && (points || is_own(last, error, &text, &keywords));
        follows.then_some((checks.len() - 1, points))?
    };
    // A cached result, and the summary of a header's two checks in old autoconf, have no messages of their own.
    let same = |check: &&Check| match checks[index].sought() {
        Sought::Header(_) => check.sought() == checks[index].sought(),
        _ => check.subject == checks[index].subject,
    };
    let earlier = checks[..=index].iter().rev().filter(same).take_while(|check| !check.passed());
    let mut repeats = earlier.chain(pasted_below.iter().filter(same));
    let check = repeats.find(|check| !check.symptoms.is_empty()).unwrap_or(&checks[index]);
    let header = checks[..index].iter().filter(|check| check.passed()).find_map(|check| match check.sought() {
        Sought::Header(name) if relevance(check, &text, &keywords) > 1 => Some(name),
        _ => None,
    });
    Some(Blame { check, certain, header })
}

/// The error's first sentence: later ones give advice, and name other things. If that names nothing, as in
/// "Cannot continue", then the rest and the warnings before it.
fn subject_of(error: &Fatal) -> String {
    let first = error.message.split(". ").next().unwrap_or_default();
    if !keywords(first).is_empty() {
        return first.to_owned();
    }
    let context = error.before.iter().map(|quote| &*quote.text).filter(|text| speaks_of_absence(text));
    [&*error.message].into_iter().chain(context.take(1)).collect::<Vec<_>>().join(" ")
}

/// The names in `text`, in lower case and without `lib`.
fn names(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '+').filter(|word| !word.is_empty());
    words.map(str::to_ascii_lowercase).map(|word| match word.strip_prefix("lib") {
        Some(name) if !["", "s", "rary", "raries"].contains(&name) => name.to_owned(),
        _ => word,
    })
}

fn keywords(text: &str) -> Vec<String> {
    // The directories of a path say where, and not what.
    let words = text.split(' ').filter(|word| !word.trim_start_matches(['(', '\'', '"']).starts_with('/'));
    let words = words.flat_map(|word| names(word.strip_prefix("-l").unwrap_or(word)));
    let telling = |word: &String| {
        !word.starts_with(|c: char| c.is_ascii_digit())
            && word != "t"
            && !FILLER.split(' ').any(|filler| filler == word)
    };
    words.filter(telling).take(20).collect()
}

/// How plainly the error names what `check` looked for: 0 not at all, up to 4 in so many words.
fn relevance(check: &Check, text: &str, keywords: &[String]) -> u8 {
    let (name, function) = match check.sought() {
        Sought::Library { name, function } => (name, function),
        Sought::Header(name) | Sought::Search(name) | Sought::Declaration(name) | Sought::Name(name) => (name, ""),
        // Free wording is full of chance words, so all of the error's must be there.
        Sought::Other => {
            let words: Vec<_> = names(&check.subject).collect();
            return u8::from(!keywords.is_empty() && keywords.iter().all(|keyword| words.contains(keyword)));
        }
    };
    let file = name.rsplit('/').next().unwrap_or(name);
    let spelt = |name: &str| {
        let mut words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"._+-".contains(c));
        name.contains(['.', '_']) && words.any(|word| word.trim_end_matches('.') == name)
    };
    let parts: Vec<_> = names(name.rsplit_once('.').map_or(name, |(stem, _)| stem)).collect();
    let alike = |part: &String, keyword: &String| {
        part.len().min(keyword.len()) >= 3
            && (part.starts_with(keyword) || keyword.ends_with(part) || part.ends_with(keyword))
    };
    if spelt(file) || spelt(function) {
        4
    } else if !parts.is_empty() && parts.iter().all(|part| keywords.contains(part)) || known::is_part_of(name, keywords)
    {
        3
    } else if parts.iter().any(|part| keywords.contains(part)) {
        2
    } else {
        parts.iter().any(|part| keywords.iter().any(|keyword| alike(part, keyword))).into()
    }
}

/// The failed check that the error names best.
fn named(checks: &[Check], text: &str, keywords: &[String]) -> Option<usize> {
    let related: Vec<(usize, u8)> = checks
        .iter()
        .map(|check| relevance(check, text, keywords))
        .enumerate()
        .filter(|&(_, score)| score > 0)
        .collect();
    // A failure that is followed by a success of the same kind was only the first of several places to look.
    let (mut passed, mut candidates) = (Vec::new(), Vec::new());
    for &(index, score) in related.iter().rev() {
        let (check, kind) = (&checks[index], std::mem::discriminant(&checks[index].sought()));
        if check.passed() {
            passed.extend((!passed.contains(&(kind, score))).then_some((kind, score)));
        } else if check.failed() {
            let replaced = passed.iter().any(|&(other, its_score)| other == kind && its_score >= score);
            // A faint likeness far back is chance.
            if score > 1 || index + 5 > checks.len() {
                candidates.push((replaced, index, score));
            }
        }
    }
    let last_is_fine = related.last().is_some_and(|&(index, _)| checks[index].passed());
    // Among equals, a package is missed from its first check on; those for optional functions come later.
    let rank = |&&(replaced, index, score): &&(bool, usize, u8)| {
        let check = &checks[index];
        let essential = matches!(check.sought(), Sought::Header(_) | Sought::Library { .. } | Sought::Search(_));
        (replaced, score < 4, !essential && score < 3, std::cmp::Reverse(score), !essential, index)
    };
    let &(replaced, index, _) = candidates.iter().min_by_key(rank)?;
    (!(replaced && last_is_fine) || speaks_of_absence(text)).then_some(index)
}

fn speaks_of_absence(text: &str) -> bool {
    let absence = regex!(
        r"(?i)\b(?:not|no|cannot|can't|couldn't|unable|missing|need\w*|requir\w*|must|install|failed|broken|unsupported)\b"
    );
    absence.is_match(text)
}

/// Whether an error that names no check can still be taken for the last one's.
fn is_own(last: &Check, error: &Fatal, text: &str, keywords: &[String]) -> bool {
    let close =
        last.script_line.zip(error.script_line).is_none_or(|(result, error)| error.abs_diff(result) <= OWN_LINES);
    let about_options = text.contains("--") || text.contains(" /");
    // Headers, functions and declarations are probed by the dozen, and most are optional.
    let undefined = last.symptom().is_some_and(|symptom| symptom.kind == Kind::UndefinedSymbol);
    let singular = match last.sought() {
        Sought::Header(_) | Sought::Declaration(_) => false,
        Sought::Name(_) => last.script_line.is_some() && !last.ran_a_test_program && !undefined,
        Sought::Library { .. } | Sought::Search(_) | Sought::Other => {
            last.script_line.is_some() || text.contains("librar")
        }
    };
    close && !about_options && speaks_of_absence(text) && (singular || keywords.is_empty())
}
