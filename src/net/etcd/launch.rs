//! Starts a member, undoes the start if it fails or is interrupted, and stays with the member if it succeeds.

use std::cell::RefCell;
use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use nix::sys::signal::Signal;
use serde::Serialize;

use super::api::{Id, Identity, Status};
use super::data_dir::{self, DataDir};
use super::enrolment::Enrolment;
use super::fault::Fault;
use super::server::{self, Server};
use super::{Client, Narrator, Patience, Spec, warn_of_two_voters};
use crate::error::{Context, Result, bail};
use crate::process::{self, Cleanup, Interception, STALL, lock};

/// How long an etcd that was just killed may take to release its files.
const DYING: Duration = Duration::from_secs(1);

/// A member that is up and part of a quorum.
#[derive(Serialize)]
pub struct Ready {
    pub name: String,
    pub id: Id,
    pub cluster_id: Id,
    pub client_url: String,
    pub peer_url: String,
    /// None if the member refuses our queries.
    pub voters: Option<usize>,
    pub restarted: bool,
    pub pid: u32,
    pub data_dir: String,
    pub log: String,
}

/// All that a start has changed. Each change is made under its lock, so an undoing on another thread misses none.
pub(super) struct Stake {
    pub data: DataDir,
    /// Whether the data is this run's, and worthless unless the start succeeds.
    pub fresh: bool,
    pub enrolment: Option<Enrolment>,
    pub server: Option<Server>,
    /// The last one passed on.
    signal: Option<Signal>,
}

impl Stake {
    fn undo(&mut self, narrator: &dyn Narrator) {
        if let Some(enrolment) = &mut self.enrolment {
            match enrolment.withdraw() {
                Ok(None) => {}
                Ok(Some(id)) => narrator.step(&format!("removed member {id} from the cluster again")),
                Err(error) if enrolment.maybe_voter => {
                    let running = self.server.as_mut().and_then(|server| {
                        (server.ended().is_none() && server.set_tied(false).is_ok()).then(|| server.id())
                    });
                    let next = running.map_or_else(
                        || "its data is kept: run the same command again to restart it".to_owned(),
                        |pid| format!("etcd is left running as process {pid}"),
                    );
                    return narrator.warn(&format!("the member may be a voter, and was not removed ({error}); {next}"));
                }
                Err(error) => narrator.warn(&format!(
                    "the learner may still be listed ({error}); it has no vote, and the same command will replace it"
                )),
            }
        }
        if let Some(server) = &mut self.server {
            server.stop();
        }
        if self.fresh {
            match self.data.set_aside() {
                Ok(None) => {}
                Ok(Some(place)) => narrator.step(&format!("moved the unfinished data to {}", place.display())),
                Err(error) => narrator.warn(&error.message),
            }
        }
    }
}

/// Dropping it undoes an unfinished start, and stops a member that is not detached.
pub struct Launch<'a> {
    pub(super) spec: &'a Spec,
    pub(super) client: &'a Client,
    pub(super) narrator: Arc<dyn Narrator>,
    stake: Arc<Mutex<Stake>>,
    awaited: RefCell<String>,
    _undo: Cleanup,
}

pub fn bootstrap_command(spec: &Spec) -> Result<Vec<OsString>> {
    spec.command(None)
}

/// Starts a first member, or restarts the one whose data is there.
pub fn bootstrap<'a>(spec: &'a Spec, client: &'a Client, narrator: Arc<dyn Narrator>) -> Result<(Launch<'a>, Ready)> {
    let launch = Launch::new(spec, client, narrator)?;
    let restart = data_dir::owner(&spec.data_dir)?.is_some();
    launch.check_vacant()?;
    if !restart {
        let mut stake = launch.stake();
        if stake.data.has_data() {
            bail!(
                "{} holds a member's data without its write-ahead log", spec.data_dir.display();
                "move it aside to start an empty cluster, or choose another with --data-dir"
            );
        }
        stake.data.create()?;
        stake.fresh = true;
    }
    launch.start(&bootstrap_command(spec)?)?;
    let ready = launch.finish()?;
    Ok((launch, ready))
}

impl<'a> Launch<'a> {
    pub(super) fn new(spec: &'a Spec, client: &'a Client, narrator: Arc<dyn Narrator>) -> Result<Self> {
        server::check_version(&spec.program)?;
        let data = DataDir::open(&spec.data_dir)?;
        let stake = Arc::new(Mutex::new(Stake { data, fresh: false, enrolment: None, server: None, signal: None }));
        let (shared, teller) = (Arc::clone(&stake), Arc::clone(&narrator));
        let _undo = Cleanup::new(move || {
            let mut stake = lock(&shared);
            stake.undo(&*teller);
            // The lock stays shut, so that the main thread makes no further change while the process ends.
            std::mem::forget(stake);
        });
        Ok(Self { spec, client, narrator, stake, awaited: RefCell::default(), _undo })
    }

    pub(super) fn stake(&self) -> MutexGuard<'_, Stake> {
        lock(&self.stake)
    }

    /// Says what holds the start up, unless it has just said so.
    pub(super) fn wait_for(&self, what: String) {
        let message = format!("waiting for {what}");
        if self.awaited.replace(what) != *self.awaited.borrow() {
            self.narrator.step(&message);
        }
        process::phase(message);
    }

    pub(super) fn check_vacant(&self) -> Result<()> {
        self.stake().data.await_idle(DYING)?;
        self.spec.check_ports()
    }

    pub(super) fn start(&self, command: &[OsString]) -> Result<()> {
        let mut stake = self.stake();
        stake.server = Some(Server::start(command, &self.spec.log, &*self.narrator)?);
        Ok(())
    }

    pub(super) fn check_alive(&self) -> Result<()> {
        self.stake().server.as_mut().map_or(Ok(()), Server::check)
    }

    /// What our etcd says of itself; or an error if it has ended.
    pub(super) fn status(&self) -> Result<Result<Status, Fault>> {
        let status = self.client.status(&self.spec.local_url());
        self.check_alive()?;
        match status {
            Err(fault) if fault.is_final() => Err(fault).context("cannot talk to the new etcd"),
            status => Ok(status),
        }
    }

    /// Waits until the member serves as a voter.
    pub(super) fn finish(&self) -> Result<Ready> {
        let Spec { name, data_dir, log, detach, .. } = self.spec;
        process::phase(format!("waiting for {name} to become healthy"));
        let restarted = !self.stake().fresh;
        let mut patience = Patience::usual();
        let (identity, voters) = loop {
            let served = self.serves(restarted)?;
            patience.observe(data_dir::snapshot_bytes(data_dir));
            match served {
                Ok(served) => break served,
                Err(fault) if fault.is_final() => return Err(fault).context("cannot talk to the new etcd"),
                Err(_) if patience.pause() => {}
                Err(_) if restarted && !detach => {
                    self.wait_for("a quorum: restart the other members too".to_owned());
                    patience = Patience::usual();
                }
                Err(fault) => bail!(
                    "{name} was not healthy after {} s: {fault}", STALL.as_secs();
                    "see its log; a restarted member needs a quorum, and without --detach waits for one"
                ),
            }
        };
        voters.inspect(|&voters| warn_of_two_voters(voters, &*self.narrator));
        Ok(Ready {
            name: name.clone(),
            id: identity.member,
            cluster_id: identity.cluster,
            client_url: self.spec.client_url(),
            peer_url: self.spec.peer_url(),
            voters,
            restarted,
            pid: self.stake().server.as_ref().expect("a start comes first").id(),
            data_dir: data_dir.display().to_string(),
            log: log.display().to_string(),
        })
    }

    /// Once the member is part of a quorum: who it is, and how many voters there are if it will say.
    fn serves(&self, restarted: bool) -> Result<Result<(Identity, Option<usize>), Fault>> {
        let (url, data_dir) = (self.spec.local_url(), &self.spec.data_dir);
        let status = self.client.status(&url);
        self.check_alive()?;
        if restarted && status.as_ref().is_ok_and(|status| status.is_learner) {
            bail!(
                "{} belongs to a learner that was never promoted", data_dir.display();
                "run `hpcx etcd join` with the address of a voter that is up"
            );
        }
        let told = status.and_then(|status| {
            self.client.synchronise(&url)?;
            let voters = self.client.list(&url)?.members.iter().filter(|member| !member.learner).count();
            status.errors.iter().for_each(|alarm| self.narrator.warn(&format!("etcd reports {}", alarm.trim())));
            Ok((status.header, Some(voters)))
        });
        // A refused query is no reason to stop a member.
        match (told, data_dir::owner(data_dir)) {
            (Err(refusal), Ok(Some(owner))) if refusal.bars_us() => Ok(self.client.health(&url).map(|()| {
                self.narrator.warn(&format!("{} is healthy, but refuses our queries: {refusal}", self.spec.name));
                (owner, None)
            })),
            (told, _) => Ok(told),
        }
    }

    /// Makes the start final, unless `announce` fails: a member that nobody has been told of is undone.
    pub fn commit(&self, announce: impl FnOnce() -> Result<()>) -> Result<()> {
        let set_tied = |tied| self.stake().server.as_ref().expect("a start comes first").set_tied(tied);
        // Whoever reads the announcement may signal or kill us at once.
        let _held = process::postpone_ending();
        if !self.spec.detach {
            set_tied(true)?;
        }
        announce()?;
        set_tied(!self.spec.detach)?;
        let mut stake = self.stake();
        (stake.fresh, stake.enrolment) = (false, None);
        stake.server.take_if(|_| self.spec.detach);
        Ok(())
    }

    /// Passes signals on until etcd ends, and returns the one that ended it. Returns at once if it is detached.
    pub fn attend(self) -> Result<Option<Signal>> {
        process::phase(format!("running {}", self.spec.name));
        let shared = Arc::clone(&self.stake);
        let interception = Interception::new(move |signal| {
            let mut stake = lock(&shared);
            stake.signal = Some(signal);
            stake.server.iter_mut().for_each(|server| server.signal(signal));
        });
        let (status, outcome, signal) = loop {
            let mut stake = self.stake();
            let Some(server) = &mut stake.server else { return Ok(None) };
            if let Some(status) = server.ended() {
                break (status, server.check(), stake.signal);
            }
            drop(stake);
            std::thread::sleep(Duration::from_millis(100));
        };
        drop(interception);
        match signal {
            Some(signal) if status.signal() == Some(signal as i32) => Ok(Some(signal)),
            _ if status.success() => {
                self.narrator.step("etcd has stopped, as it does when its member is removed");
                Ok(None)
            }
            _ => outcome.map(|()| None).map_err(|error| error.hint(format!("see {}", self.spec.log.display()))),
        }
    }
}
