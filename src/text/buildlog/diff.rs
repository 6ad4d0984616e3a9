//! What differs between two builds.

use std::collections::HashMap;

use serde::Serialize;

use super::Explanation;
use super::log::Log;
use crate::text::log::Quote;

#[derive(Debug, PartialEq, Serialize)]
pub struct Difference {
    pub kind: &'static str,
    pub name: String,
    pub good: Option<String>,
    pub bad: Option<String>,
}

/// Names and their values, in the order in which they are shown.
type Facts = Vec<(String, String)>;

/// A check, variable or feature counts only where both builds got as far as to have it.
pub fn differences(builds: [(&Log, &Explanation); 2]) -> Vec<Difference> {
    let both_have_options = builds.iter().all(|(log, _)| log.configure.command.is_some());
    let both_finished = builds.iter().all(|(log, _)| log.configure.finished());
    [
        compare("build", builds.map(|(_, explanation)| build(explanation)), false),
        compare("option", builds.map(|(log, _)| options(log)), both_have_options),
        compare("platform", builds.map(|(log, _)| platform(log)), false),
        compare("feature", builds.map(|(_, explanation)| features(explanation)), false),
        compare("check", builds.map(|(log, _)| checks(log)), false),
        compare("variable", builds.map(|(log, _)| variables(log, both_finished)), false),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// Of a name that is repeated, the last value counts.
fn compare(kind: &'static str, [good, bad]: [Facts; 2], absence_counts: bool) -> Vec<Difference> {
    let [mut in_good, mut in_bad] = [&good, &bad].map(|facts| facts.iter().cloned().collect::<HashMap<_, _>>());
    let difference = |(name, _): &(String, String)| {
        let (good, bad) = (in_good.remove(name), in_bad.remove(name));
        let differs = good != bad && (absence_counts || (good.is_some() && bad.is_some()));
        differs.then(|| Difference { kind, name: name.clone(), good, bad })
    };
    good.iter().chain(&bad).filter_map(difference).collect()
}

fn build(explanation: &Explanation) -> Facts {
    let Explanation { package, version, compiler, outcome, .. } = explanation;
    let facts =
        [("outcome", &Some(outcome.name().into())), ("package", package), ("version", version), ("compiler", compiler)];
    facts.into_iter().filter_map(|(name, value)| Some((name.into(), value.clone()?))).collect()
}

fn options(log: &Log) -> Facts {
    let split = |argument: String| match argument.split_once('=') {
        Some((name, value)) => (name.into(), value.into()),
        None => (argument, "given".into()),
    };
    log.configure.arguments().into_iter().map(split).collect()
}

fn platform(log: &Log) -> Facts {
    let fact = |name: &str| Some((name.to_owned(), log.configure.platform.get(name)?.text.clone()));
    ["hostname", "uname -m", "uname -s", "uname -r"].into_iter().filter_map(fact).collect()
}

fn features(explanation: &Explanation) -> Facts {
    explanation
        .features
        .iter()
        .map(|feature| (feature.name.clone(), if feature.on { "on" } else { "off" }.into()))
        .collect()
}

fn checks(log: &Log) -> Facts {
    log.configure.checks.iter().filter_map(|check| Some((check.subject.clone(), check.result.clone()?))).collect()
}

/// The compilers and flags. In a run that stopped early, an empty one may just not have been set yet.
fn variables(log: &Log, empty_counts: bool) -> Facts {
    let telling = |name: &str| {
        ["CC", "CXX", "FC", "NVCC", "LD"].contains(&name) || ["FLAGS", "LIBS"].iter().any(|end| name.ends_with(end))
    };
    let fact = |(name, value): (&String, &Quote)| {
        let value = value.text.trim().to_owned();
        match name.strip_prefix("ac_cv_env_").and_then(|name| name.strip_suffix("_value")) {
            Some(name) => Some((format!("${name}"), value)),
            None => (telling(name) && (empty_counts || !value.is_empty())).then(|| (name.clone(), value)),
        }
    };
    log.configure.variables.iter().filter_map(fact).collect()
}
