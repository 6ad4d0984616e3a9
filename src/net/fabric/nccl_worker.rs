//! The process that calls NCCL for one GPU, with one partner at a time.

use std::path::Path;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::{Value, to_value};

use super::reading::{Failure, Fault, median};
use super::transport::{first_difference, pattern};
use crate::device::{Buffer, Gpu, Span, gpu_count};
use crate::error::{Result, bail};
use crate::net::nccl::{Communicator, Element, Id, Nccl};
use crate::process::worker;

/// Messages grow fourfold from the least size, for as long as a batch of them takes a small share of the duration.
const LEAST: usize = 32 << 10;
const MOST: usize = 32 << 20;
const SMALL_SHARE: f64 = 0.05;
/// The messages, or round trips, that are queued before a wait.
const BATCH: usize = 8;
const BATCHES_OF_TRIPS: usize = 3;

#[derive(Serialize, Deserialize)]
pub enum Request {
    /// How many GPUs there are.
    Count,
    /// Takes a GPU for good.
    Open(usize),
    Id,
    /// The latency in microseconds, on a new communicator if there is an id.
    Greet {
        id: Option<Id>,
        sends: bool,
    },
    /// GB/s or a failure, which only the receiver knows.
    Stream(Stream),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Stream {
    pub sends: bool,
    pub seed: u64,
    pub duration: Duration,
}

struct Station {
    nccl: Nccl,
    gpu: &'static Gpu,
    data: Buffer<u8>,
    /// For round trips, and for the size of the next batch.
    word: Buffer<u64>,
    /// With the partner's rank in it.
    link: Option<(Communicator<'static>, usize)>,
}

pub fn serve(library: Option<&Path>) -> Result<()> {
    let mut station: Option<Station> = None;
    worker::serve(|request| {
        Ok(match (request, &mut station) {
            (Request::Count, _) => to_value(Nccl::find(library).and_then(|_| gpu_count())?)?,
            (Request::Open(ordinal), station) => {
                *station = Some(Station::open(Nccl::find(library)?, ordinal)?);
                Value::Null
            }
            (_, None) => bail!("no GPU is open"),
            (Request::Id, Some(station)) => to_value(station.nccl.unique_id()?)?,
            (Request::Greet { id, sends }, Some(station)) => to_value(station.greet(id, sends)?)?,
            (Request::Stream(stream), Some(station)) if stream.sends => to_value(station.pour(stream)?)?,
            (Request::Stream(stream), Some(station)) => to_value(station.drain(stream)?)?,
        })
    })
}

impl Station {
    fn open(nccl: Nccl, ordinal: usize) -> Result<Self> {
        // It lasts as long as the process does.
        let gpu: &Gpu = Box::leak(Box::new(Gpu::open(ordinal)?));
        let mut bytes = MOST;
        while bytes > LEAST && bytes > gpu.free_memory()? / 8 {
            bytes /= 4;
        }
        Ok(Self { nccl, gpu, data: gpu.alloc(bytes)?, word: gpu.zeros(1)?, link: None })
    }

    /// Queues one message.
    fn pass(&self, bytes: Span<u8>, sends: bool) -> Result<()> {
        let Some((communicator, partner)) = &self.link else { bail!("there is no communicator") };
        let message = [(*partner, bytes)];
        let (out, back): (&[_], &[_]) = if sends { (&message, &[]) } else { (&[], &message) };
        communicator.transfer(out, back, Element::I32)
    }

    fn wait(&self) -> Result<()> {
        self.link.as_ref().map_or(Ok(()), |(communicator, _)| communicator.wait())
    }

    fn greet(&mut self, id: Option<Id>, sends: bool) -> Result<f64> {
        if let Some(id) = id {
            self.link = None;
            let rank = usize::from(!sends);
            self.link = Some((Communicator::join(&self.nccl, self.gpu, id, rank, 2)?, 1 - rank));
        }
        let word = self.word.span().cast();
        let trips = |count: usize| {
            let start = Instant::now();
            (0..count).try_for_each(|_| self.pass(word, sends).and_then(|()| self.pass(word, !sends)))?;
            self.wait().map(|()| start.elapsed().as_secs_f64() * 1e6 / (2 * count) as f64)
        };
        // The first makes the connections.
        trips(1)?;
        Ok(median((0..BATCHES_OF_TRIPS).map(|_| trips(BATCH)).collect::<Result<Vec<_>>>()?))
    }

    /// Tells the partner a number, or hears its.
    fn tell(&self, number: Option<usize>) -> Result<usize> {
        let word = self.word.span();
        number.map(|number| self.gpu.write(word, &[number as u64])).transpose()?;
        self.pass(word.cast(), number.is_some())?;
        self.wait()?;
        Ok(self.gpu.download(word)?[0] as usize)
    }

    fn batch(&self, bytes: usize, sends: bool) -> Result<()> {
        (0..BATCH).try_for_each(|_| self.pass(self.data.slice(..bytes), sends))?;
        self.wait()
    }

    /// Says how much room it has, and then sends a batch of each size that is asked for, until that is zero.
    fn pour(&self, stream: Stream) -> Result<Result<f64, Failure>> {
        let room = self.room(stream);
        self.gpu.write(self.data.slice(..room), &pattern(stream.seed, room))?;
        self.tell(Some(room))?;
        loop {
            match self.tell(None)? {
                0 => return Ok(Ok(0.0)),
                bytes if bytes > room || bytes < LEAST || !bytes.is_power_of_two() => return Ok(Err(garbled())),
                bytes => self.batch(bytes, true)?,
            }
        }
    }

    fn room(&self, stream: Stream) -> usize {
        if stream.duration.is_zero() { LEAST } else { self.data.len() }
    }

    /// Only the batches of the last size count. The last message of each is compared, outside the timing.
    fn drain(&self, stream: Stream) -> Result<Result<f64, Failure>> {
        let expected = pattern(stream.seed, self.room(stream));
        let room = self.tell(None)?.min(expected.len());
        if room < LEAST {
            return Ok(Err(garbled()));
        }
        let (mut bytes, mut batches, mut spent, start) = (LEAST, 0, Duration::ZERO, Instant::now());
        let mut arrived = vec![0; room];
        let found = loop {
            self.gpu.stream.fill(self.data.slice(..bytes), 0)?;
            self.tell(Some(bytes))?;
            let began = Instant::now();
            self.batch(bytes, false)?;
            let took = began.elapsed();
            self.gpu.read(&mut arrived[..bytes], self.data.slice(..bytes))?;
            if let Some(offset) = first_difference(&arrived[..bytes], &expected[..bytes]) {
                break Err(Fault::WrongBytes.saying(format!("at offset {offset} of a message")));
            }
            if batches == 0 && 4 * bytes <= room && (bytes == LEAST || took < stream.duration.mul_f64(SMALL_SHARE)) {
                bytes *= 4;
                continue;
            }
            (batches, spent) = (batches + 1, spent + took);
            if start.elapsed() >= stream.duration {
                break Ok((batches * BATCH * bytes) as f64 / spent.as_secs_f64() / 1e9);
            }
        };
        self.tell(Some(0)).map(|_| found)
    }
}

fn garbled() -> Failure {
    Fault::WrongBytes.saying("in the size of a message")
}
