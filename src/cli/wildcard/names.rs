//! `--include` and `--exclude`. Their order counts, which a derived `Args` does not keep.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

use clap::{Arg, ArgAction, ArgMatches, Command, FromArgMatches, value_parser};

use crate::text::wildcard::{Pattern, Rule, Syntax, Walk};

const INCLUDE: &str = "include";
const EXCLUDE: &str = "exclude";
const EXCLUDE_DIR: &str = "exclude-dir";

pub struct NameFilters {
    /// Each pattern for files, and whether it includes them.
    files: Vec<(OsString, bool)>,
    excluded_directories: Vec<OsString>,
}

impl NameFilters {
    pub fn walk(&self, recursive: bool) -> Walk {
        let compile = |glob: &[u8]| Pattern::new(glob, Syntax::default()).0;
        let rule =
            |(glob, includes): &(OsString, bool)| Rule { pattern: compile(glob.as_bytes()), includes: *includes };
        // Completion in a shell ends a directory's name with a slash.
        let directory = |glob: &OsString| compile(glob.as_bytes().strip_suffix(b"/").unwrap_or(glob.as_bytes()));
        Walk {
            recursive,
            rules: self.files.iter().map(rule).collect(),
            excluded_directories: self.excluded_directories.iter().map(directory).collect(),
        }
    }
}

impl clap::Args for NameFilters {
    fn augment_args(command: Command) -> Command {
        let flag = |name, help| {
            let repeated = Arg::new(name).long(name).action(ArgAction::Append);
            repeated.value_name("GLOB").value_parser(value_parser!(OsString)).help(help)
        };
        command
            .arg(flag(INCLUDE, "Search only the files whose names match this pattern"))
            .arg(flag(EXCLUDE, "Skip the files whose names match this pattern"))
            .arg(flag(EXCLUDE_DIR, "With -r, skip the directories whose names match this pattern"))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for NameFilters {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let globs = |flag| matches.get_many::<OsString>(flag).into_iter().flatten().cloned();
        let placed =
            |flag| matches.indices_of(flag).into_iter().flatten().zip(globs(flag).map(move |glob| (glob, flag)));
        let mut files: Vec<_> = placed(INCLUDE).chain(placed(EXCLUDE)).collect();
        files.sort();
        let files = files.into_iter().map(|(_, (glob, flag))| (glob, flag == INCLUDE)).collect();
        Ok(Self { files, excluded_directories: globs(EXCLUDE_DIR).collect() })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|filters| *self = filters)
    }
}
