use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use nix::sys::signal::{Signal, kill};

use super::file::{names, payload};
use super::{ENDLESS, all_end, column, finish, proc_file, ranks_below, start};
use crate::support::{Ran, Run, Scratch, binary, eventually};

pub const OPEN_MPI: &str = "mpirun.openmpi --allow-run-as-root --oversubscribe";
pub const MPICH: &str = "mpirun.mpich -launcher fork -hosts 127.0.0.1 -iface lo";

/// Keeps both libraries on shared memory and the loopback device.
const LOCAL: [(&str, &str); 5] = [
    ("OMPI_MCA_pml", "ob1"),
    ("OMPI_MCA_btl", "self,vader"),
    ("OMPI_MCA_oob_tcp_if_include", "lo"),
    ("UCX_TLS", "self,sm"),
    ("UCX_NET_DEVICES", "lo"),
];

pub fn launch(scratch: &Scratch, launcher: &str, ranks: usize, line: &str) -> Command {
    let mut words = launcher.split(' ');
    let mut command = Command::new(words.next().unwrap());
    command.args(words).args(["-n", &ranks.to_string()]).arg(binary()).args(line.split(' '));
    command.envs(LOCAL).current_dir(scratch.dir()).stdin(Stdio::null());
    // Launchers that start at the same moment race to make one session folder.
    command.env("OMPI_MCA_orte_tmpdir_base", scratch.dir());
    // So do ranks that each believe themselves alone, unless it is there already.
    let host = nix::unistd::gethostname().unwrap().into_string().unwrap();
    let folder = format!("ompi.{}.{}", host.split('.').next().unwrap(), nix::unistd::geteuid());
    if line.contains("--mpi-lib") {
        std::fs::create_dir_all(scratch.dir().join(folder)).unwrap();
    }
    command
}

#[test]
#[ignore = "needs Open MPI and MPICH"]
fn each_launcher_gets_its_own_library() {
    for (launcher, abi) in [(OPEN_MPI, "openmpi"), (MPICH, "mpich")] {
        for ranks in [2, 5] {
            let line = "bcast --sizes 0:64K --iterations 5 --warmup 1 --root 1 --json";
            let report = launch(&Scratch::new(), launcher, ranks, line).ran().json();
            let result = &report["result"];
            assert_eq!((&result["ranks"], &result["backend"]), (&ranks.into(), &"mpi".into()));
            assert_eq!(result["library"]["abi"], abi);
            assert_eq!(column(&report["measurements"], "verified"), [true; 18]);
        }
    }
}

#[test]
#[ignore = "needs Open MPI and MPICH"]
fn a_file_is_sent_and_a_refusal_is_printed_once() {
    for launcher in [OPEN_MPI, MPICH] {
        let scratch = Scratch::new();
        scratch.write("src", payload());
        let send = || launch(&scratch, launcher, 3, "bcast --file src --to copy{rank}").ran();
        send().ok();
        assert!((0..3).all(|rank| scratch.read(&format!("copy{rank}")) == payload()));
        let again = send();
        again.fails(2, "copy0 already exists");
        assert_eq!(again.stderr.matches("error:").count(), 1);
    }
}

#[test]
#[ignore = "needs Open MPI and MPICH"]
fn the_wrong_library_is_an_error_with_both_counts() {
    for (launcher, library) in [(OPEN_MPI, "libmpich.so.12"), (MPICH, "libmpi.so.40")] {
        let ran = launch(&Scratch::new(), launcher, 2, &format!("bcast --size 8 --mpi-lib {library}")).ran();
        ran.fails(2, "the launcher started 2 ranks");
        assert!(ran.stderr.contains("but MPI sees 1: ") && ran.stderr.contains(library), "{ran:?}");
    }
}

#[test]
#[ignore = "needs Open MPI and MPICH"]
fn a_killed_or_stopped_rank_ends_the_job() {
    for launcher in [OPEN_MPI, MPICH] {
        for (signal, limit) in [(Signal::SIGKILL, "10m"), (Signal::SIGSTOP, "5s")] {
            let scratch = Scratch::new();
            let job = start(&mut launch(&scratch, launcher, 2, &format!("{ENDLESS} --timeout {limit}")));
            let ranks = ranks_below(&job, 2);
            eventually("MPI is loaded", || proc_file(ranks[1], "maps").contains("libmpi"));
            kill(ranks[1], signal).unwrap();
            let ran = finish(job);
            assert_ne!(ran.code, Some(0));
            assert_eq!(ran.stderr.contains("timed out after"), signal == Signal::SIGSTOP, "{ran:?}");
            all_end(&ranks);
        }
    }
}

/// The library of `launcher`, behind faulty_mpi.c.
fn built_with_faults(launcher: &str) -> PathBuf {
    static BUILT: std::sync::Once = std::sync::Once::new();
    let built = |real| Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("faulty-{real}"));
    let [of_open_mpi, of_mpich] = ["libmpi.so.40", "libmpich.so.12"];
    BUILT.call_once(|| {
        for real in [of_open_mpi, of_mpich] {
            let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/bcast/faulty_mpi.c");
            Command::new("cc")
                .args(["-shared", "-fPIC", source, &format!("-l:{real}"), "-o"])
                .arg(built(real))
                .ran()
                .ok();
        }
    });
    built(if launcher == OPEN_MPI { of_open_mpi } else { of_mpich })
}

pub fn faulty(scratch: &Scratch, launcher: &str, fault: &str, ranks: usize, line: &str) -> Command {
    let mut command = launch(scratch, launcher, ranks, line);
    command.arg("--mpi-lib").arg(built_with_faults(launcher)).env("FAULT", fault);
    command
}

/// Runs `line` over an MPICH whose last rank has `fault`.
pub fn with_fault(scratch: &Scratch, fault: &str, ranks: usize, line: &str) -> Ran {
    faulty(scratch, MPICH, fault, ranks, line).ran()
}

#[test]
#[ignore = "needs Open MPI, MPICH and a C compiler"]
fn a_library_that_hangs_as_it_ends_costs_only_a_warning() {
    for (launcher, line) in [
        (OPEN_MPI, "bcast --size 8 --iterations 2 --json"),
        (MPICH, "synctest --device cpu --trials 2 --json"),
        (MPICH, "collective allreduce --size 8 --iterations 2 --json"),
    ] {
        let ran = faulty(&Scratch::new(), launcher, "hang-at-end", 2, line).ran();
        assert_eq!(ran.json()["measurements"][0]["verified"], true);
        assert!(ran.stderr.contains("warning: MPI_Finalize of "), "{ran:?}");
    }
}

#[test]
#[ignore = "needs Open MPI and MPICH"]
fn the_libraries_of_other_vendors_are_known_by_name() {
    for (launcher, variable, name) in [
        (MPICH, "LD_LIBRARY_PATH", "libmpi.so.0"),
        (MPICH, "CRAY_LD_LIBRARY_PATH", "libmpi_gnu_91.so.12"),
        (OPEN_MPI, "LD_LIBRARY_PATH", "libmpi_ibm.so.3"),
    ] {
        let (scratch, line) = (Scratch::new(), "bcast --size 8 --iterations 1 --warmup 0 --json");
        let path = scratch.dir().join(name);
        std::os::unix::fs::symlink(built_with_faults(launcher), &path).unwrap();
        // Only this file has the fault.
        launch(&scratch, launcher, 2, line)
            .env(variable, scratch.dir())
            .env("FAULT", "corrupt")
            .ran()
            .fails(1, "wrong");
    }
}

#[test]
#[ignore = "needs MPICH"]
fn a_launcher_that_gives_no_size_still_makes_one_job() {
    let (scratch, launcher) = (Scratch::new(), format!("{MPICH} -pmi-port"));
    scratch.write("src", "data");
    let report = launch(&scratch, &launcher, 3, "bcast --file src --to copy{rank} --json").ran().json();
    assert_eq!((&report["result"]["backend"], scratch.read("copy2")), (&"mpi".into(), b"data".into()));
}

#[test]
#[ignore = "needs MPICH and a C compiler"]
fn a_wrong_byte_on_one_rank_is_a_no() {
    let scratch = Scratch::new();
    let ran = with_fault(&scratch, "corrupt", 3, "bcast --size 5000");
    ran.fails(1, "a wrong byte at offset 4999 (rank 2 on ");
    assert_eq!(ran.stdout, "");

    scratch.write("src", "data");
    with_fault(&scratch, "corrupt", 3, "bcast --file src --to copy{rank}").fails(1, "the copy for copy2 is wrong");
    assert_eq!(names(&scratch), ["src"]);
}

#[test]
#[ignore = "needs MPICH and a C compiler"]
fn a_failed_call_is_named() {
    let ran = with_fault(&Scratch::new(), "fail", 2, "bcast --size 8");
    assert!(ran.code != Some(0) && ran.stderr.contains("cast failed on rank 1"), "{ran:?}");
}

#[test]
#[ignore = "needs MPICH and a C compiler"]
fn a_slow_rank_is_named_and_sets_the_time() {
    let ran = with_fault(&Scratch::new(), "slow", 3, "bcast --size 8 --iterations 5 --warmup 0 --json");
    let report = ran.json();
    assert_eq!(column(&report["result"]["slow_ranks"], "rank"), [2]);
    assert!(ran.stderr.contains(&format!("rank 2 on {} is persistently slow", report["host"].as_str().unwrap())));
    assert!(report["measurements"][0]["min_us"].as_f64().unwrap() >= 300_000.0);
}

/// Four ranks in a network of their own, as two hosts: each has its name, and its own folder mounted on `local`.
fn on_two_hosts(scratch: &Scratch, line: &str) -> Ran {
    let host = "h=node$((PMI_RANK % 2)); echo $h >/proc/sys/kernel/hostname && mount --bind $h local && exec \"$@\"";
    let job = format!("ip link set lo up && exec {MPICH} -n 4 unshare --uts --mount sh -c '{host}' sh \"$@\"");
    let mut command = Command::new("unshare");
    command.args(["--net", "sh", "-c", &job, "sh"]).arg(binary()).args(line.split(' '));
    command.envs(LOCAL).current_dir(scratch.dir()).stdin(Stdio::null()).ran()
}

#[test]
#[ignore = "needs MPICH and root"]
fn one_rank_of_each_host_writes_to_a_local_or_a_shared_folder() {
    let scratch = Scratch::new();
    scratch.write("src", "data");
    for folder in ["node0", "node1", "local"] {
        std::fs::create_dir(scratch.dir().join(folder)).unwrap();
    }
    for to in ["local/copy", "shared"] {
        let report = on_two_hosts(&scratch, &format!("bcast --file src --to {to} --json")).json();
        assert_eq!(column(&report["result"]["copies"], "host"), ["node0", "node1"]);
    }
    assert!(["node0/copy", "node1/copy", "shared"].iter().all(|name| scratch.read(name) == b"data"));
    assert_eq!(names(&scratch), ["local", "node0", "node1", "shared", "src"]);
}
