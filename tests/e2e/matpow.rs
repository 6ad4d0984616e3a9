//! `hpcx matpow`.
