//! Every run names shared memory or the loopback device, or has a network namespace to itself.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use serde_json::{Value, json};

use crate::support::{Background, Cluster, Ran, Run, Scratch, binary, eventually, hpcx, run};

/// `program` with no network device but `lo`.
fn isolated(program: impl AsRef<std::ffi::OsStr>, line: &str) -> Ran {
    let script = "ip link set lo up && exec \"$@\"";
    Command::new("unshare").args(["--net", "sh", "-c", script, "sh"]).arg(program).args(line.split(' ')).ran()
}

/// A UCX that has the fault named by the variable `FAULT`.
pub struct Faulty(Scratch);

impl Faulty {
    pub fn new() -> Self {
        let this = Self(Scratch::new());
        let source = this.0.write("faulty.c", include_str!("ucx/faulty_ucx.c"));
        let flags = ["-shared", "-fPIC", "-Wl,--no-as-needed", "-lucp", "-luct", "-o"];
        Command::new("cc").arg(source).args(flags).arg(this.library()).ran().ok();
        this
    }

    pub fn library(&self) -> PathBuf {
        self.0.dir().join("faulty.so")
    }

    fn command(&self, fault: &str, line: &str) -> Command {
        let mut command = self.0.command(line);
        command.arg("--ucx-lib").arg(self.library()).env("FAULT", fault);
        command
    }
}

/// A listener on a free port of the loopback device.
struct Listening {
    child: Child,
    stderr: BufReader<std::process::ChildStderr>,
    address: String,
}

impl Listening {
    fn start(command: &mut Command) -> Self {
        command.args(["--listen", "127.0.0.1:0", "--timeout", "2m"]).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let (mut stderr, mut line) = (BufReader::new(child.stderr.take().unwrap()), String::new());
        stderr.read_line(&mut line).unwrap();
        let address = line.strip_prefix("note: listening on ").expect(&line).trim().to_owned();
        Self { child, stderr, address }
    }

    fn join(&self, line: &str) -> Ran {
        run(&format!("{line} --connect {}", self.address))
    }

    fn finish(mut self) -> Ran {
        let mut ran: Ran = self.child.wait_with_output().unwrap().into();
        self.stderr.read_to_string(&mut ran.stderr).unwrap();
        ran
    }
}

#[test]
fn a_library_that_does_not_load_is_status_3() {
    run("ucx info --ucx-lib /no/such/libuct.so.0").fails(3, "/no/such/libucp.so.0: cannot open");
    run("ucx hello --ucx-lib libm.so.6").fails(3, "undefined symbol: ucp_get_version_string");
}

#[test]
#[ignore = "needs UCX and root"]
fn info_agrees_with_ucx_info() {
    let mut expected: Vec<Value> = Vec::new();
    let listing = isolated("ucx_info", "-d");
    for (key, value) in listing.ok().lines().filter_map(|line| line.trim_start_matches([' ', '#']).split_once(": ")) {
        let limit = value.strip_prefix("<= ").and_then(|value| value.split(',').next());
        let bytes = limit.map(|limit| parse_size::Config::new().with_binary().parse_size(limit));
        match (key, expected.last_mut()) {
            ("Transport", _) => expected.push(json!([value, "", "", null, null, null])),
            ("Device", Some(row)) => row[1] = value.into(),
            ("Type", Some(row)) => row[2] = value.into(),
            ("am_short", Some(row)) => row[3] = bytes.unwrap().unwrap().into(),
            ("am_bcopy", Some(row)) => row[4] = bytes.unwrap().unwrap().into(),
            ("am_zcopy", Some(row)) => row[5] = bytes.unwrap().unwrap().into(),
            _ => {}
        }
    }
    let result = &isolated(binary(), "ucx info --json").json()["result"];
    let row = |row: &Value| {
        json!([
            row["transport"],
            row["device"],
            row["type"],
            row["am"]["short"],
            row["am"]["bcopy"],
            row["am"]["zcopy"]
        ])
    };
    assert_eq!(result["transports"].as_array().unwrap().iter().map(row).collect::<Vec<_>>(), expected);
    assert!(expected.len() >= 4);
    assert!(isolated("ucx_info", "-v").ok().contains(result["version"].as_str().unwrap()));
    assert_eq!(result["cuda"], listing.stdout.contains("Transport: cuda"));
}

#[test]
#[ignore = "needs UCX"]
fn hello_arrives_in_every_mode_over_both_kinds_of_connection() {
    for (flags, connection, modes) in [
        ("-t posix", "iface", &[("short", 100), ("bcopy", 8256)][..]),
        ("-t sysv -d memory", "iface", &[("short", 8), ("bcopy", 0)]),
        ("-t self", "iface", &[("short", 9), ("bcopy", 8192)]),
        ("-t tcp -d lo", "ep", &[("short", 8192), ("bcopy", 1), ("zcopy", 65536)]),
        ("-d lo --connection iface", "iface", &[("short", 8), ("bcopy", 8192), ("zcopy", 0)]),
    ] {
        for (mode, bytes) in modes {
            let ran = run(&format!("ucx hello {flags} --mode {mode} --size {bytes} --json"));
            let result = &ran.json()["result"];
            let seen = json!([result["connection"], result["mode"], result["bytes"], result["verified"]]);
            assert_eq!((seen, ran.stderr.as_str()), (json!([connection, mode, bytes, true]), ""));
        }
    }
    let ran = run("ucx hello -t posix --mode short --message hi");
    assert!(ran.ok().starts_with("received and verified \"hi\": 8 bytes as short, over posix (to iface)"), "{ran:?}");
}

#[test]
#[ignore = "needs UCX and root"]
fn what_is_missing_is_refused_with_the_choices() {
    let choices = "are posix/memory, sysv/memory, tcp/lo, self/";
    for (flags, status, error, hint) in [
        ("hello -t tcp -d none0", 3, "no transport tcp on the device none0", choices),
        ("hello -t pigeon", 3, "no transport pigeon", choices),
        ("ping -d none0 --listen 127.0.0.1:0", 3, "no device none0", choices),
        ("info -d none0", 3, "no device none0", "cma/memory"),
        ("hello -t cma", 2, "cma/memory has no active messages", choices),
        ("hello --mode zcopy", 2, "posix/memory has no zcopy mode", "short (8 to 100 bytes), bcopy (0 to 8256 bytes)"),
        ("hello --mode short --size 101", 2, "cannot send 101 bytes as short", "bcopy (0 to 8256 bytes)"),
        ("hello --size 1e18", 2, "cannot send 1000000000000000000 bytes", "bcopy (0 to 8256 bytes)"),
        ("ping -t tcp --sizes 8:1M", 2, "tcp/lo cannot send 131072 bytes", "zcopy (0 to 65536 bytes)"),
        ("hello --connection ep", 2, "posix/memory has no such --connection", "connects to: iface"),
    ] {
        let ran = isolated(binary(), &format!("ucx {flags}"));
        ran.fails(status, error);
        ran.fails(status, hint);
        assert_eq!(ran.stdout, "");
    }
}

#[test]
#[ignore = "needs UCX"]
fn ping_sweeps_through_the_modes() {
    let scratch = Scratch::new();
    for (flags, modes) in [
        ("-t posix --sizes 4:128", &["bcopy", "short", "short", "short", "short", "bcopy"][..]),
        ("-t tcp -d lo --sizes 8K:16K", &["short", "zcopy"]),
        ("-t self --mode bcopy --threads 1", &["bcopy"; 11]),
        ("-t sysv --size 8 --threads 1", &["short"]),
    ] {
        let report = scratch.run(&format!("ucx ping {flags} --iterations 20 --plot ping.svg --json")).json();
        let sizes = report["result"]["sizes"].as_array().unwrap();
        assert_eq!(sizes.iter().map(|size| size["mode"].as_str().unwrap()).collect::<Vec<_>>(), modes);
        assert!(sizes.iter().all(|size| size["latency"]["samples"] == 20 && size["gb_per_s"].as_f64().unwrap() > 0.0));
        assert_eq!(report["measurements"].as_array().unwrap().len(), 2 * modes.len());
    }
    assert!(String::from_utf8(scratch.read("ping.svg")).unwrap().contains("ucx-latency"));
}

#[test]
#[ignore = "needs UCX"]
fn two_ends_join_and_print_the_same_report() {
    for (listener, connector) in [
        ("hello -t tcp -d lo --mode zcopy", "hello -t tcp -d lo --mode zcopy"),
        ("hello -t sysv", "hello"),
        ("ping -d lo", "ping -d lo --size 64 --iterations 10"),
    ] {
        let listening = Listening::start(&mut hpcx(format!("ucx {listener} --json").split(' ')));
        TcpStream::connect(&listening.address).unwrap().write_all(b"GET / HTTP/1.0\r\n\r\n").unwrap();
        let report = listening.join(&format!("ucx {connector} --json")).json();
        let listener = listening.finish();
        assert_eq!(listener.json(), report);
        assert!(listener.stderr.contains("ignored a connection from 127.0.0.1"), "{listener:?}");
    }
}

#[test]
#[ignore = "needs UCX"]
fn idle_connections_do_not_hold_a_listener_up() {
    let listening = Listening::start(&mut hpcx(["ucx", "hello", "-t", "posix"]));
    let mut idle: Vec<_> = (0..150).map(|_| TcpStream::connect(&listening.address).unwrap()).collect();
    idle[149].write_all(b"\"hpcx").unwrap();
    listening.join("ucx hello").ok();
    listening.finish().ok();
}

#[test]
#[ignore = "needs UCX, Slurm and root"]
fn ranks_that_each_test_their_own_host_say_so() {
    let ran = Cluster::up(2).srun("-N2", "ucx ping --size 8 --iterations 5").ran();
    for words in ["this tests n1 against itself", "this tests n2 against itself", "`hpcx fabric`"] {
        ran.fails(0, words);
    }
}

#[test]
#[ignore = "needs UCX, its headers and a C compiler"]
fn a_signal_lets_ucx_remove_what_it_is_making() {
    let ucx = Faulty::new();
    let segment = ucx.0.dir().join("segment");
    for whole_group in [false, true] {
        let mut running =
            Background::start(ucx.command("linger", "ucx hello -t posix --listen 127.0.0.1:0").process_group(0));
        eventually("the file is made", || segment.exists() || running.stderr().contains("listening"));
        if whole_group {
            killpg(Pid::from_raw(running.id() as i32), Signal::SIGTERM).unwrap();
        }
        assert_eq!(running.end_by(Signal::SIGTERM), None);
        assert!(!segment.exists());
    }
}

#[test]
#[ignore = "needs UCX"]
fn both_ends_learn_why_a_run_failed() {
    for (flags, connector, status, words) in [
        ("-t posix", "-t sysv", 2, "the listener was given the transport posix, and the other end sysv"),
        ("-t posix", "--size 1M", 2, "cannot send 1048576 bytes"),
        ("-t self", "", 1, "unreachable"),
    ] {
        let listening = Listening::start(&mut hpcx(format!("ucx hello {flags}").split(' ')));
        listening.join(&format!("ucx hello {connector}")).fails(status, words);
        listening.finish().fails(status, words);
    }
}

#[test]
#[ignore = "needs UCX"]
fn what_is_no_listener_is_named() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = server.local_addr().unwrap();
    run(&format!("ucx hello -t posix --listen {address}")).fails(2, "Address already in use");
    let greeter = std::thread::spawn(move || {
        let (mut stream, _) = server.accept().unwrap();
        stream.write_all(b"SSH-2.0\r\n").unwrap();
        (server, stream)
    });
    run(&format!("ucx hello -t posix --connect {address}")).fails(2, "does not speak the protocol");
    let _still_open = greeter.join().unwrap();
    run(&format!("ucx hello -t posix --connect {address} --timeout 3s")).fails(124, "waiting for an answer from");
    run("ucx hello -t posix --connect 127.0.0.1").fails(2, "has no port");
}

#[test]
#[ignore = "needs UCX, its headers and a C compiler"]
fn faults_inside_ucx_become_messages() {
    let ucx = Faulty::new();
    for (fault, line, status, words) in [
        ("segfault", "info -t posix", 2, &["while opening posix/memory", "crashed with SIGSEGV"][..]),
        ("abort", "hello -t tcp -d lo", 2, &["while sending 16 bytes as short over tcp/lo", "crashed with SIGABRT"]),
        ("refuse", "hello -t posix", 2, &["cannot open posix/memory", "uct_iface_query: Input/output error"]),
        ("corrupt", "hello -t posix", 1, &["arrived with a wrong byte at offset 15"]),
        ("corrupt", "ping -t posix --size 1K", 1, &["arrived with a wrong byte at offset 1023"]),
        ("truncate", "ping -t posix --size 8", 1, &["9 messages of 72 bytes in all were sent, but 9 of 63"]),
        ("drop", "hello -t posix --timeout 5s", 124, &["while sending 16 bytes as short over posix/memory"]),
        ("loopback", "hello -t tcp -d lo", 1, &["unreachable", "a bug that 1.21 mends"]),
        ("loopback", "hello -t posix", 1, &["unreachable", "only its own host"]),
        ("old", "hello -t posix", 3, &["UCX 1.9.0 is too old"]),
    ] {
        let ran = ucx.command(fault, &format!("ucx {line}")).ran();
        words.iter().for_each(|words| ran.fails(status, words));
        assert_eq!(ran.stdout, "");
    }
    ucx.command("new", "ucx hello -t posix").ran().fails(0, "UCX 2.0.0 is newer than any");
    let report = ucx.command("refuse", "ucx info -t posix --json").ran().json();
    assert_eq!(report["result"]["transports"][0]["error"], "uct_iface_query: Input/output error");
    assert!(ucx.command("cuda", "ucx info -t posix").ran().ok().contains("\nCUDA: supported\n"));

    let listening = Listening::start(&mut ucx.command("abort", "ucx hello -t posix"));
    listening.join("ucx hello").fails(2, "crashed with SIGABRT");
    listening.finish().fails(2, "crashed with SIGABRT");
}

#[test]
#[ignore = "needs UCX, its headers and a C compiler"]
fn nothing_of_ucx_reaches_stdout() {
    let ucx = Faulty::new();
    let mut command = ucx.command("chatter", "ucx hello -t posix --json");
    let ran = command.envs([("UCX_LOG_FILE", "stdout"), ("UCX_LOG_LEVEL", "debug")]).ran();
    assert_eq!(ran.json()["result"]["verified"], true);
    assert!(ran.stderr.contains("chatter") && ran.stderr.contains("UCX "), "{ran:?}");
}
