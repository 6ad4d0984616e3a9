//! Shows every event of one socket.

use std::time::{Duration, Instant};

use zmq::SocketEvent::{self, *};

use super::event::Value;
use super::link::{self, Diagnosis, Reports};
use super::{Endpoint, Journal, Kind, Side};
use crate::error::{Result, bail};
use crate::process::{self, STALL};
use crate::sink::Sink;

/// How long a step of a cycle is watched once it has had its first effect.
const DWELL: Duration = Duration::from_millis(300);

/// Any of these ends an attempt to connect.
const OUTCOMES: [SocketEvent; 3] = [HANDSHAKE_SUCCEEDED, CONNECT_RETRIED, DISCONNECTED];

pub struct Monitor {
    pub endpoint: Endpoint,
    pub side: Side,
    pub kind: Kind,
    pub duration: Option<Duration>,
    pub cycle: bool,
}

impl Monitor {
    pub fn run(&self, journal: &Journal, sink: &dyn Sink) -> Result<()> {
        let context = link::context()?;
        let socket = link::open(&context, self.kind.0)?;
        let reports = Reports::of(&context, &socket)?;
        let mut watch = Watch { reports, journal, diagnosis: Diagnosis::default(), met: false };
        let outcome = if self.cycle { self.cycle(&socket, &mut watch) } else { self.stay(&socket, &mut watch) };
        drop(socket);
        // This also shows the event of a bind that failed.
        watch.until(None, STALL, &[MONITOR_STOPPED])?;
        if outcome.is_ok() && self.side == Side::Connect && !watch.met {
            sink.warn(&format!("never reached {}: {}", self.endpoint, watch.diagnosis.cause()));
        }
        outcome
    }

    fn stay(&self, socket: &zmq::Socket, watch: &mut Watch) -> Result<()> {
        let _attached = self.endpoint.attach(socket, self.side)?;
        if self.side == Side::Connect && self.duration.is_none() {
            process::phase(format!("connecting to {}", self.endpoint));
            if !watch.until(Some(socket), STALL, &[HANDSHAKE_SUCCEEDED])? {
                bail!(
                    "cannot reach {}: {}", self.endpoint, watch.diagnosis.cause();
                    "check the endpoint and --type; --duration watches for longer"
                );
            }
        }
        process::phase(format!("monitoring {}", self.endpoint));
        watch.until(Some(socket), self.duration.unwrap_or(Duration::MAX), &[]).map(drop)
    }

    fn cycle(&self, socket: &zmq::Socket, watch: &mut Watch) -> Result<()> {
        let binds = self.side == Side::Bind;
        let [first, undo, again] =
            if binds { ["bind", "unbind", "rebind"] } else { ["connect", "disconnect", "reconnect"] };
        let journal = watch.journal;
        let step = |step: &'static str, address: &str| {
            process::phase(format!("watching the {step} of {address}"));
            journal.record("step", Value::Step { step }, address, None)
        };
        let dwell = self.duration.map_or(DWELL, |duration| duration / 3);
        let attach = |name, endpoint: &Endpoint, watch: &mut Watch| -> Result<_> {
            step(name, &endpoint.to_string())?;
            let attached = endpoint.attach(socket, self.side)?;
            if !binds && self.duration.is_none() {
                watch.until(Some(socket), STALL, &OUTCOMES)?;
            }
            watch.until(Some(socket), dwell, &[])?;
            Ok(attached)
        };

        let attached = attach(first, &self.endpoint, watch)?;
        step(undo, &attached.address)?;
        // The call that undoes a connect also undoes a bind.
        socket.disconnect(&attached.address)?;
        if binds {
            // The port is released by another thread.
            watch.until(Some(socket), STALL, &[CLOSED, CLOSE_FAILED])?;
        }
        let endpoint = self.endpoint.as_attached(&attached);
        drop(attached);
        watch.until(Some(socket), dwell, &[])?;
        step("close", &attach(again, &endpoint, watch)?.address)
    }
}

struct Watch<'a> {
    reports: Reports,
    journal: &'a Journal<'a>,
    diagnosis: Diagnosis,
    met: bool,
}

impl Watch<'_> {
    /// Records events for as long as `limit`. True if one of `wanted` came first.
    fn until(&mut self, socket: Option<&zmq::Socket>, limit: Duration, wanted: &[SocketEvent]) -> Result<bool> {
        let start = Instant::now();
        let sockets: Vec<_> = socket.into_iter().chain([&self.reports.0]).collect();
        while let Some(left) = limit.checked_sub(start.elapsed()) {
            link::wait(&sockets, Instant::now() + left.min(STALL))?;
            if let Some(report) = self.reports.next()? {
                self.journal.record(&report.name(), report.value.clone(), &report.address, None)?;
                self.diagnosis.see(&report);
                self.met |= report.kind == Some(HANDSHAKE_SUCCEEDED);
                if report.kind.is_some_and(|kind| wanted.contains(&kind)) {
                    return Ok(true);
                }
            }
            // Behind a full queue libzmq stops reading, and misses a disconnection. REP must answer to read on.
            if let Some(socket) = socket
                && let Some(message) = link::receive(socket)?
                && socket.get_socket_type()? == zmq::REP
            {
                link::send(socket, message)?;
            }
        }
        Ok(false)
    }
}
