//! srcaddr.
