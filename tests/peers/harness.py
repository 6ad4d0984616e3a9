"""What the side-by-side benchmarks share. A topic is a module with `cpu(bench)`, `gpu(bench)` or both."""

import importlib.metadata
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

HERE = Path(__file__).resolve().parent
NVCC = ["nvcc", "-O3", "-std=c++17", "--extended-lambda"]

Key = TypeVar("Key")
Command = Sequence[str | Path]


@dataclass
class Row:
    work: str
    peer: str
    peer_us: float
    hpcx_us: float
    # The least peer time / hpcx time that is wanted, if any.
    target: float | None = None
    floor_us: float | None = None


def output(command: Command, env: dict[str, str] | None = None) -> str:
    """What a command prints. A failure ends the run, since a figure must come from a right answer."""
    done = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} exited {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def microseconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return (time.perf_counter() - start) * 1e6


@dataclass
class Bench:
    hpcx: Path
    # Compiled peers and generated inputs are kept here between runs.
    cache: Path
    rounds: int
    arch: str

    def measurements(self, *args: str | Path) -> list[dict[str, Any]]:
        """The measurements of one run of hpcx."""
        return list(json.loads(output([self.hpcx, *args, "--json"]))["measurements"])

    def medians(self, *sides: Callable[[], float]) -> list[float]:
        """Takes turns between the sides, each of which returns microseconds."""
        turns = [[side() for side in sides] for _ in range(self.rounds)]
        return [statistics.median(times) for times in zip(*turns, strict=True)]

    def median_pair(self, peer: Callable[[], float], ours: Callable[[], float]) -> tuple[float, float]:
        """The turn with the median ratio, out of more turns than usual.

        For messages between two CPUs: a virtual machine's move closer and further apart every few seconds,
        which changes both sides' times fourfold, so that only neighbouring runs compare.
        """
        turns = [(peer(), ours()) for _ in range(2 * self.rounds + 1)]
        return sorted(turns, key=lambda turn: turn[0] / turn[1])[self.rounds]

    def median_tables(self, *sides: Callable[[], dict[Key, float]]) -> dict[Key, float]:
        """The same for sides that time several cases at once, under keys that differ."""
        times: dict[Key, list[float]] = {}
        for _ in range(self.rounds):
            for side in sides:
                for key, us in side().items():
                    times.setdefault(key, []).append(us)
        return {key: statistics.median(samples) for key, samples in times.items()}

    def cuda_peer(self, name: str, *flags: str) -> Path:
        """NAME.cu as a program, compiled unless the cache has it. Delete it there after a change."""
        program = self.cache / name
        if not program.exists():
            output([*NVCC, f"-arch={self.arch}", HERE / f"{name}.cu", *flags, "-o", program])
        return program

    def cub_peer(self, name: str) -> Path:
        """The same with the newest CUB, which is faster than nvcc's own: pip install 'nvidia-cuda-cccl>=13.3'"""
        headers = importlib.metadata.distribution("nvidia-cuda-cccl").locate_file("nvidia/cu13/include/cccl")
        return self.cuda_peer(name, f"-I{headers}")


def peer_times(command: Command) -> dict[tuple[str, int], float]:
    """The microseconds by case and items that a program built on measure.cuh prints."""
    rows = (line.split("\t") for line in output(command).splitlines())
    return {(row[0], int(row[1])): float(row[2]) for row in rows if len(row) == 4 and row[1].isdigit()}
