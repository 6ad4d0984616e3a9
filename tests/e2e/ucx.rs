//! `hpcx ucx`.
