//! Every server is on loopback, at ports chosen here, or else in a network namespace of the test's own.

mod accounts;
mod join;
mod rig;

use std::fs;
use std::net::TcpStream;
use std::process::Command;

use nix::sched::{CloneFlags, unshare};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;

use crate::support::{Background, Run, Scratch, eventually, run};
use rig::{Node, ready};

/// Kills any etcd left in a node's data directory: one that is detached, or has rightly outlived its join.
struct Stray<'a>(&'a Node);

impl Drop for Stray<'_> {
    fn drop(&mut self) {
        let ours = format!("\0--data-dir\0{}\0", self.0.data().display());
        for entry in fs::read_dir("/proc").unwrap().flatten() {
            if fs::read_to_string(entry.path().join("cmdline")).is_ok_and(|words| words.contains(&ours))
                && let Ok(pid) = entry.file_name().to_string_lossy().parse()
            {
                let _ = kill(Pid::from_raw(pid), Signal::SIGKILL);
            }
        }
    }
}

/// The exit status of `members`, and the names of the healthy ones.
fn health(node: &Node, flags: &str) -> (Option<i32>, String) {
    let ran = run(&format!("etcd members {} --json {flags}", node.address()));
    let report: Value = serde_json::from_str(&ran.stdout).unwrap_or_default();
    let healthy = report["result"]["members"].as_array().into_iter().flatten().filter(|one| one["healthy"] == true);
    (ran.code, healthy.map(|member| member["name"].as_str().unwrap()).collect::<Vec<_>>().join(" "))
}

/// It has two addresses, and reaches the first from the second.
fn in_own_network(test: fn()) {
    let thread = std::thread::spawn(move || {
        unshare(CloneFlags::CLONE_NEWNET).expect("needs root");
        let network = "link set lo up\naddress add 10.0.0.1/32 dev lo\naddress add 10.0.0.2/32 dev lo\n\
                       route replace local 10.0.0.1 dev lo src 10.0.0.2 table local\n";
        Command::new("ip").args(["-batch", "-"]).ran_with(network).ok();
        test();
    });
    thread.join().unwrap();
}

#[test]
fn a_dry_run_is_quoted_for_a_shell_and_changes_nothing() {
    let scratch = Scratch::new();
    let ran = scratch.command("etcd bootstrap ::1 --dry-run --name").args(["it's $HOME", "--", "--x=a b;c"]).ran();
    let words = shlex::split(ran.ok()).unwrap();
    assert_eq!(words[..3], ["etcd", "--name", "it's $HOME"]);
    assert!(words.contains(&"it's $HOME=http://[::1]:2380".to_owned()) && words.ends_with(&["--x=a b;c".to_owned()]));
    assert_eq!((scratch.dir().read_dir().unwrap().count(), ran.stderr.as_str()), (0, ""));
}

#[test]
fn listening_beyond_loopback_without_tls_is_warned_of_once() {
    for flags in ["192.0.2.1", "127.0.0.1 --listen 0.0.0.0,192.0.2.1"] {
        assert_eq!(run(&format!("etcd bootstrap {flags} --dry-run")).stderr.matches("without TLS").count(), 1);
    }
}

#[test]
fn bad_arguments_are_refused() {
    let scratch = Scratch::new();
    scratch.write("empty.pem", "");
    for (line, words) in [
        ("0.0.0.0", "cannot be advertised"),
        ("127.0.0.1 --name a,b", "without commas"),
        ("127.0.0.1 --client-port 2380", "two ports"),
        ("127.0.0.1 -- -data-dir=x", "put --data-dir before"),
        ("127.0.0.1 -- --listen-client-http-urls=http://127.0.0.1:1", "would lose the JSON gateway"),
        ("127.0.0.1 --cert x", "needs all of"),
        ("127.0.0.1 --cacert empty.pem", "no certificate"),
    ] {
        scratch.run(&format!("etcd bootstrap --dry-run {line}")).fails(2, words);
    }
    let absent = Node::new("a").address();
    run(&format!("etcd members https://{absent}")).fails(2, "needs --cacert");
    run(&format!("etcd members {absent}")).fails(2, "refused");
}

#[test]
fn a_missing_or_old_etcd_is_status_3() {
    let node = Node::new("a");
    node.run("bootstrap 127.0.0.1 --etcd ./absent").fails(3, "not found");
    node.script("old", "echo etcd Version: 3.3.27");
    node.run(&format!("{} --etcd ./old", node.join())).fails(3, "3.3.27");
    assert!(!node.data().exists());
}

#[test]
#[ignore = "needs etcd"]
fn a_member_in_the_foreground_ends_with_hpcx_and_keeps_its_keys() {
    let (a, mut running) = Node::first();
    a.etcdctl("put key value");
    a.run("bootstrap 127.0.0.1").fails(2, "already running");
    assert_eq!(running.end_by(Signal::SIGTERM), None);
    assert!(!a.listens() && fs::read_to_string(a.data().join("etcd.log")).unwrap().contains("terminated"));

    let running = a.up("bootstrap 127.0.0.1");
    assert_eq!(a.etcdctl("get key")["count"], 1);
    drop(running);
    eventually("etcd has died with hpcx", || !a.listens());
}

#[test]
#[ignore = "needs etcd"]
fn a_detached_member_stays_whatever_the_environment_says() {
    let a = Node::new("a");
    let _stray = Stray(&a);
    let proxy = format!("http://127.0.0.1:{}", rig::port());
    let ran = a.command("bootstrap 127.0.0.1 --detach").env("ETCD_NAME", "other").env("ALL_PROXY", proxy).ran();
    ran.fails(0, "ignoring ETCD_NAME");
    let result = &ran.json()["result"];
    assert_eq!(a.roster(), "a");
    assert!(fs::metadata(result["log"].as_str().unwrap()).unwrap().len() > 0);

    let table = run(&format!("etcd members http://{} --format csv", a.address()));
    let (id, peer, client) = (result["id"].as_str().unwrap(), a.peer_port, a.address());
    assert!(table.ok().contains(&format!("\na,{id},leader,http://127.0.0.1:{peer},http://{client},3.")));
    kill(Pid::from_raw(result["pid"].as_i64().unwrap() as i32), Signal::SIGTERM).unwrap();
    eventually("that process was etcd", || !a.listens());
}

/// `ca`, a `node` on loopback that it has signed, and a `stranger`.
fn certificates() -> Scratch {
    let keys = Scratch::new();
    let issue = |name: &str, more: &str| {
        let new = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
        let line = format!("{new} -subj /CN={name} -keyout {name}.key -out {name}.pem {more}");
        Command::new("openssl").args(line.split_whitespace()).current_dir(keys.dir()).ran().ok();
    };
    issue("ca", "");
    issue("stranger", "");
    issue("node", "-CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:false");
    keys
}

#[test]
#[ignore = "needs etcd"]
fn a_start_that_cannot_be_reported_is_undone() {
    let (a, b) = (Node::new("a"), Node::new("b"));
    let _strays = [Stray(&a), Stray(&b)];
    let unreported = |node: &Node, line: &str| {
        node.command(line).stdout(fs::File::create("/dev/full").unwrap()).ran().fails(2, "No space left");
        assert!(!node.listens() && !node.data().exists(), "{line}");
    };
    unreported(&a, "bootstrap 127.0.0.1 --detach");
    let _running = a.up("bootstrap 127.0.0.1");
    for flag in ["--detach", ""] {
        unreported(&b, &format!("{} {flag}", a.join()));
        assert_eq!(a.roster(), "a");
    }
}

#[test]
#[ignore = "needs etcd"]
fn a_member_without_its_gateway_starts_and_is_explained() {
    let a = Node::new("a");
    let _running = a.up("bootstrap 127.0.0.1 -- --enable-grpc-gateway=false");
    let ran = run(&format!("etcd members {}", a.address()));
    ran.fails(2, "HTTP 404: 404 page not found");
    ran.fails(2, "enable-grpc-gateway");
}

#[test]
#[ignore = "needs etcd and root"]
fn a_join_by_loopback_to_a_cluster_beyond_it_is_refused() {
    in_own_network(|| {
        let (a, b) = (Node::new("a"), Node::new("b"));
        let _running = a.up("bootstrap 10.0.0.1 --listen 10.0.0.1,127.0.0.1");
        b.run(&a.join()).fails(2, "may not be able to reach 127.0.0.1");
        assert_eq!(a.roster(), "a");
    });
}

#[test]
#[ignore = "needs etcd and openssl"]
fn mutual_tls_admits_only_those_with_a_certificate() {
    let keys = certificates();
    let dir = keys.dir().display();
    let flags = |ca, cert, key| format!("--cacert {dir}/{ca}.pem --cert {dir}/{cert}.pem --key {dir}/{key}.key");
    let (a, b, tls) = (Node::new("a"), Node::new("b"), flags("ca", "node", "node"));
    let _members = [a.up(&format!("bootstrap 127.0.0.1 {tls}")), b.up(&format!("{} {tls}", a.join()))];
    eventually("both are healthy", || health(&b, &tls) == (Some(0), "a b".to_owned()));

    let members = |flags: &str| run(&format!("etcd members {} {flags}", a.address()));
    members("").fails(2, "--cacert");
    members(&format!("--cacert {dir}/ca.pem")).fails(2, "--cert");
    members(&flags("stranger", "node", "node")).fails(2, "UnknownIssuer");
    members(&flags("ca", "stranger", "stranger")).fails(2, "--cert");
    members(&flags("ca", "node", "stranger")).fails(2, "certificate's own");
    run(&format!("etcd leave {} --name b {tls}", a.address())).ok();
}

#[test]
#[ignore = "needs etcd and root"]
fn a_learner_that_nobody_can_connect_to_is_not_promoted() {
    in_own_network(|| {
        let ((a, _running), b) = (Node::first(), Node::new("b"));
        let mut join = b.start(&format!("{} --local 10.9.9.9 --listen 10.0.0.2", a.join()));
        eventually("it says why", || join.stderr().contains("waiting for a member to connect to http://10.9.9.9"));
        assert_eq!(a.roster(), "a b?");
        join.end_by(Signal::SIGTERM);
        assert_eq!(a.roster(), "a");
    });
}

#[test]
#[ignore = "needs etcd and root"]
fn the_defaults_follow_from_the_address() {
    in_own_network(|| {
        let scratch = Scratch::new();
        // The join starts first, as it may in a job script.
        let mut members = ["join 10.0.0.1", "bootstrap 10.0.0.1"].map(|line| {
            // Go spares loopback from a proxy by itself, so only here would one get between the members.
            Background::start(scratch.command(&format!("etcd {line} --json")).env("http_proxy", "http://127.0.0.1:1"))
        });
        for (member, address) in members.iter_mut().zip(["10.0.0.2", "10.0.0.1"]) {
            let result = ready(member);
            let expected = [address.to_owned(), format!("http://{address}:2379"), format!("http://{address}:2380")];
            assert_eq!(["name", "client_url", "peer_url"].map(|field| result[field].as_str().unwrap()), expected);
            assert!(scratch.dir().join(format!("{address}.etcd/member")).is_dir());
            assert_eq!(member.stderr().matches("without TLS").count(), 1);
        }
        assert!(TcpStream::connect("127.0.0.1:2379").is_err());
    });
}
