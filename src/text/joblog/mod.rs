//! Explains why a job died, from its output and its hosts' kernel logs.
//!
//! [`reader`] turns lines into [`finding`]s by the table in [`faults`] and [`symptoms`], while [`roster`] learns from
//! their [`prefix`]es which rank is where, and [`wording`] drops what only speaks of a fault. [`blame`] picks the
//! first cause among those that [`origin`] finds to be no effects, and leaves timeouts to [`hang`], failed
//! connections to [`network`] and the hosts' logs to [`kernel`].

mod blame;
mod case;
mod clock;
mod faults;
mod files;
mod finding;
mod hang;
mod kernel;
mod network;
mod origin;
mod prefix;
mod python;
mod reader;
mod report;
mod roster;
mod symptoms;
#[cfg(test)]
mod tests;
mod tone;
mod verdict;
mod wording;

use std::path::PathBuf;

use serde::Serialize;

use crate::error::{Context, Result, bail};
use crate::{input, process};
use case::Case;
use clock::Time;
use finding::{Place, sole};
use prefix::Who;
use reader::Logs;
use verdict::{Verdict, ranks_in_words};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Failed,
    #[default]
    NoFailure,
}

#[derive(Debug, Default, Serialize)]
pub struct Explanation {
    pub outcome: Outcome,
    /// The name of the row in the table of faults.
    pub kind: Option<&'static str>,
    pub cause: Option<String>,
    pub certain: Option<bool>,
    pub rank: Option<u32>,
    pub host: Option<String>,
    pub drain: bool,
    /// How many other ranks only waited for the culprit, or lost it.
    pub victims: usize,
    pub evidence: Vec<Evidence>,
    pub fix: Option<String>,
    pub notes: Vec<String>,
}

impl Explanation {
    pub fn is_explained(&self) -> bool {
        self.kind.is_some_and(|kind| kind != blame::UNEXPLAINED.name)
    }
}

#[derive(Debug, Serialize)]
pub struct Evidence {
    pub file: String,
    pub line: u64,
    pub text: String,
}

/// Reads files, and the files under directories, as the logs of one job.
pub fn explain(paths: &[PathBuf]) -> Result<Explanation> {
    let (mut logs, mut has_text, mut passed_over) = (Logs::default(), false, Vec::new());
    for source in files::sources(paths)? {
        let name = input::name(&source.path);
        process::phase(format!("reading {name}"));
        let file = input::open(&source.path).context(&name)?;
        if source.found && files::is_other_data(&file) {
            passed_over.push(name);
        } else {
            has_text |= logs.read(&source.path, Box::new(file)).context(&name)?;
        }
    }
    if !has_text {
        let names: Vec<_> = paths.iter().map(|path| input::name(path)).collect();
        bail!("there is no text in {}", names.join(", "); "give the job's output, with its stderr");
    }
    let mut explanation = logs.explain();
    if let [first, rest @ ..] = &passed_over[..] {
        let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        explanation.notes.push(format!("Not text, and not read: {first}{more}."));
    }
    Ok(explanation)
}

impl Logs {
    fn explain(mut self) -> Explanation {
        self.identify_processes();
        let case = Case::new(&self);
        let verdict = case.verdict();
        let notes = self.notes(&case, verdict.as_ref());
        let Some(mut verdict) = verdict else { return Explanation { notes, ..Explanation::default() } };
        verdict.evidence.sort_by_key(|place| place.order());
        verdict.evidence.dedup_by_key(|place| place.order());
        let is_culprit = |rank: &&u32| verdict.rank == Some(**rank) || verdict.ranks.binary_search(rank).is_ok();
        Explanation {
            outcome: Outcome::Failed,
            kind: Some(verdict.fault.name),
            victims: case.victims.iter().filter(|rank| !is_culprit(rank)).count(),
            evidence: verdict.evidence.iter().map(|place| self.evidence(place)).collect(),
            cause: Some(verdict.cause),
            certain: Some(verdict.certain),
            rank: verdict.rank,
            host: verdict.host,
            drain: verdict.drain,
            fix: Some(verdict.fix),
            notes,
        }
    }

    /// Completes who printed each line, now that all have been read.
    fn identify_processes(&mut self) {
        self.roster.complete();
        let roster = &self.roster;
        let in_name =
            |file: &reader::File| files::possible_hosts(&file.path).into_iter().find(|name| roster.has_host(name));
        let named_hosts: Vec<Option<String>> = self.files.iter().map(in_name).collect();
        // The one file of a job has the lines of all its hosts, whichever of them say their names.
        let is_split = self.files.iter().filter(|file| !file.of_system).count() > 1;
        let identify = |who: &mut Who, file: usize, of_system: bool| {
            *who = roster.identify(who, Some(file).filter(|_| is_split && !of_system));
            if who.host.is_none() && (is_split || of_system) {
                who.host = named_hosts[file].clone();
                *who = roster.identify(who, None);
            }
        };
        self.findings.iter_mut().for_each(|finding| identify(&mut finding.who, finding.place.file, finding.of_system));
        self.complaints.iter_mut().for_each(|(who, place)| identify(who, place.file, false));
    }

    fn last_time(&self) -> Option<Time> {
        self.files.iter().filter_map(|file| file.last_time).max()
    }

    fn last_progress(&self) -> Option<Time> {
        self.files.iter().filter_map(|file| file.last_progress).max()
    }

    fn evidence(&self, place: &Place) -> Evidence {
        let file = input::name(&self.files[place.file].path);
        Evidence { file, line: place.quote.line, text: place.quote.text.clone() }
    }

    fn notes(&self, case: &Case, verdict: Option<&Verdict>) -> Vec<String> {
        let at = |place: &Place| format!("{}:{}", input::name(&self.files[place.file].path), place.quote.line);
        let mut notes = Vec::new();
        match verdict {
            Some(verdict) if *verdict.fault == blame::UNEXPLAINED => {
                let peers =
                    case.failures.iter().filter_map(|failure| Some(self.roster.name_of(failure.peer.as_ref()?)));
                notes.extend(
                    sole(peers).map(|peer| format!("The ranks lost their connections to {peer}: read its output.")),
                );
            }
            Some(verdict) if verdict.rank.is_none() && verdict.ranks.len() > 1 && !verdict.cause.contains("ranks ") => {
                notes.push(format!("It happened on {}.", ranks_in_words(&verdict.ranks)));
            }
            Some(_) => {}
            None => {
                let survived = self.findings.iter().find(|finding| {
                    finding.outlived && finding.weight > finding::Weight::Warning && !finding.of_system
                });
                notes.extend(
                    survived.map(|finding| format!("The job went on after the error at {}.", at(&finding.place))),
                );
            }
        }
        if verdict.is_some_and(|verdict| verdict.drain && verdict.host.is_none()) {
            notes.push("No line says which host it was: run hpcx check on each of the job's.".into());
        }
        let is_blamed = |host: &Option<String>| {
            verdict.is_some_and(|verdict| verdict.drain && (host.is_none() || verdict.host == *host))
        };
        if let Some(event) = case.events.grave().find(|event| !is_blamed(&event.who.host)) {
            let host = event.who.host.as_deref().unwrap_or("its host");
            notes.push(format!(
                "Nothing ties the fatal Xid at {} to this job, but run hpcx check on {host}.",
                at(&event.place)
            ));
        }
        notes
    }
}
