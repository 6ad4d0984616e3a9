//! Many reports, read in parallel and kept small.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::{self, Display};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::error::{Context, Error, Result, bail};
use crate::process;
use crate::report::plot::Point;
use crate::report::{Checks, Measurement, Report, SavedCheck};
use crate::sink::{Sink, Unit};

/// Files that are held whole at a time.
const BATCH: usize = 128;

/// One report, less its measurements.
#[derive(Serialize)]
pub struct Run {
    pub host: String,
    pub file: String,
    #[serde(skip)]
    pub command: String,
    #[serde(skip)]
    pub has_checks: bool,
    #[serde(skip)]
    pub failed: Vec<SavedCheck>,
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
    /// One for each file that could not be used.
    pub broken: Vec<Error>,
    positions: HashMap<(String, u64), usize>,
    words: HashSet<Arc<str>>,
}

impl Reports {
    /// A directory stands for the `.json` files in it.
    pub fn load(paths: &[PathBuf], sink: &dyn Sink) -> Self {
        process::phase("reading the reports");
        let (mut reports, mut files) = (Self::default(), Vec::new());
        for path in paths {
            match files_at(path).context(path.display()) {
                Ok(found) => files.extend(found),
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
        reports
    }

    fn add(&mut self, file: String, report: Report<Option<Checks>>) {
        for measurement in report.measurements {
            let (device, device_id) = (self.shared(&measurement.device), self.shared(&measurement.device_id));
            let sample = Sample { run: self.runs.len(), device, device_id, point: Point::from(&measurement) };
            self.subject(measurement).samples.push(sample);
        }
        let mut failed = report.result.unwrap_or_default().checks;
        let has_checks = !failed.is_empty();
        // A status that is not known here must not pass.
        failed.retain(|check| !["pass", "warn", "skip"].contains(&&*check.status));
        failed.shrink_to_fit();
        self.runs.push(Run { host: report.host, file, command: report.command, has_checks, failed });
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

fn files_at(path: &Path) -> Result<Vec<PathBuf>> {
    if path == "-" || !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.retain(|file| crate::input::unpacked_name(file).ends_with(".json"));
    if files.is_empty() {
        bail!("the directory has no .json files"; "name the reports themselves");
    }
    files.sort();
    Ok(files)
}
