//! `hpcx etcd`.
