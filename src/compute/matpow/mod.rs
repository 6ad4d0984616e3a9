//! matpow.
