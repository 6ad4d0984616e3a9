//! Finds candidate lines by three bytes of the pattern at fixed distances, the rarest together in the input.
//!
//! Unlike a search for a literal, this reaches across `?` and serves brackets and ignored case.

use std::cmp::Reverse;

use pulp::{Arch, Simd, WithSimd};

use super::character::Atom;

/// Each run and each byte costs a look at the sample, so only so many compete.
const RUNS: usize = 8;
const BYTES: usize = 48;

/// Positions that are tested at once: two cache lines.
const CHUNK: usize = 2 * LINE;
const LINE: usize = 64;

/// The bits of `mask` in the byte at `offset` must be `value`.
#[derive(Clone, Copy, Debug)]
pub struct Probe {
    offset: usize,
    mask: u8,
    value: u8,
    /// How many atoms before it may take several bytes. `offset` counts each as one.
    loose: usize,
}

impl Probe {
    fn accepts(&self, byte: u8) -> bool {
        byte & self.mask == self.value
    }

    fn holds(&self, text: &[u8], start: usize) -> bool {
        text.get(start + self.offset).is_some_and(|&byte| self.accepts(byte))
    }
}

/// The probes of each run between stars that has any.
pub fn probes(runs: &[Vec<Atom>]) -> Vec<Vec<Probe>> {
    let of_run = |run: &Vec<Atom>| {
        let (mut probes, mut loose) = (Vec::new(), 0);
        for atom in run {
            let mut add = |mask, value| probes.push(Probe { offset: probes.len(), mask, value, loose });
            match atom {
                Atom::Exactly(c) => c.encode_utf8(&mut [0; 4]).bytes().for_each(|byte| add(!0, byte)),
                Atom::OneOf(set) if set.beyond_ascii == Some(false) => {
                    let members = (0..128).filter(|&code| set.contains(code.into()));
                    let (all, any) = members.fold((!0, 0), |(all, any): (u8, u8), code| (all & code, any | code));
                    add(all | !any, all);
                }
                Atom::OneOf(_) => {
                    add(0, 0);
                    loose += 1;
                }
            }
        }
        probes.into_iter().filter(|probe| probe.mask != 0).take(BYTES).collect::<Vec<_>>()
    };
    let mut runs: Vec<_> = runs.iter().map(of_run).filter(|probes| !probes.is_empty()).collect();
    runs.sort_by_key(|probes| Reverse(probes.len()));
    runs.truncate(RUNS);
    runs
}

#[derive(Clone, Copy, Debug)]
pub struct Sieve {
    /// In order, the first at offset 0.
    probes: [Probe; 3],
    /// The top bit, if the offsets hold only in ASCII: any other byte is then a hit too. Else 0.
    wide: u8,
}

impl Sieve {
    /// The sieve that lets the least of `sample` through.
    pub fn choose(runs: &[Vec<Probe>], sample: &[u8]) -> Option<Self> {
        let mut counts = [0; 256];
        sample.iter().for_each(|&byte| counts[usize::from(byte)] += 1);
        let frequency = |probe: &Probe| {
            (0..=255).filter(|&byte| probe.accepts(byte)).map(|byte| counts[usize::from(byte)]).sum::<u64>()
        };
        let beyond_ascii: u64 = counts[128..].iter().sum();
        let best_of = |run: &Vec<Probe>| {
            let mut rest: Vec<(u64, Probe)> = run.iter().map(|probe| (frequency(probe), *probe)).collect();
            rest.sort_by_key(|&(frequency, _)| frequency);
            let (rarest, first) = rest.remove(0);
            let mut hits: Vec<usize> = (0..sample.len()).filter(|&start| first.holds(sample, start)).collect();
            let (mut probes, mut chance) = ([first; 3], rarest + 1);
            let passed = |hits: usize, loose: bool| hits as u64 + if loose { beyond_ascii } else { 0 };
            for next in &mut probes[1..] {
                let left = |&index: &usize| {
                    let (_, probe) = rest[index];
                    passed(hits.iter().filter(|&&start| probe.holds(sample, start)).count(), probe.loose != first.loose)
                };
                let (frequency, probe) =
                    (0..rest.len()).min_by_key(left).map_or((sample.len() as u64, first), |index| rest.remove(index));
                hits.retain(|&start| probe.holds(sample, start));
                (*next, chance) = (probe, chance * (frequency + 1));
            }
            probes.sort_by_key(|probe| probe.offset);
            let loose = probes[0].loose != probes[2].loose;
            let probes = probes.map(|probe| Probe { offset: probe.offset - probes[0].offset, ..probe });
            ((passed(hits.len(), loose), chance), Self { probes, wide: u8::from(loose) << 7 })
        };
        runs.iter().map(best_of).min_by_key(|&(cost, _)| cost).map(|(_, sieve)| sieve)
    }

    /// The position of the first hit. Every line that matches the pattern has one.
    pub fn find(&self, text: &[u8], arch: Arch) -> Option<usize> {
        arch.dispatch(Find(self, text))
    }
}

/// Asks for the bytes a page after `text`'s first. The CPU's own prefetching stops at each page of a mapped file.
#[inline(always)]
pub fn prefetch(text: &[u8]) {
    crate::device::prefetch_after(text.as_ptr(), 4096);
}

struct Find<'a>(&'a Sieve, &'a [u8]);

impl WithSimd for Find<'_> {
    type Output = Option<usize>;

    /// Plain loops, which the compiler turns into the vectors of whichever CPU this is built for.
    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> Option<usize> {
        let Self(&Sieve { probes: [a, b, c], wide }, text) = self;
        let chunk = |probe: Probe, start: usize| text.get(start + probe.offset..)?.first_chunk::<CHUNK>();
        let mut start = 0;
        while let (Some(x), Some(y), Some(z)) = (chunk(a, start), chunk(b, start), chunk(c, start)) {
            prefetch(x);
            prefetch(&x[LINE..]);
            let miss = |at: usize| (x[at] & a.mask ^ a.value) | (y[at] & b.mask ^ b.value) | (z[at] & c.mask ^ c.value);
            let hit = |at: usize| (miss(at) == 0) | (x[at] & wide != 0);
            let mut any = false;
            for at in 0..LINE {
                any |= (miss(at).min(miss(at + LINE)) == 0) | ((x[at] | x[at + LINE]) & wide != 0);
            }
            if any {
                let mut hits = [0; CHUNK];
                for (at, flag) in hits.iter_mut().enumerate() {
                    *flag = u8::from(hit(at));
                }
                return memchr::memchr(1, &hits).map(|at| start + at);
            }
            // From the second chunk on, the first probe's loads are aligned.
            start += CHUNK - x.as_ptr().addr() % LINE;
        }
        (start..text.len()).find(|&at| text[at] & wide != 0 || [a, b, c].iter().all(|probe| probe.holds(text, at)))
    }
}
