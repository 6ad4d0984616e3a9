//! Turns the inputs that were named into those to search: the files under directories, less those left out by name.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use memchr::memchr_iter;
use walkdir::{DirEntry, WalkDir};

use super::pattern::Pattern;
use crate::error::{Error, Result};
use crate::input::Input;

#[derive(Default)]
pub struct Walk {
    /// Search the files under directories.
    pub recursive: bool,
    /// As in grep, the last rule that matches a file decides. Without one, it gets the opposite of the first rule.
    pub rules: Vec<Rule>,
    pub excluded_directories: Vec<Pattern>,
}

pub struct Rule {
    pub pattern: Pattern,
    pub includes: bool,
}

/// How an input was come by.
#[derive(PartialEq)]
pub enum Found {
    /// It may be anything, such as a pipe that blocks when it is opened.
    Named,
    RegularFile,
}

type Inputs<'a> = Box<dyn Iterator<Item = (Input, Result<Found>)> + Send + 'a>;

impl Walk {
    /// `input`, or the regular files under it in the order of their names. Links inside it are not followed.
    pub(super) fn expand(&self, input: &Input) -> Inputs<'_> {
        let is_wanted = match input {
            Input::Stdin => true,
            Input::Path(path) if (self.recursive || !self.rules.is_empty()) && path.is_dir() => {
                if self.recursive {
                    return self.files_under(path);
                }
                true
            }
            Input::Path(path) => {
                self.admits(|pattern| endings(path).any(|name| pattern.matches(name))) || !path.exists()
            }
        };
        Box::new(is_wanted.then(|| (input.clone(), Ok(Found::Named))).into_iter())
    }

    fn files_under(&self, root: &Path) -> Inputs<'_> {
        // Siblings' paths differ only in their names, and are much cheaper to get.
        let entries = WalkDir::new(root).sort_by(|a, b| a.path().as_os_str().cmp(b.path().as_os_str()));
        let root = root.to_owned();
        let wanted = entries.into_iter().filter_entry(|entry| entry.depth() == 0 || self.wants(entry));
        Box::new(wanted.filter_map(move |entry| match entry {
            Ok(entry) => entry.file_type().is_file().then(|| (Input::Path(entry.into_path()), Ok(Found::RegularFile))),
            Err(cause) => {
                let error = cause.io_error().map_or_else(|| Error::new(&cause), Error::new);
                Some((Input::Path(cause.path().unwrap_or(&root).to_owned()), Err(error)))
            }
        }))
    }

    fn wants(&self, entry: &DirEntry) -> bool {
        let matches = |pattern: &Pattern| pattern.matches(entry.file_name().as_bytes());
        if entry.file_type().is_dir() { !self.excluded_directories.iter().any(matches) } else { self.admits(matches) }
    }

    fn admits(&self, matches: impl Fn(&Pattern) -> bool) -> bool {
        match self.rules.iter().rfind(|rule| matches(&rule.pattern)) {
            Some(rule) => rule.includes,
            None => self.rules.first().is_none_or(|rule| !rule.includes),
        }
    }
}

/// The whole path, and what follows each slash in it.
fn endings(path: &Path) -> impl Iterator<Item = &[u8]> {
    let path = path.as_os_str().as_bytes();
    [path].into_iter().chain(memchr_iter(b'/', path).map(move |slash| &path[slash + 1..]))
}
