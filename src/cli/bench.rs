//! The flags that choose a device and describe a benchmark.

use std::path::{Path, PathBuf};

use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::error::{ContextKind, ContextValue, ErrorKind};

use super::values;
use crate::data::{Destination, Pairs};
use crate::device::Choice;
use crate::error::{Result, bail};
use crate::process;
use crate::report::Measurement;
use crate::report::plot::Figure;
use crate::timing::Sampler;

#[derive(clap::Args)]
pub struct DeviceArgs {
    /// Where to run: auto, cpu, gpu or gpu:N. gpu never falls back to the CPU
    #[arg(long, default_value = "auto")]
    pub device: Choice,
}

#[derive(clap::Args)]
pub struct SamplerArgs {
    /// Take exactly this many samples [default: until the spread settles, or for a second]
    #[arg(long, value_name = "N", help_heading = HEADING, value_parser = values::count_in(1..=1_000_000))]
    trials: Option<usize>,
}

impl SamplerArgs {
    pub fn sampler(&self) -> Sampler {
        Sampler::new(self.trials)
    }
}

#[derive(clap::Args)]
pub struct PlotArgs {
    /// Also draw the figures into this SVG file
    #[arg(long, value_name = "FILE.svg", value_parser = PathBufValueParser::new().try_map(svg_file))]
    plot: Option<Destination>,
}

/// A file that cannot be written is refused before any work.
fn svg_file(path: PathBuf) -> Result<Destination, String> {
    if path == *"-" || path.extension().is_some_and(|extension| !extension.eq_ignore_ascii_case("svg")) {
        return Err("plots are SVG, so name a .svg file".to_owned());
    }
    Destination::new(&path).map_err(|error| error.message)
}

impl PlotArgs {
    /// Draws a sweep, if `--plot` was given. Call it after printing the report, which a failure then cannot lose.
    pub fn draw(&self, command: &str, measurements: &[Measurement]) -> Result<()> {
        self.save(&|| Figure::sweep(&format!("hpcx {command} on {}", process::host_name()), measurements))
    }

    pub fn save(&self, figure: &dyn Fn() -> Figure) -> Result<()> {
        self.save_svg(&|path| {
            let figure = figure();
            if figure.curves.is_empty() && figure.strips.is_none() {
                bail!("there are no measurements to draw in {}", path.display(); "leave out --plot");
            }
            figure.svg()
        })
    }

    /// `draw` is given the file's name, for its errors.
    pub fn save_svg(&self, draw: &dyn Fn(&Path) -> Result<String>) -> Result<()> {
        let Some(destination) = &self.plot else { return Ok(()) };
        let svg = draw(destination.path())?;
        destination.write(&mut |out| Ok(out.write_all(svg.as_bytes())?))
    }
}

/// For commands whose input is called `file`. Each input declares `conflicts_with = "n"`.
#[derive(clap::Args)]
#[command(mut_arg("plot", |plot| plot.conflicts_with("file").help_heading(HEADING)))]
pub struct BenchArgs {
    /// Benchmark seeded data of this size; a list such as 1M,16M sweeps
    #[arg(id = "n", long = "n", value_name = "COUNT", help_heading = HEADING)]
    #[arg(value_delimiter = ',', value_parser = values::count)]
    counts: Vec<usize>,

    /// The seed of the benchmark's data
    #[arg(long, value_name = "N", help_heading = HEADING, default_value_t = 0)]
    pub seed: u64,

    #[command(flatten)]
    sampler: SamplerArgs,

    #[command(flatten)]
    pub plot: PlotArgs,
}

impl BenchArgs {
    /// The sizes of `--n`, or else `default`.
    pub fn sizes(&self, default: usize) -> Vec<usize> {
        if self.counts.is_empty() { vec![default] } else { self.counts.clone() }
    }

    pub fn sampler(&self) -> Sampler {
        self.sampler.sampler()
    }
}

/// If `error` is that `--plot` came with an input, adds why it may not.
pub fn with_reason(mut error: clap::Error) -> clap::Error {
    let names_plot = |kind| error.get(kind).is_some_and(|flags| flags.to_string().contains("--plot"));
    let [one, other] = [ContextKind::InvalidArg, ContextKind::PriorArg].map(names_plot);
    if error.kind() == ErrorKind::ArgumentConflict && one != other {
        let reason = "--plot draws a benchmark's time against the sizes that it sweeps, and an input has one size";
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![reason.into()]));
    }
    error
}

/// For commands that also flatten `BenchArgs` and `OutputArgs`. Without an input the flag changes nothing.
#[derive(clap::Args)]
pub struct BenchInputArgs {
    /// Time the work on the input's own data, as the benchmark does, and print the report in place of the answer
    #[arg(long = "bench", help_heading = HEADING, conflicts_with_all = ["output", "time"])]
    pub wanted: bool,
}

/// Names the keys' file in a measurement of `--bench`. Its folder is left out, so that hosts' reports compare.
pub fn of_input(source: Pairs, measurement: Measurement) -> Measurement {
    let (Pairs::Table { path, .. } | Pairs::Files { keys: path, .. }) = source;
    measurement.param("input", path.file_name().unwrap_or(path.as_os_str()).to_string_lossy())
}

pub const HEADING: &str = "Benchmark";
