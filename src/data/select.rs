//! Which of a table's columns a command takes.

use super::DType;
use crate::error::{Error, Result, bail};
use crate::spelling::counted;

/// What a column's cells become.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// Numbers of this type, or of the type that the file suggests.
    Numbers(Option<DType>),
    /// Integers of this type, or else integers or text as the file suggests.
    Keys(Option<DType>),
    /// Keys that are text, whatever they look like.
    TextKeys,
    /// Numbers of the type that the file suggests, which will be printed again.
    Printed,
    /// The same, or else text, as the file suggests.
    Values,
    Text,
}

impl Role {
    /// The type that the user gave.
    pub fn dtype(self) -> Option<DType> {
        match self {
            Self::Numbers(dtype) | Self::Keys(dtype) => dtype,
            Self::TextKeys | Self::Printed | Self::Values | Self::Text => None,
        }
    }

    pub fn may_be_text(self) -> bool {
        matches!(self, Self::Keys(None) | Self::TextKeys | Self::Text)
    }
}

/// A column that a command asks for.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// The flag that names it.
    pub flag: &'static str,
    /// The flag that sets its type, if any does. Errors from below call every such flag `--dtype`.
    pub type_flag: Option<&'static str>,
    /// A header or a number from 1.
    pub name: Option<&'a str>,
    /// None for a column that may be there, but is not read.
    pub role: Option<Role>,
}

impl Request<'_> {
    /// All of a file that has one column, which no flag names.
    pub fn lone(role: Role, type_flag: Option<&'static str>) -> Self {
        Self { flag: "", type_flag, name: None, role: Some(role) }
    }

    /// An error about this column's items, in which `--dtype` has become the flag that sets their type.
    pub fn with_type_flag(&self, error: Error) -> Error {
        error.renaming("--dtype", self.type_flag.unwrap_or("--dtype"))
    }
}

/// A table's columns, or an archive's arrays.
pub struct Heading<'a> {
    pub width: usize,
    /// Empty if there is no header.
    pub names: &'a [String],
    /// What messages call one of them.
    pub noun: &'static str,
}

impl Heading<'_> {
    /// The position and role of each request that has a role. Those without a name take the other columns, in order,
    /// unless the headers say that values come before keys.
    pub fn choose(&self, requests: &[Request]) -> Result<Vec<(usize, Role)>> {
        let named = requests.iter().map(|request| request.name.map(|name| self.find(request.flag, name)).transpose());
        let named: Vec<Option<usize>> = named.collect::<Result<_>>()?;
        let open = || requests.iter().filter(|request| request.name.is_none());
        let needed: Vec<&str> = open().filter(|request| request.role.is_some()).map(|request| request.flag).collect();
        let others = (0..self.width).filter(|&column| !named.contains(&Some(column)));
        let mut others: Vec<usize> = others.take(requests.len() + 1).collect();
        if !needed.is_empty() && others.len() > open().count() {
            if needed == [""] {
                bail!("it has {}, and one is needed", self.list(); "keep one, as with `cut`");
            }
            bail!("it has {}", self.list(); "say which with {}, by header or by number", needed.join(" and "));
        } else if others.len() < needed.len() {
            bail!(
                "it has {}, and {} are needed", self.list(), requests.len();
                "give a table of keys and values, or two files with --keys and --values; --delimiter sets the separator"
            );
        }
        if let [first, second] = others[..]
            && (self.is_called(first, "value") || self.is_called(second, "key"))
        {
            others.swap(0, 1);
        }
        let mut others = others.into_iter();
        let chosen =
            requests.iter().zip(named).map(|(request, named)| named.or_else(|| others.next()).zip(request.role));
        Ok(chosen.flatten().collect())
    }

    /// Whether the column's header is `noun` or its plural.
    fn is_called(&self, column: usize, noun: &str) -> bool {
        self.names.get(column).is_some_and(|name| same_name(name.trim_end_matches(['s', 'S']), noun))
    }

    fn find(&self, flag: &str, name: &str) -> Result<usize> {
        let number = name.parse::<usize>().ok().filter(|number| (1..=self.width).contains(number)).map(|n| n - 1);
        let matching = |same: fn(&str, &str) -> bool| -> Vec<usize> {
            (0..self.names.len()).filter(|&column| same(name.trim(), &self.names[column])).collect()
        };
        let strictest_first: [fn(&str, &str) -> bool; 3] = [|a, b| a == b, same_name, is_name_of];
        let found = strictest_first.into_iter().map(matching).find(|found| !found.is_empty()).unwrap_or_default();
        match (&found[..], number) {
            // Headers that are numbers, such as pandas' 0 and 1, must not change what a number means.
            (_, Some(column)) | (&[column], None) => Ok(column),
            ([], None) => bail!("{flag} {name} names none of its {}", self.list(); "give a header, or a number from 1"),
            _ => bail!("{flag} {name} names several of its {}", self.list(); "give its number"),
        }
    }

    fn list(&self) -> String {
        const SHOWN: usize = 40;
        let count = counted(self.width, self.noun);
        if self.names.is_empty() {
            let numbers: Vec<String> = (1..=self.width.min(3)).map(|number| number.to_string()).collect();
            return format!(
                "{count} with no header ({}{})",
                numbers.join(", "),
                if self.width > 3 { ", …" } else { "" }
            );
        }
        let names: Vec<String> = self.names.iter().zip(1..=SHOWN).map(|(name, n)| format!("{n} {name:?}")).collect();
        format!("{count}: {}{}", names.join(", "), if self.width > SHOWN { ", …" } else { "" })
    }
}

/// Whether the user's `name` means `header`, in any case, and with or without a unit in brackets at its end.
pub fn is_name_of(name: &str, header: &str) -> bool {
    let without_unit = header.trim_end().strip_suffix([']', ')']).and_then(|rest| rest.rsplit_once(['[', '(']));
    same_name(name, header) || without_unit.is_some_and(|(bare, _)| same_name(name, bare.trim_end()))
}

fn same_name(a: &str, b: &str) -> bool {
    a.to_lowercase() == b.to_lowercase()
}
