//! Every route but loopback's is looked up inside a network namespace of the test's own.

use std::net::{TcpListener, UdpSocket};
use std::process::Command;

use nix::sched::{CloneFlags, unshare};
use serde_json::{Value, json};

use crate::support::{Run, Scratch, eventually, run};

const METHODS: [&str; 3] = ["netlink", "socket", "ip"];

const NETWORK: &str = "\
    link set lo up
    link add a0 mtu 9000 type veth peer name a1
    link add b0 type veth peer name b1
    link add docker0 type bridge
    address add 10.0.0.1/24 dev a0
    address add 10.0.0.77/24 dev a0
    address add 10.1.0.1/24 dev b0
    address add 172.17.0.1/16 dev docker0
    link set a0 addrgenmode none
    link set b0 addrgenmode none
    address add fd00::1/64 dev a0 nodad
    address add fe80::a/64 dev a0 nodad
    address add fe80::b/64 dev b0 nodad
    link set a0 up
    link set a1 up
    link set b0 up
    link set b1 up
    link set docker0 up
    route add 10.2.0.0/16 via 10.1.0.254 mtu 1400
    route add 10.3.0.0/16 via 10.0.0.254 src 10.0.0.77
    route add 10.4.0.0/16 via inet6 fe80::99 dev b0
    route add fd01::/64 via fd00::fe
    route add blackhole 10.66.0.0/16
    route add prohibit 10.67.0.0/16
    route add unreachable 10.68.0.0/16
    route add blackhole fd66::/64
    route add prohibit fd67::/64
    route add default via 10.1.0.253 table 100
    rule add fwmark 0x1f table 100
    rule add ipproto tcp dport 5000 table 100";

fn succeed(line: &str) -> String {
    let mut words = line.split_whitespace();
    Command::new(words.next().unwrap()).args(words).ran().ok().to_owned()
}

/// Runs `test` on a thread with a network, a host name and an /etc/hosts of its own, which its children inherit.
fn isolated(test: fn()) {
    let thread = std::thread::spawn(move || {
        unshare(CloneFlags::CLONE_NEWNET | CloneFlags::CLONE_NEWUTS | CloneFlags::CLONE_NEWNS).expect("needs root");
        let scratch = Scratch::new();
        let hosts = scratch.write("hosts", "127.0.1.1 debian\n10.0.0.1 sound\n10.1.0.9 node9\nfd99::9 node9\n");
        succeed("mount --make-rprivate /");
        succeed(&format!("mount --bind {} /etc/hosts", hosts.display()));
        nix::unistd::sethostname("sound").unwrap();
        Command::new("ip").args(["-batch", "-"]).ran_with(format!("{NETWORK}\n")).ok();
        test();
    });
    thread.join().unwrap();
}

fn route(arguments: &str) -> Value {
    run(&format!("srcaddr --json {arguments}")).json()["result"]["routes"][0].clone()
}

#[test]
fn loopback_is_alone_on_its_line() {
    assert_eq!(run("srcaddr 127.0.0.1").ok(), "127.0.0.1\n");
    assert_eq!(run("srcaddr --method socket 127.0.0.9:80 ::ffff:127.0.0.1").ok(), "127.0.0.1\n127.0.0.1\n");
}

#[test]
fn bad_usage_is_named() {
    run("srcaddr").fails(2, "DEST");
    run("srcaddr 127.1").fails(2, "expected an address");
    run("srcaddr 127.0.0.1:65536").fails(2, "port from 1 to 65535");
    run("srcaddr 127.0.0.1 --interface absent0").fails(2, "no interface absent0");
    run("srcaddr --connect 127.0.0.1").fails(2, "needs a port");
}

#[test]
#[ignore = "needs root and iproute2"]
fn every_method_agrees_with_ip_route_get() {
    isolated(|| {
        let alike = ["10.0.0.2", "10.0.0.1", "10.0.0.255", "10.2.3.4", "10.3.0.1", "10.4.0.1", "fd00::2", "fd01::2"];
        for (ours, theirs) in alike.map(|address| (address, address)).into_iter().chain([
            ("::ffff:10.1.0.2", "10.1.0.2"),
            ("[fd00::2]:22", "fd00::2"),
            ("node9:22", "10.1.0.9"),
            ("fe80::1%b0", "fe80::1 oif b0"),
            ("[fe80::1%a0]:22", "fe80::1 oif a0"),
            ("fe80::1 --interface b0", "fe80::1 oif b0"),
            ("10.0.0.2 --interface b0", "10.0.0.2 oif b0"),
            ("10.0.0.2 --mark 0x1f", "10.0.0.2 mark 0x1f"),
            ("10.0.0.2 --mark 037", "10.0.0.2 mark 037"),
        ]) {
            let expected = &serde_json::from_str::<Value>(&succeed(&format!("ip -j route get {theirs}"))).unwrap()[0];
            let gateway = expected.get("gateway").unwrap_or(&expected["via"]["host"]);
            let table = expected.get("table").cloned().unwrap_or(json!("main"));
            for method in METHODS {
                let found = route(&format!("--method {method} {ours}"));
                assert_eq!(
                    [&found["source"], &found["interface"], &found["gateway"], &found["table"]],
                    [&expected["prefsrc"], &expected["dev"], gateway, &table],
                    "{ours} by {method}"
                );
            }
        }
    });
}

#[test]
#[ignore = "needs root and iproute2"]
fn the_mtu_is_the_routes_or_else_the_links() {
    isolated(|| {
        assert_eq!(["10.0.0.2", "10.2.0.1"].map(|to| route(to)["mtu"].clone()), [9000, 1400]);
        // The kernel resets this when it notices, a little later, that the link has come up.
        eventually("IPv6 has an MTU of its own", || {
            std::fs::write("/proc/sys/net/ipv6/conf/a0/mtu", "4000").unwrap();
            route("fd00::2")["mtu"] == 4000
        });
        let csv = run("srcaddr 10.2.0.1 --format csv");
        assert_eq!(csv.ok().lines().nth(1), Some("10.2.0.1,10.2.0.1,10.1.0.1,b0,10.1.0.254,1400,main,"));
    });
}

#[test]
#[ignore = "needs root and iproute2"]
fn rules_on_the_port_and_on_the_source_are_followed() {
    isolated(|| {
        assert_eq!(run("srcaddr 10.0.0.2:5000 10.0.0.2:5001").ok(), "10.1.0.1\n10.0.0.1\n");
        assert_eq!(run("srcaddr --method ip 10.0.0.2:5000").ok(), "10.1.0.1\n");
        run("srcaddr --bench 10.0.0.2:5000").fails(1, "where netlink gave 10.1.0.1");

        succeed("ip rule add from 10.0.0.77 table 100");
        let found = route("10.3.0.1");
        assert_eq!([&found["source"], &found["interface"], &found["table"]], ["10.0.0.77", "b0", "100"]);
        succeed("ip rule add from 10.0.0.77 prohibit");
        run("srcaddr 10.3.0.1").fails(1, "prohibit");
    });
}

#[test]
#[ignore = "needs root and iproute2"]
fn each_kind_of_refusal_says_so() {
    isolated(|| {
        for (address, words) in [
            ("10.99.0.1", "no route"),
            ("10.66.0.1", "blackhole"),
            ("10.67.0.1", "prohibit"),
            ("10.68.0.1", "unreachable"),
            ("[fd99::1]", "no route"),
            ("[fd66::1]", "blackhole"),
            ("[fd67::1]", "prohibit"),
        ] {
            for method in METHODS {
                run(&format!("srcaddr --method {method} {address}")).fails(1, words);
            }
            run(&format!("srcaddr --connect {address}:22")).fails(1, words);
        }
        run("srcaddr fe80::1").fails(2, "needs a scope");
        run("srcaddr fe80::1%999").fails(2, "no interface 999");
        run("srcaddr nowhere.invalid").fails(2, "cannot resolve");

        assert_eq!(run("srcaddr 10.66.0.1 10.0.0.2").exits(1), "10.0.0.1\n");
        let report: Value = serde_json::from_str(run("srcaddr --json 10.66.0.1 10.0.0.2").exits(1)).unwrap();
        let routes = &report["result"]["routes"];
        assert_eq!([&routes[0]["source"], &routes[1]["source"]], [&Value::Null, &json!("10.0.0.1")]);
    });
}

#[test]
#[ignore = "needs root and iproute2"]
fn traps_are_warned_about_only_when_verbose() {
    isolated(|| {
        assert_eq!(run("srcaddr --verbose 10.0.0.2").stderr, "");
        run("srcaddr --verbose 172.17.0.9").fails(0, "container bridge docker0");
        nix::unistd::sethostname("debian").unwrap();
        run("srcaddr --json 10.0.0.2").fails(0, "loopback address 127.0.1.1");
        assert_eq!(run("srcaddr 172.17.0.9").stderr, "");
    });
}

#[test]
#[ignore = "needs root and iproute2"]
fn only_connect_reaches_the_destination() {
    isolated(|| {
        let (tcp, udp) = (TcpListener::bind("10.1.0.1:7000").unwrap(), UdpSocket::bind("10.1.0.1:7000").unwrap());
        tcp.set_nonblocking(true).and(udp.set_nonblocking(true)).unwrap();
        let report = run("srcaddr --bench --trials 3 --json 10.1.0.1:7000").json();
        let methods: Vec<_> =
            report["measurements"].as_array().unwrap().iter().map(|m| &m["params"]["method"]).collect();
        assert_eq!(methods, METHODS);
        assert!(tcp.accept().is_err() && udp.recv(&mut [0]).is_err());

        let connected = run("srcaddr --connect 10.1.0.1:7000");
        assert_eq!(connected.ok().trim(), tcp.accept().unwrap().1.ip().to_string());
        run("srcaddr --connect 10.1.0.1:7001").fails(2, "refused");
    });
}
