//! The dictionary against trying every pattern on every line.

use std::collections::BTreeSet;

use super::super::Syntax;
use super::*;
use crate::data::random::bits;

fn compile(texts: impl Iterator<Item = String>, syntax: Syntax) -> Vec<Pattern> {
    texts.map(|text| Pattern::new(text.as_bytes(), syntax).0).collect()
}

/// Some of these differ only in the bit that grams ignore, without being cases of one letter.
fn word(seed: u64, letters: u64) -> String {
    const LETTERS: [char; 12] = ['a', 'A', 'b', 'B', 'c', '1', '\x11', '@', '`', 'é', 'É', '\r'];
    (0..letters).map(|position| LETTERS[bits(seed, position) as usize % LETTERS.len()]).collect()
}

#[test]
fn finds_the_lines_that_some_pattern_matches() {
    for (seed, (count, shortest)) in
        (0..).zip([(3, 1), (10, 2), (10, 8), (60, 3), (60, 6), (400, 4), (400, 7)].repeat(2))
    {
        let words: Vec<_> = (0..count).map(|at| word(bits(seed, at), shortest + bits(!seed, at) % 5)).collect();
        let text = |(at, word): (usize, &String)| match at % 5 {
            0 => format!("{word}*"),
            1 => format!("*{word}?[a-c]*{}", &words[at - 1]),
            2 => format!("*{word}"),
            _ => format!("*{word}*"),
        };
        let patterns =
            compile(words.iter().enumerate().map(text), Syntax { ignore_case: seed >= 7, ..Syntax::default() });
        let line = |at: u64| {
            let (random, planted) = (bits(seed + 99, at), &words[(at % count) as usize]);
            let planted = if random % 3 == 0 { &planted[..] } else { "" };
            word(random, random % 2 * (at % 70)) + planted + &word(!random, at % 4) + "\n"
        };
        let block: Vec<u8> = (0..120).flat_map(|at| line(at).into_bytes()).collect();
        let matches =
            |end: usize, pattern: usize| patterns[pattern].matches(content(&block[line_start(&block, end)..end]));
        let matched_by = |some: &[usize]| -> BTreeSet<usize> {
            memchr::memchr_iter(b'\n', &block)
                .filter(|&end| some.iter().any(|&pattern| matches(end, pattern)))
                .collect()
        };
        let expected = matched_by(&Vec::from_iter(0..patterns.len()));
        assert!(!expected.is_empty(), "seed {seed}");
        for simd in Simd::detect().into_iter().map(Some).chain([None]) {
            for sample in [&block[..], b"\n"] {
                let dictionary = Dictionary::new(&patterns, sample, simd);
                let mut found = matched_by(&dictionary.alone);
                dictionary.find(&patterns, &block, &mut Tried::default(), &mut |end, pattern| {
                    assert!(matches(end, pattern), "seed {seed}, {simd:?}");
                    found.insert(end);
                });
                assert_eq!(found, expected, "seed {seed}, {simd:?}");
            }
        }
    }
}

#[test]
fn patterns_that_share_most_of_their_text_get_grams_of_their_own() {
    let sample = "INFO NCCL channel of node0007\n".repeat(200);
    for shape in ["*node#*", "*INFO NCCL*#*", "INFO*of node#"] {
        let texts = (1000..3000).map(|number| shape.replace('#', &number.to_string()));
        let dictionary = Dictionary::new(&compile(texts, Syntax::default()), sample.as_bytes(), None);
        let most_crowded = dictionary.tables.iter().flat_map(|table| table.by_gram.values()).map(Range::len).max();
        assert!(dictionary.alone.is_empty() && most_crowded < Some(4), "{shape}: {most_crowded:?}");
    }
}

/// Matching the line again at each occurrence would never finish.
#[test]
fn a_long_line_is_tried_once_for_each_pattern() {
    let patterns = compile(["*a?b*", "*a?c*", "*a?d*"].map(String::from).into_iter(), Syntax::default());
    let (dictionary, line) = (Dictionary::new(&patterns, b"bcd\n", None), "a".repeat(200_000) + "xd\n");
    let mut found = Vec::new();
    dictionary.find(&patterns, line.as_bytes(), &mut Tried::default(), &mut |end, pattern| found.push((end, pattern)));
    assert_eq!(found, [(line.len() - 1, 2)]);
}
