//! radix.
