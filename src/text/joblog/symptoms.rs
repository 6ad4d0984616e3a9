//! The rows of [`faults`](super::faults) for lines that do not explain themselves: a crash, a wait, a lost peer.

use super::faults::Role::*;
use super::faults::{Fault, Topic, fault};

#[rustfmt::skip]
pub const MISMATCH: Fault = fault(Reason, "mismatched-collectives", "The ranks called different collectives{}.",
    "Make every rank call the same collectives in the same order and sizes. TORCH_DISTRIBUTED_DEBUG=DETAIL checks each.",
    &[("Detected mismatch between collectives", r"(?:but Rank (?<peer>\d+) .*)?$"),
      ("collective mismatch error", ""), ("op.preamble.length <= op.nbytes", ""),
      ("message truncated : receiving", ""), ("DDP expects same model across all ranks", r"(?:while rank (?<peer>\d+) .*)?$"),
      ("data size doesn't match expected size", "")]);

#[rustfmt::skip]
pub const EXCEPTION: Fault = fault(Crash, "exception", "An exception was not caught: {}",
    "Correct what the exception names. Its traceback stands above it in the log.",
    &[("what():  ", r"what\(\):  (?<what>.+)"),
      // Python prints no traceback for the script that it cannot parse.
      ("SyntaxError: ", "^(?<what>SyntaxError: .+)"), ("IndentationError: ", "^(?<what>IndentationError: .+)"),
      ("TabError: ", "^(?<what>TabError: .+)")]);

#[rustfmt::skip]
pub const KILLED: Fault = fault(Crash, "killed", "A process was killed (SIGKILL), most often by the kernel for lack of memory.",
    "Look for the OOM killer in the host's kernel log (dmesg -T) or in sacct's MaxRSS. If it is there, ask for more memory.",
    &[]).about(Topic::Killed);

#[rustfmt::skip]
pub const SIGNAL: Fault = fault(Crash, "signal", "A process died of {}.",
    "Get its stack from a core file, or with PYTHONFAULTHANDLER=1. Suspect the host only if it recurs there alone.", &[]);

#[rustfmt::skip]
pub const ABORT: Fault = fault(Crash, "mpi-abort", "The program gave up and called MPI_Abort.",
    "Follow the program's own message. The host is not at fault.",
    &[("MPI_ABORT was invoked on rank", r"on rank (?<rank>\d+)"),
      ("application called MPI_Abort", r"on node (?<rank>\d+) \(rank"), ("application called MPI_Abort", r"- process (?<rank>\d+)"),
      ("application called MPI_Abort", ""),
      ("calling \"abort\"", r"rank (?<rank>\d+) with PID \d+ on node (?<host>\S+) calling")]);

#[rustfmt::skip]
pub const MPI_ERROR: Fault = fault(Crash, "mpi-error", "An MPI call failed: {}.", "Check the call's arguments on that rank.",
    &[("*** An error occurred in MPI", r"occurred in (?<what>\w+)"),
      ("Fatal error in ", r"(?:on node (?<rank>\d+) .*)?Fatal error in (?<what>(?:P?MPI|internal)_\w+: [^,]*)")]);

#[rustfmt::skip]
pub const RETRIES: Fault = fault(Network, "ib-retries", "InfiniBand ran out of retries: packets to a peer got no answer.",
    "Check the ports and cables (hpcx check, hpcx fabric). On RoCE, check NCCL_IB_GID_INDEX and flow control.",
    &[("Got completion ", r"(?:from peer (?<peer>[^\s<]+)\S* )?with (?:error 12\b|status=(?:\w+\()?12\b)"),
      ("Transport retry count exceeded", ""), ("transport retry counter exceeded", ""), ("RETRY EXCEEDED ERROR", "")]);

#[rustfmt::skip]
pub const PORT_DOWN: Fault = fault(Network, "ib-port-down", "A port of the host's network adapter went down.",
    "Check the port's cable and its switch, and run hpcx check.",
    &[("async event", r"(?i)async event ?: (?:port error|local catastrophic error)"), ("async fatal event: ", ""),
      ("Link down", r"mlx\d_core"), ("Port module event", "Cable unplugged|Cable error")]).draining();

#[rustfmt::skip]
pub const UNREACHABLE: Fault = fault(Network, "unreachable", "Ranks could not connect to each other{}.",
    "Set NCCL_SOCKET_IFNAME and GLOO_SOCKET_IFNAME to an interface on which all hosts reach each other, and check the firewall.",
    &[("onnect to ", r"(?:socket\w+|Socket\w+|WARN):? +[Cc]onnect to (?<peer>[^\s<]+)<\d+> (?:failed|returned .*exceeded)"),
      ("socketPollConnect", "(?i)no route|unreachable|timed out|exceeded error retry"), ("socketStartConnect: exceeded", ""),
      ("connectFullMesh failed", r"(?:remote=\[(?<peer>[^\]]+)\].*)?$"),
      ("connect() to ", r"connect\(\) to (?<peer>[\d.]+)\S* failed")]);

#[rustfmt::skip]
pub const TIMEOUT: Fault = fault(Wait, "hang", "A collective timed out{}.",
    "See what the late rank was doing (py-spy dump, TORCH_NCCL_TRACE_BUFFER_SIZE). If it was only slow, raise the timeout.",
    &[("collective operation timeout", ""), ("Timed out waiting ", r"\d+ms for (?:recv|send)"),
      ("due to a collective timeout", ""), ("timeout dump signal from", ""), ("Timeout at NCCL work", ""),
      ("to pass monitoredBarrier", ""), ("wait timeout after", ""), ("Socket Timeout", "Error"),
      ("watchdog got stuck", ""), ("Heartbeat monitor timed out", ""),
      ("stopped sending heartbeats", ""), ("DEADLINE_EXCEEDED: Barrier timed out", "")]);

const OF_OPEN_MPI: &str = r"rank (?<rank>\d+) with PID(?: \d+ on node (?<host>\S+))?";

#[rustfmt::skip]
pub const EXITED: Fault = fault(Exit, "exit-status", "A process ended with status {}, and with no message that hpcx knows.",
    "Read its last lines, and give its own output too if that is in another file.",
    // `what` is a status or a signal, which decides between this row, KILLED, SIGNAL and CANCELLED.
    &[("failed (exitcode", r"exitcode: (?<what>-?\d+)\) local_rank: (?<local>\d+) \(pid: (?<pid>\d+)"),
      ("exitcode  : ", r"exitcode  : (?<what>-?\d+) \(pid: (?<pid>\d+)"),
      ("srun: error: ", r"srun: error: (?<host>[^\s:]+): tasks? (?<tasks>[\d,-]+): (?:Exited with exit code )?(?<what>[\w ]*\w)"),
      ("exited on signal", r"rank (?<rank>\d+) with PID \d+ on node (?<host>\S+) exited on (?<what>signal \d+)"),
      ("noticed that process rank", OF_OPEN_MPI), ("has exited due to process rank", OF_OPEN_MPI),
      ("Exit code:    ", r"Exit code: +(?<what>\d+)"),
      // Hydra reports signal 9 also when it has killed the ranks itself.
      ("TERMINATED WITH THE EXIT STRING", r"\((?<what>signal (?:[1-8]|\d\d))\)"),
      ("KILLED BY SIGNAL: ", r"KILLED BY (?<what>SIGNAL: \d+)"), ("EXIT CODE: ", r"= +EXIT CODE: (?<what>\d+)"),
      ("died from signal", r"(?:^|(?<host>[\w.-]+): )rank (?<rank>\d+) died from (?<what>signal \d+)"),
      ("exited with code", r"(?:^|(?<host>[\w.-]+): )rank (?<rank>\d+) exited with code (?<what>[1-9]\d*)"),
      ("terminated with ", r"process (?<local>\d+) terminated with (?:signal|exit code) (?<what>[1-9S]\w*)"),
      ("exits with return code = ", r"= (?<what>-?[1-9]\d*)"),
      ("terminated with code", r"Child process with PID \d+ terminated with code (?<what>-?\d+)"),
      ("is killed by signal", r"DataLoader worker .* signal: (?<what>[\w ]*\w)"), ("died with <Signals.", r"Signals\.(?<what>\w+)"),
      ("] Signal: ", r"Signal: (?<what>[\w ]*\w) \("), ("Caught signal ", r"Caught (?<what>signal (?:[4678]|11)) \("),
      ("Fatal Python error: ", r"error: (?<what>Segmentation fault|Bus error|Illegal instruction|Aborted|Floating.point exception)"),
      ("Program received signal", r"signal (?<what>SIG\w+):"), ("SIGSEGV, segmentation fault", "(?<what>SIGSEGV)"),
      // A shell's report of its child.
      (" Killed ", r": line \d+: +(?<pid>\d+) (?<what>Killed)"),
      ("Segmentation fault", r"(?:: line \d+: +(?<pid>\d+) |^)(?<what>Segmentation fault)"),
      ("(core dumped)", r"(?:: line \d+: +(?<pid>\d+) |^)(?<what>[A-Z][a-z ]*[a-z]) +\(core"),
      (" Aborted ", r": line \d+: +(?<pid>\d+) (?<what>Aborted)"), ("Killed", "^(?<what>Killed)$")]);

#[rustfmt::skip]
pub const CANCELLED: Fault = fault(Cancel, "cancelled", "The job was told to end from outside, as by scancel or Ctrl-C.",
    "sacct says who cancelled a job. If it ran in a terminal that closed, use sbatch or tmux.",
    &[("CANCELLED AT ", r"\*\*\* (?:JOB|STEP) "), ("death signal, shutting down", ""), ("SignalException: Process", ""),
      ("KeyboardInterrupt", r"KeyboardInterrupt\s*$"), ("forcefully exiting via", "")]);

#[rustfmt::skip]
pub const LOST_PEER: Fault = fault(Victim, "lost-peer", "A rank lost a peer.", "",
    &[("closed by remote peer", r"remote peer ?(?<peer>[^\s<]+)?"), ("closed by peer", r"by peer(?: \[(?<peer>[^\]]+)\])?"),
      ("reset by peer", r"(?:error \[(?<peer>[^\]]+)\].*)?reset by peer"), ("reset by remote peer", ""),
      ("remote process exit", ""), ("ncclRemoteError", ""), ("communicator was aborted", ""), ("Got completion ", "WARN|with (?:status|error)"),
      ("Broken pipe", r"c10d|TCPStore|gloo|NCCL|(?:Runtime|Dist\w+)Error"), ("ailed to recv, got 0 bytes", ""),
      ("Connection was likely closed", ""), ("RendezvousConnectionError", ""), ("RendezvousClosedError", ""),
      ("DistNetworkError", ""), ("ActorDiedError", ""), ("Endpoint timeout", ""),
      ("peer process has unexpectedly disconnected", ""), ("Horovod has been shut down", ""),
      ("service detected fatal errors", ""),
      // What MPICH says of a call whose peer is gone. Those that start with `In` are MPI_Init's, which has none yet.
      ("Fatal error in ", r"(?:on node (?<rank>\d+) .*)?Fatal error in (?:P?MPI|internal)_(?:[^I]|I[^n])\w*: (?:Other MPI error|Unknown error class)")]);

#[rustfmt::skip]
pub const ENDING: Fault = fault(Ending, "ending", "The job failed.", "",
    &[("ChildFailedError", r"ChildFailedError:"), ("Root Cause (first observed", ""), ("Job step aborted", ""),
      ("BAD TERMINATION OF ONE", ""), ("Primary job  terminated normally", ""), ("exited with non-zero status", ""),
      ("ssh exited with exit code", r"(?:(?<host>[^\s:]+): )?ssh exited"), ("Force Terminated", "srun"), ("launch failed: ", "srun"),
      ("ProcessRaisedException", ""), ("has lost communication with a remote daemon", ""), ("JOB NOT ENDING WITH SIGNALS", ""),
      ("terminate called ", ""), ("command terminated with exit code", ""), ("Exited with exit code", "code [1-9]"),
      (": Test failure ", r"pid \d+: Test")]);

/// After this, srun kills the tasks that are left.
#[rustfmt::skip]
pub const SWEEP: Fault = fault(Ending, "sweep", "The launcher ended the job.", "",
    &[("srun: Terminating ", ""), ("_step_signal: Terminating ", "")]);

/// The last words of a program. Where a script runs it with no launcher, nothing else shows that it failed.
#[rustfmt::skip]
pub const GAVE_UP: Fault = fault(Ending, "gave-up", "The program gave up.", "",
    &[("Fortran runtime error: ", ""), ("forrtl: severe", ""), ("ERROR STOP", "^ERROR STOP"),
      ("Fatal error:", "^Fatal error:"), ("FATAL ERROR", "^(?:--> FOAM )?FATAL ERROR"),
      // LAMMPS ends each of its errors so.
      ("Last command: ", "^Last command: "), ("Last input line: ", "^Last input line: "),
      ("panicked at ", "^thread 'main' .*panicked at"), ("double free or corruption", ""),
      ("] Check failed: ", r"\bF\d{4} |: F "), ("goroutine ", r"^goroutine \d+ \[running\]:$"), ("ERROR: LoadError", "^ERROR"),
      ("Execution halted", "^Execution halted$"), ("Exception in thread \"main\"", "^Exception"),
      ("error: unrecognized arguments: ", ""), ("error: the following arguments are required", ""),
      ("error: argument ", "error: argument -")]);

/// Open MPI 4 can garble a rank's report, and then this is all that an abort leaves. A warning's is followed by output.
#[rustfmt::skip]
pub const LOST_REPORT: Fault = fault(Ending, "lost-report", "The launcher lost a rank's report.", "",
    &[("ORTE_ERROR_LOG: ", r"show_help\.c")]).when_last();

#[rustfmt::skip]
pub const SYMPTOMS: &[Fault] = &[
    RETRIES,
    PORT_DOWN,
    UNREACHABLE,
    fault(Network, "ib-connect", "InfiniBand could not set up a connection between two adapters.",
        "Check NCCL_IB_HCA, and NCCL_IB_GID_INDEX on RoCE: the adapters that the ranks choose must reach each other.",
        &[("ibv_modify_qp failed", ""), ("connect incompatible devices", "")]),
    fault(Network, "rendezvous", "Not all ranks arrived where they meet at the start.",
        "Check that every host started its ranks, that their count is WORLD_SIZE, and that they reach MASTER_ADDR and MASTER_PORT.",
        &[("waiting for clients", "Timed out"), ("RendezvousTimeoutError", ""), ("client socket has timed out", ""),
          ("client socket has failed to connect to any", ""), ("Timed out initializing process group", "")]),
    TIMEOUT,
    ABORT,
    LOST_PEER,
    MPI_ERROR,
    fault(Crash, "assertion", "An assertion failed: {}.", "Correct what it names, or report it to the program's authors.",
        &[(": Assertion ", r": Assertion '(?<what>.*)' failed")]),
    // What NCCL and gloo say on every rank, whichever had the fault.
    fault(Victim, "library-error", "The library of collectives failed.", "",
        &[("NCCL error", "Error|exception|what"), ("ncclSystemError", ""), ("ncclInternalError", ""), ("ncclUnhandledCudaError", ""),
          ("DistBackendError", "Error:"), ("DistStoreError", "Error:"), ("gloo/transport", "Error|what"), ("Test NCCL failure", ""),
          ("operation nccl", r"NCCL operation \w+\(.* failed")]),
    CANCELLED,
    EXITED,
    EXCEPTION,
    ENDING,
    SWEEP,
    GAVE_UP,
    LOST_REPORT,
];

/// A signal's number, its name, and what `strsignal` calls it.
#[rustfmt::skip]
const SIGNALS: &[(u32, &str, &str)] = &[
    (1, "SIGHUP", "Hangup"), (2, "SIGINT", "Interrupt"), (4, "SIGILL", "Illegal instruction"), (6, "SIGABRT", "Aborted"),
    (7, "SIGBUS", "Bus error"), (8, "SIGFPE", "Floating point exception"), (9, "SIGKILL", "Killed"),
    (10, "SIGUSR1", "User defined signal 1"), (11, "SIGSEGV", "Segmentation fault"), (12, "SIGUSR2", "User defined signal 2"),
    (13, "SIGPIPE", "Broken pipe"), (15, "SIGTERM", "Terminated"), (24, "SIGXCPU", "CPU time limit exceeded"),
    (25, "SIGXFSZ", "File size limit exceeded"),
];

/// The fault of a process that ended as `how`, a status or a signal in any launcher's spelling, and the words for it.
pub fn of_exit(how: &str) -> (&'static Fault, String) {
    const SHELLS_OFFSET: u32 = 128;
    let digits = how.trim_start_matches(|c: char| !c.is_ascii_digit());
    let number = digits.parse::<u32>().ok().and_then(|number| match how == digits {
        true => number.checked_sub(SHELLS_OFFSET),
        false => Some(number),
    });
    let words = how.replace('-', " ");
    let named = SIGNALS.iter().find(|&&(_, name, said)| name == how || said == words);
    match named.or_else(|| SIGNALS.iter().find(|signal| Some(signal.0) == number)) {
        Some((_, "SIGKILL", _)) => (&KILLED, String::new()),
        Some((_, "SIGHUP" | "SIGINT" | "SIGTERM" | "SIGUSR1" | "SIGUSR2" | "SIGPIPE", _)) => {
            (&CANCELLED, String::new())
        }
        Some((_, name, said)) => (&SIGNAL, format!("{name} ({})", said.to_lowercase())),
        None if how.is_empty() => (&EXITED, "other than 0".into()),
        None => (&EXITED, how.to_owned()),
    }
}
