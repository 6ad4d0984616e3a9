//! `hpcx synctest`.
