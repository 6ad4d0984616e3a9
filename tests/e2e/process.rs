//! How the process ends: under limits, on signals, and with nobody reading what it says.

use std::fs::{self, File, Permissions};
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::sys::resource::{Resource, setrlimit};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::support::{Ran, Run, Scratch, binary, eventually};

fn numbers(count: usize) -> String {
    (0..count).map(|number| format!("{number}\n")).collect()
}

fn limit(command: &mut Command, resource: Resource, most: u64) -> &mut Command {
    // SAFETY: setrlimit is a bare system call.
    unsafe { command.pre_exec(move || Ok(setrlimit(resource, most, most)?)) }
}

fn set_blocking(end: impl AsFd, blocking: bool) {
    fcntl(end, FcntlArg::F_SETFL(if blocking { OFlag::empty() } else { OFlag::O_NONBLOCK })).unwrap();
}

fn full_pipe() -> (PipeReader, PipeWriter) {
    let (reader, mut writer) = io::pipe().unwrap();
    set_blocking(&writer, false);
    while writer.write(&[b'\n'; 1024]).is_ok() {}
    set_blocking(&writer, true);
    (reader, writer)
}

fn terminate(child: &Child) {
    kill(Pid::from_raw(child.id() as i32), Signal::SIGTERM).unwrap();
}

fn ended(mut child: Child) -> ExitStatus {
    eventually("it ends", || child.try_wait().unwrap().is_some());
    child.wait().unwrap()
}

fn is_asleep(child: &Child) -> bool {
    fs::read_to_string(format!("/proc/{}/stat", child.id())).is_ok_and(|stat| !stat.contains(") R "))
}

#[track_caller]
fn works_or_names(ran: &Ran, limit: &str, line: &str) {
    let named = ran.code == Some(2) && ran.stderr.contains(limit);
    assert!((ran.code == Some(0) || named) && !ran.stderr.contains("internal error"), "{line}: {ran:?}");
}

#[test]
fn a_deadline_does_not_wait_for_a_full_pipe() {
    let scratch = Scratch::new();
    scratch.write("keys.txt", numbers(100));
    // An answer, a warning and an error that cannot be written.
    for line in ["radix sort keys.txt", "zmq monitor --connect ipc://nobody --duration 1ms", "radix sort absent.txt"] {
        let (_reader, writer) = full_pipe();
        let mut command = scratch.command(&format!("{line} --timeout 300ms"));
        let child = command.stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
        assert_eq!(ended(child).code(), Some(124), "{line}");
    }
}

#[test]
fn a_signal_does_not_wait_for_a_full_pipe() {
    let (scratch, (_reader, writer)) = (Scratch::new(), full_pipe());
    let mut command = scratch.command("zmq serve ipc://echo");
    let child = command.stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
    eventually("it listens", || scratch.dir().join("echo").exists());
    terminate(&child);
    assert_eq!(ended(child).signal(), Some(Signal::SIGTERM as i32));
    assert!(!scratch.dir().join("echo").exists());
}

#[test]
fn the_signals_of_limits_and_schedulers_leave_nothing_either() {
    for signal in [Signal::SIGXCPU, Signal::SIGUSR1] {
        let scratch = Scratch::new();
        let mut command = scratch.command("zmq serve ipc://echo");
        let child = limit(&mut command, Resource::RLIMIT_CORE, 0).stdout(Stdio::null()).spawn().unwrap();
        eventually("it listens", || scratch.dir().join("echo").exists());
        kill(Pid::from_raw(child.id() as i32), signal).unwrap();
        assert_eq!(ended(child).signal(), Some(signal as i32));
        assert!(!scratch.dir().join("echo").exists(), "{signal}");
    }
}

#[test]
fn an_error_waits_for_a_slow_reader() {
    let (scratch, (mut reader, writer)) = (Scratch::new(), full_pipe());
    let child = scratch.command("radix sort absent.txt").stderr(writer).spawn().unwrap();
    std::thread::sleep(Duration::from_millis(600));
    let mut said = String::new();
    reader.read_to_string(&mut said).unwrap();
    assert!(said.contains("error: absent.txt") && ended(child).code() == Some(2), "{}", said.trim());
}

#[test]
fn a_signal_during_start_up_leaves_no_socket() {
    for endpoint in ["ipc://echo", "ipc://*"].repeat(15) {
        let scratch = Scratch::new();
        let is_empty = || fs::read_dir(scratch.dir()).unwrap().next().is_none();
        let mut command = scratch.command(&format!("zmq serve {endpoint}"));
        let mut child = command.env("TMPDIR", scratch.dir()).stdout(Stdio::null()).spawn().unwrap();
        while is_empty() {
            assert!(child.try_wait().unwrap().is_none());
            std::thread::yield_now();
        }
        terminate(&child);
        assert_eq!(ended(child).signal(), Some(Signal::SIGTERM as i32));
        assert!(is_empty(), "{endpoint}");
    }
}

#[test]
fn streams_that_do_not_block_are_waited_for() {
    let (scratch, text) = (Scratch::new(), numbers(50_000));
    for line in ["radix sort -", "wildcard * -"] {
        let ((stdin, mut feed), (mut drain, stdout)) = (io::pipe().unwrap(), io::pipe().unwrap());
        set_blocking(&stdin, false);
        set_blocking(&stdout, false);
        let child = scratch.command(line).stdin(stdin).stdout(stdout).spawn().unwrap();
        let mut answer = String::new();
        eventually("it finds nothing to read", || is_asleep(&child));
        std::thread::scope(|scope| {
            scope.spawn(|| feed.write_all(text.as_bytes()).map(|()| drop(feed)));
            std::thread::sleep(Duration::from_millis(300));
            drain.read_to_string(&mut answer).unwrap();
        });
        assert!(ended(child).success() && answer == text, "{line}: {} bytes", answer.len());
    }
}

#[test]
fn a_report_on_a_stdin_that_does_not_block_is_waited_for() {
    let (scratch, (stdin, mut feed)) = (Scratch::new(), io::pipe().unwrap());
    let report = scratch.run("warpsum --n 1K --trials 1 --device cpu --json").ok().to_owned();
    scratch.write("before.json", &report);
    set_blocking(&stdin, false);
    let child = scratch.command("compare before.json -").stdin(stdin).stdout(Stdio::null()).spawn().unwrap();
    eventually("it finds nothing to read", || is_asleep(&child));
    std::thread::sleep(Duration::from_millis(300));
    feed.write_all(report.as_bytes()).unwrap();
    drop(feed);
    assert!(ended(child).success());
}

#[test]
fn a_terminal_gets_a_key_escaped_and_a_pipe_gets_it_whole() {
    let scratch = Scratch::new();
    scratch.write("keys.csv", "key,n\na\x1b[2J\u{9b}b,1\n");
    let on_a_terminal = |line: &str| {
        let terminal = nix::pty::openpty(None, None).unwrap();
        assert!(scratch.command(line).stdout(terminal.slave).status().unwrap().success());
        let mut shown = Vec::new();
        // A terminal ends with an error.
        let _ = File::from(terminal.master).read_to_end(&mut shown);
        String::from_utf8(shown).unwrap()
    };
    for flags in ["", "--format csv", "-o /dev/stdout"] {
        let line = format!("reduce-by-key keys.csv {flags}");
        assert!(scratch.run(&line).ok().contains("a\x1b[2J\u{9b}b"));
        assert!(on_a_terminal(&line).contains(r"a\u{1b}[2J\u{9b}b"), "{line}");
    }
    assert!(on_a_terminal("reduce-by-key keys.csv --json").contains(r"a\u001b[2J\u009bb"));
}

#[test]
fn a_limit_on_the_size_of_files_is_named() {
    let scratch = Scratch::new();
    scratch.write("keys.txt", numbers(5000));
    for line in ["radix sort keys.txt", "radix sort keys.txt -o sorted.txt", "wildcard * keys.txt", "completions bash"]
    {
        let mut command = scratch.command(line);
        command.stdout(File::create(scratch.dir().join("out")).unwrap());
        limit(&mut command, Resource::RLIMIT_FSIZE, 1024).ran().fails(2, "`ulimit -f` allows 1024 bytes");
    }
    // The first bytes of an archive are written by its library, which wraps the error.
    let mut command = scratch.command("radix sort keys.txt -o sorted.npz");
    limit(&mut command, Resource::RLIMIT_FSIZE, 0).ran().fails(2, "`ulimit -f` allows 0 bytes");
    assert_eq!(fs::read_dir(scratch.dir()).unwrap().count(), 2);
    let line = "bcast --np 2 --size 64K";
    works_or_names(&limit(&mut scratch.command(line), Resource::RLIMIT_FSIZE, 1024).ran(), "`ulimit -f`", line);
}

#[test]
#[ignore = "needs UCX"]
fn a_limit_on_the_size_of_files_is_named_for_shared_memory() {
    let scratch = Scratch::new();
    let mut command = scratch.command("ucx hello -t posix");
    limit(&mut command, Resource::RLIMIT_FSIZE, 1024).ran().fails(2, "`ulimit -f` allows 1024 bytes");
}

#[test]
fn the_stacks_of_zeromq_count_against_a_limit_on_memory() {
    let (scratch, line) = (Scratch::new(), "zmq ping --count 1");
    for mebibytes in (8..64).step_by(4) {
        let mut command = scratch.command(line);
        works_or_names(&limit(&mut command, Resource::RLIMIT_DATA, mebibytes << 20).ran(), "`ulimit -d`", line);
    }
}

#[test]
fn threads_leave_the_address_space_to_the_work() {
    let scratch = Scratch::new();
    let under_1_gb = |line: &str| limit(&mut scratch.command(line), Resource::RLIMIT_AS, 1 << 30).ran();
    // Parsing makes every thread allocate, and the zeros take no room on the disk.
    scratch.write("keys.txt", numbers(1 << 20));
    File::create(scratch.dir().join("keys.bin")).unwrap().set_len(64 << 20).unwrap();
    under_1_gb("radix sort keys.txt --device cpu --threads 16 -o /dev/null").ok();
    under_1_gb("radix sort keys.bin --dtype u64 --device cpu --threads 16 -o sorted.bin").ok();
    under_1_gb("radix sort --n 1G --device cpu").fails(2, "`ulimit -v` allows 1073741824 bytes");
    under_1_gb("radix sort keys.txt --threads 4096").fails(2, "`ulimit -v` allows 1073741824 bytes");
}

#[test]
fn a_limit_on_open_files_is_named() {
    let (scratch, line) = (Scratch::new(), "zmq ping --count 1");
    for most in 5..40 {
        works_or_names(&limit(&mut scratch.command(line), Resource::RLIMIT_NOFILE, most).ran(), "`ulimit -n`", line);
    }
}

/// The limit counts all that a user runs, and root is exempt. So each run takes an id that no account has.
#[test]
#[ignore = "needs root"]
fn a_limit_on_processes_is_lived_with_or_named() {
    static RUNS: AtomicU32 = AtomicU32::new(0);
    let scratch = Scratch::new();
    fs::set_permissions(scratch.dir(), Permissions::from_mode(0o777)).unwrap();
    scratch.write("keys.txt", numbers(200_000));
    let program = scratch.dir().join("hpcx");
    // A copy made by this process would be open for writing in whatever another test forks meanwhile.
    assert!(Command::new("cp").arg(binary()).arg(&program).status().unwrap().success());
    let run = |line: &str, most: u64| {
        let user = (1 << 30) + (std::process::id() << 8) + RUNS.fetch_add(1, Ordering::Relaxed);
        let mut command = Command::new(&program);
        command.args(line.split(' ')).current_dir(scratch.dir()).stdin(Stdio::null()).uid(user);
        limit(&mut command, Resource::RLIMIT_NPROC, most).ran()
    };
    for most in 1..=3 {
        assert_eq!(run("warpsum keys.txt --device cpu", most).ok(), "19999900000\n");
        run("warpsum keys.txt --threads 8", most).fails(2, &format!("`ulimit -u` allows {most} "));
    }
    let lines = [
        "warpsum --n 1K --trials 1",
        "radix sort keys.txt -o /dev/null --timeout 60s",
        "reduce-by-key --n 1K --trials 1",
        "hash --n 1K --trials 1",
        "matpow --n 8 --trials 1",
        "wildcard -c *7 keys.txt keys.txt",
        "srcaddr 127.0.0.1",
        "bcast --np 2 --size 8",
        "zmq ping --count 1",
        "zmq heartbeat --bind tcp://127.0.0.1:* --duration 1ms",
        "collective allreduce --np 2 --size 8",
        "devices",
        "bandwidth --device cpu --sizes 1M:1M --trials 1",
        "synctest --device cpu --trials 1",
    ];
    for (line, most) in lines.into_iter().flat_map(|line| (1..=6).map(move |most| (line, most))) {
        works_or_names(&run(line, most), "`ulimit -u`", line);
    }
}
