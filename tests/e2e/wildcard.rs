//! `hpcx wildcard`.
