//! Our place in a cluster while a join is unfinished: the three changes to it, and what is known of their outcome.

use std::time::Duration;

use super::api::{Id, Member};
use super::fault::Fault;
use super::server::Server;
use super::{Cluster, Patience};
use crate::error::Result;

/// Long enough to outlast etcd's 5 s of refusals after a change of membership.
const WITHDRAWAL: Duration = Duration::from_secs(10);

pub(super) struct Enrolment {
    pub cluster: Cluster,
    peer_url: String,
    id: Option<Id>,
    /// Whether a request to add it may have been granted.
    maybe_added: bool,
    /// Whether a request to promote it may have been, or may yet be, so that the quorum may rest on it.
    pub maybe_voter: bool,
}

impl Enrolment {
    pub fn new(cluster: Cluster, peer_url: String) -> Self {
        Self { cluster, peer_url, id: None, maybe_added: false, maybe_voter: false }
    }

    /// Our entry in the latest listing. Until its id is known, it is the learner at our URL.
    pub fn entry(&mut self) -> Option<Member> {
        if self.id.is_none() && self.maybe_added {
            let ours = |member: &&Member| member.learner && member.peer_urls.contains(&self.peer_url);
            self.id = self.cluster.members().find(ours).map(|member| member.id);
        }
        let entry = self.cluster.member(self.id?)?;
        self.maybe_voter |= !entry.learner;
        Some(entry.clone())
    }

    pub fn add(&mut self) -> Result<(), Fault> {
        let added = self.cluster.client.add_learner(&self.cluster.url, &self.peer_url);
        self.maybe_added |= added.as_ref().err().is_none_or(Fault::leaves_doubt);
        self.cluster.listing = added?;
        Ok(())
    }

    /// etcd is untied first: were we killed with the request on its way, a dead voter could stop the cluster.
    pub fn promote(&mut self, id: Id, server: &Server) -> Result<Result<(), Fault>> {
        server.set_tied(false)?;
        let promoted = self.cluster.client.promote(&self.cluster.url, id);
        self.maybe_voter |= promoted.as_ref().err().is_none_or(Fault::leaves_doubt);
        server.set_tied(!self.maybe_voter)?;
        Ok(promoted)
    }

    /// Returns the id that it removed, if there was one. A voter's removal needs its etcd still running.
    pub fn withdraw(&mut self) -> Result<Option<Id>> {
        if !self.maybe_added {
            return Ok(None);
        }
        let patience = Patience::new(WITHDRAWAL);
        self.cluster.await_quorum(&patience)?;
        let Some(Member { id, .. }) = self.entry() else { return Ok(None) };
        self.cluster.remove(id, &patience)?;
        Ok(Some(id))
    }
}
