//! `hpcx hash`.
