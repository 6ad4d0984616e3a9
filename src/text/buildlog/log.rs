//! Reads a log, and hands each line to the program that printed it.

use std::io::Read;

use super::configure::Configure;
use super::make::Make;
use super::{groups, known, line, regex};
use crate::error::{Context, Result};
use crate::input::{self, Blocks, Input};
use crate::text::log::plain;

/// The last run of configure and the last of make that a log shows.
#[derive(Default)]
pub struct Log {
    pub(super) configure: Configure,
    pub(super) make: Make,
    /// The package and version that paths and flags suggest.
    guessed_package: Option<String>,
    guessed_version: Option<String>,
    /// A typed command whose last line ended in a backslash.
    unfinished: Option<String>,
}

impl Log {
    pub fn open(input: &Input) -> Result<Self> {
        let name = String::from_utf8_lossy(input.name());
        crate::process::phase(format!("reading {name}"));
        input.open().context(&name).and_then(|file| Self::read(Box::new(file)).context(&name))
    }

    pub(super) fn read(raw: Box<dyn Read + '_>) -> Result<Self> {
        let (mut log, mut number) = (Self::default(), 0);
        Blocks::default().each(&mut input::text(raw)?, &mut |block| {
            let text = str::from_utf8(block).map_or_else(|_| String::from_utf8_lossy(block), Into::into);
            for whole in text.lines() {
                number += 1;
                // Progress meters write several lines over one another.
                for part in whole.split('\r') {
                    log.take(number, line::unprefixed(&plain(part)));
                }
            }
            true
        })?;
        Ok(log)
    }

    fn take(&mut self, number: u64, text: &str) {
        if let Some(start) = self.unfinished.take() {
            return self.command(&format!("{start}{text}"));
        }
        // Quoted source code: a failed test program, or the excerpt under a compiler's message.
        if text.is_empty() || text.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ').starts_with('|') {
            return;
        }
        if self.configure.take(number, text) {
            if let Some(command) = text.strip_prefix("$ ") {
                self.guess_package(command);
            }
            if !self.configure.detailed {
                self.make.configure_spoke();
            }
            return;
        }
        let bare = || (text.starts_with(['.', '/']) && configure_command(text) == Some(text)).then_some(text);
        if let Some(command) = line::typed(text).or_else(bare) {
            self.make.prompt_returned();
            return self.command(command);
        }
        if self.configure.in_config_log() && !Make::is_progress(text) {
            return self.configure.take_other(number, text);
        }
        self.make.take(number, text);
        if self.make.started {
            self.configure.leave();
        } else {
            self.configure.take_other(number, text);
        }
        self.guess_package(text);
    }

    /// A command that builds starts afresh: the user has tried again.
    fn command(&mut self, command: &str) {
        if let Some(start) = command.strip_suffix('\\').filter(|start| start.len() < 1 << 16) {
            self.unfinished = Some(start.to_owned());
            return;
        }
        self.configure.leave();
        if let Some(command) = configure_command(command) {
            (self.configure, self.make) = (Configure::typed(command), Make::default());
            self.guess_package(command);
        } else if builds(command) {
            self.make = Make::typed(!command.contains('>') || command.contains('|'));
        }
    }

    fn guess_package(&mut self, text: &str) {
        if self.guessed_package.is_some() && self.guessed_version.is_some() {
            return;
        }
        let flags = || groups(regex!(r#"-DPACKAGE_STRING=\\?"([\w.+-]+)\\? ([\w.+-]+)"#), text);
        // Only paths that lead to the sources count, and not those of compilers and libraries.
        let directory = || groups(regex!(r"^[^']*(?:'|^)(?:\S*/)?([A-Za-z][\w+-]*?)-v?(\d+\.\d[\w.]*)[/']"), text);
        let tag = || groups(regex!(r"^(?:\.\./)+()v(\d+\.\d[\d.]*)/"), text);
        let found = match text {
            _ if text.contains("-DPACKAGE_STRING=") => flags(),
            _ if text.starts_with("../") => tag().or_else(directory),
            _ if text.contains("/configure") && configure_command(text).is_some() => directory(),
            _ if text.contains("[1]: Entering directory") => directory(),
            _ => None,
        };
        let [package, version] = found.unwrap_or_default();
        let package = if package.is_empty() { known::package_that_prints(text) } else { Some(package) };
        self.guessed_package = self.guessed_package.take().or(package.map(str::to_owned));
        self.guessed_version = self.guessed_version.take().or((!version.is_empty()).then(|| version.to_owned()));
    }

    pub(super) fn package(&self) -> Option<&str> {
        let by_notices = || self.configure.notices.iter().find_map(|notice| known::package_that_prints(&notice.text));
        self.configure.package.as_deref().or_else(by_notices).or(self.guessed_package.as_deref())
    }

    pub(super) fn version(&self) -> Option<&str> {
        match (self.configure.version.as_deref(), self.guessed_version.as_deref()) {
            // UCX's configure leaves out the last number, which the name of its directory often has.
            (Some(told), Some(guessed)) if guessed.starts_with(&format!("{told}.")) => Some(guessed),
            (told, guessed) => told.or(guessed),
        }
    }

    pub(super) fn is_ucx(&self) -> bool {
        self.package().is_some_and(|package| package.eq_ignore_ascii_case("ucx"))
    }
}

/// Whether a typed line runs make, and not just to clean up or to ask.
fn builds(typed: &str) -> bool {
    let idle = |word: &str| word.ends_with("clean") || ["--version", "-v", "-n", "uninstall"].contains(&word);
    let mut commands = regex!(r"(?:^|[;&] *)(?:(?:sudo|time|\w+=\S*) +)*g?make(?: [^;&|>]*|$)").find_iter(typed);
    commands.any(|command| !command.as_str().split(' ').any(idle))
}

/// The part of a typed line that runs configure.
fn configure_command(typed: &str) -> Option<&str> {
    if !typed.contains("configure") {
        return None;
    }
    let command = regex!(
        r#"(?:^|[;&] *)((?:(?:time|env|sh|bash|\w+=(?:"[^"]*"|'[^']*'|\S*)) +)*[^\s:']*/configure(?:-\w+)?(?: (?:"[^"]*"|'[^']*'|[^;&|>])*?)?) *(?:$|[;&|]|2?>)"#
    );
    groups(command, typed).map(|[command]| command).filter(|command| !command.ends_with("--help"))
}
