//! What the rest of the log says about a message: where it arose, what was searched, and what had been found.

use super::blame::Blame;
use super::check::{Check, Sought};
use super::known::{self, Component};
use super::log::Log;
use super::symptom::Symptom;
use super::{groups, regex};

/// Where a message came up: in the blamed check of configure, or else under make.
pub struct Setting<'a> {
    pub log: &'a Log,
    pub blame: Option<&'a Blame<'a>>,
}

impl Setting<'_> {
    pub fn check(&self) -> Option<&Check> {
        self.blame.map(|blame| blame.check)
    }

    /// Where a message arose, as the end of a sentence. The lines of a test program say nothing.
    pub fn place(&self, symptom: &Symptom) -> String {
        match (self.check(), symptom.place()) {
            (Some(check), _) => format!(" (checking {})", check.subject),
            (None, Some((file, line))) => format!(" at {}:{line}", file.trim_start_matches("../")),
            (None, None) => String::new(),
        }
    }

    /// The installed header in which a check's message arose, if it was not in the test program.
    pub fn header_at<'s>(&self, symptom: &'s Symptom) -> Option<&'s str> {
        let (file, _) = symptom.place().filter(|_| self.blame.is_some())?;
        Some(file).filter(|file| !file.contains("conftest"))
    }

    pub fn headers_but(&self, subject: &str) -> String {
        match self.blame.and_then(|blame| blame.header) {
            Some(header) => format!("The headers were found ({header}), but {}", subject.to_lowercase()),
            None => subject.to_owned(),
        }
    }

    pub fn searched(&self, flag: &str) -> String {
        match self.check().map(|check| check.directories(flag)) {
            Some(directories) if !directories.is_empty() => {
                format!(": it is not in {} or the system's directories", directories.join(", "))
            }
            _ => String::new(),
        }
    }

    /// The `--with-X=DIR` that was meant to supply the header or library `name`.
    pub fn option(&self, name: &str) -> Option<(String, String)> {
        let command = self.check().map_or("", |check| &check.command);
        let message = self.log.configure.error.as_ref().map(|error| error.message.to_lowercase()).unwrap_or_default();
        let mut given = self.log.configure.arguments().into_iter().filter_map(|argument| {
            let (option, directory) = argument.split_once('=')?;
            let (package, directory) = (option.strip_prefix("--with-")?, directory.trim_end_matches('/'));
            let by_name = name.contains(package) || Component::with_part(name).is_some_and(|c| c.name == package);
            // Flags of other packages linger on the command line, so a flag alone is no proof.
            let by_flag = command.contains(&format!("-I{directory}/")) && message.contains(package);
            (directory.contains('/') && (by_name || by_flag)).then(|| (option.to_owned(), directory.to_owned()))
        });
        given.next_back()
    }

    /// Whether the build system had found the header or library `name`, or the package that has it.
    pub fn had_found(&self, name: &str) -> bool {
        let is_it = |check: &Check| matches!(check.sought(), Sought::Header(its) | Sought::Library { name: its, .. } if its == name);
        let is_its_package = |found: &String| {
            known::owner_of(name).is_some_and(|owner| found.strip_suffix("toolkit").unwrap_or(found) == owner)
        };
        let checks = &self.log.configure.checks;
        self.blame.is_none()
            && (checks.iter().rfind(|check| is_it(check)).is_some_and(Check::passed)
                || self.log.tools.found.iter().any(is_its_package))
    }

    /// The variable that make was given for the package that has `name`, such as MPI_HOME, and its value.
    pub fn home(&self, name: &str) -> Option<(&str, &str)> {
        let owner = known::owner_of(name).or(name.split(['.', '/']).next())?;
        self.log.make_command.split(' ').find_map(|word| {
            let [variable, package, directory] = groups(regex!(r"^((\w+)_(?:HOME|ROOT|PATH|DIR))=(\S+)"), word)?;
            package.eq_ignore_ascii_case(owner).then_some((variable, directory.trim_end_matches('/')))
        })
    }

    /// The package that is built, and its version.
    pub fn built(&self) -> Option<(&str, &str)> {
        self.log.package().zip(self.log.version())
    }

    /// How to supply a missing header or library.
    pub fn provide(&self, name: &str) -> String {
        let install = known::source_of(name).unwrap_or("its development package");
        if self.check().is_some_and(|check| check.command.contains("-Iyes/")) {
            return "A --with option was taken for the directory \"yes\": give it one, as in --with-NAME=DIR.".into();
        }
        let usual =
            || Component::with_part(name).filter(|_| self.blame.is_some()).map(|c| format!("--with-{}", c.name));
        match self.option(name).map(|(option, _)| option).or_else(usual) {
            Some(option) => {
                let file = if name.contains('.') {
                    format!("include/{}", name.rsplit("include/").next().unwrap_or(name))
                } else {
                    format!("lib{name}.so in lib or lib64")
                };
                format!("Install {install}, or give {option}=DIR with the directory that has {file}.")
            }
            None => format!("Install {install}, or {}.", self.log.system().search(name.contains('.'))),
        }
    }
}
