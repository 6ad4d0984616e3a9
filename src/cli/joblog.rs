use std::path::PathBuf;

use super::fields::{self, Row};
use super::{Format, Ui};
use crate::error::{Result, Status};
use crate::text::joblog::{self, Explanation, Outcome};

/// Say why a job died, from its output and its hosts' kernel logs
///
/// Gives the first cause, the rank and host that had it, the lines that show it, how many ranks were only victims,
/// what to do, and whether to drain the host. It reads the output of srun, mpirun, torchrun, pdsh and kubectl, in
/// one file or in one for each rank.
///
/// Exit status: 0 if it finds no failure, 1 if the job failed, 2 if a log cannot be read.
#[derive(clap::Args)]
pub struct Args {
    /// The logs of one job, plain or compressed, or directories of them; - is stdin
    #[arg(required = true, value_name = "FILE|DIR")]
    paths: Vec<PathBuf>,
}

pub fn run(args: Args, ui: &Ui) -> Result<Status> {
    let explanation = joblog::explain(&args.paths)?;
    let is_one_file = matches!(&args.paths[..], [path] if !path.is_dir());
    match ui.format {
        Format::Json => ui.json("joblog", &explanation, &[])?,
        _ => fields::show(rows(&explanation, !is_one_file), ui)?,
    }
    Ok(match explanation.outcome {
        Outcome::Failed => Status::No,
        Outcome::NoFailure => Status::Yes,
    })
}

fn rows(explanation: &Explanation, name_files: bool) -> Vec<Row> {
    let Explanation { outcome, kind: _, cause, certain, rank, host, drain, victims, evidence, fix, notes } =
        explanation;
    let failed = *outcome == Outcome::Failed;
    let is_guess = *certain == Some(false) && explanation.is_explained();
    let summary = [
        ("outcome", Some(if failed { "failed" } else { "no failure found" }.to_owned())),
        (if is_guess { "likely cause" } else { "cause" }, cause.clone()),
        ("rank", rank.map(|rank| rank.to_string())),
        ("host", host.clone()),
        ("victims", (*victims > 0).then(|| victims.to_string())),
        ("drain", failed.then(|| if *drain { "yes" } else { "no" }.to_owned())),
    ];
    let mut rows: Vec<Row> = summary.into_iter().filter_map(|(field, value)| Some((field, None, value?))).collect();
    for of_one_file in evidence.chunk_by(|a, b| a.file == b.file) {
        rows.extend(name_files.then(|| ("file", None, of_one_file[0].file.clone())));
        rows.extend(of_one_file.iter().map(|quote| ("evidence", Some(quote.line), quote.text.clone())));
    }
    rows.extend(fix.clone().map(|fix| ("fix", None, fix)));
    rows.extend(notes.iter().map(|note| ("note", None, note.clone())));
    rows
}
