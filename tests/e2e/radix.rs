//! `hpcx radix`.
