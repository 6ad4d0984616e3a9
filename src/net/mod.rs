//! Commands that probe the network stack.

pub mod bcast;
pub mod collective;
pub mod etcd;
pub mod fabric;
pub mod group;
pub mod mpi;
pub mod nccl;
pub mod srcaddr;
pub mod ucx;
pub mod zmq;
