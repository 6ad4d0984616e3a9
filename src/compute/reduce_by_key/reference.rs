//! The definition in mod.rs written out plainly, against which the fast paths are checked.

use std::ops::Range;

use bytemuck::cast_slice_mut;

use super::Input;
use super::fold::{Fold, with_fold};
use super::runs::Runs;
use crate::error::Result;

pub fn reduce(input: &Input) -> Result<Runs> {
    let key_size = input.key_dtype.size();
    let key = |position: usize| &input.keys[position * key_size..][..key_size];
    let each_run = || {
        let ends = (1..=input.len()).filter(move |&end| end == input.len() || key(end) != key(end - 1));
        ends.scan(0, |start, end| Some(std::mem::replace(start, end)..end))
    };
    let mut runs = Runs::zeroed(input.key_dtype, &input.passes, each_run().count())?;
    for (cell, run) in runs.keys.bytes_mut().chunks_mut(key_size).zip(each_run()) {
        cell.copy_from_slice(key(run.start));
    }
    for (&pass, totals) in input.passes.iter().zip(&mut runs.totals) {
        with_fold!(pass, fold => {
            let values = input.typed_values();
            for (total, run) in cast_slice_mut(totals.bytes_mut()).iter_mut().zip(each_run()) {
                *total = fold.finish(tree(fold, &values, run));
            }
        });
    }
    Ok(runs)
}

fn tree<F: Fold>(fold: F, values: &[F::Value], run: Range<usize>) -> F::Total {
    let last = run.end - 1;
    let Some(level) = (run.start ^ last).checked_ilog2() else { return fold.lift(values[last]) };
    let middle = last >> level << level;
    fold.combine(tree(fold, values, run.start..middle), tree(fold, values, middle..run.end))
}
