//! synctest.
