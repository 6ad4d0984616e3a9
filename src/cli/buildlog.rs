use std::path::PathBuf;

use serde::Serialize;

use super::fields::{self, Row};
use super::{Format, Ui};
use crate::error::{Result, Status, bail};
use crate::input::Input;
use crate::report::Table;
use crate::spelling::printable;
use crate::text::buildlog::{Difference, Explanation, Log, Outcome, differences};

/// Explain a build from the output of configure, make, CMake, Ninja, Meson, pip or Spack
///
/// Gives the package, the outcome and the features that ended on or off, and for a failure the cause, the lines
/// that show it and a fix. With two files, shows what differs between the builds, and explains the second.
///
/// Exit status: 0 if the build succeeded, 1 if it failed, 2 if the log does not tell or cannot be read.
#[derive(clap::Args)]
#[command(override_usage = "hpcx buildlog [OPTIONS] FILE\n       hpcx buildlog [OPTIONS] GOOD BAD")]
pub struct Args {
    /// A config.log or the output of a build, plain or compressed; - is stdin
    file: PathBuf,

    /// The log of another build, to compare with the first
    bad: Option<PathBuf>,
}

#[derive(Serialize)]
struct Comparison<'a> {
    #[serde(flatten)]
    bad: &'a Explanation,
    good: &'a Explanation,
    differences: &'a [Difference],
}

/// Where lists of features wrap.
const WIDTH: usize = 88;

pub fn run(args: Args, ui: &Ui) -> Result<Status> {
    let (first, second) = (Input::new(&args.file), args.bad.as_deref().map(Input::new));
    if first == Input::Stdin && second == Some(Input::Stdin) {
        bail!("stdin can be only one of the two logs");
    }
    let log = Log::open(&first)?;
    let explanation = log.explain();
    let Some(second) = second else {
        match ui.format {
            Format::Json => ui.json("buildlog", &explanation, &[])?,
            _ => show(&explanation, ui)?,
        }
        return status(&first, &explanation);
    };
    if explanation.stage.is_none() {
        return status(&first, &explanation);
    }
    let bad_log = Log::open(&second)?;
    let (good, bad) = (&explanation, &bad_log.explain());
    let differences = &differences([(&log, good), (&bad_log, bad)]);
    match ui.format {
        Format::Json => ui.json("buildlog", Comparison { bad, good, differences }, &[])?,
        Format::Csv => ui.table(&table(differences, ""))?,
        Format::Table => {
            if differences.is_empty() {
                ui.line("The two logs show no difference.")?;
            } else {
                ui.table(&table(differences, "(absent)"))?;
            }
            ui.line(format_args!("\n{}:", printable(&String::from_utf8_lossy(second.name()))))?;
            show(bad, ui)?;
        }
    }
    status(&second, bad)
}

fn status(input: &Input, explanation: &Explanation) -> Result<Status> {
    let name = String::from_utf8_lossy(input.name());
    match (explanation.outcome, explanation.stage) {
        (Outcome::Succeeded, _) => Ok(Status::Yes),
        (Outcome::Failed, _) => Ok(Status::No),
        (Outcome::Unknown, Some(stage)) => {
            bail!("{name} does not show how {stage} ended"; "give the whole log, with stderr (2>&1)")
        }
        (Outcome::Unknown, None) => {
            bail!("{name} is not a build log"; "give a config.log, or the output of a build")
        }
    }
}

fn table(differences: &[Difference], absent: &str) -> Table {
    let mut table = Table::new(["kind", "name", "good", "bad"]);
    for Difference { kind, name, good, bad } in differences {
        table.row([*kind, name, good.as_deref().unwrap_or(absent), bad.as_deref().unwrap_or(absent)]);
    }
    table
}

fn show(explanation: &Explanation, ui: &Ui) -> Result<()> {
    if explanation.stage.is_none() {
        return Ok(());
    }
    fields::show(rows(explanation, ui.format == Format::Table), ui)
}

/// For people, the features that have nothing to add share rows.
fn rows(explanation: &Explanation, for_people: bool) -> Vec<Row> {
    let Explanation { package, version, configure_line, compiler, outcome, stage, diagnosis, features, notes } =
        explanation;
    let cause = if diagnosis.certain == Some(false) { "likely cause" } else { "cause" };
    let fields = [
        ("package", package),
        ("version", version),
        ("configure", configure_line),
        ("compiler", compiler),
        ("stage", &stage.map(str::to_owned)),
        ("outcome", &Some(outcome.name().to_owned())),
        (cause, &diagnosis.cause),
    ];
    let mut rows: Vec<Row> =
        fields.into_iter().filter_map(|(field, value)| Some((field, None, value.clone()?))).collect();
    rows.extend(diagnosis.evidence.iter().map(|quote| ("evidence", Some(quote.line), quote.text.clone())));
    rows.extend(diagnosis.fix.clone().map(|fix| ("fix", None, fix)));
    rows.extend(notes.iter().map(|note| ("note", None, note.clone())));
    for (field, on) in [("on", true), ("off", false)] {
        let (explained, plain): (Vec<_>, _) = features
            .iter()
            .filter(|feature| feature.on == on)
            .partition(|feature| !for_people || feature.reason.is_some());
        for feature in explained {
            let reason = feature.reason.as_ref().filter(|_| for_people).map(|reason| format!(": {reason}"));
            rows.push((
                field,
                feature.line.filter(|_| !for_people),
                feature.name.clone() + &reason.unwrap_or_default(),
            ));
        }
        let start = rows.len();
        for feature in plain {
            match rows[start..].last_mut().filter(|(.., names)| names.len() + feature.name.len() < WIDTH) {
                Some((.., names)) => *names += &format!(" {}", feature.name),
                None => rows.push((field, None, feature.name.clone())),
            }
        }
    }
    rows
}
