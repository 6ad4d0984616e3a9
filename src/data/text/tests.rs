use proptest::prelude::*;

use super::body::Body;
use super::chunk::{Plan, Reading, Stop};
use super::growing::Growing;
use super::tally::Tally;
use super::*;
use crate::data::tests::{config, reader};
use crate::data::{Column, DType};

fn spelt(keys: &Keys) -> String {
    let spell = |number: crate::data::convert::Number| match &keys.dictionary {
        Some(words) => words.word(number.to_string().parse().unwrap()).to_owned(),
        None => number.to_string(),
    };
    let kind = if keys.dictionary.is_some() { "text" } else { keys.ids.dtype().name() };
    format!("{kind}[{}]", keys.ids.each_number().map(spell).collect::<Vec<_>>().join("|"))
}

fn whole(text: impl AsRef<[u8]>) -> Result<Text> {
    Text::whole(Contents::Owned(text.as_ref().to_vec()))
}

fn requests(roles: &[Role]) -> Vec<Request<'static>> {
    roles.iter().map(|&role| Request { flag: "--x", ..Request::lone(role, None) }).collect()
}

fn read_columns(text: Result<Text>, name: &str, requests: &[Request]) -> Result<Vec<Keys>> {
    columns(text?, &reader(None), Path::new(name), requests, Dictionary::default())
}

/// The columns, or the error, as text.
fn read_text(text: Result<Text>, roles: &[Role]) -> String {
    match read_columns(text, "t", &requests(roles)) {
        Ok(columns) => columns.iter().map(spelt).collect::<Vec<_>>().join(" "),
        Err(error) => error.message,
    }
}

fn read(text: impl AsRef<[u8]>, roles: &[Role]) -> String {
    read_text(whole(text), roles)
}

const NUMBERS: &[Role] = &[Role::Numbers(None)];
const KEYS: &[Role] = &[Role::Keys(None)];
const PAIRS: &[Role] = &[Role::Keys(None), Role::Numbers(None)];

#[track_caller]
fn check(roles: &[Role], cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        let found = read(text, roles);
        assert!(found.contains(expected), "{text:?} gave {found:?}, not {expected:?}");
    }
}

#[test]
fn types_follow_the_cells() {
    check(
        NUMBERS,
        &[
            ("", "i64[]"),
            ("+1\n-2\n007", "i64[1|-2|7]"),
            ("1\n18446744073709551615\n", "u64[1|18446744073709551615]"),
            ("1\n2.5\n1e3\nnan\n-inf\n", "f64[1.0|2.5|1000.0|NaN|-inf]"),
            ("9007199254740992\n0.5\n", "f64[9007199254740992.0|0.5]"),
            ("9007199254740993\n0.5\n", "line 1: \"9007199254740993\" would be rounded"),
            ("-1\n9223372036854775808\n", "fits neither i64 nor u64"),
            ("-1\n9223372036854775808\n.5\n", "f64[-1.0|9.223372036854776e18|0.5]"),
            ("1\n1e999\n", "line 2: \"1e999\" does not fit f64"),
        ],
    );
    check(&[Role::Numbers(Some(DType::U32))], &[("3.0\n1e3", "u32[3|1000]"), ("1\n-1", "fit u32"), ("1.5", "fit u32")]);
    check(&[Role::Numbers(Some(DType::F32))], &[("0.5\n16777217", "f32[0.5|16777216.0]"), ("1e39", "fit f32")]);
}

#[test]
fn keys_are_integers_only_as_integers_print() {
    check(
        KEYS,
        &[
            ("7\n-1\n0\n", "i64[7|-1|0]"),
            ("7\n18446744073709551615\n", "u64["),
            ("7\n007\n", "text[7|007]"),
            ("0\n-0\n+0\n", "text[0|-0|+0]"),
            ("123.1\n123.10\n", "text[123.1|123.10]"),
            ("-1\n18446744073709551615\n", "text[-1|18446744073709551615]"),
            ("New York\nBoston\n", "text[New York|Boston]"),
            ("key\na\nb\n", "text[a|b]"),
            ("a\n#N/A\n", "line 2: \"#N/A\" marks a missing value"),
        ],
    );
    assert!(read(b"a\nZ\xfcrich\n", KEYS).contains("line 2: \"Z\\xfcrich\" is not UTF-8"));
}

#[test]
fn ordinary_tables_read_alike() {
    let tables = [
        "a,1\nb,2\n",
        "\u{feff}Node;Watts\r\na;1\r\n\r\nb;2",
        "a\t1\rb\t2\r",
        "# note\n  a   1 # first\n\n  b \t 2  \n#a 3\n",
        "\"node\",\"watts\"\n\"a\" , \"1\"\n,\n b ,2 # last\n",
        ",node,watts\n0,a,1\n1,b,2\n",
        ",0,1\n0,a,1\n1,b,2\n",
        "node,watts,\na,1,\nb,2,\n",
        "a,\t1\nb,\t2\n",
        "Values,Keys\n1,a\n2,b\n",
        "\"no\nde\",\"power, W\"\na,1\nb,2\n",
    ];
    check(PAIRS, &tables.map(|table| (table, "text[a|b] i64[1|2]")));
    check(
        PAIRS,
        &[("\"x, \"\"y\"\"\",1\n\"'=z\",2\n", "text[x, \"y\"|=z]"), ("New York,1\nSan Jose,2", "text[New York|")],
    );
    check(NUMBERS, &["time in s\n1\n2\n", "1,\n2,\n", "1\t\n2\t\n", ",0\n0,1\n1,2\n"].map(|list| (list, "i64[1|2]")));
    let utf16: Vec<u8> = "\u{feff}é\t1\r\n".encode_utf16().flat_map(u16::to_be_bytes).collect();
    assert_eq!(read(&utf16, PAIRS), "text[é] i64[1]");
    assert!(read(&utf16[..utf16.len() - 1], PAIRS).contains("cut off"));
}

#[test]
fn what_is_broken_or_ambiguous_is_refused() {
    check(
        NUMBERS,
        &[
            ("#N/A\n1\n", "line 1: \"#N/A\" marks a missing value"),
            ("1\r\n\r\n#DIV/0!\r\n", "line 3: \"#DIV/0!\" marks"),
            ("NA\n1\n2\n", "line 1: \"NA\" marks"),
            ("12x\n1\n2\n", "line 1: \"12x\" is not a number"),
            ("x\n1\nabc\n3\n", "line 3: \"abc\" is not a number"),
            ("abc\n", "line 1: \"abc\" is not a number"),
            ("x\n1\n\"\"\n", "line 3: the cell is empty"),
            ("x\n1,5\n2,5\n", "decimal comma"),
            ("1\n2\n3,5\n", "line 3: \"3,5\" has a decimal comma"),
            ("1,5\n2,5\n", "it has 2 columns"),
            ("1 2\n3\n4\n", "line 1: \"1 2\" has a space"),
            ("1\n\"2\n3\n", "line 2: a quote is never closed"),
            ("1\0\n\0", "NUL bytes"),
        ],
    );
    check(
        PAIRS,
        &[
            ("k;v\na;1,5\n", "line 2, column \"v\": \"1,5\" has a decimal comma"),
            ("a 1,5\nb 2,5\n", "decimal commas"),
            ("k v\na 1,5\nb 2,5\n", "decimal comma"),
            ("a,1\nb,\n", "line 2, column 2: the cell is empty"),
            ("a,1\n,2\n", "line 2, column 1: the cell is empty"),
            ("a,1\nb,2,3\n", "line 2: the table is ragged"),
            ("Power\nk,v\na,1\n", "line 1: \"Power\" is alone in its row"),
            ("Power,\nk,v\na,1\n", "line 1: \"Power\" is alone in its row"),
            ("n1,oops\nn2,5\n", "may be a header"),
            ("a,b,c\n1,2,3\n", "3 columns: 1 \"a\", 2 \"b\", 3 \"c\""),
        ],
    );
}

#[test]
fn a_matrix_keeps_its_shape() {
    let read = |text: &str| matrix(whole(text)?, &reader(None), Path::new("m"));
    let Matrix { rows, columns, items } = read("1 2 3\n4 5 6.5\n").unwrap();
    assert_eq!((rows, columns, spelt(&items.into())), (2, 3, "f64[1.0|2.0|3.0|4.0|5.0|6.5]".to_owned()));
    assert!(read("1 2\n3\n4 5\n").unwrap_err().message.contains("1 cell, but line 1 has 2, for a shape of 3 x 2"));
    assert!(read("1 2\n3\n").unwrap_err().message.contains("line 2: the table is ragged"));
}

/// The columns as text with the tally, or the offset of the row that stopped them.
fn read_body(text: &[u8], plan: &Plan, kinds: &[Kind], chunk: usize) -> Result<(Vec<String>, Tally), usize> {
    let mut columns: Vec<Growing> = kinds.iter().map(|&kind| Growing::new(kind, Dictionary::default())).collect();
    match (Body { text, start: 0, chunk, plan, done: &drop }).read(&mut columns) {
        Ok(tally) => Ok((columns.into_iter().map(|column| spelt(&column.finish())).collect(), tally)),
        Err(Stop::Ragged(row, _) | Stop::Cell(row, ..) | Stop::Quote(row, _) | Stop::Fault(Fault(row, _))) => Err(row),
    }
}

/// Cells that change a column's type, or how a row is cut, after earlier rows have been read.
const LATE_KEYS: [&str; 8] = ["1", "2", "3", "-4", "18446744073709551615", "05", "n1", "\"a\n\nb\""];
const LATE_VALUES: [&str; 8] = ["1", "2", "3", "4", "-5", "0.5", "2K", "7"];

const ODD: &[&str] = &[
    "---",
    "=",
    "N/A",
    "2.50G",
    "1001.10",
    "10",
    "n[1,2]",
    "n[1]",
    "n[1,2]x[3]",
    "[1",
    "\u{feff}a",
    "",
    " ",
    "\t",
    "0",
    "-0",
    "+5",
    "007",
    "-",
    "1.",
    ".5",
    "1e5",
    "1e",
    "1e999",
    "-inf",
    "nan",
    "a",
    "a b",
    " a\t",
    "\ta",
    "é",
    "#",
    "#N/A",
    "a#b",
    "5 # c",
    "a # c",
    "\"5\"",
    "\"\"",
    "\"a,b\"",
    "\"a\nb\"",
    "\"a\"\"b\"",
    "\"a\"b",
    "a\"b",
    "\"'=a\"",
    "\" a \" ",
    "4294967296",
    "-2147483649",
    "9007199254740993",
    "-9223372036854775809",
    "18446744073709551616",
    "0000000000000000000000000001",
];

/// A row that suits `kinds`, but for the cells that `seed` makes odd: one in `rarity`.
fn row(kinds: &[Kind], separator: &str, seed: u64, rarity: u64) -> String {
    let cell = |(&kind, column): (&Kind, u64)| {
        let bits = crate::data::random::bits(seed, column);
        let scale = (bits >> 8) % 32;
        match (kind, kind.dtype()) {
            _ if bits.is_multiple_of(rarity) => ODD[(bits >> 8) as usize % ODD.len()].to_owned(),
            (Kind::Blank, _) => String::new(),
            (Kind::Text | Kind::Unread, _) => format!("n{}", bits >> (2 * scale)),
            (_, DType::U32) => (bits >> 32 >> scale).to_string(),
            (_, DType::I32) => (bits as i64 >> 32 >> scale).to_string(),
            (_, DType::U64) => (bits >> (2 * scale)).to_string(),
            (_, DType::I64) => (bits as i64 >> (2 * scale)).to_string(),
            _ => format!("{:?}", (bits as i64 >> (2 * scale)) as f64 / 1e3),
        }
    };
    let ends = ["\r\n", "\r\n", "\r", " \n", "\n\n", "\n# c\n", ",\n", "\n1\n"];
    let end = ends.get((seed % (2 * rarity)) as usize).unwrap_or(&["\n", "\r\n"][rarity as usize % 2]);
    kinds.iter().zip(0..).map(cell).collect::<Vec<_>>().join(separator) + end
}

fn any_kind() -> impl Strategy<Value = Kind> {
    use Kind::*;
    let inferred = [Signed, Unsigned, Real, SignedKey, UnsignedKey, Text, Text, Unread, Unread, Blank];
    prop::sample::select([&inferred[..], &DType::ALL.map(Given)].concat())
}

proptest! {
    #![proptest_config(config(3000))]

    #[test]
    fn short_cuts_and_chunks_change_nothing(
        mut columns in prop::collection::vec(any_kind(), 1..4),
        unread in prop_oneof![Just(0), 0..7usize],
        separator in prop::sample::select(&[",", ", ", " ;", "|", "\t", " ", " \t "][..]),
        seeds in prop::collection::vec(any::<u64>(), 0..24),
        rarity in prop_oneof![6..10u64, 30..100u64],
        chunk in prop_oneof![1..200usize, 200..2000usize],
        (skips, in_bytes, watches_steps) in any::<(bool, bool, bool)>(),
    ) {
        columns.splice(1..1, vec![Kind::Unread; unread]);
        let is_read = |kind: &Kind| !matches!(kind, Kind::Blank | Kind::Unread);
        let kinds: Vec<Kind> = columns.iter().copied().filter(is_read).collect();
        prop_assume!(!kinds.is_empty());
        let delimiter = separator.trim_matches(' ').bytes().next().filter(|_| separator.len() < 3);
        let delimiter = delimiter.map_or(Delimiter::Spaces, Delimiter::Byte);
        let dialect = Dialect { delimiter: Some(&delimiter), header: Some(true), ..Dialect::default() };
        let header = vec!["a"; columns.len()].join(separator);
        let layout = Layout::infer(header.as_bytes(), &Clues { dialect, ..Clues::default() }).ok().flatten().unwrap();
        let reading = |(column, &kind): (usize, &Kind)| Reading {
            unit: (in_bytes && kind == Kind::Signed).then_some(unit::Unit::Size),
            skips: (skips && is_read(&kind)).then_some(cell::is_missing),
            watches_steps: watches_steps && kind == Kind::Real,
            ..Reading::new(kind, columns[..column].iter().filter(|kind| is_read(kind)).count())
        };
        let plan = || Plan::new(&layout, columns.iter().enumerate().map(reading).collect(), None);
        let text = seeds.iter().map(|&seed| row(&columns, separator, seed, rarity)).collect::<String>() + &"\n".repeat(chunk % 2 * 40);
        let expected = read_body(text.as_bytes(), &plan().without_short_cuts(), &kinds, usize::MAX);
        prop_assert_eq!(read_body(text.as_bytes(), &plan(), &kinds, chunk), expected, "{:?}", text);
    }

    #[test]
    fn any_text_gives_columns_of_one_length_or_a_message(
        pieces in prop::collection::vec(prop::sample::select([ODD, &["|", ",", ";", "\n", "\r", "\"", "1"].repeat(8)].concat()), 0..14),
    ) {
        let text = pieces.concat();
        let requests = [Role::Keys(None), Role::Numbers(None)].map(|role| Request { flag: "--x", ..Request::lone(role, None) });
        for requests in [&requests[..], &requests[..1], &requests[1..]] {
            match read_columns(whole(&text), "t.csv", requests) {
                Ok(columns) => prop_assert!(columns.iter().all(|column| column.ids.len() == columns[0].ids.len())),
                Err(error) => prop_assert!(error.hint.is_some(), "{}", error),
            }
        }
        if let Ok(matrix) = matrix(whole(&text).unwrap(), &reader(None), Path::new("t")) {
            prop_assert_eq!(matrix.rows * matrix.columns, matrix.items.len());
        }
    }
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn a_pipe_reads_as_a_file_does(
        rows in prop::collection::vec((prop::sample::select(&LATE_KEYS[..]), prop::sample::select(&LATE_VALUES[..])), 0..30),
        step in 16..80usize,
        line_end in prop::sample::select(&["\n", "\r\n", "\r"][..]),
    ) {
        let rows = rows.iter().map(|(key, value)| format!("{key},{value}{line_end}"));
        let text = format!("\u{feff}key,value{line_end}{}", format!("1,2{line_end}").repeat(3)) + &rows.collect::<String>();
        let pipe = Stream::with_step(Box::new(std::io::Cursor::new(text.clone())), step).and_then(Text::streamed);
        prop_assert_eq!(read_text(pipe, PAIRS), read(&text, PAIRS), "{:?}", text);
    }
}

#[test]
fn a_float_in_the_last_chunk_widens_the_whole_column() {
    let text = (0..200_000).map(|n| format!("{n}\n")).collect::<String>() + "0.5\n";
    let request = Request::lone(Role::Numbers(None), None);
    let read = read_columns(whole(text), "t", &[request]).unwrap().remove(0);
    let expected: Column = (0..200_000).map(f64::from).chain([0.5]).collect::<Vec<_>>().into();
    assert!(read.ids.bytes() == expected.bytes());
}
