"""`hpcx radix` beside CUB, the card's read ceiling and NumPy."""

import dataclasses
import os
import statistics
import sys
from collections.abc import Iterator

import numpy as np
from harness import HERE, Bench, Row, microseconds, output, peer_times

M = 1 << 20
SKEWED = ["sorted", "reversed", "equal", "few", "zipf", "low-entropy", "normal"]
Times = dict[tuple[str, int], float]


def gpu(bench: Bench) -> Iterator[Row]:
    def ours(kind: str, *flags: str) -> Times:
        measured = bench.measurements("radix", *flags, "--device", "gpu", "--trials", "21")
        return {(f"hpcx/{kind}/{m['params']['distribution']}", m["items"]): m["median_us"] for m in measured}

    def theirs(*cases: str, n: int = 256 * M) -> Times:
        times = peer_times([bench.cuda_peer("sorts"), *(f"{case}/{n}" for case in cases)])
        return {(case.rpartition("/")[0], items): us for (case, items), us in times.items()}

    def row(work: str, peer: str, case: str, target: float, n: int = 256 * M, reads: int = 0) -> Row:
        return Row(work, peer, us[case, n], us[f"hpcx/{case}", n], target, reads * read)

    read = peer_times([bench.cuda_peer("ceilings")])["ceiling/read", 256 * M]
    us = bench.median_tables(
        lambda: theirs("u32/uniform", "u64/uniform", "pairs/uniform"),
        lambda: theirs("u32/uniform", n=M),
        lambda: ours("u32", "sort", "--n", "1M,256M"),
        lambda: ours("u64", "sort", "--n", "256M", "--dtype", "u64"),
        lambda: ours("pairs", "sort", "--n", "256M", "--pairs"),
        lambda: ours("read", "histogram", "--n", "256M", "--distribution", "uniform,equal"),
    )
    yield row("sort, 256M u32", "CUB", "u32/uniform", 1.7, reads=7)
    yield row("sort, 256M u64", "CUB", "u64/uniform", 2.0, reads=14)
    yield row("sort, 1M u32", "CUB", "u32/uniform", 1.3, n=M)
    yield row("stable sort, 256M pairs of u32", "CUB", "pairs/uniform", 1.0)
    for keys in ["uniform", "equal"]:
        counted = us[f"hpcx/read/{keys}", 256 * M]
        yield Row(f"histogram, 256M u32, {keys}", "a kernel that only loads", read, counted, 0.9, read)

    # Making and checking these keys takes the host far longer than the GPU takes to sort them.
    us = dataclasses.replace(bench, rounds=1).median_tables(
        lambda: theirs(*(f"u32/{keys}" for keys in SKEWED)),
        lambda: ours("u32", "sort", "--n", "256M", "--distribution", ",".join(SKEWED)),
    )
    for keys in SKEWED:
        yield row(f"sort, 256M u32, {keys} (one round)", "CUB", f"u32/{keys}", 0.8)


def numpy_sort() -> float:
    keys = np.random.default_rng(0).integers(0, 2**32, 16 * M, dtype=np.uint32)
    return statistics.median(microseconds(keys.copy().sort) for _ in range(3))


def cpu(bench: Bench) -> Iterator[Row]:
    # NumPy's AVX-512 sort is slow on some AMD processors, and it picks its instructions at import.
    narrow = os.environ | {"NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR"}
    *peers, ours = bench.medians(
        numpy_sort,
        lambda: float(output([sys.executable, HERE / "sorts.py"], narrow)),
        lambda: bench.measurements("radix", "sort", "--n", "16M", "--device", "cpu", "--threads", "2")[0]["median_us"],
    )
    yield Row("sort, 16M u32", f"NumPy {np.__version__}, with or without AVX-512", min(peers), ours, 1.5)


if __name__ == "__main__":
    print(numpy_sort())
