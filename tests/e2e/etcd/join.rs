//! However a join ends, the cluster keeps its quorum and its keys.

use nix::sys::signal::Signal;

use super::rig::{Gate, Hold, Node, Writer, port, ready};
use super::{Stray, health};
use crate::support::{Background, eventually};

/// Each request of a join up to its promotion, on its way out or back.
const STEPS: [(&str, Hold); 5] = [
    ("member/list", Hold::Answer),
    ("member/add", Hold::Request),
    ("member/add", Hold::Answer),
    // Its etcd is up, and it asks how far the cluster is.
    ("maintenance/status", Hold::Request),
    ("member/promote", Hold::Request),
];

fn held(first: &Node, joiner: &Node, call: &'static str, hold: Hold) -> (Gate, Background) {
    let gate = Gate::new(first, call, hold);
    let join = joiner.start(&gate.join());
    gate.reached();
    (gate, join)
}

#[test]
#[ignore = "needs etcd"]
fn a_cluster_grows_under_writes_with_a_join_killed_at_each_step() {
    let ((a, _running), b, c) = (Node::first(), Node::new("b"), Node::new("c"));
    let (writer, _strays) = (Writer::start(&a), [Stray(&b), Stray(&c)]);
    let mut members = Vec::new();
    for (joiner, voters) in [(&b, 1), (&c, 2)] {
        let unharmed = || {
            writer.advances();
            assert_eq!(a.roster().split(' ').filter(|name| !name.ends_with('?')).count(), voters);
        };
        let starting = joiner.start(&a.join());
        eventually("etcd has begun its log", || joiner.data().join("member/wal").exists());
        drop(starting);
        // A fast machine may have finished that join.
        if a.roster().split(' ').any(|name| name == joiner.name) {
            let _restarted = joiner.up(&a.join());
            a.leave(joiner.name).ok();
        }
        unharmed();
        for (call, hold) in STEPS {
            let (_gate, join) = held(&a, joiner, call, hold);
            drop(join);
            unharmed();
        }
        members.push(joiner.up(&a.join()));
        assert_eq!(members[voters - 1].stderr().contains("two voters tolerate no failure"), voters == 1);
    }
    writer.advances();
    assert_eq!(a.roster(), "a b c");
    writer.verify(&[&a, &b, &c]);
}

#[test]
#[ignore = "needs etcd"]
fn a_promotion_that_arrives_after_the_kill_finds_its_etcd_alive() {
    let ((a, _running), b) = (Node::first(), Node::new("b"));
    let (writer, _stray) = (Writer::start(&a), Stray(&b));
    // The leader may refuse one that comes early, and then the next round replaces the learner.
    eventually("a late promotion is granted", || {
        let (gate, join) = held(&a, &b, "member/promote", Hold::Request);
        drop(join);
        writer.advances();
        gate.open();
        (0..10).for_each(|_| writer.advances());
        a.roster() == "a b"
    });
    writer.advances();
    b.run(&a.join()).fails(2, "already running");
    writer.verify(&[&a, &b]);
}

#[test]
#[ignore = "needs etcd"]
fn a_failed_or_interrupted_join_is_undone() {
    let ((a, _running), b) = (Node::first(), Node::new("b"));
    let (writer, _stray) = (Writer::start(&a), Stray(&b));
    let mut failures = 0;
    let mut undone = || {
        failures += 1;
        writer.advances();
        assert_eq!(a.roster(), "a");
        assert!(!b.listens() && !b.data().exists());
        assert!(b.scratch.dir().join(format!("b.etcd.aside-{failures}")).is_dir());
    };
    b.run(&format!("{} -- --no-such-flag", a.join())).fails(2, "flag provided but not defined: -no-such-flag");
    undone();

    b.script("hang", "[ \"$1\" = --version ] && exec etcd --version\ntouch started\nsleep 600");
    let mut join = b.start(&format!("{} --etcd ./hang", a.join()));
    eventually("the script runs", || b.scratch.dir().join("started").exists());
    assert_eq!(join.end_by(Signal::SIGTERM), None);
    undone();

    for call in ["member/add", "member/promote"] {
        let (gate, mut join) = held(&a, &b, call, Hold::Answer);
        join.signal(Signal::SIGTERM);
        // It waits for the answer, and in the end goes without.
        std::thread::sleep(std::time::Duration::from_secs(1));
        drop(gate);
        assert_eq!(join.wait(), None);
        undone();
    }
    writer.verify(&[&a]);
}

#[test]
#[ignore = "needs etcd"]
fn a_possible_voter_that_cannot_be_removed_is_left_running() {
    let ((a, first), b) = (Node::first(), Node::new("b"));
    let _stray = Stray(&b);
    let (gate, mut join) = held(&a, &b, "member/promote", Hold::Request);
    drop(first);
    eventually("the first member is down", || !a.listens());
    drop(gate);
    assert_eq!(join.end_by(Signal::SIGTERM), None);
    assert!(join.stderr().contains("left running") && b.listens() && b.data().exists());
}

#[test]
#[ignore = "needs etcd"]
fn a_lost_answer_does_not_fail_a_join() {
    let ((a, _running), b, c) = (Node::first(), Node::new("b"), Node::new("c"));
    let _members = [(&b, "member/add"), (&c, "member/promote")].map(|(joiner, call)| {
        let (gate, mut join) = held(&a, joiner, call, Hold::Answer);
        drop(gate);
        ready(&mut join);
        join
    });
    eventually("all three vote", || a.roster() == "a b c");
}

#[test]
#[ignore = "needs etcd"]
fn two_joins_at_once_succeed_and_leave_keeps_the_quorum() {
    let ((a, mut first), b, c) = (Node::first(), Node::new("b"), Node::new("c"));
    a.leave("a").fails(1, "last voter");
    let mut joins = [&b, &c].map(|joiner| joiner.start(&a.join()));
    let ids = joins.each_mut().map(|join| ready(join)["id"].clone());
    eventually("all are healthy", || health(&a, "") == (Some(0), "a b c".to_owned()));

    assert_eq!(joins[1].end_by(Signal::SIGTERM), None);
    eventually("c is missed", || health(&a, "") == (Some(1), "a b".to_owned()));
    a.leave("b").fails(1, "a quorum needs 2");
    a.leave("nobody").fails(2, "no member is named nobody");
    a.leave(ids[1].as_str().unwrap()).fails(0, "two voters");
    assert_eq!(a.roster(), "a b");

    a.leave("a").ok();
    assert_eq!(first.wait(), Some(0));
    b.etcdctl("put key value");
    assert_eq!(b.roster(), "b");

    let _again = c.up(&b.join());
    assert!(c.data().join("member.aside-1/wal").is_dir());
    assert_eq!(c.etcdctl("get key")["count"], 1);
}

#[test]
#[ignore = "needs etcd"]
fn members_restart_from_their_data_with_no_quorum_to_ask() {
    let ((a, first), b) = (Node::first(), Node::new("b"));
    let mut second = b.start(&a.join());
    let id = ready(&mut second)["id"].clone();
    a.etcdctl("put key value");
    drop(second);
    let renamed = format!("{} --data-dir {}", a.join(), b.data().display());
    Node::new("c").run(&renamed).fails(2, "belongs to the member b at ");
    let mut second = b.start(&a.join());
    let again = ready(&mut second);
    assert!(again["id"] == id && again["restarted"] == true);

    drop((first, second));
    eventually("both are down", || !a.listens() && !b.listens());
    let mut both = [b.start(&a.join()), a.start("bootstrap 127.0.0.1")];
    assert_eq!(both.each_mut().map(|member| ready(member)["voters"].clone()), [2, 2]);
    assert_eq!(b.etcdctl("get key")["count"], 1);
}

#[test]
#[ignore = "needs etcd"]
fn what_cannot_work_is_refused_before_anything_changes() {
    let ((a, _running), twin, b) = (Node::first(), Node::new("a"), Node::new("b"));
    twin.run(&a.join()).fails(2, "already has a member named a");
    twin.run(&format!("{} --dry-run", a.join())).fails(2, "already has a member named a");
    b.run(&format!("join 127.0.0.1:{}", a.peer_port)).fails(2, "not the peer port");
    let squatter = Node { client_port: a.client_port, ..Node::new("c") };
    squatter.run(&a.join()).fails(2, "Address already in use");

    let command = b.run(&format!("{} --dry-run", a.join())).json();
    let all = format!("a=http://127.0.0.1:{},b=http://127.0.0.1:{}", a.peer_port, b.peer_port);
    assert!(command["result"]["argv"].as_array().unwrap().iter().any(|word| *word == all));
    assert!([&twin, &b, &squatter].iter().all(|node| node.scratch.dir().read_dir().unwrap().next().is_none()));

    drop(b.up("bootstrap 127.0.0.1"));
    b.run(&a.join()).fails(2, "belongs to another cluster");
    Node { peer_port: a.peer_port, ..Node::new("e") }.run(&a.join()).fails(2, "already has a member at ");
    assert_eq!(a.roster(), "a");
}

#[test]
#[ignore = "needs etcd"]
fn an_etcd_that_was_given_outdated_members_is_started_again() {
    let ((a, _running), b) = (Node::first(), Node::new("b"));
    // The first start is told of a member that the cluster does not have.
    let members = format!(
        "a=http://127.0.0.1:{},b=http://127.0.0.1:{},gone=http://127.0.0.1:{}",
        a.peer_port,
        b.peer_port,
        port()
    );
    let real = "exec etcd \"$@\"";
    let script =
        format!("[ \"$1\" = --version ] || [ -e tried ] && {real}\ntouch tried\n{real} --initial-cluster {members}");
    b.script("outdated", &script);
    let _second = b.up(&format!("{} --etcd ./outdated", a.join()));
    assert!(std::fs::read_to_string(b.data().join("etcd.log")).unwrap().contains("error validating peerURLs"));
    assert_eq!(a.roster(), "a b");
}

#[test]
#[ignore = "needs etcd"]
fn a_learners_data_is_not_restarted_as_a_voters() {
    let ((a, _running), b) = (Node::first(), Node::new("b"));
    let (gate, join) = held(&a, &b, "maintenance/status", Hold::Request);
    drop((join, gate));
    b.run("bootstrap 127.0.0.1").fails(2, "a learner that was never promoted");
    assert_eq!(a.roster(), "a b?");
}

#[test]
#[ignore = "needs etcd"]
fn a_dead_learner_of_another_join_is_named_and_can_be_removed() {
    let ((a, _running), b, c) = (Node::first(), Node::new("b"), Node::new("c"));
    drop(held(&a, &b, "maintenance/status", Hold::Request).1);
    let mut join = c.start(&a.join());
    eventually("it says why", || join.stderr().contains("waiting for the learner b"));
    a.leave("b").ok();
    ready(&mut join);
    assert_eq!(a.roster(), "a c");
}
