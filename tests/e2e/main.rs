//! End-to-end tests: a file a command. Names that start with `gpu_` need a GPU, or the stand-in driver.

mod bandwidth;
mod bcast;
mod buildlog;
mod candybox;
mod check;
mod cluster;
mod collective;
mod compare;
mod devices;
mod etcd;
mod examples;
mod fabric;
mod files;
mod hash;
mod joblog;
mod layers;
mod manual;
mod matpow;
mod process;
mod radix;
mod reduce_by_key;
mod srcaddr;
#[cfg(target_arch = "x86_64")]
mod standin;
mod support;
mod synctest;
mod tables;
mod tensors;
mod ucx;
mod warpsum;
mod wildcard;
mod zmq;
