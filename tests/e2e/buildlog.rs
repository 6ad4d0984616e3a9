//! `hpcx buildlog`.
