//! A cluster with etcd's user accounts on.

use std::process::Command;

use serde_json::json;

use super::rig::{Node, Strict, ready};
use super::{Stray, certificates};
use crate::support::{Background, Run, Scratch, eventually, hpcx};

const ROOT: &str = "root:s3:cret";

fn enable_accounts(node: &Node, flags: &str) {
    let scheme = if flags.is_empty() { "http" } else { "https" };
    let steps = [
        "user add root --new-user-password s3:cret",
        "user add guest:guest",
        "user grant-role root root",
        "auth enable",
    ];
    for step in steps {
        let line = format!("--endpoints {scheme}://{} --command-timeout 60s {flags} {step}", node.address());
        Command::new("etcdctl").args(line.split_whitespace()).ran().ok();
    }
}

fn as_user(user: &str, line: &str) -> Command {
    let mut command = hpcx(format!("etcd {line}").split(' '));
    command.env("ETCDCTL_USER", user).env_remove("ETCDCTL_PASSWORD");
    command
}

#[test]
fn credentials_that_cannot_be_used_are_refused_and_not_shown() {
    let (node, scratch) = (Node::new("a"), Scratch::new());
    scratch.write("login", "hunter2\n");
    let members = format!("members {}", node.address());
    for ran in [scratch.run(&format!("etcd {members} --credentials login")), as_user("hunter2", &members).ran()] {
        ran.fails(2, "expected one line of NAME:PASSWORD");
        assert!(!ran.stderr.contains("hunter2"));
    }
}

#[test]
#[ignore = "needs etcd"]
fn a_cluster_grows_and_shrinks_with_credentials() {
    let ((a, _running), b) = (Node::first(), Node::new("b"));
    enable_accounts(&a, "");
    b.run(&a.join()).fails(2, "ETCDCTL_USER");
    b.command(&a.join()).env("ETCDCTL_USER", "root:wrong").ran().fails(2, "invalid user ID or password");
    b.scratch.write("login", format!("\u{feff}{ROOT}\r\n"));
    let _second = b.up(&format!("{} --credentials login", a.join()));

    let leave = format!("leave {} --name b", a.address());
    as_user("guest:guest", &leave).ran().fails(2, "permission denied");
    as_user("root", &leave).env("ETCDCTL_PASSWORD", "s3:cret").ran().ok();
    assert_eq!(a.roster(), "a");
}

#[test]
#[ignore = "needs etcd"]
fn a_refused_query_is_no_verdict_on_health() {
    let (a, _running) = Node::first();
    enable_accounts(&a, "");
    for guarded in [&["status"][..], &["status", "member/list"]] {
        let members = format!("members {} --json", Strict::before(&a, guarded).address);
        as_user("", &members).ran().fails(2, "user name is empty");
        assert_eq!(as_user(ROOT, &members).ran().json()["result"]["members"][0]["healthy"], true);
    }
}

/// With accounts on, the gateway refuses every call that comes with a certificate that has a CN.
#[test]
#[ignore = "needs etcd and openssl"]
fn a_member_that_refuses_our_queries_is_restarted_and_left_running() {
    let (keys, a) = (certificates(), Node::new("a"));
    let (dir, _stray) = (keys.dir().display(), Stray(&a));
    let tls = format!("--cacert {dir}/ca.pem --cert {dir}/node.pem --key {dir}/node.key");
    let mut running: Background = a.start(&format!("bootstrap 127.0.0.1 {tls}"));
    let first = ready(&mut running);
    enable_accounts(&a, &tls);
    as_user(ROOT, &format!("members {} {tls}", a.address())).ran().fails(2, "HTTP 400: CommonName of client");
    drop(running);
    eventually("it is down", || !a.listens());

    let ran = a.run(&format!("bootstrap 127.0.0.1 {tls} --detach"));
    ran.fails(0, "is healthy, but refuses our queries");
    let again = &ran.json()["result"];
    assert_eq!(
        json!([again["id"], again["cluster_id"], again["voters"]]),
        json!([first["id"], first["cluster_id"], null])
    );
    assert!(a.listens());
}
