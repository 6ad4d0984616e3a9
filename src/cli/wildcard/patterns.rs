//! Reads and compiles the patterns, and says where they seem not to mean what their author did.

use std::path::Path;

use crate::cli::Ui;
use crate::error::{Context, Result};
use crate::input::{self, Blocks};
use crate::process;
use crate::sink::Sink;
use crate::text::wildcard::{Lookalike, Pattern, Remark, Syntax, content};

/// A long list of patterns tends to repeat one fault.
const MOST_REMARKS: usize = 3;

/// Adds a pattern for each line of the file.
pub fn read(path: &Path, syntax: Syntax, texts: &mut Vec<Vec<u8>>, ui: &Ui) -> Result<()> {
    let (name, first) = (input::name(path), texts.len());
    process::phase(format!("reading the patterns in {name}"));
    let take = &mut |block: &[u8]| {
        texts.extend(block[..block.len() - 1].split(|&byte| byte == b'\n').map(|line| content(line).to_vec()));
        true
    };
    let text = input::open(path).and_then(|file| input::text(Box::new(file)));
    text.and_then(|mut text| Blocks::default().each(&mut text, take)).context(&name)?;
    warn_of_likely_accidents(&name, &texts[first..], syntax, ui);
    Ok(())
}

/// Every line counts as it stands, as in grep, though an editor does not show all that it holds.
fn warn_of_likely_accidents(name: &str, lines: &[Vec<u8>], syntax: Syntax, ui: &Ui) {
    let warn = |accident: &str, has_it: fn(&[u8]) -> bool| {
        if let Some(index) = lines.iter().position(|line| has_it(line)) {
            ui.warn(&format!("line {} of {name} {accident}", index + 1));
        }
    };
    if lines.is_empty() {
        ui.warn(&format!("{name} holds no pattern"));
    }
    if syntax.contains {
        warn("is empty, and with --contains that matches every line", <[u8]>::is_empty);
    }
    warn("holds a CR, which alone ends no line; tr '\\r' '\\n' converts the file", |line| line.contains(&b'\r'));
    warn("ends in a blank, which is part of the pattern", |line| matches!(line, [.., b' ' | b'\t']));
}

pub fn compile(texts: &[Vec<u8>], syntax: Syntax, ui: &Ui) -> Result<Vec<Pattern>> {
    let bytes = texts.iter().map(|text| Pattern::memory_for(text) as u128).sum();
    process::require_memory(bytes, format_args!("compiling {} patterns", texts.len()))?;
    let (mut patterns, mut words, mut faults) = (Vec::with_capacity(texts.len()), Vec::new(), Vec::new());
    for text in texts {
        let (pattern, remarks) = Pattern::new(text, syntax);
        patterns.push(pattern);
        for remark in remarks {
            match remark {
                Remark::Word(bracket) => words.push(bracket),
                Remark::Malformed(fault) => faults.push((String::from_utf8_lossy(text), fault)),
            }
        }
    }
    for bracket in words.iter().take(MOST_REMARKS) {
        ui.note(format_args!(
            "{bracket} matches one character of that set; for the text itself add --literal-brackets"
        ));
    }
    for (text, fault) in faults.iter().take(MOST_REMARKS) {
        ui.warn(&format!("'{text}' matches nothing: {fault}"));
    }
    if faults.len() > MOST_REMARKS {
        ui.warn(&format!("{} of the patterns match nothing", faults.len()));
    }
    Ok(patterns)
}

/// For patterns that matched nothing. `is_anchored`: they had to match whole lines, which may come as a surprise.
pub fn hint(texts: &[Vec<u8>], is_anchored: bool) -> Option<&'static str> {
    let lookalikes: Vec<_> = texts.iter().map(|text| Lookalike::of(&String::from_utf8_lossy(text))).collect();
    if lookalikes.contains(&Some(Lookalike::HostList)) {
        Some(
            "a bracket is one character, not a Slurm host list; \
             for those hosts: scontrol show hostnames LIST | hpcx wildcard --contains -f - FILE",
        )
    } else if lookalikes.contains(&Some(Lookalike::RegularExpression)) {
        Some(
            "a pattern is no regular expression, and must match the whole line: \
             write * for .*, ? for ., [0-9] for \\d, and -e before each alternative",
        )
    } else if is_anchored && lookalikes.contains(&Some(Lookalike::BareWord)) {
        Some("a pattern must match the whole line; --contains looks inside lines")
    } else {
        None
    }
}
