//! `CUDA_VISIBLE_DEVICES`, read as CUDA reads it.

use super::survey::{Card, Cuda, Managed};

/// The variable's value, if it is set.
pub struct Visible(Option<String>);

impl Visible {
    pub fn from_environment() -> Self {
        Self(std::env::var_os("CUDA_VISIBLE_DEVICES").map(|list| list.to_string_lossy().into_owned()))
    }

    pub fn is_set(&self) -> bool {
        self.0.is_some()
    }

    /// The entries before the first that is of no form that names a GPU. CUDA refuses a list that has one twice.
    fn entries(&self) -> Vec<&str> {
        let names_one = |entry: &&str| entry.parse::<u32>().is_ok() || entry.starts_with("GPU-") || is_instance(entry);
        let entries = self.0.iter().flat_map(|list| list.split(',')).map(str::trim).take_while(names_one);
        unless_repeated(entries.collect())
    }

    pub fn names_none(&self) -> bool {
        self.is_set() && self.entries().is_empty()
    }

    /// How many GPUs CUDA owes this process. Of several MIG instances, it may offer only one.
    pub fn named(&self) -> usize {
        let entries = self.entries();
        if entries.iter().any(|entry| is_instance(entry)) { 1 } else { entries.len() }
    }

    /// Those of `cards` that CUDA should offer, in its order if they are all of one model.
    pub fn among<'a>(&self, cards: &'a [Card]) -> Vec<&'a Card> {
        let mut whole: Vec<&Card> = cards.iter().filter(|card| !card.mig).collect();
        whole.sort_by_key(|card| &card.address);
        if !self.is_set() {
            return whole;
        }
        // CUDA stops at the first entry that names no GPU.
        let position = |entry: &str| match entry.parse::<usize>() {
            Ok(index) => (index < whole.len()).then_some(index),
            Err(_) => whole.iter().position(|card| card.uuid.starts_with(entry)),
        };
        let positions = unless_repeated(self.entries().into_iter().map_while(position).collect());
        positions.into_iter().map(|position| whole[position]).collect()
    }

    /// What CUDA would offer, where that is certain without the seconds that its start may take.
    pub fn foresee(&self, managed: &Managed) -> Option<Cuda> {
        let first = managed.cards.first().filter(|_| managed.lost.is_empty())?;
        let plain = managed.cards.iter().all(|card| card.name == first.name && !card.mig);
        let gpus = self.among(&managed.cards).iter().map(|card| (card.uuid.clone(), card.address.clone())).collect();
        plain.then_some(Cuda { version: None, gpus })
    }
}

fn is_instance(entry: &str) -> bool {
    entry.starts_with("MIG-")
}

fn unless_repeated<T: Ord + Copy>(items: Vec<T>) -> Vec<T> {
    let distinct = std::collections::BTreeSet::from_iter(items.iter().copied()).len();
    if distinct == items.len() { items } else { Vec::new() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_variable_is_read_as_cuda_reads_it() {
        let cards = ["GPU-aa11", "GPU-bb22"].map(|uuid| Card { uuid: uuid.to_owned(), ..Card::default() });
        let allowed = |list: &str| Visible(Some(list.to_owned())).among(&cards).len();
        assert_eq!(["1,0", "GPU-bb,GPU-aa11", "0, 1"].map(allowed), [2; 3]);
        assert_eq!(["1", "0,7,1", "GPU-b,GPU-c"].map(allowed), [1; 3]);
        assert_eq!(["", "-1", "2", "NoDevFiles", "0,0", "MIG-aa", "0,GPU-a"].map(allowed), [0; 7]);
        let named = |list: &str| Visible(Some(list.to_owned())).named();
        assert_eq!(["", "-1", "0,0", "7", "MIG-a,MIG-b", "0,7,x,1"].map(named), [0, 0, 0, 1, 1, 2]);
    }
}
