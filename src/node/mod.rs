//! Commands that describe and judge a node.

pub mod bandwidth;
pub mod check;
pub mod compare;
pub mod inventory;
pub mod synctest;
