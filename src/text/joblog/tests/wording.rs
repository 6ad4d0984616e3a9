//! Lines that have a fault's words and are no failure, and failures that look survived.

use super::*;

const ECC: &str = "CUDA error: uncorrectable ECC error encountered";

#[test]
fn a_fault_that_is_only_spoken_of_is_none() {
    for line in [
        "Note: last week this job died with \"RuntimeError: ECC\"",
        "Resuming after a failure: ECC",
        "retry_on: ['ECC', 'CUDA out of memory']",
        "error_types = ['ECC']",
        "{\"text\": \"ECC\"}",
        "> RuntimeError: ECC",
        "old.log:812:[rank3]: RuntimeError: ECC",
        "we saw ECC on another cluster",
        "help: --safe avoids an illegal memory access",
        "Preflight: no uncorrectable ECC errors",
        "uncorrectable ECC error count: 0",
        "gpu-09 is left out (uncorrectable ECC error)",
        "GPU requires reset: No",
        "# GPU is lost means a reboot",
        "test_retry[CUDA out of memory] PASSED",
        "The job will be requeued if it is cancelled DUE TO TIME LIMIT",
        "Watching for: Watchdog caught collective operation timeout",
        "Exit code:    0",
    ] {
        let line = line.replace("ECC\"", &format!("{ECC}\"")).replace("ECC'", &format!("{ECC}'"));
        let line = if line.contains("uncorrectable") { line } else { line.replace("ECC", ECC) } + "\n";
        assert_is(&(start() + &line), "none");
        assert_is(&(start() + &line + &raises(3, "KeyError: 1") + &torchrun(3, 1)), "exception 3 n2");
    }
    assert_is(&(start() + &raises(3, &format!("KeyError: '{ECC}'"))), "exception 3 n2");
}

#[test]
fn a_report_behind_an_unfinished_line_is_no_mention() {
    let limit = "slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 1 DUE TO TIME LIMIT ***\n";
    for start in ["Checking the data...", "Sanity Checking:  4%|# | 4/99 [00:01<00:10, 4.1it/s]"] {
        assert_is(&format!("{start}{limit}"), "time-limit - -");
    }
    assert_is("sample:  4%|# | 4/99 [00:01<00:10, 4.1s/it]srun: error: n2: task 3: Killed\n", "killed 3 n2");
    assert_is(&format!("Note: it ends in \"{limit}"), "none");
    let trimmed = raises(3, "KeyError: 1").replace("<module>", "main");
    assert_is(&format!("WARNING: the rate is high\n{trimmed}bye\n"), "exception 3 -");
}

#[test]
fn words_alone_drain_no_host() {
    let exit = "srun: error: n2: task 3: Exited with exit code 1\nsrun: error: n1: task 0: Terminated\n";
    for report in [
        format!("RuntimeError: {ECC}"),
        format!("2025-03-14 02:11:00,1 ERROR step 41 failed: {ECC}"),
        format!("{{\"level\":\"error\",\"message\":\"{ECC}\"}}"),
        "CUDA error at a.cu:8 code=214(cudaErrorECCUncorrectable)".into(),
    ] {
        assert_is(&format!("3: {report}\n"), "gpu-ecc 3 - ?");
        assert_is(&format!("3: {report}\n{exit}"), "gpu-ecc 3 n2 drain");
    }
    assert_is(&format!("3: the solver hit {ECC}\n{exit}"), "gpu-ecc 3 n2 ?");
    let unplaced = explain_files(&[("log", &traceback("", &format!("RuntimeError: {ECC}")))]);
    assert!(unplaced.drain && unplaced.notes[0].contains("No line says which host"), "{unplaced:?}");
}

#[test]
fn what_a_healthy_job_prints_at_its_end_is_no_failure() {
    let caught = |prefix: &str| traceback(prefix, "ValueError: 1").replace("<module>", "upload");
    for end in [
        "df: /mnt/old: Stale file handle\nall good\n".to_owned(),
        "CUDA out of memory, skipping the batch\n".into(),
        "2025-03-14 02:11:00.1: E a.cc:2] failed call to cuInit: no CUDA-capable device is detected\n".into(),
        "2025-03-14 02:11:00.1: W a.cc:2] RESOURCE_EXHAUSTED: Out of memory\n".into(),
        nccl(1, "a.cc:1 NCCL WARN NET/IB : mlx5_2:1 Got async event : port error"),
        caught("[rank0]:W0314 02:11:00.1 7 convert_frame.py:1125] "),
        "WARNING: the upload failed\n".to_owned() + &caught("") + "all good\n",
        "Error waiting on exit barrier\n".to_owned()
            + &traceback("", "torch.distributed.DistStoreError: Socket Timeout"),
        traceback("", "torch.OutOfMemoryError: CUDA out of memory.")
            + "`Trainer.fit` stopped: `max_epochs=3` reached.\n",
    ] {
        assert_is(&(start() + &end), "none");
    }
}

#[test]
fn what_follows_a_crash_is_no_progress() {
    let (crash, bar) = (traceback("", "KeyError: 1"), " 4%|#  | 4/99 [00:01<00:10, 4.1it/s]\n");
    for log in [
        format!("{crash}wandb: epoch 3\nwandb: loss 1.2\n"),
        format!("{crash}{bar}Epoch 0:{bar}"),
        format!("{crash}Training complete\n"),
        format!("WARNING: the rate is high\n{crash}"),
        "╭─ Traceback (most recent call last) ─╮\n│ log('CUDA out of memory') │\n╰─╯\nKeyError: 1\n".into(),
    ] {
        assert_is(&log, "exception - -");
    }
    let late = prefixed("3: ", &crash) + &prefixed("0: ", &PROGRESS.repeat(99));
    assert_is(&(late + "srun: error: n2: task 3: Exited with exit code 1\n"), "exception 3 n2");
}

#[test]
fn a_line_of_no_process_explains_an_exception_only_if_it_leads_up_to_it() {
    let end = raises(3, "RuntimeError: the worker is gone") + &torchrun(3, 1);
    let shm = "ERROR: Unexpected bus error. This might be caused by insufficient shared memory (shm).\n";
    for (before, expected) in [
        (shm.to_owned(), "shared-memory 3 n2"),
        (shm.to_owned() + &"loading\n".repeat(200), "exception 3 n2"),
        ("a.cu:1: f: block: [1,0,0], thread: [9,0,0] Assertion `i < n` failed.\n".into(), "gpu-assert 3 n2"),
        (format!("{ECC}\n"), "gpu-ecc 3 n2 drain"),
        ("Failed to initialize NVML: Driver/library version mismatch\n".into(), "exception 3 n2"),
        ("df: /mnt/old: Stale file handle\n".into(), "exception 3 n2"),
    ] {
        assert_is(&(start() + &before + &end), expected);
    }
    let warning = "a.py:1: UserWarning: CUDA initialization: Error 802: system not yet initialized\n";
    let end = raises(3, "RuntimeError: No CUDA GPUs are available");
    assert_is(&(start() + warning + &end), "fabric-manager 3 n2 drain");
}
