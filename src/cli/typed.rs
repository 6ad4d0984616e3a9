//! Messages know a flag by its long name. The user who typed `-o` or `--tensor` is shown that instead.

use std::ffi::OsString;
use std::sync::OnceLock;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Arg, Command};

use crate::error::Error;
use crate::spelling::rename_flag;

/// Flags that are a short way to say another, which is all that the work then knows.
const SHORTHANDS: [(&str, &str); 1] = [("--size", "--sizes")];

static TYPED: OnceLock<Vec<Spelling>> = OnceLock::new();

#[derive(Debug, PartialEq)]
struct Spelling {
    long: String,
    typed: String,
}

/// Notes how the flags in `words` are spelt. `program` has parsed them, or tried to.
pub fn remember(program: &Command, words: &[OsString]) {
    TYPED.get_or_init(|| spellings(program, words));
}

fn remembered() -> &'static [Spelling] {
    TYPED.get().map_or(&[], Vec::as_slice)
}

pub fn in_error(error: Error) -> Error {
    let error = remembered().iter().fold(error, |error, Spelling { long, typed }| error.renaming(long, typed));
    let is_typed = |flag: &str| remembered().iter().any(|spelling| spelling.long == flag);
    let shorthands = SHORTHANDS.iter().filter(|(shorthand, _)| is_typed(shorthand));
    shorthands.fold(error, |error, (shorthand, full)| error.renaming(full, shorthand))
}

pub fn in_usage_error(mut error: clap::Error) -> clap::Error {
    let respelt = |text: &String| {
        remembered().iter().fold(text.clone(), |text, Spelling { long, typed }| rename_flag(&text, long, typed))
    };
    // There, the argument is the user's own word.
    if error.kind() == ErrorKind::UnknownArgument {
        return error;
    }
    for kind in [ContextKind::InvalidArg, ContextKind::PriorArg, ContextKind::Usage] {
        let value = match error.get(kind) {
            Some(ContextValue::String(flag)) => ContextValue::String(respelt(flag)),
            Some(ContextValue::Strings(flags)) => ContextValue::Strings(flags.iter().map(respelt).collect()),
            Some(ContextValue::StyledStr(usage)) if respelt(&usage.to_string()) != usage.to_string() => {
                ContextValue::StyledStr(respelt(&usage.to_string()).into())
            }
            _ => continue,
        };
        error.insert(kind, value);
    }
    error
}

/// Each flag in `words`, as it was first spelt.
fn spellings(mut command: &Command, words: &[OsString]) -> Vec<Spelling> {
    let mut found: Vec<Spelling> = Vec::new();
    let mut words = words.iter().skip(1).map(|word| word.to_string_lossy()).take_while(|word| word != "--");
    while let Some(word) = words.next() {
        command = command.find_subcommand(&*word).unwrap_or(command);
        let (flags, value_follows) = flags_in(command, &word);
        for (arg, typed) in flags {
            let long = arg.get_long().map(|long| format!("--{long}"));
            let new = long.filter(|long| found.iter().all(|spelling| spelling.long != *long));
            found.extend(new.map(|long| Spelling { long, typed }));
        }
        if value_follows {
            words.next();
        }
    }
    found
}

/// The flags of one word, such as `--tensor=x` or `-rnB5`, and whether the next word is a value of the last.
fn flags_in<'a>(command: &'a Command, word: &str) -> (Vec<(&'a Arg, String)>, bool) {
    let takes_value = |arg: &Arg| arg.get_action().takes_values();
    if let Some(rest) = word.strip_prefix("--") {
        let name = rest.split_once('=').map_or(rest, |(name, _)| name);
        let is_named =
            |arg: &&Arg| arg.get_long() == Some(name) || arg.get_all_aliases().is_some_and(|all| all.contains(&name));
        let arg = command.get_arguments().find(is_named);
        return (
            arg.map(|arg| (arg, format!("--{name}"))).into_iter().collect(),
            name == rest && arg.is_some_and(takes_value),
        );
    }
    let mut flags = Vec::new();
    let mut letters = word.strip_prefix('-').unwrap_or_default().chars();
    while let Some(letter) = letters.next() {
        let Some(arg) = command.get_arguments().find(|arg| arg.get_short() == Some(letter)) else { break };
        flags.push((arg, format!("-{letter}")));
        if takes_value(arg) {
            return (flags, letters.as_str().is_empty());
        }
    }
    (flags, false)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn typed(line: &str) -> Vec<String> {
        let words: Vec<OsString> = line.split(' ').map(Into::into).collect();
        let found = spellings(&crate::cli::definition(), &words);
        found.into_iter().map(|Spelling { long, typed }| format!("{long} as {typed}")).collect()
    }

    #[test]
    fn flags_are_found_in_every_form_and_values_are_not() {
        assert_eq!(typed("hpcx radix sort f --tensor=w -oout.npy"), ["--column as --tensor", "--output as -o"]);
        assert_eq!(
            typed("hpcx wildcard -rB5 -e -v -- -c"),
            ["--recursive as -r", "--before-context as -B", "--pattern as -e"]
        );
        assert_eq!(
            typed("hpcx wildcard --string -v --pattern a -e b"),
            ["--string as --string", "--pattern as --pattern"]
        );
    }
}
