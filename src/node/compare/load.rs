//! Many reports, read in parallel and kept small.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::{self, Display};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use rayon::prelude::*;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::QUORUM;
use super::aspect::{Aspect, Kind, PASSED, SKIPPED, STEADY, Statement, WARNED};
use super::contents::{Contents, Fault};
use crate::error::{Context, Error, Result, bail};
use crate::report::plot::Point;
use crate::report::{Measurement, Report, SavedCheck};
use crate::sink::{Sink, Unit};
use crate::{hostlist, process};

/// Files that are held whole at a time.
const BATCH: usize = 128;

/// One report, less its measurements.
#[derive(Serialize)]
pub struct Run {
    pub host: String,
    pub file: String,
    /// All that took part, if the run was not of one host alone.
    #[serde(rename = "hosts", skip_serializing_if = "Vec::is_empty")]
    pub company: Vec<String>,
    /// Since 1970.
    #[serde(skip)]
    pub made: Option<Duration>,
    /// The same for all reports of a host, so that a majority is one of hosts. Among too few hosts, each report counts.
    #[serde(skip)]
    pub voter: usize,
    #[serde(skip)]
    pub command: String,
    #[serde(skip)]
    pub has_checks: bool,
    #[serde(skip)]
    pub(super) faults: Vec<Fault>,
}

impl Run {
    /// Its host, or its hosts.
    pub fn who(&self) -> String {
        if self.company.is_empty() { self.host.clone() } else { hostlist::compress(&self.company) }
    }

    /// Such a report has judged its hosts itself, and which measurements it has follows from who they were.
    pub fn is_of_fabric(&self) -> bool {
        self.command == "fabric"
    }
}

/// What identifies a measurement across reports, with every instance of it.
#[derive(Serialize)]
pub struct Subject {
    name: String,
    params: BTreeMap<String, Value>,
    pub items: u64,
    #[serde(skip)]
    pub label: String,
    /// In the order of the reports.
    #[serde(skip)]
    pub samples: Vec<Sample>,
}

impl Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {}", self.label, self.items)
    }
}

pub struct Sample {
    /// Its report's position.
    pub run: usize,
    pub device: Arc<str>,
    pub device_id: Arc<str>,
    pub point: Point,
}

impl Sample {
    /// The UUID, if it was measured on a GPU.
    pub fn gpu(&self) -> Option<&str> {
        Some(&*self.device_id).filter(|id| !["", "cpu"].contains(id))
    }
}

impl Serialize for Sample {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Point { p25_us, median_us, p75_us, .. } = self.point;
        let (device, id) = (&*self.device, &*self.device_id);
        json!({"device": device, "device_id": id, "p25_us": p25_us, "median_us": median_us, "p75_us": p75_us})
            .serialize(serializer)
    }
}

#[derive(Default)]
pub struct Reports {
    pub runs: Vec<Run>,
    pub subjects: Vec<Subject>,
    pub(super) aspects: Vec<Aspect>,
    /// One for each file that could not be used.
    pub broken: Vec<Error>,
    positions: HashMap<(String, u64), usize>,
    aspect_positions: HashMap<(Kind, Arc<str>), usize>,
    words: HashSet<Arc<str>>,
}

impl Reports {
    /// A directory stands for the `.json` files in it.
    pub fn load(paths: &[PathBuf], sink: &dyn Sink) -> Self {
        process::phase("reading the reports");
        let (mut reports, mut files) = (Self::default(), Vec::new());
        for path in paths {
            match files_at(path).context(path.display()) {
                Ok((found, special)) => {
                    files.extend(found);
                    let refusal = |path: &PathBuf| Error::new(format!("{}: it is not a regular file", path.display()));
                    reports.broken.extend(special.iter().map(refusal));
                }
                Err(error) => reports.broken.push(error),
            }
        }
        let progress = sink.progress("reading the reports", files.len() as u64, Unit::Steps);
        let read = |path: &PathBuf| Report::read_all(path);
        for batch in files.chunks(BATCH) {
            for (path, saved) in batch.iter().zip(batch.par_iter().map(read).collect::<Vec<_>>()) {
                match saved {
                    Ok(saved) => saved.into_iter().for_each(|report| reports.add(crate::input::name(path), report)),
                    Err(error) => reports.broken.push(error),
                }
            }
            progress.advance(batch.len() as u64);
        }
        reports.count_hosts();
        reports
    }

    fn count_hosts(&mut self) {
        let mut firsts = HashMap::new();
        let first_of_its_host = |run: &Run| *firsts.entry(run.who()).or_insert(run.voter);
        let voters: Vec<_> = self.runs.iter().map(first_of_its_host).collect();
        if firsts.len() >= QUORUM {
            self.runs.iter_mut().zip(voters).for_each(|(run, voter)| run.voter = voter);
        }
    }

    pub(super) fn add(&mut self, file: String, report: Report<Option<Contents>>) {
        for measurement in report.measurements {
            let (device, device_id) = (self.shared(&measurement.device), self.shared(&measurement.device_id));
            let sample = Sample { run: self.runs.len(), device, device_id, point: Point::from(&measurement) };
            self.subject(measurement).samples.push(sample);
        }
        let contents = report.result.unwrap_or_default();
        contents.facts().for_each(|(name, value)| self.note(Kind::Fact, name, value, 0.0, None));
        contents.checks.iter().for_each(|check| self.note_check(check));
        let made = report.time.and_then(|time| humantime::parse_rfc3339_weak(&time).ok());
        let mut run = Run {
            file,
            company: contents.company(),
            made: made.and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok()),
            voter: self.runs.len(),
            command: report.command,
            has_checks: !contents.checks.is_empty(),
            faults: contents.failed_checks(&report.host),
            host: report.host,
        };
        if run.is_of_fabric() {
            (run.has_checks, run.faults) = (true, contents.blamed());
        }
        self.runs.push(run);
    }

    fn note_check(&mut self, check: &SavedCheck) {
        let merits = [("pass", PASSED), ("skip", SKIPPED), ("warn", WARNED)];
        if let Some(&(status, merit)) = merits.iter().find(|(status, _)| *status == check.status) {
            self.note(Kind::Status, &check.name, status, merit, Some(check));
        }
        if let Some(figure) = check.figure.filter(|_| STEADY.contains(&&*check.name)) {
            let value = format!("{figure} {}", check.unit.as_deref().unwrap_or_default());
            self.note(Kind::Figure, &check.name, value.trim_end(), figure, Some(check));
        }
    }

    /// Of the report that is being added.
    fn note(&mut self, kind: Kind, name: &str, value: &str, merit: f64, check: Option<&SavedCheck>) {
        let device_id = check.and_then(|check| Some(self.shared(check.device_id.as_ref()?)));
        let explained = check.filter(|_| kind == Kind::Status && merit < PASSED);
        let reason = explained.and_then(|check| Some(self.shared(check.reason.as_ref()?)));
        let statement = Statement { run: self.runs.len(), device_id, value: self.shared(value), merit, reason };
        let key = (kind, self.shared(name));
        let position = *self.aspect_positions.entry(key).or_insert_with(|| {
            self.aspects.push(Aspect { kind, name: name.to_owned(), statements: Vec::new() });
            self.aspects.len() - 1
        });
        self.aspects[position].statements.push(statement);
    }

    fn subject(&mut self, measurement: Measurement) -> &mut Subject {
        let position = *self.positions.entry((measurement.label(), measurement.items)).or_insert_with_key(|key| {
            let Measurement { name, params, items, .. } = measurement;
            self.subjects.push(Subject { name, params, items, label: key.0.clone(), samples: Vec::new() });
            self.subjects.len() - 1
        });
        &mut self.subjects[position]
    }

    fn shared(&mut self, word: &str) -> Arc<str> {
        self.words.get(word).cloned().unwrap_or_else(|| {
            let word: Arc<str> = word.into();
            self.words.insert(word.clone());
            word
        })
    }
}

/// The files to read, and then the pipes, devices and folders that only pass for such, and might never end.
fn files_at(path: &Path) -> Result<(Vec<PathBuf>, Vec<PathBuf>)> {
    if path == "-" || !path.is_dir() {
        return Ok((vec![path.to_owned()], Vec::new()));
    }
    let mut files = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.retain(|file| crate::input::unpacked_name(file).ends_with(".json"));
    if files.is_empty() {
        bail!("the directory has no .json files"; "name the reports themselves");
    }
    files.sort();
    Ok(files.into_iter().partition(|file| file.is_file() || !file.exists()))
}
