//! Joins the pieces of a run in the order that mod.rs defines.

use super::fold::Fold;

/// The run that is open, in an input that is cut into equal pieces whose length is a power of two.
pub struct OpenRun<F: Fold> {
    fold: F,
    /// At `level`, the run's part of a subtree of `2^level` pieces that waits for its right neighbour.
    subtrees: [F::Total; usize::BITS as usize],
    /// A bit for each level that has one.
    waiting: usize,
}

impl<F: Fold> OpenRun<F> {
    #[inline(always)]
    pub fn new(fold: F) -> Self {
        Self { fold, subtrees: [fold.identity(); _], waiting: 0 }
    }

    /// Takes the run's total within piece number `piece`, which follows the one taken last.
    #[inline(always)]
    pub fn take(&mut self, piece: usize, total: F::Total) {
        // Totals that do not round may be joined at once.
        let (level, completed) = if F::ROUNDS { (piece.trailing_ones(), piece & !(piece + 1)) } else { (0, 1) };
        self.subtrees[level as usize] = self.join(completed, total);
        self.waiting |= 1 << level;
    }

    /// Ends the run, whose total within the next piece is `head`, and returns its whole total.
    #[inline(always)]
    pub fn close(&mut self, head: F::Total) -> F::Total {
        self.join(usize::MAX, head)
    }

    /// Takes away the subtrees at `levels`, and joins them to `later` from the smallest on.
    #[inline(always)]
    fn join(&mut self, levels: usize, mut later: F::Total) -> F::Total {
        let mut joined = self.waiting & levels;
        self.waiting &= !levels;
        while joined != 0 {
            later = self.fold.combine(self.subtrees[joined.trailing_zeros() as usize], later);
            joined &= joined - 1;
        }
        later
    }
}
