//! ucx.
