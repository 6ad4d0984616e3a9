//! `hpcx warpsum`.
