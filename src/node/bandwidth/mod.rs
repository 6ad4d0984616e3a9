//! bandwidth.
