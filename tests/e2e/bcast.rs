//! `hpcx bcast`.
