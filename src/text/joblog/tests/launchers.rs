//! What MPI's launchers, JAX and the others say of a death, and of its victims.

use super::*;

fn srun(host: &str, task: u32, end: &str) -> String {
    format!("srun: error: {host}: task {task}: {end}\n")
}

#[test]
fn open_mpis_sentence_may_be_broken_anywhere() {
    for (sentence, expected) in [
        ("prterun noticed that process rank|3 with PID 7|on node|n2 exited on|signal 7 (Bus error).", "signal 3 n2"),
        ("prterun has exited due to process rank 3 with PID 0|on node n2|calling|\"abort\". This", "mpi-abort 3 n2"),
        ("mpirun has exited due to process rank 3 with PID 7 on|node n2 exiting|improperly.", "exit-status 3 n2 ?"),
    ] {
        for (at, _) in sentence.match_indices('|') {
            assert_is(&format!("{}\n{}\n", &sentence[..at], &sentence[at + 1..]).replace('|', " "), expected);
        }
    }
}

#[test]
fn each_launchers_own_words_name_the_culprit() {
    let cray = |text| format!("MPICH ERROR [Rank 3] [job id 4.0] [Mon May 15 14:32:54 2023] [n2] - Abort(1): {text}\n");
    let recorded = "  traceback : Traceback (most recent call last):\n    File \"t.py\", line 3, in f\n  KeyError: 1\n";
    for (log, expected) in [
        (cray("application called MPI_Abort(MPI_COMM_WORLD, 1)"), "mpi-abort 3 n2"),
        (cray("Fatal error in PMPI_Send: Invalid rank, error stack:"), "mpi-error 3 n2"),
        ("Fatal error in internal_Init_thread: Other MPI error, error stack:".into(), "mpi-error - -"),
        (prefixed("n2.hsn.site 3: ", &traceback("", "KeyError: 1")), "exception 3 n2"),
        ("n2.hsn.site: rank 3 died from signal 11".into(), "signal 3 n2"),
        ("[rank: 3] Child process with PID 7 terminated with code -11. Forcefully\nKilled".into(), "signal 3 -"),
        ("n2: [2025-03-14 02:11:00,1] [ERROR] [launch.py:3] ['t'] exits with return code = -9".into(), "killed - n2"),
        (
            "n2: Test CUDA failure a.cu:8 'system not yet initialized'\n .. n2 pid 7: Test failure a.cu:9".into(),
            "fabric-manager - n2 drain",
        ),
        ("srun: error: Task launch for StepId=7.0 failed on node n2: Communication failure".into(), "not-started - n2"),
        (
            "ORTE was unable to reliably start one or more daemons.\nThis usually is caused by:".into(),
            "not-started - -",
        ),
        ("[proxy:0:1@n2] HYDU_create_process (a.c:73): execvp error on file ./a".into(), "missing-program - n2"),
        (torchrun(3, 1) + recorded, "exception 3 n2"),
        (prefixed("2025-03-14T02:10:10.1Z stderr F ", &raises(3, "KeyError: 1")), "exception 3 -"),
        (prefixed("worker-1  | ", &raises(3, "KeyError: 1")), "exception 3 -"),
        (prefixed("2025-03-14 02:10:10 ", &(start() + &raises(3, "KeyError: 1"))), "exception 3 n2"),
    ] {
        assert_is(&log, expected);
    }
}

#[test]
fn a_rank_that_lost_its_peer_is_not_the_culprit() {
    for victim in [
        "0: Fatal error in PMPI_Recv: Other MPI error, error stack:\n".to_owned(),
        "[n1:41000] *** An error occurred in MPI_Allreduce\n[n1:41000] *** reported by process [6,0]\n".into(),
        traceback("0: ", "horovod.common.exceptions.HorovodInternalError: Horovod has been shut down."),
        traceback("0: ", "jaxlib.xla_extension.XlaRuntimeError: NCCL operation ncclGroupEnd() failed: internal error"),
    ] {
        let ends = srun("n2", 3, "Segmentation fault") + &srun("n1", 0, "Exited with exit code 1");
        assert_is(&(victim + &ends), "signal 3 n2");
    }
    let swept = srun("n2", 3, "Exited with exit code 2") + "srun: Terminating StepId=7.0\n" + &srun("n1", 0, "Killed");
    assert_is(&swept, "exit-status 3 n2 ?");
    let peer_memory = raises(2, "RuntimeError: CUDA error: Invalid access of peer GPU memory");
    assert_is(&(start() + &raises(3, "KeyError: 1") + &peer_memory), "exception 3 n2");
}

#[test]
fn jax_names_the_process_that_it_misses() {
    let error = "F0314 02:11:00.1 7 client.h:77] Terminating process. The following tasks are unhealthy (stopped sending \
                 heartbeats):\n/job:jax_worker/replica:0/task:3\nFatal Python error: Aborted\n";
    assert_is(&(start() + &prefixed("0: ", error) + &srun("n1", 0, "Aborted")), "hang 3 n2");
}

#[test]
fn a_lost_daemon_is_a_lost_host_unless_it_was_killed() {
    let lost = "ORTE has lost communication with a remote daemon.\n  Remote daemon: [[4,0],1] on node n2\n";
    assert_is(lost, "node-failure - n2 drain");
    let time_limit = "[2025-03-14T03:00:00.005] error: *** JOB 7 ON n1 CANCELLED AT 1 DUE TO TIME LIMIT ***\n";
    assert_is(&format!("{time_limit}{lost}"), "time-limit - -");
    assert_is(&(lost.to_owned() + &srun("n2", 0, "Out Of Memory")), "host-oom 0 n2");
}

#[test]
fn the_last_words_of_other_languages_are_a_failure() {
    for end in [
        "F0314 02:11:00.1 7 a.cc:77] Check failed: status.ok()",
        "panic: index out of range\n\ngoroutine 1 [running]:",
        "ERROR: LoadError: UndefVarError: x",
        "Error in library(x) : no such package\nExecution halted",
        "Exception in thread \"main\" java.lang.NullPointerException",
    ] {
        assert_is(&format!("{PROGRESS}{end}\n"), "unexplained - - ?");
    }
}
