//! Chooses the gram that each pattern is filed under: one that is rare in the input, and that few others share.

use hashbrown::HashMap;

use super::super::pattern::Pattern;
use super::literal::{Literal, gram};

/// Each width in use costs a pass over the input. A wider gram is rarer, but a pattern may be too short for it.
const WIDTHS: [usize; 6] = [1, 2, 3, 4, 6, 8];

/// A pass costs about as much as a needless look at a pattern in so many bytes.
const PASS_BYTES: usize = 64;

/// A pattern whose text does not decide, and stands once in so many bytes, is quicker with a pass of its own.
const COMMON_BYTES: usize = 512;
/// So few occurrences prove nothing.
const CHANCE: usize = 4;

/// A pattern under its gram.
pub struct Entry {
    pub gram: u64,
    pub pattern: usize,
    pub literal: Literal,
    /// Where the gram starts in the literal.
    pub offset: usize,
}

/// The entries of one width.
pub struct Shelf {
    pub width: usize,
    pub entries: Vec<Entry>,
    counts: HashMap<u64, Counts>,
}

#[derive(Clone, Copy, Default)]
struct Counts {
    in_sample: usize,
    entries: usize,
}

/// A pattern that has yet to be filed.
struct Unfiled {
    pattern: usize,
    literals: Vec<Literal>,
}

/// The shelves, and the patterns that are on none.
pub fn file(patterns: &[Pattern], sample: &[u8]) -> (Vec<Shelf>, Vec<usize>) {
    let mut by_widest_gram: [Vec<Unfiled>; WIDTHS.len()] = Default::default();
    let mut alone = Vec::new();
    for (pattern, literals) in patterns.iter().map(Literal::all_of).enumerate() {
        let longest = literals.iter().map(|literal| literal.bytes.len()).max().unwrap_or(0);
        match WIDTHS.iter().rposition(|&width| width <= longest) {
            Some(widest) => by_widest_gram[widest].push(Unfiled { pattern, literals }),
            None => alone.push(pattern),
        }
    }
    let mut shelves: [Option<Shelf>; WIDTHS.len()] = Default::default();
    for (widest, mut group) in by_widest_gram.into_iter().enumerate().filter(|(_, group)| !group.is_empty()) {
        let in_use = shelves.iter().rposition(Option::is_some);
        let suits = |&index: &usize| shelves[index].as_ref().is_some_and(|shelf| shelf.suits(&group, sample.len()));
        // Where a pattern's long text is common, it may have a short one that is rare.
        for index in (0..=in_use.filter(suits).unwrap_or(widest)).rev() {
            if !group.is_empty() {
                let shelf = shelves[index].get_or_insert_with(|| Shelf::new(WIDTHS[index], sample));
                group.retain_mut(|unfiled| !shelf.takes(unfiled, sample.len()));
            }
        }
        alone.extend(group.iter().map(|unfiled| unfiled.pattern));
    }
    (shelves.into_iter().flatten().filter(|shelf| !shelf.entries.is_empty()).collect(), alone)
}

impl Shelf {
    fn new(width: usize, sample: &[u8]) -> Self {
        let mut counts = HashMap::<u64, Counts>::new();
        for at in 0..sample.len() {
            counts.entry(gram(&sample[at..], width)).or_default().in_sample += 1;
        }
        Self { width, entries: Vec::new(), counts }
    }

    /// Whether putting `group` here costs less than a pass for a wider shelf.
    fn suits(&self, group: &[Unfiled], sampled: usize) -> bool {
        let (mut counts, mut looks) = (self.counts.clone(), 0);
        for unfiled in group {
            let (_, _, gram) = best_gram(&unfiled.literals, self.width, &counts);
            let counts = counts.entry(gram).or_default();
            // A crowded gram is dear even if the sample happens to lack it.
            looks += counts.in_sample + counts.entries;
            counts.entries += 1;
        }
        looks <= sampled / PASS_BYTES
    }

    /// Adds the pattern, unless its best gram is too common.
    fn takes(&mut self, Unfiled { pattern, literals }: &mut Unfiled, sampled: usize) -> bool {
        let (index, offset, gram) = best_gram(literals, self.width, &self.counts);
        let counts = self.counts.entry(gram).or_default();
        let is_taken = literals[index].is_decisive || counts.in_sample <= CHANCE + sampled / COMMON_BYTES;
        if is_taken {
            counts.entries += 1;
            self.entries.push(Entry { gram, pattern: *pattern, literal: literals.swap_remove(index), offset });
        }
        is_taken
    }
}

/// The literal, the offset in it, and the gram. Some literal must be as long as `width`.
fn best_gram(literals: &[Literal], width: usize, counts: &HashMap<u64, Counts>) -> (usize, usize, u64) {
    let grams = literals.iter().enumerate().flat_map(|(index, Literal { bytes, .. })| {
        (0..bytes.windows(width).len()).map(move |offset| (index, offset, gram(&bytes[offset..], width)))
    });
    let cost = |(_, _, gram): &(usize, usize, u64)| {
        let Counts { in_sample, entries } = counts.get(gram).copied().unwrap_or_default();
        (in_sample + 1) * (entries + 1)
    };
    grams.min_by_key(cost).expect("a pattern goes on no shelf that is too wide for it")
}
