//! What is done over a link: one message, or a sweep of latency and bandwidth.

use serde::{Deserialize, Serialize};

use super::choice::{Wish, mode_for};
use super::link::{Link, Route, local_ends};
use super::resource::{Connection, HEADER, Limits, Mode, Resource};
use super::side::WorkerCommand;
use super::traffic::{Batch, MOST_STREAMED, MOST_TRIPS, Pattern};
use crate::device::Hardware;
use crate::error::Result;
use crate::report::Measurement;
use crate::sink::{Sink, Unit};
use crate::timing::{EvenBatches, Stats};

pub struct Job {
    pub wish: Wish,
    pub connection: Option<Connection>,
    /// None for the first that each message fits.
    pub mode: Option<Mode>,
    pub task: Task,
}

pub enum Task {
    Text(String),
    Pattern(usize),
    /// With no sizes, it doubles from 8 bytes to the transport's limit.
    Ping {
        sizes: Option<Vec<usize>>,
        iterations: Option<usize>,
    },
}

#[derive(Serialize, Deserialize)]
pub struct Outcome {
    #[serde(flatten)]
    pub route: Route,
    #[serde(flatten)]
    pub findings: Findings,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum Findings {
    Hello { mode: Mode, bytes: usize, message: Option<String>, verified: bool },
    Ping { sizes: Vec<SizeTiming> },
}

#[derive(Serialize, Deserialize)]
pub struct SizeTiming {
    pub bytes: usize,
    pub mode: Mode,
    /// Of half a round trip.
    pub latency: Stats,
    /// Of the time for each message, in each of several streams.
    pub stream: Stats,
    pub gb_per_s: f64,
    pub messages_per_s: f64,
}

impl Job {
    /// Runs both ends on this host.
    pub fn run_alone(&self, command: &WorkerCommand, sink: &dyn Sink) -> Result<Outcome> {
        let (mut sides, opened) = local_ends(command, &self.wish)?;
        self.run(Link::connect(&mut sides, &opened, self.connection, true, sink)?, sink)
    }

    /// The size and mode of each message, or a refusal before any is sent.
    pub(super) fn plan(&self, resource: &Resource, limits: &Limits) -> Result<Vec<(usize, Mode)>> {
        let planned = |bytes| Ok((bytes, mode_for(resource, limits, self.mode, bytes)?));
        match &self.task {
            // Like UCX's own example, a shorter text is padded to fill the header.
            Task::Text(text) if self.mode == Some(Mode::Short) => Ok(vec![planned(text.len().max(HEADER))?]),
            Task::Text(text) => Ok(vec![planned(text.len())?]),
            Task::Pattern(bytes) => Ok(vec![planned(*bytes)?]),
            Task::Ping { sizes: Some(sizes), .. } => sizes.iter().copied().map(planned).collect(),
            Task::Ping { sizes: None, .. } => {
                let plan: Vec<_> = (HEADER.ilog2()..32).filter_map(|power| planned(1 << power).ok()).collect();
                if plan.is_empty() { Ok(vec![planned(HEADER)?]) } else { Ok(plan) }
            }
        }
    }

    pub(super) fn run(&self, mut link: Link, sink: &dyn Sink) -> Result<Outcome> {
        let plan = self.plan(&link.resource, &link.limits)?;
        let findings = match &self.task {
            Task::Text(text) => hello(&mut link, plan[0], Some(text))?,
            Task::Pattern(_) => hello(&mut link, plan[0], None)?,
            Task::Ping { iterations, .. } => {
                let bar = sink.progress("ucx ping", plan.len() as u64, Unit::Steps);
                let time = |(bytes, mode)| ping(&mut link, bytes, mode, *iterations).inspect(|_| bar.advance(1));
                Findings::Ping { sizes: plan.into_iter().map(time).collect::<Result<_>>()? }
            }
        };
        Ok(Outcome { route: link.route, findings })
    }
}

fn hello(link: &mut Link, (bytes, mode): (usize, Mode), text: Option<&String>) -> Result<Findings> {
    let mut message = text.map_or_else(|| link.pattern(bytes), |text| text.clone().into_bytes());
    message.resize(bytes, 0);
    link.deliver(mode, &message, false)?;
    Ok(Findings::Hello { mode, bytes, message: text.cloned(), verified: true })
}

fn ping(link: &mut Link, bytes: usize, mode: Mode, iterations: Option<usize>) -> Result<SizeTiming> {
    let verify = |link: &mut Link| {
        [false, true].into_iter().try_for_each(|back| {
            let message = link.pattern(bytes);
            link.deliver(mode, &message, back)
        })
    };
    verify(link)?;
    let batch = |pattern| Batch { pattern, mode, bytes, count: 1 };
    let legs = link.route.ends.len() as f64;
    let trips = sample(link, batch(Pattern::RoundTrips), iterations)?;
    let latency = Stats::of(trips.into_iter().map(|us| us / legs).collect());
    let stream = Stats::of(sample(link, batch(Pattern::Stream), iterations)?);
    verify(link)?;
    let per_us = if stream.median_us > 0.0 { 1.0 / stream.median_us } else { 0.0 };
    Ok(SizeTiming { bytes, mode, latency, stream, gb_per_s: bytes as f64 * per_us / 1e3, messages_per_s: per_us * 1e6 })
}

/// The microseconds of each round trip, or for each message of each stream.
fn sample(link: &mut Link, batch: Batch, trials: Option<usize>) -> Result<Vec<f64>> {
    let longest = if let Pattern::Stream = batch.pattern { MOST_STREAMED } else { MOST_TRIPS };
    EvenBatches { trials, longest }.sample(|count| link.run(Batch { count, ..batch }))
}

impl Outcome {
    pub fn measurements(&self) -> Vec<Measurement> {
        let Findings::Ping { sizes } = &self.findings else { return Vec::new() };
        let Route { transport, ends, .. } = &self.route;
        let device = ends.first().map_or("", |end| &end.device);
        let hardware = Hardware::on_host(format!("{transport}/{device}"));
        let both = sizes.iter().flat_map(|size| {
            [("ucx-latency", size.latency), ("ucx-bandwidth", size.stream)].map(|(name, stats)| {
                Measurement::verified(name, size.bytes as u64, size.bytes as u64, &hardware, stats)
                    .param("transport", transport.as_str())
                    .param("mode", size.mode.to_string())
            })
        });
        both.collect()
    }
}
