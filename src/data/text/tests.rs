use proptest::prelude::*;

use super::chunk::Part;
use super::*;
use crate::data::Column;
use crate::data::tests::{config, reader};

fn spelt(keys: &Keys) -> String {
    let spell = |number: crate::data::convert::Number| match &keys.dictionary {
        Some(words) => words.word(number.to_string().parse().unwrap()).to_owned(),
        None => number.to_string(),
    };
    let kind = if keys.dictionary.is_some() { "text" } else { keys.ids.dtype().name() };
    format!("{kind}[{}]", keys.ids.each_number().map(spell).collect::<Vec<_>>().join("|"))
}

/// The columns, or the error, as text.
fn read(text: impl AsRef<[u8]>, roles: &[Role]) -> String {
    let requests: Vec<_> = roles.iter().map(|&role| Request { flag: "--x", name: None, role: Some(role) }).collect();
    match columns(&Contents::Owned(text.as_ref().to_vec()), &reader(None), Path::new("t"), &requests) {
        Ok(columns) => columns.iter().map(spelt).collect::<Vec<_>>().join(" "),
        Err(error) => error.message,
    }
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
    let read = |text: &str| matrix(&Contents::Owned(text.into()), &reader(None), Path::new("m"));
    let Matrix { rows, columns, items } = read("1 2 3\n4 5 6.5\n").unwrap();
    assert_eq!((rows, columns, spelt(&items.into())), (2, 3, "f64[1.0|2.0|3.0|4.0|5.0|6.5]".to_owned()));
    assert!(read("1 2\n3\n4 5\n").unwrap_err().message.contains("1 cell, but line 1 has 2, for a shape of 3 x 2"));
    assert!(read("1 2\n3\n").unwrap_err().message.contains("line 2: the table is ragged"));
}

/// Every row by the plain path, on one thread.
fn naive(text: &[u8], plan: &Plan, kinds: &[Kind]) -> Result<Vec<Vec<String>>, Stop> {
    let mut parts: Vec<Part> = kinds.iter().map(|_| Part::default()).collect();
    let (mut rows, mut cells) = (Rows { text, at: 0, delimiter: plan.delimiter }, Vec::new());
    while let Some(start) = rows.next(text.len(), &mut cells).map_err(Stop::Fault)? {
        chunk::store(start, &cells, plan, &mut parts)?;
    }
    let item = |part: &Part, kind: Kind, bits: u64| match kind {
        Kind::Text => format!("{bits} {}", part.words.word(bits as u32)),
        _ => format!("{:?}", &bits.to_le_bytes()[..kind.dtype().size()]),
    };
    Ok(parts
        .iter()
        .zip(kinds)
        .map(|(part, &kind)| part.items.iter().map(|&bits| item(part, kind, bits)).collect())
        .collect())
}

fn parallel(text: &[u8], plan: &Plan, kinds: &[Kind], chunk: usize) -> Result<Vec<Vec<String>>, Stop> {
    let items = |keys: Keys| match keys.dictionary {
        Some(words) => keys.ids.into_array().unwrap().iter().map(|&id| format!("{id} {}", words.word(id))).collect(),
        None => keys.ids.bytes().chunks(keys.ids.dtype().size()).map(|bytes| format!("{bytes:?}")).collect(),
    };
    Ok(Body { text, start: 0, chunk, done: &drop }.read(plan, kinds)?.into_iter().map(items).collect())
}

fn offset(stop: Stop) -> usize {
    let (Stop::Ragged(row, _) | Stop::Cell(row, ..) | Stop::Fault(Fault(row, _))) = stop;
    row
}

const ODD: [&str; 40] = [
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

/// A row that suits `kinds`, but for the cells that `seed` makes odd.
fn row(kinds: &[Kind], separator: &str, seed: u64) -> String {
    let cell = |(&kind, column): (&Kind, u64)| {
        let bits = crate::data::random::bits(seed, column);
        let scale = (bits >> 8) % 32;
        match (kind, kind.dtype()) {
            _ if bits.is_multiple_of(8) => ODD[(bits >> 8) as usize % ODD.len()].to_owned(),
            (Kind::Blank, _) => String::new(),
            (Kind::Text | Kind::Unread, _) => format!("n{}", bits >> (2 * scale)),
            (_, DType::U32) => (bits >> 32 >> scale).to_string(),
            (_, DType::I32) => (bits as i64 >> 32 >> scale).to_string(),
            (_, DType::U64) => (bits >> (2 * scale)).to_string(),
            (_, DType::I64) => (bits as i64 >> (2 * scale)).to_string(),
            _ => format!("{:?}", (bits as i64 >> (2 * scale)) as f64 / 1e3),
        }
    };
    let end = ["\n", "\n", "\n", "\r\n", "\r", " \n", "\n\n", "\n# c\n"][seed as usize % 8];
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
        columns in prop::collection::vec(any_kind(), 1..4),
        separator in prop::sample::select(&[",", ", ", " ;", "\t", " ", " \t "][..]),
        seeds in prop::collection::vec(any::<u64>(), 0..12),
        chunk in 1..200usize,
    ) {
        let is_read = |kind: &Kind| !matches!(kind, Kind::Blank | Kind::Unread);
        let kinds: Vec<Kind> = columns.iter().copied().filter(is_read).collect();
        prop_assume!(!kinds.is_empty());
        let delimiter = separator.trim_matches(' ').bytes().next().filter(|_| separator.len() < 3);
        let parts = (0..columns.len()).map(|column| columns[..column].iter().filter(|kind| is_read(kind)).count());
        let plan = Plan::new(delimiter.map_or(Delimiter::Spaces, Delimiter::Byte), columns.iter().copied().zip(parts).collect());
        let text = seeds.iter().map(|&seed| row(&columns, separator, seed)).collect::<String>() + &"\n".repeat(chunk % 2 * 30);
        let (found, expected) = (parallel(text.as_bytes(), &plan, &kinds, chunk), naive(text.as_bytes(), &plan, &kinds));
        prop_assert_eq!(found.map_err(offset), expected.map_err(offset), "{:?}", text);
    }

    #[test]
    fn any_text_gives_columns_of_one_length_or_a_message(
        pieces in prop::collection::vec(prop::sample::select([&ODD[..], &[",", ";", "\n", "\r", "\"", "1"].repeat(8)].concat()), 0..14),
    ) {
        let contents = Contents::Owned(pieces.concat().into());
        let requests = [Role::Keys(None), Role::Numbers(None)].map(|role| Request { flag: "--x", name: None, role: Some(role) });
        for requests in [&requests[..], &requests[..1], &requests[1..]] {
            match columns(&contents, &reader(None), Path::new("t.csv"), requests) {
                Ok(columns) => prop_assert!(columns.iter().all(|column| column.ids.len() == columns[0].ids.len())),
                Err(error) => prop_assert!(error.hint.is_some(), "{}", error),
            }
        }
        if let Ok(matrix) = matrix(&contents, &reader(None), Path::new("t")) {
            prop_assert_eq!(matrix.rows * matrix.columns, matrix.items.len());
        }
    }
}

#[test]
fn a_float_in_the_last_chunk_widens_the_whole_column() {
    let text = (0..200_000).map(|n| format!("{n}\n")).collect::<String>() + "0.5\n";
    let request = Request { flag: "", name: None, role: Some(Role::Numbers(None)) };
    let read = columns(&Contents::Owned(text.into()), &reader(None), Path::new("t"), &[request]).unwrap().remove(0);
    let expected: Column = (0..200_000).map(f64::from).chain([0.5]).collect::<Vec<_>>().into();
    assert!(read.ids.bytes() == expected.bytes());
}
