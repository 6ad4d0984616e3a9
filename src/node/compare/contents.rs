//! What is wanted of any command's `result`.
//!
//! Another command may give one of these names to something else, so what has another shape counts as absent.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::Value;

use crate::report::SavedCheck;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Contents {
    pub checks: Vec<SavedCheck>,
    facts: Value,
    hosts: Value,
    ends: Value,
    ranks: Value,
    findings: Value,
    bad_pairs: Value,
    rails: Value,
}

/// A fault that a report found, and the hosts that it lies with: one, two for a link, or none.
pub struct Fault {
    pub hosts: Vec<String>,
    pub check: SavedCheck,
}

impl Contents {
    pub fn facts(&self) -> impl Iterator<Item = (&str, &str)> {
        self.facts.as_object().into_iter().flatten().filter_map(|(name, value)| Some((&**name, value.as_str()?)))
    }

    /// The hosts that took part, if there were several.
    pub fn company(&self) -> Vec<String> {
        let named = each(&self.ends).chain(each(&self.ranks)).map(|end| &end["host"]);
        let hosts: BTreeSet<_> = each(&self.hosts).chain(named).filter_map(Value::as_str).collect();
        if hosts.len() > 1 { hosts.into_iter().map(str::to_owned).collect() } else { Vec::new() }
    }

    /// The failed checks of a report by `host`. A status that is not known here must not pass.
    pub fn failed_checks(&self, host: &str) -> Vec<Fault> {
        let failed = self.checks.iter().filter(|check| !["pass", "warn", "skip"].contains(&&*check.status));
        failed.map(|check| Fault { hosts: vec![host.to_owned()], check: check.clone() }).collect()
    }

    /// What a report of `fabric` blames.
    pub fn blamed(&self) -> Vec<Fault> {
        let fault = |entry: &Value, ends: &[&str], rail: &str, reason: &str| {
            let text = |field: &str| entry[field].as_str().map(str::to_owned);
            let (name, status) = ("fabric".to_owned(), "fail".to_owned());
            let check =
                SavedCheck { name, status, reason: text(reason), device_id: text(rail), figure: None, unit: None };
            Fault { hosts: ends.iter().filter_map(|end| text(end)).collect(), check }
        };
        let hosts = each(&self.findings).map(|finding| fault(finding, &["host"], "rail", "reason"));
        let pairs = each(&self.bad_pairs).map(|pair| fault(pair, &["from", "to"], "rail", "reason"));
        let rails = each(&self.rails).filter(|rail| !rail["fault"].is_null());
        hosts.chain(pairs).chain(rails.map(|rail| fault(rail, &[], "name", "fault"))).collect()
    }
}

fn each(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
