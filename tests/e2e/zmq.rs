//! `hpcx zmq`.
