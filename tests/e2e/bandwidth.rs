//! `hpcx bandwidth`.
