//! `hpcx reduce-by-key`.
