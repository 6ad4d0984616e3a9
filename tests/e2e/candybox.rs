//! `hpcx candybox`.
