//! `hpcx check`.
