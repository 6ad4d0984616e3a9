//! Giving each process that spins a CPU of its own, as MPI's launchers do.

use nix::sched::{CpuSet, sched_getaffinity, sched_setaffinity};
use nix::unistd::Pid;

const THIS_THREAD: Pid = Pid::from_raw(0);

/// The CPUs that this thread may run on.
pub fn allowed() -> Vec<usize> {
    let set = sched_getaffinity(THIS_THREAD).ok();
    (0..CpuSet::count()).filter(|&cpu| set.is_none_or(|set| set.is_set(cpu) == Ok(true))).collect()
}

/// A CPU for each of `processes`, unless the affinity, the cgroup or `--threads` allows fewer.
pub fn one_each(processes: usize) -> Option<Vec<usize>> {
    allowed().get(..processes).filter(|_| processes <= crate::process::threads()).map(<[usize]>::to_vec)
}

/// Keeps this thread on `cpu`. If that is refused, timings are only less steady.
pub fn bind(cpu: usize) {
    let mut set = CpuSet::new();
    let _ = set.set(cpu).and_then(|()| sched_setaffinity(THIS_THREAD, &set));
}
