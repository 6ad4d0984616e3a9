"""`hpcx radix` beside CUB, the card's read ceiling and NumPy."""

import dataclasses
import os
import statistics
import sys
from collections.abc import Iterator

import numpy as np
from harness import HERE, Bench, Row, microseconds, output, peer_times

M = 1 << 20
# The targets of each distribution, and of keys and pairs at each length.
SKEWED = {"sorted": 0.8, "reversed": 0.8, "equal": 0.8, "few": 3, "zipf": 1.5, "low-entropy": 1.15, "normal": 0.8}
LENGTHS: dict[str, dict[int, float]] = {
    "u32": {1000: 1, 30_000: 1.1, 300_000: 1.2, M: 1.4},
    "pairs": {1000: 1, 30_000: 1, 300_000: 1, 3_000_000: 1, 10_000_000: 1},
}
Times = dict[tuple[str, int], float]


def gpu(bench: Bench) -> Iterator[Row]:
    def ours(kind: str, *flags: str) -> Times:
        measured = bench.measurements("radix", *flags, "--device", "gpu", "--trials", "21")
        return {(f"hpcx/{kind}/{m['params']['distribution']}", m["items"]): m["median_us"] for m in measured}

    def theirs(*cases: str, n: int = 256 * M) -> Times:
        times = peer_times([bench.cub_peer("sorts"), *(f"{case}/{n}" for case in cases)])
        return {(case.rpartition("/")[0], items): us for (case, items), us in times.items()}

    def row(work: str, peer: str, case: str, target: float, n: int = 256 * M, reads: int = 0) -> Row:
        return Row(work, peer, us[case, n], us[f"hpcx/{case}", n], target, reads * read)

    read = peer_times([bench.cuda_peer("ceilings")])["ceiling/read", 256 * M]
    us = bench.median_tables(
        lambda: theirs("u32/uniform", "u64/uniform", "pairs/uniform"),
        lambda: {
            case: us for kind in LENGTHS for n in LENGTHS[kind] for case, us in theirs(f"{kind}/uniform", n=n).items()
        },
        lambda: ours("u32", "sort", "--n", ",".join(map(str, [*LENGTHS["u32"], 256 * M]))),
        lambda: ours("u64", "sort", "--n", "256M", "--dtype", "u64"),
        lambda: ours("pairs", "sort", "--n", ",".join(map(str, [*LENGTHS["pairs"], 256 * M])), "--pairs"),
        lambda: ours("read", "histogram", "--n", "256M", "--distribution", "uniform,equal"),
    )
    yield row("sort, 256M u32", "CUB", "u32/uniform", 1.7, reads=7)
    yield row("sort, 256M u64", "CUB", "u64/uniform", 2.0, reads=14)
    for n, target in LENGTHS["u32"].items():
        yield row(f"sort, {n:,} u32", "CUB", "u32/uniform", target, n=n)
    for n, target in LENGTHS["pairs"].items():
        yield row(f"stable sort, {n:,} pairs of u32", "CUB", "pairs/uniform", target, n=n)
    yield row("stable sort, 256M pairs of u32", "CUB", "pairs/uniform", 1.5)
    for keys in ["uniform", "equal"]:
        counted = us[f"hpcx/read/{keys}", 256 * M]
        yield Row(f"histogram, 256M u32, {keys}", "a kernel that only loads", read, counted, 0.9, read)

    # Making and checking these keys takes the host far longer than the GPU takes to sort them.
    us = dataclasses.replace(bench, rounds=1).median_tables(
        lambda: theirs(*(f"u32/{keys}" for keys in SKEWED)),
        lambda: ours("u32", "sort", "--n", "256M", "--distribution", ",".join(SKEWED)),
    )
    for keys, target in SKEWED.items():
        yield row(f"sort, 256M u32, {keys} (one round)", "CUB", f"u32/{keys}", target)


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
