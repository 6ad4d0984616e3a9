//! Turns keys into their ordinals where they are, and back.
//!
//! That would lose the sign of a zero and the bits of a NaN. So these are noted in the order that they came, and written
//! over their places in the sorted keys, as a stable sort leaves them.

use rayon::prelude::*;

use super::vectors::Vectors;
use crate::compute::radix::order::{Order, Word};

/// Keys that are looked through and changed while they are in the cache.
const PIECE: usize = 1 << 13;

/// Whether keys differ from their ordinals at all.
pub fn differ(order: Order) -> bool {
    order.dtype.is_float() || order.flip != 0
}

/// The zeros and the NaNs of each piece of the keys.
pub struct Noted<K> {
    zeros: Vec<Ties<K>>,
    nans: Vec<Ties<K>>,
}

pub fn from_keys<V: Vectors, K: Word>(cpu: V, keys: &mut [K], order: Order) -> Noted<K> {
    let convert = |piece: &mut [K]| {
        cpu.run(
            #[inline(always)]
            move || {
                if !order.dtype.is_float() {
                    piece.iter_mut().for_each(|key| *key = order.ordinal::<K, false>(*key));
                    return (Ties::none(), Ties::none());
                }
                let ties = zeros_and_nans(piece);
                piece.iter_mut().for_each(|key| *key = order.ordinal::<K, true>(*key));
                ties
            },
        )
    };
    let keys = if differ(order) { keys } else { &mut [] };
    let (zeros, nans) = keys.par_chunks_mut(PIECE).with_min_len(8).map(convert).unzip();
    Noted { zeros, nans }
}

/// On this thread. The places of zeros and NaNs are left to [`Noted::restore`].
pub fn to_keys<V: Vectors, K: Word>(cpu: V, ordinals: &mut [K], order: Order) {
    cpu.run(
        #[inline(always)]
        move || {
            if order.dtype.is_float() {
                ordinals.iter_mut().for_each(|ordinal| *ordinal = order.key_of::<K, true>(*ordinal));
            } else if differ(order) {
                ordinals.iter_mut().for_each(|ordinal| *ordinal = order.key_of::<K, false>(*ordinal));
            }
        },
    );
}

impl<K: Word> Noted<K> {
    pub fn restore(self, sorted: &mut [K], order: Order) {
        let nans: usize = self.nans.iter().map(Ties::len).sum();
        let (numbers, last) = sorted.split_at_mut(sorted.len() - nans);
        write(&self.nans, last);
        if self.zeros.iter().any(|zeros| !matches!(zeros, Ties::Alike { key, .. } if *key == K::zeroed())) {
            let zero = order.ordinal::<K, true>(K::zeroed());
            let first_zero = numbers.partition_point(|&key| order.ordinal::<K, true>(key) < zero);
            write(&self.zeros, &mut numbers[first_zero..]);
        }
    }
}

/// Keys that have one ordinal, in their order.
enum Ties<K> {
    Alike { key: K, count: usize },
    Mixed(Vec<K>),
}

impl<K: Word> Ties<K> {
    fn none() -> Self {
        Self::Alike { key: K::zeroed(), count: 0 }
    }

    #[inline(always)]
    fn among(keys: &[K], is_tie: impl Fn(K) -> bool) -> Self {
        let (mut count, mut least, mut greatest) = (0u32, K::MAX, K::zeroed());
        for &key in keys {
            count += u32::from(is_tie(key));
            least = least.min(if is_tie(key) { key } else { K::MAX });
            greatest = greatest.max(if is_tie(key) { key } else { K::zeroed() });
        }
        let count = count as usize;
        if count == 0 || least == greatest {
            return Self::Alike { key: greatest, count };
        }
        // Every key is written and only a tie is kept, since a branch could not be predicted.
        let (mut ties, mut kept) = (vec![K::zeroed(); count + 1], 0);
        for &key in keys {
            ties[kept] = key;
            kept += usize::from(is_tie(key));
        }
        ties.truncate(count);
        Self::Mixed(ties)
    }

    fn len(&self) -> usize {
        match self {
            Self::Alike { count, .. } => *count,
            Self::Mixed(keys) => keys.len(),
        }
    }
}

#[inline(always)]
fn zeros_and_nans<K: Word>(keys: &[K]) -> (Ties<K>, Ties<K>) {
    let is_zero = |key: K| key & (K::MAX >> 1) == K::zeroed();
    let (mut any_zero, mut any_nan) = (false, false);
    for &key in keys {
        (any_zero, any_nan) = (any_zero | is_zero(key), any_nan | key.is_nan());
    }
    let zeros = if any_zero { Ties::among(keys, is_zero) } else { Ties::none() };
    let nans = if any_nan { Ties::among(keys, K::is_nan) } else { Ties::none() };
    (zeros, nans)
}

/// Writes the ties one after another, from the start of `room`.
fn write<K: Word>(pieces: &[Ties<K>], mut room: &mut [K]) {
    let filled = pieces.iter().filter(|ties| ties.len() > 0);
    let places: Vec<_> =
        filled.map(|ties| (ties, room.split_off_mut(..ties.len()).expect("each tie has a place"))).collect();
    places.into_par_iter().with_min_len(8).for_each(|(ties, place)| match ties {
        Ties::Alike { key, .. } => place.fill(*key),
        Ties::Mixed(keys) => place.copy_from_slice(keys),
    });
}
