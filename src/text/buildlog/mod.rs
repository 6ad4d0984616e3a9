//! buildlog.
