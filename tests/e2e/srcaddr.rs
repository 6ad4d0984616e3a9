//! `hpcx srcaddr`.
