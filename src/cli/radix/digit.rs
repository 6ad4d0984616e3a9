use std::ffi::OsString;
use std::path::PathBuf;

use bytemuck::cast_slice;
use serde_json::json;

use super::WidthArgs;
use crate::cli::Ui;
use crate::cli::files::{InputArgs, OutputArgs};
use crate::compute::radix::{Digit, numbers};
use crate::data::{Answer, Column, Field, Width, random};
use crate::error::{Context, Result};

/// Print the digits of numbers in a base that is a power of two
///
/// Each number gives one row: its digit K, or without -k all its digits, the least significant
/// first. Negative numbers are in two's complement. Without --dtype, numbers that are typed have
/// 32 bits if they all fit, and else 64.
#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Integers, such as 255, -1, 0xFF or 0b1010
    #[arg(value_name = "NUMBER", required_unless_present = "file")]
    numbers: Vec<String>,

    /// Read the numbers from a file of one column: .npy, .bin or text, also compressed; - is stdin
    #[arg(long, conflicts_with = "numbers")]
    file: Option<PathBuf>,

    /// Which digit, from 0 at the least significant [default: all]
    #[arg(short)]
    k: Option<u32>,

    #[command(flatten)]
    width: WidthArgs,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
}

/// clap takes `-0x10` for flags. With a space in front it is a value, and still a number to `radix digit`.
pub fn protect_negatives(mut words: Vec<OsString>) -> Vec<OsString> {
    let command = words.iter_mut().skip_while(|word| *word != "radix").skip_while(|word| *word != "digit");
    for word in command.filter(|word| matches!(word.as_encoded_bytes(), [b'-', b'0'..=b'9', ..])) {
        if word.to_str().is_some_and(|text| text.parse::<i128>().is_err()) {
            *word = format!(" {}", word.display()).into();
        }
    }
    words
}

pub fn run(args: &Args, ui: &Ui) -> Result<()> {
    let mut output = args.output.start(ui, 1)?;
    let (bits, dtype) = (args.width.bits, args.input.dtype()?);
    let column = output.read(|| match &args.file {
        Some(file) => numbers::from_file(args.input.reader(ui).keys(file)?, dtype).context(file.display()),
        None => numbers::from_words(&args.numbers, dtype),
    })?;
    let wanted = match args.k {
        Some(k) => vec![Digit::new(k, bits, column.dtype())?],
        None => Digit::all(bits, column.dtype()),
    };
    let digits = output.compute(|| digits_of(&column, &wanted))?;
    let fields = [Field::new("digit", &digits)];
    let answer = match args.k {
        Some(_) => Answer::Columns(&fields),
        None => Answer::Matrix { items: Field::new("digits", &digits), columns: wanted.len() },
    };
    output.write("radix digit", answer, json!({"dtype": column.dtype(), "k": args.k, "bits": bits}))
}

/// Row after row.
fn digits_of(column: &Column, wanted: &[Digit]) -> Result<Vec<u32>> {
    let bits = |row: usize| match column.dtype().width() {
        Width::Four => cast_slice::<u8, u32>(column.bytes())[row].into(),
        Width::Eight => cast_slice::<u8, u64>(column.bytes())[row],
    };
    let digit = |at: usize| wanted[at % wanted.len()].of(bits(at / wanted.len())) as u32;
    random::generate(column.len() * wanted.len(), |at| digit(at as usize))
}
