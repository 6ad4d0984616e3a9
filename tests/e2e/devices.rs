//! `hpcx devices`.
