//! zmq.
