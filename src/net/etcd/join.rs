//! Joins a cluster without risk to it: as a learner, which has no vote, until it has caught up.
//!
//! Every step reads the members as a quorum knows them and acts on what it finds, so a lost answer, another
//! join at the same time and the remains of a killed one need no path of their own.

use std::ffi::OsString;
use std::sync::Arc;

use super::api::{Id, Identity, Member};
use super::enrolment::Enrolment;
use super::launch::Stake;
use super::remote::is_beyond_loopback;
use super::{Client, Cluster, Launch, Narrator, Patience, Ready, Remote, Spec, data_dir, inbound};
use crate::error::{Cause, Context, Error, Result, bail};
use crate::process::{self, STALL};
use crate::sink::Sink;

/// etcd checks the members that it is given against one peer, which may not have heard of us yet.
const STARTS: usize = 5;

pub struct Join<'a> {
    pub spec: &'a Spec,
    pub client: &'a Client,
    pub remote: &'a Remote,
    /// Whether the local address was chosen by route, and not by the user.
    pub routed: bool,
}

enum Plan {
    /// The data directory is a member's.
    Restart,
    /// `leftover` is the learner of an earlier try.
    Enrol { cluster: Cluster, leftover: Option<Id> },
}

impl<'a> Join<'a> {
    /// The command that [`Self::run`] would start. Only reads.
    pub fn command(&self, sink: &dyn Sink) -> Result<Vec<OsString>> {
        self.spec.command(Some(&match self.plan(sink)? {
            Plan::Restart => Vec::new(),
            Plan::Enrol { cluster, leftover } => others(&cluster, leftover),
        }))
    }

    pub fn run(&self, narrator: Arc<dyn Narrator>) -> Result<(Launch<'a>, Ready)> {
        let launch = Launch::new(self.spec, self.client, narrator)?;
        match self.plan(&*launch.narrator)? {
            Plan::Restart => {
                launch.check_vacant()?;
                launch.start(&self.spec.command(Some(&[]))?)?;
            }
            Plan::Enrol { mut cluster, leftover } => {
                clear_the_way(&launch, &mut cluster, leftover)?;
                launch.stake().enrolment = Some(Enrolment::new(cluster, self.spec.peer_url()));
                let id = add_learner(&launch).context("cannot add a learner")?;
                launch.narrator.step(&format!("added learner {id}"));
                catch_up(&launch, id)?;
                launch.narrator.step("caught up with the cluster");
                await_inbound(&launch)?;
                promote(&launch, id).context("cannot promote the learner")?;
                launch.narrator.step("promoted to voter");
            }
        }
        let ready = launch.finish()?;
        Ok((launch, ready))
    }

    fn plan(&self, sink: &dyn Sink) -> Result<Plan> {
        if self.spec.passes("force-new-cluster") {
            bail!("etcd's --force-new-cluster would split the cluster"; "to recover from a lost quorum, use bootstrap");
        }
        let url = self.remote.url(self.client.secure)?;
        let owner = data_dir::owner(&self.spec.data_dir)?;
        let cluster = match owner {
            None => self.reach(&url, sink)?,
            Some(owner) => match self.unless_voter(&url, owner, sink)? {
                Some(cluster) => cluster,
                None => return Ok(Plan::Restart),
            },
        };
        let peer_url = self.spec.peer_url();
        let ours = |member: &&Member| match owner.and_then(|owner| cluster.member(owner.member)) {
            Some(owner) => member.id == owner.id,
            None => member.peer_urls.contains(&peer_url),
        };
        let leftover = cluster.members().filter(|member| member.learner).find(ours).map(|member| member.id);
        check_distinct(self.spec, &others(&cluster, leftover))?;
        let far = cluster.members().flat_map(|member| &member.peer_urls).find(|url| is_beyond_loopback(url));
        if let Some(far) = far.filter(|_| self.routed && self.spec.address.is_loopback()) {
            bail!(
                "the member at {far} may not be able to reach {}", self.spec.address;
                "give this host's address on that network with --local"
            );
        }
        Ok(Plan::Enrol { cluster, leftover })
    }

    /// Waits, since a job script may start a join together with the bootstrap.
    fn reach(&self, url: &str, sink: &dyn Sink) -> Result<Cluster> {
        let (patience, mut warned) = (Patience::usual(), false);
        loop {
            match Cluster::at(self.client, url) {
                Err(fault) if !fault.is_final() && !fault.says("for learner") && patience.pause() => {
                    if !std::mem::replace(&mut warned, true) {
                        sink.warn(&format!("waiting for {url}: {fault}"));
                    }
                }
                opened => {
                    let mut cluster = opened.with_context(|| format!("cannot read the members from {url}"))?;
                    return cluster.await_quorum(&patience).map(|()| cluster);
                }
            }
        }
    }

    /// The cluster, if a quorum says that the data's owner has no vote. Otherwise the quorum may be waiting for it.
    fn unless_voter(&self, url: &str, owner: Identity, sink: &dyn Sink) -> Result<Option<Cluster>> {
        let Spec { name, data_dir, .. } = self.spec;
        let seen = Cluster::at(self.client, url).and_then(|mut cluster| {
            if cluster.id() == owner.cluster && cluster.voters().all(|voter| voter.id != owner.member) {
                cluster.refresh()?;
            }
            Ok(cluster)
        });
        let cluster = match seen {
            Ok(cluster) => cluster,
            Err(fault) => {
                sink.warn(&format!("cannot read the members from {url} ({fault}); restarting from the data as it is"));
                return Ok(None);
            }
        };
        if cluster.id() != owner.cluster {
            bail!(
                "{} belongs to another cluster ({}, not {})", data_dir.display(), owner.cluster, cluster.id();
                "choose another with --data-dir"
            );
        }
        match cluster.member(owner.member).filter(|member| !member.learner) {
            None => Ok(Some(cluster)),
            Some(voter) if voter.name == *name && voter.peer_urls.contains(&self.spec.peer_url()) => Ok(None),
            Some(voter) => bail!(
                "{} belongs to the member {} at {}", data_dir.display(), voter.label(), voter.peer_urls.join(",");
                "give that name, address and peer port to restart it, or another --name or --data-dir for a new member"
            ),
        }
    }
}

fn others(cluster: &Cluster, ours: Option<Id>) -> Vec<Member> {
    cluster.members().filter(|member| Some(member.id) != ours).cloned().collect()
}

/// etcd itself allows two members of one name.
fn check_distinct(spec: &Spec, others: &[Member]) -> Result<()> {
    let peer_url = spec.peer_url();
    for member in others {
        let (clash, flag) = match member {
            _ if member.name == spec.name => (format!("named {}", spec.name), "--name"),
            _ if member.peer_urls.contains(&peer_url) => (format!("at {peer_url}"), "--peer-port"),
            _ => continue,
        };
        bail!(
            "the cluster already has a member {clash}";
            "choose another {flag}; or restart that member with its --data-dir; or, if its data is lost, remove it with \
             `hpcx etcd leave --name {}`", member.id
        );
    }
    Ok(())
}

fn enrolment(stake: &mut Stake) -> &mut Enrolment {
    stake.enrolment.as_mut().expect("it is set before the first step")
}

/// Refreshes without the lock, so that a signal need not wait for a quorum that is gone.
fn refresh(launch: &Launch, patience: &Patience) -> Result<(Cluster, Option<Member>)> {
    let mut cluster = enrolment(&mut launch.stake()).cluster.clone();
    cluster.await_quorum(patience)?;
    let mut stake = launch.stake();
    let enrolment = enrolment(&mut stake);
    enrolment.cluster = cluster.clone();
    Ok((cluster, enrolment.entry()))
}

/// An earlier learner is replaced and not resumed: one that was killed early never starts again.
fn clear_the_way(launch: &Launch, cluster: &mut Cluster, leftover: Option<Id>) -> Result<()> {
    // An etcd that outlived its join stops when it is removed. Anything else on our ports is not ours to remove.
    if leftover.is_none() || !launch.stake().data.is_busy() {
        launch.check_vacant()?;
    }
    if let Some(id) = leftover {
        process::phase("removing the learner of an earlier join");
        cluster.remove(id, &Patience::usual()).context("cannot remove the learner of an earlier join")?;
        launch.narrator.step(&format!("removed learner {id}, left by an earlier join"));
        let patience = Patience::usual();
        while launch.stake().data.is_busy() && patience.pause() {}
        launch.check_vacant()?;
    }
    let mut stake = launch.stake();
    if let Some(place) = stake.data.set_aside()? {
        launch.narrator.step(&format!("moved the data of a former member to {}", place.display()));
    }
    stake.data.create()?;
    stake.fresh = true;
    Ok(())
}

fn add_learner(launch: &Launch) -> Result<Id> {
    process::phase("adding a learner");
    let mut patience = Patience::usual();
    loop {
        let (cluster, entry) = refresh(launch, &patience)?;
        let others = others(&cluster, entry.as_ref().map(|entry| entry.id));
        check_distinct(launch.spec, &others)?;
        if let Some(entry) = entry {
            return Ok(entry.id);
        }
        // A queue of joins moves as long as the members change.
        patience.observe(others.iter().fold(0, |mark, member| mark ^ member.id.0 ^ u64::from(member.learner)));
        let Err(fault) = enrolment(&mut launch.stake()).add() else { continue };
        let blocker = others.iter().find(|member| member.learner && fault.says("too many learner"));
        if let Some(learner) = blocker {
            launch.wait_for(format!("the learner {} to be promoted or removed", learner.label()));
        } else if fault.says("unhealthy cluster") {
            launch.wait_for("every voter to have been connected for 5 s".to_owned());
        }
        if fault.is_final() || !patience.pause() {
            let Some(learner) = blocker else { return Err(fault.into()) };
            bail!(
                "the learner {} at {} has held the only place for {} s", learner.label(), learner.peer_urls.join(","),
                STALL.as_secs();
                "if its join is dead, run that again, or `hpcx etcd leave {} --name {}`", cluster.url, learner.id
            );
        }
    }
}

/// Starts etcd, and waits until it has applied all that the cluster had agreed a moment before.
fn catch_up(launch: &Launch, id: Id) -> Result<()> {
    process::phase("waiting for the learner to catch up");
    let start = |cluster: &Cluster| launch.start(&launch.spec.command(Some(&others(cluster, Some(id))))?);
    let (mut patience, mut starts) = (Patience::usual(), 1);
    start(&refresh(launch, &patience)?.0)?;
    let mut goal = None;
    loop {
        let why = match launch.status() {
            Err(error) if error.cause == Cause::MembersChanged && starts < STARTS => {
                starts += 1;
                start(&refresh(launch, &patience)?.0)?;
                continue;
            }
            Err(error) => return Err(error),
            Ok(Err(fault)) => {
                patience.observe(data_dir::snapshot_bytes(&launch.spec.data_dir));
                fault.to_string()
            }
            Ok(Ok(status)) => {
                patience.observe(status.raft_applied_index.0);
                if goal.is_none() {
                    let (cluster, _) = refresh(launch, &patience)?;
                    goal = launch.client.status(&cluster.url).ok().map(|voter| voter.raft_index);
                }
                if goal.is_some_and(|goal| status.raft_applied_index >= goal) {
                    return Ok(());
                }
                format!("it is at entry {}", status.raft_applied_index.0)
            }
        };
        if !patience.pause() {
            bail!(
                "the learner made no progress for {} s: {why}", STALL.as_secs();
                "see its log; the members must be able to reach {}, and it them", launch.spec.peer_url()
            );
        }
    }
}

fn await_inbound(launch: &Launch) -> Result<()> {
    let (patience, peer_url) = (Patience::usual(), launch.spec.peer_url());
    while !inbound::is_dialled(&launch.spec.listen, launch.spec.peer_port) {
        launch.wait_for(format!("a member to connect to {peer_url}"));
        launch.check_alive()?;
        if !patience.pause() {
            bail!("no member has connected to {peer_url}"; "open that port in the firewall, or choose another --local");
        }
    }
    Ok(())
}

fn promote(launch: &Launch, id: Id) -> Result<()> {
    process::phase("promoting the learner");
    let patience = Patience::usual();
    loop {
        let (cluster, entry) = refresh(launch, &patience)?;
        let Some(entry) = entry else { bail!("it has been removed from the cluster") };
        if !entry.learner {
            return Ok(());
        }
        check_distinct(launch.spec, &others(&cluster, Some(id)))?;
        // etcd would promote a learner that had caught up and then died or froze.
        let error = match launch.status()? {
            Ok(status) if status.header != (Identity { cluster: cluster.id(), member: id }) => {
                bail!("another etcd answers at {}", launch.spec.local_url());
            }
            Ok(status) if status.leader == Id::default() => Error::new("it has lost touch with the leader"),
            Ok(_) => {
                let Stake { enrolment: Some(enrolment), server: Some(server), .. } = &mut *launch.stake() else {
                    unreachable!("both are set by the earlier steps");
                };
                match enrolment.promote(id, server)? {
                    Ok(()) => return Ok(()),
                    Err(fault) if fault.is_final() => return Err(fault.into()),
                    Err(fault) => fault.into(),
                }
            }
            Err(fault) => Error::new(format!("it has stopped answering: {fault}")),
        };
        if !patience.pause() {
            return Err(error);
        }
    }
}
