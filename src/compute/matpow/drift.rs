//! Noticing that rounding has spoilt the power of what looks like a Markov chain.

use super::{ROW_SUM_SLACK, Real, cpu};
use crate::spelling::Float;

/// Drift below this, or below so many of the type's epsilons, is not worth a word.
const HARMLESS: f64 = 1e-6;
const HARMLESS_EPSILONS: f64 = 1e4;

/// Chances that were typed with few decimals may drift for so many steps unremarked.
const FEW_STEPS: f64 = 100.0;

/// A warning if the rows, or else the columns, of `base` are chances that sum to 1, and those of `power` no longer do.
pub fn warning<T: Real>(base: &[T], power: &[T], side: usize) -> Option<String> {
    if !base.iter().all(|&cell| cell.into() >= 0.0) {
        return None;
    }
    let row_sums = |cells: &[T]| cells.chunks(side).map(cpu::row_sum).collect::<Vec<f64>>();
    let by_rows = drift(worst(row_sums(base))) <= ROW_SUM_SLACK;
    let sums = |cells: &[T]| if by_rows { row_sums(cells) } else { cpu::apply_to_row(cells, &vec![1.0; side]) };
    let (lines, advice) = if by_rows { ("rows", "add") } else { ("columns", "transpose it and add") };
    let at_first = drift(worst(sums(base)));
    if at_first > ROW_SUM_SLACK {
        return None;
    }
    let sum = worst(sums(power));
    let allowed = (HARMLESS_EPSILONS * T::EPSILON).max(HARMLESS) + FEW_STEPS * at_first;
    (drift(sum) > allowed).then(|| {
        format!(
            "the matrix's {lines} sum to 1, but one of the power's sums to {}, as each squaring doubles their error; \
             for a Markov chain, {advice} --stochastic",
            Float(sum)
        )
    })
}

fn drift(sum: f64) -> f64 {
    if sum.is_nan() { f64::INFINITY } else { (sum - 1.0).abs() }
}

/// The sum that is furthest from 1.
fn worst(sums: Vec<f64>) -> f64 {
    sums.into_iter().max_by(|&a, &b| drift(a).total_cmp(&drift(b))).unwrap_or(1.0)
}
