"""`hpcx bcast` over Intel MPI beside its IMB-MPI1, and built in beside Open MPI and MPICH. Two ranks on this host.

Needs Debian's openmpi-bin and mpich, and `pip install --prefix DIR impi-rt` with I_MPI_ROOT=DIR.
"""

import json
import os
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import Bench, Command, Row, output

M = 1 << 20
# Bytes: their name, the iterations of both sides, and the target of the built-in broadcast.
SIZES = {8: ("8 B", 10_000, 1.0), M: ("1 MiB", 500, 1.5), 16 * M: ("16 MiB", 40, 1.5)}

# Every library's messages stay in shared memory, and its launcher's on the loopback device.
LOCAL = {
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "UCX_TLS": "self,sm",
    "UCX_NET_DEVICES": "lo",
    "I_MPI_FABRICS": "shm",
}
HYDRA = ["-launcher", "fork", "-hosts", "127.0.0.1", "-iface", "lo", "-n", "2"]
LAUNCHERS = {
    "Open MPI": ["mpirun.openmpi", "--allow-run-as-root", "--bind-to", "core", "-n", "2"],
    "MPICH": ["mpirun.mpich", "-bind-to", "core", *HYDRA],
}


def ours(bench: Bench, launcher: Command, size: int, field: str) -> float:
    flags = ["--size", str(size), "--iterations", str(SIZES[size][1]), "--json"]
    report = json.loads(output([*launcher, bench.hpcx, "bcast", *flags], {**os.environ, **LOCAL}))
    return float(report["result"]["sizes"][0][field])


def imb(root: Path, launcher: Command, size: int) -> float:
    """Its t_avg, with the root fixed and a barrier before each broadcast, as in ours."""
    power, iterations = size.bit_length() - 1, SIZES[size][1]
    flags = ["-msglog", f"{power}:{power}", "-iter", str(iterations), "-iter_policy", "off", "-root_shift", "off"]
    environment = {**os.environ, **LOCAL, "LD_LIBRARY_PATH": str(root / "lib")}
    text = output([*launcher, root / "bin/IMB-MPI1", "Bcast", *flags, "-sync", "on"], environment)
    return next(float(row[4]) for row in map(str.split, text.splitlines()) if row[:2] == [str(size), str(iterations)])


def cpu(bench: Bench) -> Iterator[Row]:
    for size, (name, _, target) in SIZES.items():
        built_in = partial(ours, bench, [], size, "median_us")
        pairs = {
            peer: bench.median_pair(partial(ours, bench, launcher, size, "median_us"), built_in)
            for peer, launcher in LAUNCHERS.items()
        }
        peer = min(pairs, key=lambda peer: pairs[peer][0] / pairs[peer][1])
        yield Row(f"bcast built in, {name}", f"bcast over {peer}", *pairs[peer], target)

    root = Path(os.environ.get("I_MPI_ROOT") or sys.exit("set I_MPI_ROOT to where impi-rt is installed"))
    intel: Command = [root / "bin/mpiexec.hydra", *HYDRA]
    for size, (name, _, _) in SIZES.items():
        pair = bench.median_pair(partial(imb, root, intel, size), partial(ours, bench, intel, size, "osu_avg_us"))
        yield Row(f"bcast over Intel MPI, {name}, average", "IMB-MPI1 t_avg", *pair, 0.9)
