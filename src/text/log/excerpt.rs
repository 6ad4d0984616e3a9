//! Reads only the lines that matter: those with a trigger word, those around them, and the last ones.

use std::io::Read;

use memchr::{memchr, memchr_iter, memrchr, memrchr_iter};

use super::Sieve;
use crate::error::Result;
use crate::input::Blocks;

/// Takes a line's number, its bytes without the newline, and whether it has a trigger word. False stops the reading.
type Take<'a> = &'a mut dyn FnMut(u64, &[u8], bool) -> bool;

/// Gives `take`, once each and in order, the first line, the lines within `context` of one that has a word of `sieve`,
/// and the last `context` lines.
pub fn excerpts(text: &mut dyn Read, blocks: &mut Blocks, sieve: &Sieve, context: usize, take: Take) -> Result<()> {
    let mut reader = Reader { sieve, context, take, passed: 0, owed: 1, skipped: Vec::new(), wanted: true };
    blocks.each(text, &mut |block| {
        reader.block(block);
        reader.wanted
    })?;
    reader.give_skipped();
    Ok(())
}

struct Reader<'a> {
    sieve: &'a Sieve,
    context: usize,
    take: Take<'a>,
    /// How many lines have been given or skipped.
    passed: u64,
    /// How many of the next lines are to be given whatever they hold.
    owed: usize,
    /// The last `context` of the lines that were skipped since one was given.
    skipped: Vec<u8>,
    wanted: bool,
}

impl Reader<'_> {
    fn block(&mut self, mut rest: &[u8]) {
        while let Some(hit) = self.sieve.find(rest) {
            let start = memrchr(b'\n', &rest[..hit]).map_or(0, |newline| newline + 1);
            let end = hit + memchr(b'\n', &rest[hit..]).expect("a block ends with a newline");
            self.pass(&rest[..start]);
            self.give_skipped();
            self.give(&rest[start..end], true);
            (self.owed, rest) = (self.context, &rest[end + 1..]);
        }
        self.pass(rest);
    }

    /// Goes over lines that have no trigger word.
    fn pass(&mut self, mut lines: &[u8]) {
        while let Some(end) = memchr(b'\n', lines).filter(|_| self.owed > 0) {
            self.give(&lines[..end], false);
            (self.owed, lines) = (self.owed - 1, &lines[end + 1..]);
        }
        self.passed += memchr_iter(b'\n', lines).count() as u64;
        self.skipped.extend_from_slice(&lines[self.start_of_context(lines)..]);
        self.skipped.drain(..self.start_of_context(&self.skipped));
    }

    fn start_of_context(&self, lines: &[u8]) -> usize {
        memrchr_iter(b'\n', lines).nth(self.context).map_or(0, |newline| newline + 1)
    }

    fn give_skipped(&mut self) {
        let skipped = std::mem::take(&mut self.skipped);
        self.passed -= memchr_iter(b'\n', &skipped).count() as u64;
        let mut start = 0;
        for end in memchr_iter(b'\n', &skipped) {
            self.give(&skipped[start..end], false);
            start = end + 1;
        }
    }

    fn give(&mut self, line: &[u8], triggered: bool) {
        self.passed += 1;
        self.wanted = self.wanted && (self.take)(self.passed, line, triggered);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const WORDS: [&str; 4] = ["abababab", "ab ba ab ba", "baaaaaaab", "Out of memory"];

    /// Gives a few bytes at a time, as a pipe does.
    struct Trickle<'a>(&'a [u8], usize);

    impl Read for Trickle<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
            self.0.read(&mut buffer[..self.1])
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_lines_are_those_that_a_plain_search_picks(
            lines in prop::collection::vec("(ab|ba|a| |aaaa|abab|Out of |memory|\0){1,24}", 0..80),
            context in 0..4usize,
            read_size in 1..400usize,
        ) {
            let hit = |line: &String| WORDS.iter().any(|word| line.contains(word));
            let picked = |&(index, _): &(usize, &String)| {
                let near = &lines[index.saturating_sub(context)..lines.len().min(index + context + 1)];
                index == 0 || index + context >= lines.len() || near.iter().any(hit)
            };
            let numbered = |(index, line): (usize, &String)| (index as u64 + 1, line.clone().into_bytes(), hit(line));
            let expected: Vec<_> = lines.iter().enumerate().filter(picked).map(numbered).collect();

            let (text, mut given) = (lines.join("\n"), Vec::new());
            let (mut pipe, sieve) = (Trickle(text.as_bytes(), read_size), Sieve::new(WORDS));
            excerpts(&mut pipe, &mut Blocks::default(), &sieve, context, &mut |number, line, triggered| {
                given.push((number, line.to_vec(), triggered));
                true
            }).unwrap();
            prop_assert_eq!(given, expected);
        }
    }
}
