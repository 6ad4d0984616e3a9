//! Putting a dictionary's words in the order of their bytes.
//!
//! Comparing words where they lie would wait for memory each time. So each word's next few bytes are copied beside its
//! number and sorted as an integer, and only the words that tie are looked at again.

use rayon::prelude::*;

use super::Dictionary;
use crate::error::Result;
use crate::process::require_memory;

/// The bytes of a word that an entry holds.
const HELD: usize = 11;

/// Fewer entries than this are not worth a thread.
const TASK: usize = 1 << 14;

/// Entries that are filled together.
const BLOCK: usize = 64;

/// From the top: [`HELD`] bytes of a word, padded with zeros; a byte that counts them, plus one if more follow; and the
/// word's number.
type Entry = u128;

fn entry(words: &Dictionary, id: u32, depth: usize) -> Entry {
    let (rest, mut bytes) = (&words.bytes(id)[depth..], [0; 16]);
    let held = rest.len().min(HELD);
    bytes[..held].copy_from_slice(&rest[..held]);
    bytes[HELD] = rest.len().min(HELD + 1) as u8;
    u128::from_be_bytes(bytes) | u128::from(id)
}

fn id(entry: &Entry) -> u32 {
    *entry as u32
}

/// The same words in order, and the new number of each old one.
pub fn sorted(words: &Dictionary) -> Result<(Dictionary, Vec<u32>)> {
    let count = words.len();
    let bytes = count * (size_of::<Entry>() + 2 * size_of::<u32>()) + words.size();
    require_memory(bytes as u128, format_args!("sorting {count} distinct text keys"))?;
    let order = order(words);
    Ok(rayon::join(|| words.picked(&order), || ranks(&order)))
}

fn order(words: &Dictionary) -> Vec<u32> {
    let mut entries: Vec<Entry> = (0..words.len() as u32).into_par_iter().with_min_len(TASK).map(Entry::from).collect();
    rayon::scope(|scope| sort_ties(words, &mut entries, 0, scope));
    entries.par_iter().with_min_len(TASK).map(id).collect()
}

/// Sorts words that agree in their first `depth` bytes. It keeps its own stack, since words may be very long.
fn sort_ties<'a>(words: &'a Dictionary, entries: &'a mut [Entry], depth: usize, scope: &rayon::Scope<'a>) {
    let mut pending = vec![(entries, depth)];
    while let Some((entries, depth)) = pending.pop() {
        let depth = depth + common_length(words, entries, depth);
        let load = |block: &mut [Entry]| {
            let ids: [u32; BLOCK] = std::array::from_fn(|index| block.get(index).map_or(0, id));
            words.fetch(&ids[..block.len()]);
            block.iter_mut().for_each(|old| *old = entry(words, id(old), depth));
        };
        if entries.len() < TASK {
            entries.chunks_mut(BLOCK).for_each(load);
            entries.sort_unstable();
        } else {
            entries.par_chunks_mut(BLOCK).for_each(load);
            entries.par_sort_unstable();
        }
        let is_shared_out = entries.len() >= TASK;
        for ties in entries.chunk_by_mut(|a, b| a >> 32 == b >> 32).filter(|ties| ties.len() > 1) {
            if is_shared_out && ties.len() >= BLOCK {
                scope.spawn(move |scope| sort_ties(words, ties, depth + HELD, scope));
            } else {
                pending.push((ties, depth + HELD));
            }
        }
    }
}

/// How many more bytes after `depth` all these words share.
fn common_length(words: &Dictionary, entries: &[Entry], depth: usize) -> usize {
    let mut rests = entries.iter().map(|entry| &words.bytes(id(entry))[depth..]);
    let mut common = rests.next().unwrap_or_default();
    for rest in rests {
        common = &common[..common.iter().zip(rest).take_while(|(a, b)| a == b).count()];
        if common.is_empty() {
            break;
        }
    }
    common.len()
}

fn ranks(order: &[u32]) -> Vec<u32> {
    let mut ranks = vec![0; order.len()];
    order.iter().zip(0..).for_each(|(&id, rank)| ranks[id as usize] = rank);
    ranks
}
