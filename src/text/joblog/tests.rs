//! Logs in the wording of NCCL, PyTorch, Slurm, MPI and the kernel, cut down to what each case needs.

mod faults;
mod hosts;
mod launchers;
mod waits;
mod wording;

use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::faults::{Fault, SIGNS};
use super::*;
use crate::text::log::Sieve;

const PROGRESS: &str = "step 10 loss 2.5 error rate 0.4\nstep 11 loss 2.4 error rate 0.3\n";

fn explain_files(files: &[(&str, &str)]) -> Explanation {
    let mut logs = Logs::default();
    for (name, text) in files {
        logs.read(Path::new(name), Box::new(text.as_bytes())).unwrap();
    }
    logs.explain()
}

/// The kind, rank and host, and whether to drain: `gpu-ecc 2 n1 drain`. A guess ends in `?`.
fn summary(files: &[(&str, &str)]) -> String {
    let Explanation { kind, rank, host, drain, certain, .. } = explain_files(files);
    let Some(kind) = kind else { return "none".into() };
    let (rank, host) = (rank.map_or("-".into(), |rank| rank.to_string()), host.unwrap_or("-".into()));
    format!(
        "{kind} {rank} {host}{}{}",
        if drain { " drain" } else { "" },
        if certain == Some(true) { "" } else { " ?" }
    )
}

#[track_caller]
fn assert_is(log: &str, expected: &str) {
    assert_eq!(summary(&[("job.out", log)]), expected, "\n{log}");
}

/// Ranks 0 and 1 run on n1, 2 and 3 on n2, and 4 and 5 on n3.
fn nccl(rank: u32, text: &str) -> String {
    format!("n{}:{}:9 [{}] {text}\n", rank / 2 + 1, 100 + rank, rank % 2)
}

fn start() -> String {
    let lines = |rank: u32| {
        let bus = ["19000", "3b000"][rank as usize % 2];
        nccl(rank, &format!("NCCL INFO Bootstrap : Using eth0:10.0.0.{}<0>", rank / 2 + 1))
            + &nccl(rank, &format!("NCCL INFO comm 0x1 rank {rank} nranks 6 cudaDev 0 busId {bus} - Init COMPLETE"))
            + &nccl(
                rank,
                &format!("NCCL INFO comm 0x2 rank {} nranks 2 cudaDev 0 busId {bus} - Init COMPLETE", rank % 2),
            )
    };
    (0..6).map(lines).collect::<String>() + "2025-03-14 02:10:10 step 1 loss 2.9\n"
}

fn traceback(prefix: &str, exception: &str) -> String {
    let lines = [
        "Traceback (most recent call last):",
        "  File \"t.py\", line 3, in <module>",
        "    raise X('CUDA out of memory')",
        exception,
    ];
    lines.map(|line| format!("{prefix}{line}\n")).concat()
}

fn raises(rank: u32, exception: &str) -> String {
    traceback(&format!("[rank{rank}]: "), exception)
}

fn loses_peer(rank: u32) -> String {
    raises(rank, "RuntimeError: [gloo/transport/tcp/pair.cc:534] Connection closed by peer [10.0.0.2]:4242")
}

/// What torchrun says of a worker that has ended.
fn torchrun(rank: u32, status: i32) -> String {
    let (host, local, pid) = (rank / 2 + 1, rank % 2, 100 + rank);
    format!(
        "E0314 02:20:47.312000 7 api.py:869] failed (exitcode: {status}) local_rank: {local} (pid: {pid}) of binary: python\n\
         {}Root Cause (first observed failure):\n  host      : n{host}\n  rank      : {rank} (local_rank: {local})\n  \
         exitcode  : {status} (pid: {pid})\n",
        traceback("", "torch.distributed.elastic.multiprocessing.errors.ChildFailedError: ")
    )
}

fn prefixed(prefix: &str, text: &str) -> String {
    text.lines().map(|line| format!("{prefix}{line}\n")).collect()
}

#[test]
fn the_table_is_sound() {
    SIGNS.compile();
    let mut names: Vec<_> = Fault::all().map(|fault| fault.name).collect();
    names.sort_unstable();
    assert!(names.windows(2).all(|pair| pair[0] != pair[1]), "{names:?}");
    // Shorter words are no triggers.
    assert_eq!(SIGNS.words().filter(|words| words.len() < Sieve::SHORTEST_WORD).collect::<Vec<_>>(), ["Killed"]);
    let manual = include_str!("../../../man/joblog.md");
    let is_verdict = |fault: &&Fault| !fault.fix.is_empty();
    Fault::all()
        .filter(is_verdict)
        .for_each(|fault| assert!(manual.contains(&format!("`{}`", fault.name)), "{fault:?}"));
}

#[test]
fn the_culprit_is_found_among_victims_that_speak_first() {
    let victims = [0, 1, 4, 5].map(|rank| loses_peer(rank) + &torchrun(rank, 1)).concat();
    for (death, expected) in [
        (raises(3, "KeyError: 'label'") + &torchrun(3, 1), "exception 3 n2"),
        (raises(3, "data.BadShard: 17") + &torchrun(3, 1), "exception 3 n2"),
        (traceback("", "KeyError: 'label'") + &torchrun(3, 1), "exception 3 n2"),
        (torchrun(3, -9), "killed 3 n2"),
        (torchrun(3, -11), "signal 3 n2"),
        (torchrun(3, -6), "signal 3 n2"),
        (torchrun(3, 3), "exit-status 3 n2 ?"),
    ] {
        assert_is(&(victims.clone() + &death), expected);
        assert_eq!(explain_files(&[("log", &(victims.clone() + &death))]).victims, 4);
    }
}

#[test]
fn every_launchers_prefix_is_understood() {
    let (error, srun) = (traceback("", "KeyError: 'label'"), "srun: error: n2: task 3: Exited with exit code 1\n");
    for (log, expected) in [
        (prefixed(" 3: ", &error) + srun, "exception 3 n2"),
        (prefixed("[1,3]<stderr>:", &error), "exception 3 -"),
        (prefixed("[prterun-n0-7@1,3]<stderr>: ", &error), "exception 3 -"),
        (prefixed("[3] ", &error), "exception 3 -"),
        (prefixed("n2: [rank3]: ", &error), "exception 3 n2"),
        (prefixed("gpu-b: ", &error), "exception - gpu-b"),
        (prefixed("[pod/w-1/main] 2025-03-14T02:10:10.1Z [rank3]: ", &error), "exception 3 w-1"),
        (
            prefixed("1: [default1]:[rank3]: ", &error) + "srun: error: n2: task 1: Exited with exit code 1\n",
            "exception 3 n2",
        ),
        (start() + &prefixed("(Worker pid=103, ip=10.0.0.2) ERROR 03-14 02:11:00 [w.py:6] ", &error), "exception 3 n2"),
        (
            format!(" 4%|#| 4/99 [00:01, 4it/s]\r 5%|#| 5/99 [00:01, 4it/s]{}", raises(3, "KeyError: 1")),
            "exception 3 -",
        ),
        (prefixed("\x1b[31m[rank3]:\x1b[0m ", &error).replace('\n', "\r\n"), "exception 3 -"),
    ] {
        assert_is(&log, expected);
    }
}

#[test]
fn a_file_may_be_one_ranks() {
    let (error, loss) = (traceback("", "KeyError: 1"), traceback("", "RuntimeError: Connection closed by peer"));
    for (victim, culprit) in
        [("rank0.log", "rank3.log"), ("1/rank.0/stderr", "1/rank.3/stderr"), ("rank_00", "job-rank_03.err")]
    {
        assert_eq!(summary(&[("all", &start()), (victim, &loss), (culprit, &error)]), "exception 3 n2");
    }
    let files = [("agent", &*(start() + &torchrun(3, 1))), ("n2/attempt_0/1/stderr.log", &*error)];
    assert_eq!(summary(&files), "exception 3 n2");
}

#[test]
fn what_a_job_survives_is_no_failure() {
    for harmless in [
        traceback("", "torch.OutOfMemoryError: CUDA out of memory.") + PROGRESS,
        traceback("", "ConnectionError: upload") + &"working\n".repeat(2000),
        "Exception ignored in: <function f>\n".to_owned() + &traceback("", "OSError: [Errno 116] Stale file handle"),
        "x.py:1: UserWarning: Can't initialize NVML: Driver/library version mismatch\n".into(),
        traceback("", "OSError: [Errno 16] Device or resource busy: '.nfs01'").replace("<module>", "_run_finalizers"),
        "job.sh: line 2: /etc/site.sh: No such file or directory\nall good\n".into(),
        "curl: /c/libcurl.so.4: no version information available (required by curl)\n".into(),
        "fatal: not a git repository\n".into(),
        "Fortran runtime error: End of file\n".to_owned() + PROGRESS,
        "WARNING: CUDA out of memory, halving the batch\n".into(),
        "+ grep 'CUDA out of memory' old.log\n".into(),
        "job.sh: line 2: module: command not found\nall good\n".into(),
        "test error: 0.12\nERROR rate is low\n0 failed\n".into(),
        nccl(1, "NCCL INFO Call to ibv_reg_mr failed"),
        nccl(1, "misc/socket.cc:50 NCCL WARN socketProgress: Connection closed by remote peer n2<5>"),
        raises(3, "KeyError: 1") + torchrun(3, 1).lines().next().unwrap() + "\n" + PROGRESS,
    ] {
        assert_is(&(start() + &harmless), "none");
        // Nor does it explain a later one.
        let later = start() + &harmless + &PROGRESS.repeat(60) + &torchrun(4, -11);
        assert_is(&later, "signal 4 n3");
    }
}

#[test]
fn progress_of_another_rank_does_not_undo_a_death() {
    assert_is(&(raises(3, "KeyError: 1") + &torchrun(3, 1) + PROGRESS + &loses_peer(0)), "exception 3 n2");
}

#[test]
fn the_scheduler_is_the_cause_only_if_it_came_first() {
    let slurm =
        |why: &str| format!("slurmstepd: error: *** STEP 7.0 ON n1 CANCELLED AT 2025-03-14T03:00:00{why} ***\n");
    let aftermath = raises(2, "RuntimeError: stopped") + &loses_peer(4) + "srun: error: n2: task 3: Killed\n";
    for (why, expected) in [
        (" DUE TO TIME LIMIT", "time-limit - -"),
        (" DUE TO PREEMPTION", "preempted - -"),
        (" DUE TO JOB REQUEUE", "requeued - -"),
        (" DUE TO NODE FAILURE, SEE SLURMCTLD LOG FOR DETAILS", "node-failure - -"),
        ("", "cancelled - -"),
    ] {
        assert_is(&(start() + &slurm(why) + &aftermath), expected);
    }
    assert_is(&(start() + &raises(3, "KeyError: 1") + &slurm(" DUE TO TIME LIMIT")), "exception 3 n2");
    let lost = slurm(" DUE TO NODE FAILURE") + "srun: error: Node failure on n3\n";
    assert_is(&(start() + &loses_peer(0) + &lost), "node-failure - n3 drain");
}

#[test]
fn what_is_not_explained_blames_no_host() {
    let log = start() + "FATAL: flux is negative\nsrun: error: n1: tasks 0-1: Exited with exit code 1\n";
    assert_is(&log, "unexplained - - ?");
    assert_eq!(explain_files(&[("log", &log)]).evidence[0].text, "FATAL: flux is negative");
    assert_is(&(start() + &loses_peer(0) + &torchrun(0, 1)), "unexplained - - ?");
    assert_is("srun: error: n1: task 0: Exited with exit code 1\n", "unexplained - - ?");
}

#[test]
fn a_program_that_dies_with_no_launcher_has_failed() {
    for (end, expected) in [
        ("  File \"t.py\", line 3\n    x = (\n        ^\nSyntaxError: '(' was never closed", "exception - -"),
        ("/usr/bin/python3: No module named torch.distributed.run", "missing-program - -"),
        ("/var/spool/job1/slurm_script: line 9: ./a.out: Permission denied", "script-error - -"),
        ("/var/spool/job1/slurm_script: line 9: ./a.out: No such file or directory", "script-error - -"),
        ("./a.out: /lib64/libc.so.6: version `GLIBC_2.34' not found (required by ./a.out)", "wrong-library - -"),
        ("./a.out: symbol lookup error: ./a.out: undefined symbol: ncclCommSplit", "wrong-library - -"),
        ("Fortran runtime error: End of file\n\nError termination. Backtrace:", "unexplained - - ?"),
        ("ERROR: Lost atoms (src/thermo.cpp:488)\nLast command: run 1000", "unexplained - - ?"),
        ("Fatal error:\nToo many LINCS warnings", "unexplained - - ?"),
        ("train.py: error: unrecognized arguments: --foo", "unexplained - - ?"),
        ("thread 'main' panicked at src/main.rs:2:5:\nboom", "unexplained - - ?"),
    ] {
        assert_is(&format!("{PROGRESS}{end}\n"), expected);
    }
    let garbled =
        "[n1:227] [[13312,0],0] ORTE_ERROR_LOG: Data unpack would read past end of buffer in file show_help.c\n";
    assert_is(garbled, "unexplained - - ?");
    assert_is(&format!("{garbled}all good\n"), "none");
    let aborted = "Fatal error: bad mesh\nMPI_ABORT was invoked on rank 3 in communicator MPI_COMM_WORLD\n";
    assert_is(aborted, "mpi-abort 3 -");
    assert_eq!(explain_files(&[("log", aborted)]).evidence[0].line, 1);
}

#[test]
fn a_fault_of_several_ranks_names_none() {
    let both = |a, b| start() + &raises(a, "ValueError: a") + &raises(b, "ValueError: b");
    assert_is(&both(2, 3), "exception - n2");
    assert_is(&both(1, 3), "exception - -");
    assert_is(&(traceback("", "KeyError: 1").repeat(2) + &torchrun(3, 1)), "exception - n2");
}

#[test]
fn memory_follows_the_ranks() {
    let log = (raises(3, "KeyError: 1") + "ERROR: again\n" + PROGRESS).repeat(500);
    let mut logs = Logs::default();
    logs.read(Path::new("log"), Box::new(log.as_bytes())).unwrap();
    assert_eq!((logs.findings.len(), logs.complaints.len()), (1, 64));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn no_damage_makes_it_panic(edits in prop::collection::vec((any::<prop::sample::Index>(), "[é\\[\\]: \n0-9]{0,12}"), 0..60)) {
        let kernel = "Mar 14 02:11:00 n2 kernel: NVRM: Xid (PCI:0000:3b:00): 79, pid=103\nsrun: error: n2: tasks 1-3: Killed\n";
        let mut log: Vec<char> = (start() + &raises(3, "KeyError: 1") + &torchrun(3, 1) + kernel).chars().collect();
        for (at, text) in edits {
            let at = at.index(log.len());
            log.splice(at..=at, text.chars());
        }
        let explanation = explain_files(&[("log", &String::from_iter(log))]);
        prop_assert_eq!(explanation.outcome == Outcome::Failed, !explanation.evidence.is_empty());
    }
}
