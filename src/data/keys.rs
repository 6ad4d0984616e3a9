//! Keys for lookups and grouping: integers, or else text turned into integers.

use std::sync::Arc;

use rayon::prelude::*;

use super::{Column, DType, Dictionary};
use crate::error::Result;

/// Two keys are equal exactly when their `ids` are.
///
/// Text is taken as integers only if every key is spelt as an integer prints, so `007` and `7` stay apart.
#[derive(Debug)]
pub struct Keys {
    /// Never floats. With a dictionary they are u32, and number its words.
    pub ids: Column,
    pub dictionary: Option<Arc<Dictionary>>,
}

impl From<Column> for Keys {
    fn from(ids: Column) -> Self {
        Self { ids, dictionary: None }
    }
}

impl Keys {
    /// Keys from the command line.
    pub fn from_words(words: &[String]) -> Result<Self> {
        fn integers<T: std::str::FromStr + ToString>(words: &[String]) -> Option<Vec<T>> {
            words.iter().map(|word| word.parse().ok().filter(|number: &T| number.to_string() == *word)).collect()
        }
        match integers::<i64>(words).map(Column::from).or_else(|| integers::<u64>(words).map(Column::from)) {
            Some(ids) => Ok(ids.into()),
            None => {
                let mut dictionary = Dictionary::default();
                let ids = words.iter().map(|word| dictionary.intern(word.as_bytes())).collect::<Result<_>>()?;
                Ok(Self::text(ids, Arc::new(dictionary)))
            }
        }
    }

    pub(super) fn text(ids: Vec<u32>, dictionary: Arc<Dictionary>) -> Self {
        Self { ids: ids.into(), dictionary: Some(dictionary) }
    }

    /// Gives both the same type of `ids` and the same dictionary, so that their ids can be compared.
    pub fn unify(self, other: Self) -> Result<(Self, Self)> {
        if self.dictionary.is_none() && other.dictionary.is_none() {
            for dtype in [self.ids.dtype(), other.ids.dtype(), DType::I64] {
                let cast = |ids: &Column| (ids.dtype() != dtype).then(|| ids.converted(dtype)).transpose();
                if let Ok(theirs) = cast(&other.ids)
                    && let Ok(ours) = cast(&self.ids)
                {
                    return Ok((ours.unwrap_or(self.ids).into(), theirs.unwrap_or(other.ids).into()));
                }
            }
        }
        if self.dictionary.as_ref().zip(other.dictionary.as_ref()).is_some_and(|(a, b)| Arc::ptr_eq(a, b)) {
            return Ok((self, other));
        }
        // Text also holds what no one integer type does: -1 beside 2^63.
        let (ours, mut dictionary) = self.into_text()?;
        let (mut theirs, their_words) = other.into_text()?;
        renumber(&mut theirs, &dictionary.merge(their_words)?);
        let dictionary = Arc::new(dictionary);
        Ok((Self::text(ours, dictionary.clone()), Self::text(theirs, dictionary)))
    }

    /// Renumbers text keys so that the order of their ids is that of their bytes. Integers stay as they are.
    pub fn in_key_order(self) -> Result<Self> {
        if self.dictionary.is_none() {
            return Ok(self);
        }
        let (mut ids, dictionary) = self.into_text()?;
        let (sorted, ranks) = super::collate::sorted(&dictionary)?;
        renumber(&mut ids, &ranks);
        Ok(Self::text(ids, Arc::new(sorted)))
    }

    /// Takes out the words of text keys, for other keys to be numbered by. They must be given a dictionary again.
    pub(super) fn lend_words(&mut self) -> Option<Dictionary> {
        self.dictionary.take().map(Arc::unwrap_or_clone)
    }

    fn into_text(self) -> Result<(Vec<u32>, Dictionary)> {
        if let Some(dictionary) = self.dictionary {
            return Ok((self.ids.into_array()?.into_vec()?, Arc::unwrap_or_clone(dictionary)));
        }
        self.spelt(Dictionary::default())?.into_text()
    }

    /// Integer keys as text, numbered by `dictionary`.
    pub(super) fn spelt(self, mut dictionary: Dictionary) -> Result<Self> {
        let ids = self.ids.each_number().map(|key| dictionary.intern(key.to_string().as_bytes()));
        Ok(Self::text(ids.collect::<Result<_>>()?, Arc::new(dictionary)))
    }
}

fn renumber(ids: &mut [u32], numbers: &[u32]) {
    ids.par_iter_mut().with_min_len(1 << 16).for_each(|id| *id = numbers[*id as usize]);
}
