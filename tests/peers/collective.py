"""`hpcx collective` beside Open MPI and MPICH (built in), IMB-MPI1 (over Intel MPI) and nccl-tests (over NCCL).

The CPU rows need what bcast.py does. The GPU rows need Open MPI, and NCCL_TESTS=DIR with an all_reduce_perf that was
built with MPI=1 against the NCCL that hpcx finds. Their ranks share the first GPU.
"""

import json
import os
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bcast import HYDRA, LAUNCHERS, LOCAL, SIZES, M
from harness import Bench, Command, Row, output

IMB_NAMES = {"allreduce": "Allreduce", "allgather": "Allgather"}
# As `--over nccl --np N` sets for ranks that share a GPU.
SHARING = {"CUDA_VISIBLE_DEVICES": "0", "NCCL_SOCKET_IFNAME": "lo", "NCCL_IB_DISABLE": "1"}


def sizes_of(command: Command, environment: dict[str, str]) -> list[dict[str, float]]:
    return list(json.loads(output([*command, "--json"], {**os.environ, **environment}))["result"]["sizes"])


def ours(bench: Bench, launcher: Command, operation: str, size: int, field: str) -> float:
    flags = ["--device", "cpu", "--size", str(size), "--iterations", str(SIZES[size][1])]
    return sizes_of([*launcher, bench.hpcx, "collective", operation, *flags], LOCAL)[0][field]


def imb(root: Path, launcher: Command, operation: str, size: int) -> float:
    """Its t_avg, with a barrier before each call. Its size of an allgather is one rank's part."""
    iterations, part = SIZES[size][1], size // 2 if operation == "allgather" else size
    power = part.bit_length() - 1
    flags = ["-msglog", f"{power}:{power}", "-iter", str(iterations), "-iter_policy", "off", "-sync", "on"]
    environment = {**os.environ, **LOCAL, "LD_LIBRARY_PATH": str(root / "lib")}
    text = output([*launcher, root / "bin/IMB-MPI1", IMB_NAMES[operation], *flags], environment)
    return next(float(row[4]) for row in map(str.split, text.splitlines()) if row[:2] == [str(part), str(iterations)])


def cpu(bench: Bench) -> Iterator[Row]:
    for operation in IMB_NAMES:
        for size in (M, 16 * M):
            built_in = partial(ours, bench, [], operation, size, "median_us")
            pairs = {
                peer: bench.median_pair(partial(ours, bench, launcher, operation, size, "median_us"), built_in)
                for peer, launcher in LAUNCHERS.items()
            }
            peer = min(pairs, key=lambda peer: pairs[peer][0] / pairs[peer][1])
            yield Row(f"{operation} built in, {SIZES[size][0]}", f"collective over {peer}", *pairs[peer], 1.5)

    root = Path(os.environ.get("I_MPI_ROOT") or sys.exit("set I_MPI_ROOT to where impi-rt is installed"))
    intel: Command = [root / "bin/mpiexec.hydra", *HYDRA]
    for operation in IMB_NAMES:
        for size, (name, _, _) in SIZES.items():
            over_intel = partial(ours, bench, intel, operation, size, "osu_avg_us")
            pair = bench.median_pair(partial(imb, root, intel, operation, size), over_intel)
            yield Row(f"{operation} over Intel MPI, {name}, average", "IMB-MPI1 t_avg", *pair, 0.9)


def nccl_tests(program: Path, ranks: int, size: int) -> float:
    """Its time out of place. Each rank passes for a host of its own."""
    flags = ["-b", str(size), "-e", str(size)]
    mpirun: list[str | Path] = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
    for rank in range(ranks):
        mpirun += [":"] * (rank > 0) + ["-n", "1", "-x", f"NCCL_HOSTID=peer-{rank}", program, *flags]
    text = output(mpirun, {**os.environ, **LOCAL, **SHARING, "NCCL_TESTS_DEVICE": "0"})
    return next(float(row[5]) for row in map(str.split, text.splitlines()) if row[:1] == [str(size)])


def over_nccl(bench: Bench, ranks: int, size: int) -> float:
    flags = ["--over", "nccl", "--np", str(ranks), "--size", str(size)]
    return sizes_of([bench.hpcx, "collective", "allreduce", *flags], SHARING)[0]["osu_avg_us"]


def gpu(bench: Bench) -> Iterator[Row]:
    program = Path(os.environ.get("NCCL_TESTS") or sys.exit("set NCCL_TESTS to its build folder")) / "all_reduce_perf"
    for ranks, size in [(1, M), (1, 256 * M), (2, M), (4, M)]:
        times = bench.medians(partial(nccl_tests, program, ranks, size), partial(over_nccl, bench, ranks, size))
        yield Row(
            f"allreduce over NCCL, {ranks} on one GPU, {size // M} MiB, average", "nccl-tests", times[0], times[1]
        )
