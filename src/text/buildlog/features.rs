//! Which optional features a run of configure left on or off.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;

use super::check::{Check, Sought};
use super::configure::Configure;
use super::known::{self, COMPONENTS, Component};
use super::log::Log;
use super::symptom::Kind;
use super::{groups, regex};
use crate::text::log::Quote;

#[derive(Debug, PartialEq, Serialize)]
pub struct Feature {
    pub name: String,
    pub on: bool,
    /// The line that shows it; None if only the configure line does.
    pub line: Option<u64>,
    /// Why a dependency that hpcx knows is off.
    pub reason: Option<String>,
    /// The option that turns such a dependency on.
    pub option: Option<String>,
}

/// A feature's name, whether it is on, and the line that says so.
type Sign = (String, bool, Option<u64>);

/// The known dependencies first, then the others by name.
pub fn of(log: &Log) -> Vec<Feature> {
    let configure = &log.configure;
    let mut found = BTreeMap::new();
    // The surest sign of each feature comes first, and counts.
    let signs =
        [conditionals, modules, defines, summary, probes, refusals].into_iter().flat_map(|read| read(configure));
    for (name, on, line) in signs {
        let name =
            Component::named(&name).map_or_else(|| name.to_lowercase().replace([' ', '-'], "_"), |c| c.name.into());
        let rank = COMPONENTS.iter().position(|component| component.name == name).unwrap_or(COMPONENTS.len());
        found.entry((rank, name)).or_insert((on, line));
    }
    let arguments = configure.arguments();
    let feature = |((rank, name), (on, line)): ((usize, String), (bool, _))| {
        let lacking = COMPONENTS.get(rank).filter(|_| !on);
        let reason = lacking.and_then(|component| {
            let refused = arguments.iter().find(|argument| request(argument) == Some((component.name, false)));
            refused
                .map(|argument| format!("{argument} was given"))
                .or_else(|| missed(configure, component).map(|(_, why)| why))
        });
        Feature { name, on, line, reason, option: lacking.map(|component| format!("--with-{}=DIR", component.name)) }
    };
    found.into_iter().map(feature).collect()
}

/// What a user who was told that configure succeeded would still want to know.
pub fn remarks(log: &Log, features: &[Feature]) -> Vec<String> {
    let (configure, mut remarks) = (&log.configure, Vec::new());
    let ignored = configure.notices.iter().find_map(|quote| quote.text.strip_prefix("WARNING: unrecognized options: "));
    for option in ignored.into_iter().flat_map(|options| options.split(", ")) {
        let meant = known::option_meant(option).map(|meant| format!(" Did you mean {meant}?")).unwrap_or_default();
        remarks.push(format!("configure does not know {option}, and ignored it.{meant}"));
    }
    let arguments = configure.arguments();
    for Feature { name, reason, option, .. } in features.iter().filter(|feature| !feature.on && configure.finished()) {
        let title = Component::named(name).map_or(&**name, |component| component.title);
        let why = reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
        let asks = |argument: &&String| {
            request(argument).filter(|(asked, _)| asked.replace('-', "_") == *name).map(|(_, on)| on)
        };
        match (arguments.iter().rev().find_map(|argument| Some((argument, asks(&argument)?))), option) {
            (Some((argument, true)), _) => remarks.push(format!("{title} is off though {argument} was given{why}.")),
            (None, Some(option)) if name == "cuda" => {
                remarks.push(format!("{title} is off{why}; {option} turns it on."))
            }
            _ => {}
        }
    }
    remarks
}

/// The feature that an option turns on or off.
fn request(argument: &str) -> Option<(&str, bool)> {
    let [verb, name, value] = groups(regex!(r"^--(with|without|enable|disable)-([\w-]+)(?:=(.*))?"), argument)?;
    Some((name, matches!(verb, "with" | "enable") && value != "no"))
}

fn without_verb(name: &str) -> Option<&str> {
    ["HAVE_", "ENABLE_", "WITH_", "USE_", "BUILD_"].iter().find_map(|verb| name.strip_prefix(verb))
}

/// automake comments out one of `X_TRUE` and `X_FALSE`. Both are empty if configure did not get that far.
fn conditionals(configure: &Configure) -> Vec<Sign> {
    let sign = |(name, value): (&String, &Quote)| {
        let name = name.strip_suffix("_TRUE")?;
        let opposite = configure.variables.get(&format!("{name}_FALSE"))?;
        let internal =
            ["am__", "AMDEP", "DX_COND", "MAINTAINER_MODE", "GL_"].iter().any(|start| name.starts_with(start));
        // Projects put their own name in front: HWLOC_HAVE_CUDA.
        let name = name.split_once("_HAVE_").map(|(_, name)| name).or(without_verb(name)).unwrap_or(name);
        (!internal && value.text != opposite.text).then(|| (name.to_owned(), value.text.is_empty(), Some(value.line)))
    };
    configure.variables.iter().filter_map(sign).collect()
}

/// UCX's summary lists the modules that it builds, and so tells of those that it does not.
fn modules(configure: &Configure) -> Vec<Sign> {
    let mut signs = Vec::new();
    for quote in &configure.notices {
        let Some((group, list)) = quote.text.split_once(" modules:") else { continue };
        let possible: &[&str] = match group {
            "UCT" => &["cuda", "ib", "rdmacm", "rocm", "knem", "xpmem", "cma"],
            "CUDA" => &["gdrcopy"],
            _ => &[],
        };
        let listed = |module: &str| list.split([' ', '<', '>']).any(|word| word == module);
        signs.extend(possible.iter().map(|&module| (module.to_owned(), listed(module), Some(quote.line))));
    }
    signs
}

fn defines(configure: &Configure) -> Vec<Sign> {
    let sign = |(name, value): (&String, &Quote)| {
        let feature = without_verb(name)?;
        // Most HAVE_ macros stand for single headers and functions.
        let telling = !name.starts_with("HAVE_") || Component::named(feature).is_some();
        (telling && ["0", "1"].contains(&&*value.text))
            .then(|| (feature.to_owned(), value.text == "1", Some(value.line)))
    };
    configure.defines.iter().filter_map(sign).collect()
}

/// Lines such as `CUDA support: yes`, and checks such as `whether to enable zstd`.
fn summary(configure: &Configure) -> Vec<Sign> {
    let state = |word: &str| match &*word.to_lowercase() {
        "yes" | "enabled" => Some(true),
        "no" | "disabled" => Some(false),
        _ => None,
    };
    let listed = configure.notices.iter().filter_map(|quote| {
        let (name, value) = quote.text.rsplit_once(':')?;
        let (on, name) = (state(value.trim())?, name.trim_end_matches([' ', '.']).trim_end_matches(" support"));
        (name.len() <= 40 && !name.contains(':')).then(|| (name.to_owned(), on, Some(quote.line)))
    });
    let asked = configure.checks.iter().filter_map(|check| {
        let name = check.subject.strip_prefix("whether to enable ")?.trim_end_matches(" support");
        let on = state(check.result.as_deref()?).filter(|_| !name.starts_with("maintainer"))?;
        Some((name.to_owned(), on, Some(check.quote.line)))
    });
    listed.chain(asked).collect()
}

/// A dependency is off if a part of it was missed. That its parts were found does not show that it is used.
fn probes(configure: &Configure) -> Vec<Sign> {
    let sign = |component: &Component| Some((component.name.to_owned(), false, Some(missed(configure, component)?.0)));
    COMPONENTS.iter().filter_map(sign).collect()
}

fn refusals(configure: &Configure) -> Vec<Sign> {
    let sign = |argument: &String| {
        request(argument)
            .filter(|&(name, on)| !on && Component::named(name).is_some())
            .map(|(name, _)| (name.to_owned(), false, None))
    };
    configure.arguments().iter().filter_map(sign).collect()
}

/// The line and the gist of the first check that missed a part of `component` which no other check found.
fn missed(configure: &Configure, component: &Component) -> Option<(u64, String)> {
    let part = |check: &'_ Check| -> Option<String> {
        let (name, shown) = match (check.sought(), check.symptom()) {
            (Sought::Header(name), _) => (name, name.to_owned()),
            (Sought::Library { name, .. }, _) => (name, format!("-l{name}")),
            (_, Some(symptom)) if symptom.kind == Kind::MissingHeader => (&*symptom.name, symptom.name.clone()),
            _ => return None,
        };
        Component::with_part(name).is_some_and(|owner| owner.name == component.name).then_some(shown)
    };
    let parts: Vec<_> = configure.checks.iter().filter_map(|check| Some((check, part(check)?))).collect();
    let found: HashSet<_> = parts.iter().filter(|(check, _)| check.passed()).map(|(_, part)| part).collect();
    let (check, part) = parts.iter().find(|(check, part)| check.failed() && !found.contains(part))?;
    let why = match check.symptom() {
        Some(symptom) if symptom.kind == Kind::MissingHeader => format!("{} was not found", symptom.name),
        Some(symptom) if symptom.kind != Kind::MissingLibrary => format!("{part} is not usable"),
        _ => format!("{part} was not found"),
    };
    Some((check.quote.line, why))
}
