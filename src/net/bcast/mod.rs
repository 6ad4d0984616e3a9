//! bcast.
