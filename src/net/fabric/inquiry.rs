//! What to measure after the sweep, so that each suspect is cleared or proven.

use super::blame::{Case, Judgement, Standard, Suspect};
use super::reading::{Leg, Purpose, Reading};
use super::schedule::{Round, side_by_side};

/// After this many passes, whatever is still in doubt stays so.
const MOST_PASSES: usize = 12;
/// The most pairs of one rail that are measured alone in a pass, or named. Hosts have no such limit.
const MOST_PAIRS: usize = 32;
/// Where more pairs than this read low, they are first thinned out side by side, each up to so many times.
const CROWD: usize = 8;
const TIMES_IN_A_CROWD: usize = 4;
const ROUNDS_FOR_A_CROWD: usize = 16;

/// A judgement for each rail.
pub fn judge(readings: &[Reading], hosts: usize, rails: usize, standard: Standard) -> Vec<Judgement<'_>> {
    let mut by_rail = vec![Vec::new(); rails];
    readings.iter().for_each(|reading| by_rail[reading.leg.rail].push(reading));
    by_rail.iter().map(|readings| Judgement::of(readings, hosts, standard)).collect()
}

/// The rounds of pass number `pass`; none once all is settled.
pub fn next_rounds(judgements: &[Judgement], pass: usize) -> Vec<Round> {
    if pass >= MOST_PASSES {
        return Vec::new();
    }
    let crowd: Vec<_> = judgements.iter().flat_map(crowd_of).collect();
    if crowd.len() > CROWD && pass < MOST_PASSES / 2 {
        return side_by_side(crowd, ROUNDS_FOR_A_CROWD);
    }
    judgements.iter().flat_map(|judgement| one_by_one(judgement, pass)).map(|leg| vec![leg]).collect()
}

fn pairs<'a, 'b>(judgement: &'a Judgement<'b>) -> impl Iterator<Item = &'a Case<'b>> {
    judgement.cases.iter().filter(|case| matches!(case.suspect, Suspect::Pair(..)))
}

fn crowd_of(judgement: &Judgement) -> Vec<Leg> {
    let links = pairs(judgement).map(|case| case.links[0]);
    let fresh = links.filter(|link| link.times < TIMES_IN_A_CROWD && link.times_alone == 0);
    fresh.map(|link| Leg { purpose: Purpose::Again, ..link.reading.leg }).collect()
}

/// A try for each suspect, a host with a new partner each time, and then a control.
fn one_by_one(judgement: &Judgement, pass: usize) -> Vec<Leg> {
    let hosts = judgement.cases.iter().filter(|case| matches!(case.suspect, Suspect::Host(..)));
    let open = hosts.chain(pairs(judgement).take(MOST_PAIRS)).filter(|case| case.tries_due > 0);
    let links = open.filter_map(|case| case.links.iter().min_by_key(|link| link.times_alone));
    let mut legs: Vec<_> = links.map(|link| Leg { purpose: Purpose::Alone, ..link.reading.leg }).collect();
    if !legs.is_empty() {
        legs.extend(control(judgement, pass));
    }
    legs
}

/// One of the links nearest to the typical speed, and another in each pass.
fn control(judgement: &Judgement, pass: usize) -> Option<Leg> {
    let mut healthy: Vec<_> = judgement.links.values().filter(|link| !judgement.is_low(link)).collect();
    let distance = |gb_per_s: f64| (gb_per_s - judgement.typical).abs();
    healthy.sort_by(|a, b| distance(a.at_first).total_cmp(&distance(b.at_first)));
    let link = healthy.get(pass.checked_rem(healthy.len())?)?;
    Some(Leg { purpose: Purpose::Control, ..link.reading.leg })
}
