//! Removes a member, unless the rest could not carry on.

use super::cluster::Role;
use super::{Cluster, Patience, Standing, warn_of_two_voters};
use crate::error::{Context, Error, Result, bail};
use crate::process;
use crate::sink::Sink;

/// `wanted` is a name or an id. Returns the member as it last stood, and the number of voters left.
pub fn leave(mut cluster: Cluster, wanted: &str, sink: &dyn Sink) -> Result<(Standing, usize)> {
    // Without a quorum the listing stays as it is, and the health of its members gives the refusal.
    let _ = cluster.refresh();
    let mut rest = cluster.standings()?;
    let leaver = rest.remove(position(&rest, wanted)?);
    rest.retain(|member| member.role != Role::Learner);
    check_quorum(&leaver, &rest).with_context(|| format!("refusing to remove {wanted}"))?;

    process::phase(format!("removing {wanted}"));
    if let Some((heir, url)) = rest.iter().find_map(|voter| Some((voter.id, voter.serving_at.clone()?))) {
        if let (Role::Leader, Some(leader_url)) = (leaver.role, &leaver.serving_at) {
            // Only to spare the clients an election.
            let _ = cluster.client.hand_over(leader_url, heir);
        }
        // A member that removes itself stops before it answers.
        cluster.url = url;
    }
    cluster.remove(leaver.id, &Patience::usual()).with_context(|| format!("cannot remove {wanted}"))?;
    let voters = cluster.voters().count();
    warn_of_two_voters(voters, sink);
    Ok((leaver, voters))
}

fn position(members: &[Standing], wanted: &str) -> Result<usize> {
    let is_it = |member: &Standing| member.name == wanted || u64::from_str_radix(wanted, 16) == Ok(member.id.0);
    let list = |members: &mut dyn Iterator<Item = &Standing>| {
        members.map(|member| format!("{} (id {})", member.name, member.id).trim().to_owned()).collect::<Vec<_>>()
    };
    match (members.iter().position(is_it), members.iter().rposition(is_it)) {
        (Some(first), Some(last)) if first == last => Ok(first),
        (None, _) => bail!("no member is named {wanted}"; "the members are {}", list(&mut members.iter()).join(", ")),
        _ => bail!(
            "several members are named {wanted}";
            "give an id: {}", list(&mut members.iter().filter(|member| is_it(member))).join(", ")
        ),
    }
}

/// The voters must be able to agree on the removal, and `rest` must be a quorum by itself afterwards.
fn check_quorum(leaver: &Standing, rest: &[Standing]) -> Result<()> {
    let votes = leaver.role != Role::Learner;
    if votes && rest.is_empty() {
        return Err(Error::no("it is the last voter, and no quorum would be left").hint("stop its etcd instead"));
    }
    let up = rest.iter().filter(|voter| voter.serving_at.is_some()).count();
    let needed = rest.len() / 2 + 1;
    // A voter serves only as part of a quorum, so one that is up proves the first condition.
    if up >= if votes { needed } else { 1 } {
        return Ok(());
    }
    let down = rest.iter().filter(|voter| voter.serving_at.is_none());
    let down: Vec<_> =
        down.map(|voter| format!("{} ({})", voter.name, voter.problem.as_deref().unwrap_or(""))).collect();
    let message = format!("{up} of the {} voters left would be up, and a quorum needs {needed}", rest.len());
    Err(Error::no(message).hint(format!("first restart or remove {}", down.join(", "))))
}
