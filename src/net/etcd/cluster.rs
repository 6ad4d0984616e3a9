//! A cluster as seen through one of its voters, and the health of its members.

use std::thread;

use serde::Serialize;

use super::api::{Id, Identity, Listing, Member, Status};
use super::fault::Fault;
use super::{Client, Patience, Remote};
use crate::error::{Context, Result};
use crate::process;

#[derive(Clone)]
pub struct Cluster {
    pub(super) client: Client,
    /// The client URL that gave the listing, and takes our changes.
    pub(super) url: String,
    pub(super) listing: Listing,
}

/// A member, and how it is.
#[derive(Debug, Serialize)]
pub struct Standing {
    pub name: String,
    pub id: Id,
    pub role: Role,
    pub peer_urls: Vec<String>,
    pub client_urls: Vec<String>,
    pub version: Option<String>,
    pub healthy: bool,
    pub problem: Option<String>,
    /// The URL at which it showed that it is part of a quorum. It may be so under an alarm.
    #[serde(skip)]
    pub(super) serving_at: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Leader,
    Voter,
    Learner,
}

impl Cluster {
    /// Needs no quorum.
    pub fn open(client: &Client, remote: &Remote) -> Result<Self> {
        let url = remote.url(client.secure)?;
        Self::at(client, &url).with_context(|| format!("cannot read the members from {url}"))
    }

    pub(super) fn at(client: &Client, url: &str) -> Result<Self, Fault> {
        process::phase(format!("reading the members from {url}"));
        Ok(Self { client: client.clone(), url: url.to_owned(), listing: client.list(url)? })
    }

    pub fn id(&self) -> Id {
        self.listing.header.cluster
    }

    pub(super) fn members(&self) -> impl Iterator<Item = &Member> {
        self.listing.members.iter()
    }

    pub(super) fn member(&self, id: Id) -> Option<&Member> {
        self.members().find(|member| member.id == id)
    }

    pub(super) fn voters(&self) -> impl Iterator<Item = &Member> {
        self.members().filter(|member| !member.learner)
    }

    /// Reads the members as a quorum knows them, through another voter if the present one fails.
    pub(super) fn refresh(&mut self) -> Result<(), Fault> {
        let Err(fault) = self.refresh_from(self.url.clone()) else { return Ok(()) };
        let others = self.voters().flat_map(|voter| &voter.client_urls).filter(|url| **url != self.url);
        let others: Vec<String> = others.cloned().collect();
        // Together, so that voters which are down cost one wait and not one each.
        let answered = together(&others, |url| self.client.synchronise(url).is_ok());
        let mut willing = others.into_iter().zip(answered).filter_map(|(url, answered)| answered.then_some(url));
        if willing.any(|url| self.refresh_from(url).is_ok()) { Ok(()) } else { Err(fault) }
    }

    fn refresh_from(&mut self, url: String) -> Result<(), Fault> {
        self.client.synchronise(&url)?;
        let listing = self.client.list(&url)?;
        // A URL such as localhost's may lead somewhere else from here.
        if listing.header.cluster != self.id() {
            return Err(Fault::Unfit(format!("another cluster now answers at {url}")));
        }
        (self.url, self.listing) = (url, listing);
        Ok(())
    }

    /// Refreshes, waiting out an election.
    pub(super) fn await_quorum(&mut self, patience: &Patience) -> Result<()> {
        loop {
            match self.refresh() {
                Err(fault) if !fault.is_final() && patience.pause() => {}
                outcome => {
                    return outcome.with_context(|| format!("no quorum answers through {}", self.url)).map_err(
                        |error| error.hint("restart the voters that are down; `hpcx etcd members` shows which"),
                    );
                }
            }
        }
    }

    /// Returns once a quorum no longer lists the member.
    pub(super) fn remove(&mut self, id: Id, patience: &Patience) -> Result<()> {
        while self.member(id).is_some() {
            // For 5 s after any change of membership, etcd calls the cluster unhealthy.
            if let Err(fault) = self.client.remove(&self.url, id)
                && (fault.is_final() || !patience.pause())
            {
                return Err(fault.into());
            }
            self.await_quorum(patience)?;
        }
        Ok(())
    }

    /// Asks every member how it is. They are sorted by name. One that will not tell us is an error, and not unhealthy.
    pub fn standings(&self) -> Result<Vec<Standing>> {
        process::phase("asking each member for its health");
        let standings = together(&self.listing.members, |member| self.standing(member));
        let mut standings = standings.into_iter().collect::<Result<Vec<_>>>()?;
        standings.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(standings)
    }

    fn standing(&self, member: &Member) -> Result<Standing> {
        let Member { id, name, peer_urls, client_urls, learner } = member.clone();
        let mut standing = Standing {
            name,
            id,
            role: if learner { Role::Learner } else { Role::Voter },
            peer_urls,
            client_urls,
            version: None,
            healthy: false,
            problem: Some("never started".to_owned()),
            serving_at: None,
        };
        let ours = (id == self.listing.header.member).then_some(&self.url);
        for url in ours.into_iter().chain(member.client_urls.iter().filter(|url| Some(*url) != ours)) {
            standing.problem = match self.client.status(url) {
                Ok(status) => self.examine(url, status, &mut standing).err(),
                Err(fault) if fault.bars_us() => return Err(fault).context(format!("cannot ask {url} for its health")),
                Err(fault) => Some(format!("unreachable: {fault}")),
            };
            if standing.version.is_some() {
                break;
            }
        }
        Ok(Standing { healthy: standing.problem.is_none(), ..standing })
    }

    fn examine(&self, url: &str, status: Status, standing: &mut Standing) -> Result<(), String> {
        if status.header != (Identity { cluster: self.id(), member: standing.id }) {
            return Err(format!("another member answers at {url}"));
        }
        standing.version = Some(status.version);
        if status.leader == Id::default() {
            return Err("no leader".to_owned());
        }
        if !status.is_learner {
            self.client.synchronise(url).map_err(|fault| format!("no quorum: {fault}"))?;
            standing.serving_at = Some(url.to_owned());
        }
        if status.leader == standing.id {
            standing.role = Role::Leader;
        }
        if status.errors.is_empty() { Ok(()) } else { Err(status.errors.join("; ").trim().to_owned()) }
    }
}

/// Maps on a thread for each item, a few dozen at a time. An item that gets no thread is done on this one.
fn together<T: Sync, R: Send>(items: &[T], job: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let mut results = Vec::new();
    for batch in items.chunks(32) {
        thread::scope(|scope| {
            let threads: Vec<_> = batch.iter().map(|item| process::spawn_scoped(scope, || job(item))).collect();
            results.extend(threads.into_iter().zip(batch).map(|(thread, item)| match thread {
                Ok(thread) => thread.join().expect("a panic ends the process"),
                Err(_) => job(item),
            }));
        });
    }
    results
}
