//! A thread beside each rank, so that a stall is explained once and ends every rank, whatever they are stuck in.
//!
//! The first sentry to see trouble raises an alarm. All then say how far their ranks have got, and one speaks.

mod verdict;

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use super::meeting::Stopwatch;
use super::{Meeting, Terms, Venue};
use crate::error::{Error, Result, Status};
use crate::process::{current_phase, lock, spawn, time_left};
use verdict::{Alarm, Testimony};

const TICK: Duration = Duration::from_millis(50);
/// A process that says nothing for this long when it is asked is frozen, or cut off.
const SILENCE: Duration = Duration::from_secs(3);
/// How long before `--timeout` a stall is explained, and how long it must have lasted by then.
const LAST_CALL: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
pub struct Orders {
    /// The command.
    pub purpose: &'static str,
    /// How long a rank may make no step.
    pub stall: Duration,
    pub announce: fn(&Error),
    pub quit: fn(Status) -> !,
}

/// How far a rank has got. Every rank makes the same steps in the same order.
#[derive(Clone, Default)]
pub struct Pulse(Arc<Signs>);

#[derive(Default)]
struct Signs {
    steps: AtomicU64,
    spins: AtomicBool,
    /// Whether other ranks may have finished.
    is_ending: AtomicBool,
    failure: Mutex<Option<Error>>,
    /// The lock is held through an inquest.
    dismissed: Mutex<bool>,
}

impl Pulse {
    /// Cheap enough for a timed loop. Only one thread may call it.
    #[inline(always)]
    pub fn step(&self) {
        self.0.steps.store(self.0.steps.load(Relaxed) + 1, Relaxed);
    }

    /// From now on a rank that waits for others keeps its CPU busy, so one that sleeps is not waiting.
    pub fn expect_spinning(&self) {
        self.0.spins.store(true, Relaxed);
    }
}

pub struct Sentry {
    pub(super) meeting: Arc<Meeting>,
    pulse: Pulse,
}

impl Sentry {
    /// Waits for nobody.
    pub fn post(venue: Venue, orders: Orders) -> Result<Self> {
        let terms = Terms { purpose: orders.purpose, arrival: orders.stall, silence: SILENCE };
        let (meeting, pulse) = (Arc::new(Meeting::open(venue, terms)?), Pulse::default());
        let patrol = Patrol { meeting: Arc::clone(&meeting), signs: Arc::clone(&pulse.0), orders };
        spawn(move || patrol.run())?;
        Ok(Self { meeting, pulse })
    }

    pub fn pulse(&self) -> Pulse {
        self.pulse.clone()
    }

    /// Ends the whole job for an error that the other ranks cannot know of.
    pub fn fail(&self, error: Error) -> ! {
        *lock(&self.pulse.0.failure) = Some(error);
        loop {
            thread::park();
        }
    }

    /// Runs the job's last `barrier`, after which ranks are free to end, and leaves.
    pub fn dismiss_after(&self, barrier: impl FnOnce() -> Result<()>) {
        self.pulse.0.is_ending.store(true, Relaxed);
        barrier().unwrap_or_else(|error| self.fail(error));
        *lock(&self.pulse.0.dismissed) = true;
        self.meeting.leave();
    }
}

struct Patrol {
    meeting: Arc<Meeting>,
    signs: Arc<Signs>,
    orders: Orders,
}

impl Patrol {
    fn run(self) {
        let (mut seen, mut still) = (0, Stopwatch::start());
        loop {
            thread::sleep(TICK);
            let steps = self.signs.steps.load(Relaxed);
            if steps != seen {
                (seen, still) = (steps, Stopwatch::start());
            }
            let dismissed = lock(&self.signs.dismissed);
            if *dismissed {
                return;
            }
            if let Some(alarm) = self.meeting.heard_alarm().or_else(|| self.raise_alarm(still.read())) {
                let status = self.hold_inquest(alarm).unwrap_or_else(|error| {
                    (self.orders.announce)(&error);
                    error.status
                });
                self.meeting.leave();
                (self.orders.quit)(status);
            }
        }
    }

    fn raise_alarm(&self, still: Duration) -> Option<Alarm> {
        let alarm = if lock(&self.signs.failure).is_some() {
            Alarm::Failure
        } else if !self.signs.is_ending.load(Relaxed) && self.meeting.has_anyone_ended() {
            Alarm::Loss
        } else if still >= self.orders.stall {
            Alarm::Stall(self.orders.stall)
        } else if still >= LAST_CALL && time_left().is_some_and(|left| left <= LAST_CALL) {
            Alarm::Timeout
        } else {
            return None;
        };
        self.meeting.sound_alarm(&alarm);
        Some(alarm)
    }

    fn hold_inquest(&self, alarm: Alarm) -> Result<Status> {
        let patience = if alarm == Alarm::Timeout { LAST_CALL / 2 } else { SILENCE };
        let testimony = Testimony {
            host: self.meeting.own_host().to_owned(),
            sleeps: self.signs.spins.load(Relaxed) && main_thread_sleeps(),
            steps: self.signs.steps.load(Relaxed),
            doing: current_phase(),
            failure: lock(&self.signs.failure).clone(),
        };
        self.meeting.hear_everyone("inquest", &testimony, patience, |testimonies, absent| {
            let error = verdict::reach(alarm, &self.meeting, testimonies, absent);
            (self.orders.announce)(&error);
            // Only now do the others learn the status, and exit: a launcher kills the rest once one has failed.
            error.status
        })
    }
}

fn main_thread_sleeps() -> bool {
    (0..5).all(|_| {
        thread::sleep(Duration::from_millis(10));
        std::fs::read_to_string("/proc/self/status").is_ok_and(|status| !status.contains("\nState:\tR"))
    })
}
