//! Across the hosts of a real Slurm cluster.

use serde_json::Value;

use super::column;
use crate::support::{Cluster, Run};

const BRIEF: &str = "bcast --size 8 --iterations 2 --warmup 0 --json";

#[test]
#[ignore = "needs Slurm, Open MPI and root"]
fn only_the_tasks_of_a_step_are_ranks() {
    let cluster = Cluster::up(2);
    let backend = |file: &str| {
        let report: Value = serde_json::from_slice(&std::fs::read(cluster.dir().join(file)).unwrap()).unwrap();
        report["result"]["backend"].clone()
    };
    assert_eq!(cluster.srun("-n1 --mpi=pmi2", BRIEF).ran().json()["result"]["ranks"], 2);

    let on_a_terminal =
        |job: String, typed: &str| cluster.on(0, "script -qec").arg(job).arg("/dev/null").ran_with(typed);
    on_a_terminal("srun -n4 --mpi=pmix --pty bash --norc".into(), &format!("hpcx {BRIEF} >shell.json; exit\n")).ok();
    assert_eq!(backend("shell.json"), "builtin");
    let ran = on_a_terminal(format!("srun -n2 --mpi=pmix --pty hpcx {BRIEF}"), "");
    assert!(ran.ok().contains(r#""backend":"mpi""#), "{ran:?}");

    let send = format!("[ $SLURM_PROCID = 1 ] || sbatch --wait -N1 -n1 --wrap 'hpcx {BRIEF} >batch.json'");
    cluster.on(0, "srun -N1 -n2 --mpi=pmi2 bash -c").arg(send).ran().ok();
    assert_eq!(backend("batch.json"), "builtin");
}

#[test]
#[ignore = "needs Slurm, Open MPI and root"]
fn srun_without_a_plugin_gets_one_error_and_a_hint() {
    let cluster = Cluster::up(2);
    for line in [BRIEF, "synctest --device cpu"] {
        let ran = cluster.srun("-N2 -n4", line).ran();
        ran.fails(2, "hint: add --mpi=pmix");
        assert_eq!(ran.stderr.lines().filter(|line| !line.starts_with("srun:")).count(), 2, "{ran:?}");
    }
    let report = cluster.srun("-N2 -n4 --mpi=pmix", "synctest --device cpu --trials 5 --json").ran().json();
    assert_eq!(column(&report["result"]["mpi"]["ranks"], "host"), ["n1", "n1", "n2", "n2"]);
}

#[test]
#[ignore = "needs Slurm, Open MPI and root"]
fn a_host_that_only_waits_for_a_slow_one_is_not_blamed() {
    let cluster = Cluster::up(4);
    let mut warnings = 0;
    for slow in [2, 3, 4] {
        cluster.fault(&format!("slow {slow}"));
        let ran = cluster.srun("-N4 -n8 --mpi=pmix", "bcast --size 512K --iterations 5 --warmup 0 --json").ran();
        let report = ran.json();
        assert!(
            column(&report["result"]["slow_ranks"], "host").iter().all(|&host| *host == format!("n{slow}")),
            "{ran:?}"
        );
        warnings += usize::from(ran.stderr.contains("persistently slow") || ran.stderr.contains("hpcx fabric"));
        cluster.fault(&format!("mend {slow}"));
    }
    assert!(warnings > 0);
}
