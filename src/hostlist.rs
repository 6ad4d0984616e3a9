//! Slurm's host lists, such as `n[001-128,200],login1`: read and written.

use std::collections::BTreeSet;

use crate::error::{Result, bail};

/// A list that names more hosts is refused before any is spelt out.
pub const MOST_HOSTS: usize = 1 << 18;
/// In bytes: the longest name that DNS allows.
const LONGEST_NAME: usize = 253;
/// So many digits always fit in a `u64`.
const MOST_DIGITS: usize = 18;

const EXAMPLE: &str = "write a host list as Slurm does, such as n[001-128,200],login1";

/// The names in `list`, in its order and with its repeats, as `scontrol show hostnames` gives them.
///
/// Commas or white space part the entries, and an entry may have several brackets: `rack[1-2]-n[01-16]`.
pub fn expand(list: &str) -> Result<Vec<String>> {
    let entries = entries(list).map(Entry::parse).collect::<Result<Vec<_>>>()?;
    if entries.iter().map(Entry::hosts).fold(0, u64::saturating_add) > MOST_HOSTS as u64 {
        bail!("the host list names more than {MOST_HOSTS} hosts"; "check its ranges");
    }
    Ok(entries.iter().flat_map(Entry::names).collect())
}

/// A list in Slurm's own form: each name once, in the order of their numbers.
///
/// A character that no host's name has is escaped, so that a name cannot pass for two, or for a line of its own.
pub fn compress(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let names: BTreeSet<String> = names.into_iter().map(|name| escaped(name.as_ref())).collect();
    let mut names: Vec<Numbered> = names.iter().map(|name| Numbered::of(name)).collect();
    names.sort_unstable();
    let together = |a: &Numbered, b: &Numbered| a.prefix == b.prefix && !a.digits.is_empty() && !b.digits.is_empty();
    names.chunk_by(together).map(bracketed).collect::<Vec<_>>().join(",")
}

/// A key that sorts `n2` before `n10`.
pub fn order(name: &str) -> impl Ord + '_ {
    Numbered::of(name)
}

fn is_in_names(character: char) -> bool {
    character.is_alphanumeric() || "-_.:".contains(character)
}

fn escaped(name: &str) -> String {
    let spelt = |c: char| if is_in_names(c) { c.to_string() } else { c.escape_unicode().to_string() };
    name.chars().map(spelt).collect()
}

fn entries(list: &str) -> impl Iterator<Item = &str> {
    let mut in_brackets = false;
    let parts_entries = move |character: char| {
        in_brackets = character == '[' || (in_brackets && character != ']');
        !in_brackets && (character == ',' || character.is_whitespace())
    };
    list.split(parts_entries).filter(|entry| !entry.is_empty())
}

/// `rack[1-2]-n[01-16].ib`: brackets, each with the text before it, and the text after the last.
struct Entry<'a> {
    brackets: Vec<(&'a str, Vec<Range>)>,
    suffix: &'a str,
}

impl<'a> Entry<'a> {
    fn parse(text: &'a str) -> Result<Self> {
        let mut entry = Self { brackets: Vec::new(), suffix: text };
        while let Some((before, after)) = entry.suffix.split_once('[') {
            let Some((inside, rest)) = after.split_once(']') else {
                bail!("{text:?} has a [ that is never closed"; "{EXAMPLE}");
            };
            entry.brackets.push((before, inside.split(',').map(Range::parse).collect::<Result<_>>()?));
            entry.suffix = rest;
        }
        let plain: String = entry.brackets.iter().map(|bracket| bracket.0).chain([entry.suffix]).collect();
        if let Some(stray) = plain.chars().find(|&character| !is_in_names(character)) {
            bail!("{text:?} has a {stray:?}, which is in no host's name"; "{EXAMPLE}");
        }
        let widest = |ranges: &[Range]| ranges.iter().map(|range| range.spell(range.last).len()).max().unwrap_or(0);
        if plain.len() + entry.brackets.iter().map(|bracket| widest(&bracket.1)).sum::<usize>() > LONGEST_NAME {
            bail!("the host list has a name of more than {LONGEST_NAME} bytes"; "{EXAMPLE}");
        }
        Ok(entry)
    }

    fn hosts(&self) -> u64 {
        let numbers = |ranges: &[Range]| ranges.iter().map(|r| r.last - r.first + 1).fold(0, u64::saturating_add);
        self.brackets.iter().map(|bracket| numbers(&bracket.1)).fold(1, u64::saturating_mul)
    }

    fn names(&self) -> Vec<String> {
        let mut stems = vec![String::new()];
        for (before, ranges) in &self.brackets {
            let numbers = || ranges.iter().flat_map(|range| (range.first..=range.last).map(|n| range.spell(n)));
            stems = stems.iter().flat_map(|stem| numbers().map(move |n| format!("{stem}{before}{n}"))).collect();
        }
        stems.into_iter().map(|stem| stem + self.suffix).collect()
    }
}

/// `001-128`. Numbers are padded with zeros to the width of the first.
struct Range {
    first: u64,
    last: u64,
    width: usize,
}

impl Range {
    fn parse(text: &str) -> Result<Self> {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        let number = |digits: &str| {
            let plain = digits.len() <= MOST_DIGITS && digits.bytes().all(|byte| byte.is_ascii_digit());
            digits.parse::<u64>().ok().filter(|_| plain)
        };
        match (number(first.trim()), number(last.trim())) {
            (Some(low), Some(high)) if low <= high => Ok(Self { first: low, last: high, width: first.trim().len() }),
            (Some(_), Some(_)) => bail!("the range {text:?} runs backwards"; "{EXAMPLE}"),
            _ => bail!("{text:?} in brackets is neither a number nor a range"; "{EXAMPLE}"),
        }
    }

    fn spell(&self, number: u64) -> String {
        format!("{number:0width$}", width = self.width)
    }
}

/// A name, parted before the digits that end it. The order of the fields is that of a list.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Numbered<'a> {
    prefix: &'a str,
    width: usize,
    digits: &'a str,
}

impl<'a> Numbered<'a> {
    fn of(name: &'a str) -> Self {
        let digits = name.bytes().rev().take_while(u8::is_ascii_digit).count();
        let width = if digits <= MOST_DIGITS { digits } else { 0 };
        let (prefix, digits) = name.split_at(name.len() - width);
        Self { prefix, width, digits }
    }
}

/// `names` are sorted, and have one prefix.
fn bracketed(names: &[Numbered]) -> String {
    if let [only] = names {
        return format!("{}{}", only.prefix, only.digits);
    }
    let mut ranges: Vec<Range> = Vec::new();
    for name in names {
        let number = name.digits.parse().expect("names are only put together if they end in a number");
        match ranges.last_mut() {
            Some(range) if range.spell(range.last + 1) == name.digits => range.last = number,
            _ => ranges.push(Range { first: number, last: number, width: name.width }),
        }
    }
    let spelt = ranges.iter().map(|range| match range.spell(range.first) {
        first if range.first == range.last => first,
        first => format!("{first}-{}", range.spell(range.last)),
    });
    format!("{}[{}]", names[0].prefix, spelt.collect::<Vec<_>>().join(","))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn lists_are_read_as_slurm_reads_them() {
        let cases = [
            ("", ""),
            ("n[08-10,3],login", "n08 n09 n10 n3 login"),
            ("n[9-11]", "n9 n10 n11"),
            ("b a,,a\r\nc", "b a a c"),
            ("n[1, 3-4]", "n1 n3 n4"),
            ("r[1-2]-n[01-02].ib", "r1-n01.ib r1-n02.ib r2-n01.ib r2-n02.ib"),
        ];
        for (list, names) in cases {
            assert_eq!(expand(list).unwrap().join(" "), names);
        }
    }

    #[test]
    fn a_bad_or_huge_list_is_refused_with_its_cause() {
        let long = "n".repeat(254);
        let cases = [
            ("n[1-2", "never closed"),
            ("n1]", "has a ']'"),
            ("n[2-1]", "backwards"),
            ("n[]", "neither"),
            ("n[+1]", "neither"),
            ("n[[1]]", "neither"),
            ("n[0-262144]", "more than 262144 hosts"),
            ("a[1-999999999999]b[1-999999999999]", "more than 262144 hosts"),
            (&long, "more than 253 bytes"),
        ];
        for (list, cause) in cases {
            let message = expand(list).unwrap_err().message;
            assert!(message.contains(cause), "{list}: {message}");
        }
    }

    #[test]
    fn lists_are_written_short_and_a_name_stays_one_name() {
        assert_eq!(compress(["n10", "n9", "login", "n2", "n9", "n"]), "login,n,n[2,9-10]");
        assert_eq!(compress(["n099", "n100", "n098", "m7"]), "m7,n[098-100]");
        assert_eq!(compress(["a\nb,c"]), r"a\u{a}b\u{2c}c");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), ..ProptestConfig::default() })]

        #[test]
        fn what_is_written_reads_back(names in prop::collection::btree_set("(n|r1n|x-)0?[019]?[0-9]?", 0..80)) {
            let mut read = expand(&compress(&names)).unwrap();
            read.sort();
            prop_assert_eq!(read, Vec::from_iter(names));
        }
    }
}
