//! The examples that end each command's help and man page.
//!
//! `examples.txt` has a paragraph a command: `[hpcx NAME]`, then for each example a `#` line and the line to type.
//! It is one string, which costs a run that prints no help nothing, where a table would cost relocations.

use clap::Command;

const TEXT: &str = include_str!("examples.txt");
const MOST: usize = 3;

pub struct Example {
    pub purpose: &'static str,
    pub line: &'static str,
}

/// Those of `command`, whose whole name is `path`. One that has none of its own shows its subcommands' first.
pub fn of(command: &Command, path: &str) -> Vec<Example> {
    let Some((_, from_here)) = TEXT.split_once(&format!("[{path}]\n")) else {
        let first = |child: &Command| of(child, &format!("{path} {}", child.get_name())).into_iter().next();
        return command.get_subcommands().filter_map(first).take(MOST).collect();
    };
    let lines: Vec<_> = from_here.lines().take_while(|line| !line.is_empty()).collect();
    lines.chunks_exact(2).map(|pair| Example { purpose: pair[0].trim_start_matches("# "), line: pair[1] }).collect()
}

fn in_help(command: Command, path: &str) -> Command {
    let (heading, literal) = (*command.get_styles().get_header(), *command.get_styles().get_literal());
    let spelt = |Example { purpose, line }| format!("\n  # {purpose}\n  {literal}{line}{literal:#}");
    let list: Vec<String> = of(&command, path).into_iter().map(spelt).collect();
    if list.is_empty() {
        command
    } else {
        command.after_help(format!("{heading}Examples:{heading:#}{}", list.join("\n")))
    }
}

/// Ends the help of `command`, whose whole name is `path`, with its examples, and so for every command below it.
pub fn in_every_help(command: Command, path: &str) -> Command {
    in_help(command, path).mut_subcommands(|child| {
        let path = format!("{path} {}", child.get_name());
        in_every_help(child, &path)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cli::definition;

    /// `command` and all that a user sees below it, with their whole names.
    fn commands(command: &Command, path: &str) -> Vec<(Command, String)> {
        let children = command.get_subcommands().filter(|child| !child.is_hide_set());
        let below = children.flat_map(|child| commands(child, &format!("{path} {}", child.get_name())));
        [(command.clone(), path.to_owned())].into_iter().chain(below).collect()
    }

    /// What a shell would give hpcx, without a launcher before it or a pipe after it.
    fn arguments(line: &str) -> Vec<String> {
        let from_hpcx = &line[line.find("hpcx ").expect("an example runs hpcx")..];
        let substituted = from_hpcx.split(')').next().filter(|_| line.contains("$(hpcx "));
        let words = shlex::split(substituted.unwrap_or(from_hpcx)).expect("its quotes are closed");
        words.into_iter().take_while(|word| !["|", ">", "&&"].contains(&word.as_str())).collect()
    }

    #[test]
    fn every_command_has_two_or_three_that_parse() {
        let mut program = definition();
        for (command, path) in commands(&program.clone(), "hpcx") {
            let examples = of(&command, &path);
            assert!((2..=MOST).contains(&examples.len()), "{path} has {}", examples.len());
            for Example { line, .. } in examples {
                let words = arguments(line);
                assert!(words.join(" ").starts_with(&path), "{line} is no example of {path}");
                program.try_get_matches_from_mut(words).unwrap_or_else(|error| panic!("{line}\n{error}"));
            }
        }
    }

    #[test]
    fn every_paragraph_is_of_a_command_and_fits_the_help() {
        let headings: Vec<_> = commands(&definition(), "hpcx").iter().map(|(_, path)| format!("[{path}]")).collect();
        for paragraph in TEXT.split("\n\n") {
            let lines: Vec<_> = paragraph.lines().collect();
            assert!(headings.iter().any(|heading| heading == lines[0]), "{paragraph}");
            assert!(lines[1..].chunks(2).all(|pair| pair.len() == 2 && pair[0].starts_with("# ")), "{paragraph}");
            assert!(lines.iter().all(|line| line.len() <= 98), "{paragraph}");
        }
    }
}
