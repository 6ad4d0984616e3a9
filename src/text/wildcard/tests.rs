//! Every way of matching, against a naive matcher and against libc.

use std::ffi::CString;
use std::io::{self, Read};

use nix::libc;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::simd::Simd;
use super::*;
use crate::input::{self, Blocks, Input};

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

/// A character, or an invalid byte.
type Unit = Result<char, u8>;

fn units(bytes: &[u8]) -> Vec<Unit> {
    let chunks = bytes.utf8_chunks();
    chunks.flat_map(|c| c.valid().chars().map(Ok).chain(c.invalid().iter().copied().map(Err))).collect()
}

/// A piece of a pattern, with its meaning spelt out apart from the parser. None is a star.
type Token = (&'static [u8], Option<fn(Unit) -> bool>);

const TOKENS: [Token; 18] = [
    (b"*", None),
    (b"*", None),
    (b"*", None),
    (b"*", None),
    (b"?", Some(|_| true)),
    (b"?", Some(|_| true)),
    (b"a", Some(|u| u == Ok('a'))),
    (b"a", Some(|u| u == Ok('a'))),
    (b"B", Some(|u| u == Ok('B'))),
    (b"\\*", Some(|u| u == Ok('*'))),
    (b"\r", Some(|u| u == Ok('\r'))),
    ("é".as_bytes(), Some(|u| u == Ok('é'))),
    ("€".as_bytes(), Some(|u| u == Ok('€'))),
    (b"\xa9", Some(|u| u == Err(0xa9))),
    (b"[a-b\r]", Some(|u| matches!(u, Ok('a' | 'b' | '\r')))),
    (b"[!a]", Some(|u| u == Ok('a'))),
    ("[à-ü]".as_bytes(), Some(|u| matches!(u, Ok('à'..='ü')))),
    (b"[[:upper:]]", Some(|u| matches!(u, Ok('A' | 'B' | 'É')))),
];

/// Lines are made of these. Side by side, the last four also form valid characters and cut-off ones.
const PIECES: [&[u8]; 13] = [
    b"a",
    b"a",
    b"b",
    b"A",
    b"B",
    b"*",
    b"\r",
    b"\xc3\x89",
    b"\xf0\x9f\x90\x89",
    b"\xc3\xa9",
    b"\xe2\x82",
    b"\xac",
    b"\xa9",
];

/// The textbook table: which prefixes of the text the tokens so far can match.
fn naive(tokens: &[Token], syntax: Syntax, text: &[u8]) -> bool {
    let text = units(text);
    let mut reached: Vec<bool> = (0..=text.len()).map(|at| at == 0 || syntax.contains).collect();
    for (spelling, test) in tokens {
        let accepts = |test: fn(Unit) -> bool, unit: Unit| {
            let cases =
                [unit.map(|c| c.to_lowercase().next().unwrap()), unit.map(|c| c.to_uppercase().next().unwrap())];
            (test(unit) || (syntax.ignore_case && cases.into_iter().any(test))) != spelling.starts_with(b"[!")
        };
        reached = match test {
            Some(test) => {
                (0..=text.len()).map(|at| at > 0 && reached[at - 1] && accepts(*test, text[at - 1])).collect()
            }
            None => reached
                .iter()
                .position(|&yes| yes)
                .map_or(reached.clone(), |first| (0..=text.len()).map(|at| at >= first).collect()),
        };
    }
    reached[text.len()] || (syntax.contains && reached.contains(&true))
}

fn compile(tokens: &[Token], syntax: Syntax) -> Pattern {
    Pattern::new(&tokens.iter().flat_map(|token| token.0).copied().collect::<Vec<u8>>(), syntax).0
}

fn tokens() -> impl Strategy<Value = Vec<Token>> {
    prop::collection::vec(select(&TOKENS[..]), 0..6)
}

fn syntax() -> impl Strategy<Value = Syntax> {
    any::<(bool, bool)>().prop_map(|(ignore_case, contains)| Syntax { ignore_case, contains, literal_brackets: false })
}

fn line() -> impl Strategy<Value = Vec<u8>> {
    let of = |pieces: &'static [&'static [u8]]| prop::collection::vec(select(pieces), 0..7).prop_map(|p| p.concat());
    prop_oneof![of(&PIECES[..7]), of(&PIECES)]
}

/// Short lines, with now and then one that crosses words or tiles. The last may lack its newline.
fn document() -> impl Strategy<Value = Vec<u8>> {
    let padding = prop_oneof![60 => Just(0), 6 => 50..70usize, 1 => 4000..4200usize, 1 => Just(9000)];
    let padded = (line(), padding, line(), select(&["\n", "\r\n"][..]));
    let padded = padded.prop_map(|(start, n, end, newline)| [start, vec![b'b'; n], end, newline.into()].concat());
    (prop::collection::vec(padded, 0..60), line()).prop_map(|(lines, last)| [lines.concat(), last].concat())
}

/// Gives at most so many bytes a read, as a pipe does.
struct Trickle<'a>(&'a [u8], usize);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let most = buffer.len().min(self.1);
        self.0.read(&mut buffer[..most])
    }
}

fn numbered(batch: &Batch) -> Vec<(u64, Vec<u8>)> {
    batch.lines().map(|line| (line.number, line.text.to_vec())).collect()
}

fn streamed(query: &Query, simd: Option<Simd>, document: &[u8], bytes_a_read: usize) -> Batch {
    let (mut selector, mut batch) = (Selector::new(query), Batch::default());
    selector.simd = simd;
    let mut reader = input::text(Box::new(Trickle(document, bytes_a_read))).unwrap();
    let take = &mut |block: &[u8]| {
        selector.select(block, &mut batch);
        true
    };
    Blocks::default().each(&mut reader, take).unwrap();
    batch
}

fn query(patterns: Vec<Pattern>) -> Query {
    Query::new(patterns, false, Detail::NumberedText, u64::MAX)
}

fn fnmatch(pattern: &[u8], text: &[u8], flags: i32) -> bool {
    let (pattern, text) = (CString::new(pattern).unwrap(), CString::new(text).unwrap());
    // SAFETY: both strings end in NUL and outlive the call.
    unsafe { libc::fnmatch(pattern.as_ptr(), text.as_ptr(), flags) == 0 }
}

/// Checks the line matcher and each vector back end against libc, in whose C locale a byte is a character.
fn assert_like_libc(pattern: &[u8], texts: &[Vec<u8>], ignore_case: bool) {
    let compiled = Pattern::new(pattern, Syntax { ignore_case, ..Syntax::default() }).0;
    let flags = if ignore_case { libc::FNM_CASEFOLD } else { 0 };
    let expected: Vec<bool> = texts.iter().map(|text| fnmatch(pattern, text, flags)).collect();
    let shown = pattern.escape_ascii();
    for (text, &expected) in texts.iter().zip(&expected) {
        assert_eq!(compiled.matches(text), expected, "{shown} on {}", text.escape_ascii());
    }
    let block: Vec<u8> = texts.iter().flat_map(|text| text.iter().chain(b"\n")).copied().collect();
    for simd in Simd::detect() {
        let mut bits = vec![0; block.len().div_ceil(64)];
        compiled.program().run(simd, &block, &mut bits, &mut |end| {
            expected[block[..end].iter().filter(|&&byte| byte == b'\n').count()]
        });
        let found = memchr::memchr_iter(b'\n', &block).map(|end| bits[end / 64] >> (end % 64) & 1 == 1);
        assert_eq!(found.collect::<Vec<_>>(), expected, "{shown} with {simd:?}");
    }
}

proptest! {
    #![proptest_config(config(1500))]

    #[test]
    fn a_line_matches_as_naively(tokens in tokens(), syntax in syntax(), lines in prop::collection::vec(line(), 8)) {
        let pattern = compile(&tokens, syntax);
        for line in lines {
            prop_assert_eq!(pattern.matches(&line), naive(&tokens, syntax, &line), "{}", line.escape_ascii());
        }
    }
}

proptest! {
    #![proptest_config(config(120))]

    #[test]
    fn every_path_selects_the_same_lines(
        patterns in prop::collection::vec(tokens(), 0..6),
        (syntax, invert) in (syntax(), any::<bool>()),
        document in document(),
        (bytes_a_read, part, limit) in (1..3000usize, 1..600u64, prop_oneof![1..9u64, Just(u64::MAX)]),
    ) {
        let lines = document.split_inclusive(|&byte| byte == b'\n').map(|l| l.strip_suffix(b"\n").unwrap_or(l));
        let wanted = |line: &[u8]| patterns.iter().any(|tokens| naive(tokens, syntax, content(line))) != invert;
        let mut expected: Vec<_> = (1..).zip(lines.map(<[u8]>::to_vec)).filter(|(_, line)| wanted(line)).collect();
        let compiled = || patterns.iter().map(|tokens| compile(tokens, syntax)).collect();
        let fresh_query = || Query::new(compiled(), invert, Detail::NumberedText, u64::MAX);
        let mut query = fresh_query();
        for simd in Simd::detect().into_iter().map(Some).chain([None]) {
            prop_assert_eq!(&numbered(&streamed(&fresh_query(), simd, &document, usize::MAX)), &expected, "{:?}", simd);
        }
        let simd = Simd::detect().pop();
        prop_assert_eq!(&numbered(&streamed(&query, simd, &document, bytes_a_read)), &expected);
        query.detail = Detail::Count;
        prop_assert_eq!(streamed(&query, simd, &document, usize::MAX).selected, expected.len() as u64);

        (query.detail, query.limit) = (Detail::NumberedText, limit);
        expected.truncate(limit as usize);
        let found: Vec<_> = searched_twice(&query, &document, part).iter().flat_map(numbered).collect();
        prop_assert_eq!(found, [&expected[..], &expected[..]].concat());
    }

    #[test]
    fn context_is_the_same_however_the_input_is_cut(
        matches in prop::collection::vec(prop::bool::weighted(0.1), 0..150),
        (before, after) in (select(&[0, 1, 2, 9, usize::MAX][..]), select(&[0, 1, 2, 9, usize::MAX][..])),
        (part, limit) in (1..100u64, prop_oneof![1..4u64, Just(u64::MAX)]),
    ) {
        let line = |index: usize| format!("{index}{}", if matches[index] { "x" } else { "" });
        let chosen: Vec<usize> = (0..matches.len()).filter(|&index| matches[index]).take(limit as usize).collect();
        let is_near = |index: usize, at: usize| if index < at { at - index <= before } else { index - at <= after };
        let shown = (0..matches.len()).filter(|&index| chosen.iter().any(|&at| is_near(index, at)));
        let expected: Vec<_> = shown.map(|at| (at as u64 + 1, line(at).into_bytes(), !chosen.contains(&at))).collect();

        let document: String = (0..matches.len()).map(|index| line(index) + "\n").collect();
        let patterns = vec![Pattern::new(b"*x", Syntax::default()).0];
        let query = Query::new(patterns, false, Detail::InContext(Context { before, after }), limit);
        let batches = searched_twice(&query, document.as_bytes(), part);
        let lines = batches.iter().flat_map(Batch::lines);
        let found: Vec<_> = lines.map(|line| (line.number, line.text.to_vec(), line.is_context)).collect();
        prop_assert_eq!(found, [&expected[..], &expected[..]].concat());
        prop_assert_eq!(batches.iter().map(|batch| batch.selected).sum::<u64>(), 2 * chosen.len() as u64);
    }
}

/// As a file that is named twice, on three threads that take about `part` bytes at a time.
fn searched_twice(query: &Query, document: &[u8], part: u64) -> Vec<Batch> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, document).unwrap();
    let (mut search, mut batches) = (Search::new(query), Vec::new());
    (search.threads, search.part) = (3, part.max(document.len() as u64 / 40));
    let report = &mut |_: &Input, event| {
        match event {
            Event::Lines(batch) => batches.push(batch),
            Event::Done(result) => result.unwrap(),
            Event::OnlyCrs | Event::Lull => {}
            Event::Shrank => panic!("nothing wrote to the file"),
        }
        true
    };
    search.run(&vec![Input::Path(file.path().into()); 2], report).unwrap();
    batches
}

/// All strings of up to `longest` of these pieces.
fn strings(pieces: &[&[u8]], longest: usize) -> Vec<Vec<u8>> {
    (0..longest).fold(vec![Vec::new()], |shorter, _| {
        let longer = shorter.iter().flat_map(|start| pieces.iter().map(move |piece| [start, *piece].concat()));
        std::iter::once(Vec::new()).chain(longer).collect()
    })
}

#[test]
fn every_short_pattern_means_what_it_does_to_libc() {
    let texts = strings(&[b"a", b"-", b"]", b"[", b"\\", b"\xff"], 2);
    for pattern in strings(&[b"a", b"*", b"?", b"[", b"]", b"!", b"-", b"\\"], 4) {
        // glibc never matches an unclosed bracket that ends in half a range, where POSIX reads an ordinary `[`.
        if !(pattern.contains(&b'[') && pattern.ends_with(b"-")) {
            assert_like_libc(&pattern, &texts, false);
        }
    }
}

#[test]
fn brackets_mean_what_they_do_to_libc() {
    let texts: Vec<Vec<u8>> = (1..128).chain([0xff]).filter(|byte| !b"\r\n".contains(byte)).map(|b| vec![b]).collect();
    let members: [&[u8]; 9] = [b"^", b"]", b"-", b"c", b"A-Z", b"\\]", b"[.a.]", b"\xff", b"+-\\-"];
    // glibc forgets a collating symbol that stands before `-]`.
    let forgotten = |inside: &[u8]| inside.ends_with(b".]-") || inside.ends_with(b".]-]");
    for inside in strings(&members, 3).into_iter().filter(|inside| !forgotten(inside)) {
        assert_like_libc(&[b"[", &inside[..], b"]"].concat(), &texts, false);
    }
    for class in "alnum alpha blank cntrl digit graph lower print punct space upper xdigit nothing".split(' ') {
        assert_like_libc(format!("[[:{class}:]]").as_bytes(), &texts, false);
        assert_like_libc(format!("[![:{class}:][=a=]-]").as_bytes(), &texts, false);
    }
}

#[test]
fn case_is_ignored_as_by_libc() {
    let texts = strings(&[b"a", b"A", b"C", b"z", b"_"], 3);
    for pattern in strings(&[b"a", b"Z", b"*", b"?", b"[a-c]", b"[!A-C]"], 3) {
        assert_like_libc(&pattern, &texts, true);
    }
}

#[test]
fn case_is_ignored_beyond_ascii() {
    let syntax = Syntax { ignore_case: true, ..Syntax::default() };
    let matches = |pattern: &str, text: &str| Pattern::new(pattern.as_bytes(), syntax).0.matches(text.as_bytes());
    assert!(matches("ошибка*", "ОШИБКА 5") && matches("ς", "Σ") && matches("Σ", "ς") && matches("ß", "ẞ"));
    assert!(!matches("k", "\u{212a}") && !matches("ß", "SS"));
}

#[test]
fn runs_longer_than_a_word_of_state_are_found() {
    let pattern = Pattern::new(format!("*é{}é*", "a?".repeat(70)).as_bytes(), Syntax::default()).0;
    for pairs in 68..73 {
        assert_eq!(pattern.matches(format!("éaéé{}é.", "a€".repeat(pairs)).as_bytes()), pairs == 70);
    }
}

#[test]
fn line_endings_are_seen_across_the_edge_of_a_tile() {
    for (pattern, ending, expected) in [("*a?", "ab\r\n", 1), ("*b?", "ab\r\n", 0), ("*a?", "aé\r\n", 1)] {
        let query = query(vec![Pattern::new(pattern.as_bytes(), Syntax { ignore_case: true, ..Syntax::default() }).0]);
        for (simd, length) in Simd::detect().into_iter().flat_map(|simd| (4088..4100).map(move |n| (simd, n))) {
            let document = format!("\n{}{ending}\n", "-".repeat(length));
            assert_eq!(streamed(&query, Some(simd), document.as_bytes(), usize::MAX).selected, expected, "{length}");
        }
    }
}

/// With backtracking, or a check of the line for each hit, none of these would ever finish.
#[test]
fn hard_patterns_and_long_lines_finish() {
    let line = "a".repeat(300_000) + "\n";
    for pattern in ["*a".repeat(5000) + "*b*", "*a?b*".into(), "*aa*[b]".into(), "[".repeat(100_000) + "\\]"] {
        let query = query(vec![Pattern::new(pattern.as_bytes(), Syntax::default()).0]);
        assert_eq!(streamed(&query, Simd::detect().pop(), line.as_bytes(), 4096).selected, 0);
    }
}

#[test]
fn a_file_truncated_in_mid_search_ends_early_and_says_so() {
    for threads in [1, 2] {
        let file = tempfile::NamedTempFile::new().unwrap();
        // More than the threads may read ahead.
        std::fs::write(&file, format!("{:99}\n", "line").repeat(200_000)).unwrap();
        let query = query(vec![Pattern::new(b"line*", Syntax::default()).0]);
        let (mut search, mut selected, mut shrank) = (Search::new(&query), 0, false);
        (search.threads, search.part) = (threads, 4096);
        let report = &mut |_: &Input, event| {
            match event {
                Event::Lines(batch) => {
                    file.as_file().set_len(0).unwrap();
                    selected += batch.selected;
                }
                Event::Lull => {}
                Event::Shrank => shrank = true,
                Event::OnlyCrs => panic!("the file has no CR"),
                Event::Done(result) => result.unwrap(),
            }
            true
        };
        search.run(&[Input::Path(file.path().into())], report).unwrap();
        assert!(shrank && (1..200_000).contains(&selected), "{selected}");
    }
}

#[test]
fn words_in_brackets_are_noticed_and_sets_are_not() {
    let remarks = |pattern: &str| Pattern::new(pattern.as_bytes(), Syntax::default()).1;
    for word in ["[rank0]", "[INFO]", "[gpu]", "[rank*]", "[node-01]"] {
        assert_eq!(remarks(&format!("*{word}*")), [Remark::Word(word.into())]);
    }
    for set in ["[abc]", "[aeiou]", "[a-zA-Z_]", "[Ee]", "[!rank]", "[[:alpha:]]", "\\[rank0]", "[rank"] {
        assert_eq!(remarks(set), [], "{set}");
    }
}
