//! NCCL's ranks, on the stand-in driver and a fake NCCL.

use std::ffi::OsString;
use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;

use nix::sys::signal::Signal;

use super::{BRIEF, ENDLESS, OPERATIONS, assert_sweep, only_error};
use crate::bcast::mpi::{MPICH, OPEN_MPI, launch};
use crate::standin;
use crate::support::{Background, Ran, Run, Scratch, eventually};

/// A folder with the fake `libnccl.so.2`, which is built once.
fn library_folder() -> PathBuf {
    static BUILT: std::sync::Once = std::sync::Once::new();
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("fake-nccl");
    BUILT.call_once(|| {
        std::fs::create_dir_all(&folder).unwrap();
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/collective/fake_nccl.cpp");
        let mut compile = Command::new("c++");
        compile.args(["-std=c++17", "-shared", "-fPIC", source, "-o"]).arg(folder.join("libnccl.so.2")).ran().ok();
    });
    folder
}

/// The variables of a node with three small GPUs and NCCL.
pub fn node() -> [(&'static str, OsString); 4] {
    let folders = std::env::join_paths([standin::libraries(standin::NODE_KERNELS), library_folder()]).unwrap();
    let sizes = [("STANDIN_GPUS", "3"), ("STANDIN_MEMORY_MIB", "16"), ("CUDA_VISIBLE_DEVICES", "0,1,2")];
    let [gpus, memory, visible] = sizes.map(|(name, value)| (name, value.into()));
    [("LD_LIBRARY_PATH", folders), gpus, memory, visible]
}

fn with_fault(scratch: &Scratch, fault: &str, line: &str) -> Ran {
    scratch.command(line).envs(node()).env("FAULT", fault).env("FAULT_RANK", "1").ran()
}

fn free_address() -> String {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string()
}

fn by_hand(scratch: &Scratch, address: &str, rank: usize, line: &str) -> Background {
    Background::start(scratch.command(&format!("{line} --rendezvous {address} --rank {rank} --ranks 3")).envs(node()))
}

fn await_nccl(rank: &Background) {
    let maps = || std::fs::read_to_string(format!("/proc/{}/maps", rank.id())).unwrap();
    eventually("NCCL has started", || {
        maps().lines().any(|line| line.contains("/nccl-") && line.ends_with("(deleted)"))
    });
}

#[test]
#[ignore = "needs python3 and a C++ compiler"]
fn without_a_launcher_it_takes_every_gpu() {
    let scratch = Scratch::new();
    for (operation, dtype) in OPERATIONS.into_iter().zip(["bf16", "f32", "i32", "bf16", "i32", "f32"]) {
        let ran =
            with_fault(&scratch, "", &format!("collective {} --dtype {dtype} --root 1 {BRIEF} --json", operation.0));
        assert_sweep(&ran.json(), operation, "nccl");
        assert_eq!(ran.json()["result"]["library"]["version"], "NCCL 2.28.9");
        assert!(ran.stderr.contains("rank 0 logs to stdout"), "{ran:?}");
    }
    let backend = |flags| with_fault(&scratch, "", &format!("collective allreduce {BRIEF} {flags} --json")).json();
    assert_eq!(backend("--np 4")["result"]["backend"], "builtin");
    assert_eq!(backend("--np 4 --over nccl")["result"]["oversubscribed"], true);
    assert_eq!(backend("--device gpu:2")["result"]["ranks"], 1);
}

#[test]
#[ignore = "needs python3 and a C++ compiler"]
fn the_nccl_of_pytorch_is_found() {
    let scratch = Scratch::new();
    let library = std::fs::read(library_folder().join("libnccl.so.2")).unwrap();
    let path = scratch.write("lib/python3.12/site-packages/nvidia/nccl/lib/libnccl.so.2", library);
    for (variable, folder) in [("VIRTUAL_ENV", scratch.dir()), ("PYTHONPATH", path.ancestors().nth(4).unwrap())] {
        let mut command = standin::command("", "collective allreduce --size 8 --iterations 1 --json");
        let report = command.current_dir(scratch.dir()).env(variable, folder).ran().json();
        assert_eq!(report["result"]["library"]["path"], path.to_str().unwrap());
    }
}

#[test]
#[ignore = "needs python3 and a C++ compiler"]
fn each_fault_is_named_once_with_its_rank() {
    for (fault, status, words) in [
        ("corrupt", 1, "at byte offset 4092 (element 1023): "),
        ("fail", 2, "ncclAllReduce failed: system error"),
        ("fail-to-start", 2, "ncclCommInitRank failed"),
        ("lose-peer", 2, "transfer failed: remote error"),
        ("hang", 2, "did not arrive (alive, but stuck)"),
    ] {
        let scratch = Scratch::new();
        let ran = with_fault(&scratch, fault, &format!("{ENDLESS} --stall 5s"));
        assert_eq!(ran.exits(status), "");
        let error = only_error(&ran.stderr);
        assert!(error.contains(words) && error.contains("rank 1 on "), "{ran:?}");
        assert!(fault != "hang" || (0..3).all(|rank| scratch.dir().join(format!("aborted-{rank}")).exists()));
    }
    with_fault(&Scratch::new(), "hang-at-end", &format!("collective allreduce {BRIEF}")).ok();
    let ran = with_fault(&Scratch::new(), "hang", &format!("{ENDLESS} --timeout 8s"));
    ran.fails(124, "rank 1 on ");
}

#[test]
#[ignore = "needs python3 and a C++ compiler"]
fn ranks_meet_by_hand_in_spite_of_strangers() {
    let (scratch, address, line) = (Scratch::new(), free_address(), format!("collective alltoall {BRIEF} --json"));
    let mut first = by_hand(&scratch, &address, 0, &line);
    eventually("rank 0 listens", || TcpStream::connect(&address).is_ok());
    let mut strangers: Vec<_> = (0..20).map(|_| TcpStream::connect(&address).unwrap()).collect();
    strangers[0].write_all(b"GET / HTTP/1.1\r\n\r\n").unwrap();
    scratch.run(&format!("{line} --rendezvous {address} --rank 1 --ranks 2")).fails(2, "has 3 ranks, not 2");

    let mut others = [1, 2].map(|rank| by_hand(&scratch, &address, rank, &line));
    assert!(
        others.iter_mut().all(|rank| rank.wait() == Some(0) && rank.stdout().is_empty()) && first.wait() == Some(0)
    );
    assert_sweep(&first.lines()[0], OPERATIONS[3], "nccl");
}

#[test]
#[ignore = "needs python3 and a C++ compiler"]
fn ranks_with_different_options_are_refused() {
    let (scratch, address) = (Scratch::new(), free_address());
    let mut ranks = [(0, 8), (1, 8), (2, 16)]
        .map(|(rank, size)| by_hand(&scratch, &address, rank, &format!("collective allreduce --size {size}")));
    assert!(ranks.iter_mut().all(|rank| rank.wait() == Some(2)));
    assert!(only_error(&ranks.each_ref().map(Background::stderr).concat()).contains("of rank 0 (rank 2 on "));
}

#[test]
#[ignore = "needs python3 and a C++ compiler"]
fn a_first_rank_that_is_absent_frozen_or_killed_is_named_once() {
    for (signal, words) in [(None, "never joined"), (Some(Signal::SIGSTOP), "frozen"), (Some(Signal::SIGKILL), "ended")]
    {
        let (scratch, address, line) = (Scratch::new(), free_address(), format!("{ENDLESS} --stall 6s"));
        let mut others = [1, 2].map(|rank| by_hand(&scratch, &address, rank, &line));
        let _first = signal.map(|signal| {
            let first = by_hand(&scratch, &address, 0, &line);
            await_nccl(&first);
            first.signal(signal);
            first
        });
        assert!(others.iter_mut().all(|rank| rank.wait() == Some(2)));
        let said = others.each_ref().map(Background::stderr).concat();
        assert!(only_error(&said).contains(": rank 0 ") && said.contains(words), "{said}");
    }
}

#[test]
#[ignore = "needs python3 and a C++ compiler"]
fn ranks_meet_by_the_variables_of_torchrun_while_its_agent_has_the_port() {
    let (scratch, agent) = (Scratch::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let port = agent.local_addr().unwrap().port().to_string();
    let mut ranks = ["0", "1", "2"].map(|rank| {
        let variables = [("RANK", rank), ("WORLD_SIZE", "3"), ("MASTER_ADDR", "127.0.0.1"), ("MASTER_PORT", &port)];
        Background::start(scratch.command(&format!("collective allreduce {BRIEF} --json")).envs(node()).envs(variables))
    });
    assert!(ranks.iter_mut().all(|rank| rank.wait() == Some(0)));
    assert_sweep(&ranks[0].lines()[0], OPERATIONS[0], "nccl");
}

#[test]
#[ignore = "needs Open MPI, MPICH, python3 and a C++ compiler"]
fn under_mpirun_it_needs_no_mpi() {
    for launcher in [OPEN_MPI, MPICH, &format!("{MPICH} -pmi-port")] {
        let (scratch, line) = (Scratch::new(), format!("collective allreduce {BRIEF} --json"));
        for flags in ["", " --over nccl --mpi-lib /no/such/libmpi.so"] {
            let report = launch(&scratch, launcher, 3, &(line.clone() + flags)).envs(node()).ran().json();
            assert_sweep(&report, OPERATIONS[0], "nccl");
        }
        let crowded = launch(&scratch, launcher, 4, &line).envs(node()).ran();
        assert_eq!(crowded.json()["result"]["backend"], "mpi");
        assert!(crowded.stderr.contains("ranks 0 and 3 on "), "{crowded:?}");
    }
}
