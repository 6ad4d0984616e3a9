"""Whole processes on 1 GiB .npy files, from the page cache to the answer: hpcx beside NumPy. Needs 4 GiB of disk."""

import os
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import chdir
from dataclasses import dataclass
from functools import partial

import numpy as np
from harness import Bench, Command, Row, microseconds, output

ITEMS = 256 << 20
MEAN_RUN = 512
# On some CPUs NumPy's AVX-512 sort is several times slower than its AVX2 one.
NO_AVX512 = {"NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR"}


@dataclass
class Job:
    work: str
    hpcx: str
    numpy: str
    # The file that both write, if they do not print their answer.
    answer: str | None = None


JOBS = [
    Job("sum of 1 GiB of i32", "warpsum items.npy", "print(np.load('items.npy', mmap_mode='r').sum(dtype='i8'))"),
    Job(
        "sort of 1 GiB of i32 into a file",
        "radix sort items.npy -o out.npy",
        "items = np.load('items.npy'); items.sort(); np.save('out.npy', items)",
        "out.npy",
    ),
    Job(
        "reduce-by-key of 1 GiB each of keys and values",
        "reduce-by-key --keys keys.npy --values items.npy -o out.npz",
        "keys, items = (np.load(name, mmap_mode='r') for name in ['keys.npy', 'items.npy']);"
        "starts = np.append(0, np.flatnonzero(keys[1:] != keys[:-1]) + 1);"
        "np.savez('out.npz', key=keys[starts], sum=np.add.reduceat(items, starts, dtype='i8'))",
        "out.npz",
    ),
]


def write_inputs() -> None:
    rng = np.random.default_rng(0)
    np.save("items.npy", rng.bit_generator.random_raw(ITEMS // 2).view(np.int32))
    lengths = np.diff(np.unique(rng.integers(0, ITEMS, ITEMS // MEAN_RUN)), prepend=0, append=ITEMS)
    np.save("keys.npy", np.repeat(np.arange(len(lengths), dtype=np.int32), lengths.astype(np.int64)))


def fastest_numpy() -> dict[str, str]:
    """The environment in which NumPy sorts fastest."""
    probe = (
        "import numpy as np, timeit; items = np.random.default_rng(0).integers(0, 2**31, 1 << 20, dtype='i4');"
        "print(min(timeit.repeat(lambda: np.sort(items), number=1, repeat=3)))"
    )

    def seconds(env: dict[str, str]) -> float:
        done = subprocess.run([sys.executable, "-c", probe], env=env, capture_output=True, text=True)
        return float("inf") if done.returncode else float(done.stdout)

    return min([dict(os.environ), os.environ | NO_AVX512], key=seconds)


def checksums(path: str) -> list[int]:
    """One for each array in a file, sensitive to the order of its items."""
    arrays = np.load(path, mmap_mode="r")
    return [zlib.crc32(array) for array in (arrays.values() if path.endswith(".npz") else [arrays])]


def rows(bench: Bench, devices: dict[str, list[str]]) -> Iterator[Row]:
    def run(job: Job, answers: dict[str, object], command: Command, env: dict[str, str] | None = None) -> float:
        printed: list[str] = []
        us = microseconds(lambda: printed.append(output(command, env)))
        if str(command) not in answers:
            answers[str(command)] = checksums(job.answer) if job.answer else printed
        if job.answer:
            os.remove(job.answer)
        return us

    env = fastest_numpy()
    with tempfile.TemporaryDirectory(dir=bench.cache) as scratch, chdir(scratch):
        write_inputs()
        for job in JOBS:
            answers: dict[str, object] = {}
            numpy = partial(run, job, answers, [sys.executable, "-c", f"import numpy as np; {job.numpy}"], env)
            ours = [partial(run, job, answers, [bench.hpcx, *job.hpcx.split(), *flags]) for flags in devices.values()]
            peer, *times = bench.medians(numpy, *ours)
            if len(set(map(str, answers.values()))) > 1:
                sys.exit(f"the answers to the {job.work} differ: {answers}")
            for device, us in zip(devices, times, strict=True):
                yield Row(f"whole process, {job.work}, {device}", f"NumPy {np.__version__}", peer, us)


def cpu(bench: Bench) -> Iterator[Row]:
    return rows(bench, {"2 threads": ["--device", "cpu", "--threads", "2"]})


def gpu(bench: Bench) -> Iterator[Row]:
    """The CPU of the GPU's host is timed too, since `--device auto` chooses between the two."""
    return rows(bench, {"GPU": ["--device", "gpu"], "the GPU host's CPU": ["--device", "cpu"]})
