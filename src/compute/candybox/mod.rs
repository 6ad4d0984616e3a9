//! candybox.
