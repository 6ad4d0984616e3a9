//! Reads a log, and hands each line to the program that printed it.

use std::io::Read;

use super::configure::Configure;
use super::interruption::Interruption;
use super::make::Make;
use super::spack::Summary;
use super::system::System;
use super::tools::Tools;
use super::{groups, known, line, regex};
use crate::error::{Context, Result};
use crate::input::{self, Blocks, Input};
use crate::text::log::plain;

/// The last run of each build system that a log shows.
#[derive(Default)]
pub struct Log {
    pub(super) configure: Configure,
    pub(super) make: Make,
    pub(super) tools: Tools,
    /// The last report from outside, unless the build went on after it.
    interruption: Option<Interruption>,
    /// The last command that was typed builds nothing, so what happens to it does not matter.
    idle: bool,
    /// The last command that ran make.
    pub(super) make_command: String,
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
        let (mut log, mut number, mut summary) = (Self::default(), 0, Summary::default());
        let take = &mut |number, text: &str| log.take(number, line::unprefixed(&plain(text)));
        Blocks::default().each(&mut input::text(raw)?, &mut |block| {
            let text = str::from_utf8(block).map_or_else(|_| String::from_utf8_lossy(block), Into::into);
            for whole in text.lines() {
                number += 1;
                // Progress meters write several lines over one another.
                for part in whole.split('\r') {
                    summary.take(number, part, take);
                }
            }
            true
        })?;
        summary.finish(take);
        log.make.finish();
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
            self.tools.give_way();
            self.went_on();
            return;
        }
        let bare = || (text.starts_with(['.', '/']) && configure_command(text) == Some(text)).then_some(text);
        if let Some(command) = line::typed(text).or_else(bare) {
            self.make.prompt_returned(self.interruption.is_some());
            return self.command(command);
        }
        if self.configure.in_config_log() && !Make::is_progress(text) {
            return self.configure.take_other(number, text);
        }
        if self.tools.take(number, text) {
            self.went_on();
            if self.tools.installed_at == Some(number) {
                (self.configure, self.make) = Default::default();
            }
            return;
        }
        if self.make.take(number, text) {
            self.tools.give_way();
            self.went_on();
        } else if let Some(later) = Interruption::of(number, text).filter(|_| !self.idle)
            && self.interruption.as_ref().is_none_or(|earlier| later.replaces(earlier))
        {
            self.interruption = Some(later);
        }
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
        self.tools.leave();
        let (configures, makes, tool) = (configure_command(command), runs_make(command), tool_command(command));
        self.idle = configures.is_none() && !makes && tool.is_none();
        if self.idle {
            return;
        }
        self.interruption = None;
        if let Some(command) = configures {
            (self.configure, self.make, self.tools) = (Configure::typed(command), Make::default(), Tools::default());
            self.guess_package(command);
        } else if let Some(system) = tool {
            (self.configure, self.make, self.tools) = (Configure::default(), Make::default(), Tools::typed(system));
        } else {
            self.make = Make::typed();
        }
        if makes {
            command.clone_into(&mut self.make_command);
            self.make.watch(command);
        }
    }

    /// The build has taken another step, so no shell's report so far was of its end.
    fn went_on(&mut self) {
        self.interruption.take_if(|interruption| !interruption.is_the_schedulers());
    }

    /// What ended the build from outside. After its own end, a script may have run anything.
    pub(super) fn interruption(&self) -> Option<&Interruption> {
        let is_over = match self.make.started {
            true => self.make.doubt().is_none(),
            false => self.configure.finished() || self.tools.succeeded,
        };
        let was_typed = !self.make_command.is_empty();
        let counts = |report: &&Interruption| report.is_the_schedulers() || report.builder().is_some();
        self.interruption.as_ref().filter(|report| !is_over || was_typed || counts(report))
    }

    /// The build system that the user ran.
    pub(super) fn system(&self) -> System {
        let configured = self.configure.started.then_some(System::Autotools);
        self.tools.system.max(configured).unwrap_or_default().max(self.make.generator)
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
        self.configure
            .package
            .as_deref()
            .or(self.tools.package.as_deref())
            .or_else(by_notices)
            .or(self.guessed_package.as_deref())
    }

    pub(super) fn version(&self) -> Option<&str> {
        match (self.configure.version.as_deref().or(self.tools.version.as_deref()), self.guessed_version.as_deref()) {
            // UCX's configure leaves out the last number, which the name of its directory often has.
            (Some(told), Some(guessed)) if guessed.starts_with(&format!("{told}.")) => Some(guessed),
            (told, guessed) => told.or(guessed),
        }
    }
}

/// What may stand before a command in a typed line.
macro_rules! command {
    ($pattern:literal) => {
        regex!(concat!(r"(?:^|[;&] *)(?:(?:sudo|time|nice|srun(?: -\S+)*|\w+=\S*) +)*", $pattern))
    };
}

/// Whether a typed line runs make or Ninja, and not just to clean up or to ask.
fn runs_make(typed: &str) -> bool {
    let idle = |word: &str| word.ends_with("clean") || ["--version", "-n", "uninstall"].contains(&word);
    let mut commands = command!(r"(?:g?make|ninja|cmake --build|meson compile)(?: [^;&|>]*|$)").find_iter(typed);
    commands.any(|command| !command.as_str().split(' ').any(idle) && !command.as_str().trim_end().ends_with("make -v"))
}

/// The build system that a typed line starts from the beginning.
fn tool_command(typed: &str) -> Option<System> {
    let tools = [
        (System::Spack, command!("spack .*install")),
        (System::Pip, command!(r"(?:(?:uv |python\S* -m )?pip\S* (?:install|wheel)|python\S* setup\.py)")),
        (System::Meson, command!("meson setup")),
        (System::CMake, command!(r"cmake (?:[^-]|-[^-E]|--(?:preset|fresh))")),
    ];
    tools.into_iter().find(|(_, command)| command.is_match(typed)).map(|(system, _)| system)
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
