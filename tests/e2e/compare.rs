//! `hpcx compare`.
