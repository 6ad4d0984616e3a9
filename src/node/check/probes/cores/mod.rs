//! Finds silent corruption down to the multiprocessor and the unit: every SM runs the same seeded work on each unit.

mod operands;
mod products;
mod scalar;
mod tuning;
mod visit;

pub use operands::Numbers;
pub use products::Engine;
pub use visit::{Tally, Work};

use std::collections::BTreeSet;

use super::{Bench, Finding, Grade};
use crate::device::Gpu;
use crate::error::{Error, Result};
use crate::spelling::counted;

/// Each test runs this often, so that an SM's best time is not one with cold caches.
const RUNS: usize = 3;
/// The GPU places the blocks, and may leave an SM out. After this many runs, we stop waiting for it.
const MOST_RUNS: usize = 10;
/// An SM that takes this many times as long as the median one warns, or fails.
const SLOW: f64 = 1.15;
const VERY_SLOW: f64 = 1.5;
/// A reason names at most this many SMs.
const MOST_NAMED: usize = 4;

struct Test<'a> {
    /// What a faulty unit gives wrong ones of, such as `bf16 products`.
    results: String,
    /// Whether its time depends on the SM alone, and not on how far that lies from memory.
    timed: bool,
    work: Work<'a>,
}

/// The tests of every unit that a card has, with their answers worked out.
pub struct Suite<'a> {
    multiprocessors: usize,
    tests: Vec<Test<'a>>,
}

pub fn probe(bench: &Bench) -> Result<Finding> {
    Suite::new(bench.gpu)?.run(bench.busy.is_none())
}

impl<'a> Suite<'a> {
    pub fn new(gpu: &'a Gpu) -> Result<Self> {
        let (multiprocessors, mut tests) = (gpu.info.multiprocessors, Vec::new());
        // As elsewhere, work grows with the GPU.
        let steps = multiprocessors as u32;
        for (unit, results) in scalar::UNITS {
            let timed = [tuning::INTEGERS, tuning::FLOATS, tuning::DOUBLES].contains(&unit);
            tests.push(Test { results: results.to_owned(), timed, work: scalar::work(gpu, unit, unit, 16 * steps)? });
        }
        for engine in Engine::all(gpu.info.compute_capability) {
            for kind in engine.types {
                for numbers in [Numbers::Whole, Numbers::Any] {
                    let work = engine.products(gpu, *kind, numbers, kind.code, steps)?;
                    tests.push(Test { results: format!("{} products", kind.name), timed: false, work });
                }
            }
            let results = format!("{} products", engine.main_type().name);
            tests.push(Test { results, timed: true, work: engine.load(gpu, Numbers::Whole, 2)? });
        }
        Ok(Self { multiprocessors, tests })
    }

    /// A wrong answer is an error. Times count only on an `idle` GPU, since other users' work interrupts ours.
    pub fn run(&self, idle: bool) -> Result<Finding> {
        let tallies: Vec<Tally> = self.tests.iter().map(|test| self.reach_all(&test.work)).collect::<Result<_>>()?;
        let tested = || self.tests.iter().zip(&tallies);
        let mut faults = tested().filter(|(_, tally)| !tally.wrong.is_empty());
        if let Some((test, tally)) = faults.next() {
            let others = faults.map(|(other, _)| other.results.as_str()).filter(|&other| other != test.results);
            let mut error = wrong(&tally.wrong, &test.results);
            error.message.extend(BTreeSet::from_iter(others).iter().map(|other| format!("; {other} are wrong too")));
            return Err(error);
        }

        let (all, reached) =
            (self.multiprocessors, tallies.iter().map(|tally| tally.nanoseconds.len()).min().unwrap_or(0));
        let timed = tested().filter(|(test, _)| test.timed && idle);
        let slowest = timed.filter_map(|(test, tally)| Some((tally.slowest()?, &test.results)));
        let finding = match slowest.max_by(|a, b| a.0.1.total_cmp(&b.0.1)) {
            Some(((sm, times), results)) if times >= SLOW => {
                let grade = if times >= VERY_SLOW { Grade::Fail } else { Grade::Warn };
                grade.because(format!("SM {sm} takes {times:.2} times as long as the others over {results}"))
            }
            _ if reached < all => Grade::Warn.because(format!("only {reached} of {all} SMs could be reached")),
            slowest => {
                let units = BTreeSet::from_iter(self.tests.iter().map(|test| &test.results)).len();
                let spread =
                    slowest.map(|((_, times), _)| format!(", the slowest {:.1}% behind", 100.0 * (times - 1.0)));
                let (sms, spread) = (counted(all, "SM"), spread.unwrap_or_default());
                Grade::Pass.because(format!("all {sms} are right on {units} kinds of work{spread}"))
            }
        };
        Ok(finding.figure(reached as f64, "SMs").expecting(Some(all)))
    }

    fn reach_all(&self, work: &Work) -> Result<Tally> {
        let mut tally = Tally::default();
        for run in 0..MOST_RUNS {
            if run >= RUNS && tally.nanoseconds.len() >= self.multiprocessors {
                break;
            }
            work.queue()?;
            work.collect(&mut tally)?;
        }
        Ok(tally)
    }
}

/// Such as "SM 87 gives wrong bf16 products".
pub fn wrong(multiprocessors: &BTreeSet<u32>, results: &str) -> Error {
    let named: Vec<String> = multiprocessors.iter().take(MOST_NAMED).map(u32::to_string).collect();
    Error::no(match (multiprocessors.len(), named.join(", ")) {
        (1, one) => format!("SM {one} gives wrong {results}"),
        (..=MOST_NAMED, all) => format!("SMs {all} give wrong {results}"),
        (count, first) => format!("{count} SMs give wrong {results}, among them {first}"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::Module;

    fn tally_of(work: &Work) -> Tally {
        let mut tally = Tally::default();
        work.queue().and_then(|()| work.collect(&mut tally)).unwrap();
        tally
    }

    #[test]
    #[ignore = "needs a GPU"]
    fn gpu_every_sm_is_reached_and_right_and_would_show_if_wrong() {
        let gpu = Gpu::open(0).unwrap();
        let mut suite = Suite::new(&gpu).unwrap();
        assert_eq!(suite.run(false).unwrap().figure, Some(gpu.info.multiprocessors as f64));
        for test in &mut suite.tests {
            if let Some(exact) = &mut test.work.exact {
                exact[77] ^= 1;
                assert!(!tally_of(&test.work).wrong.is_empty(), "{}", test.results);
            }
        }
        assert!(suite.run(false).unwrap_err().message.contains("give wrong integer results"));
    }

    /// A newer card runs the instructions of the older ones too.
    #[test]
    #[ignore = "needs a GPU"]
    fn gpu_products_of_each_generation_are_exact() {
        let gpu = Gpu::open(0).unwrap();
        for (build, name) in products::BY_WARPS.builds.chunks(1).zip(["volta", "turing", "ampere"]) {
            if build[0].0 > gpu.info.compute_capability {
                continue;
            }
            let (module, mut engine) = (Module { name, builds: build }, Engine::all(build[0].0)[0]);
            engine.module = &module;
            for &kind in engine.types {
                let work = engine.products(&gpu, kind, Numbers::Whole, 5, 7).unwrap();
                assert!(work.exact.is_some() && tally_of(&work).wrong.is_empty(), "{} of {name}", kind.name);
            }
            assert!(tally_of(&engine.load(&gpu, Numbers::Whole, 3).unwrap()).wrong.is_empty(), "load of {name}");
        }
    }
}
