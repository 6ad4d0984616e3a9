"""`hpcx reduce-by-key` beside CUB and NumPy.

CUB comes with: pip install 'nvidia-cuda-cccl>=13.3'
"""

import statistics
from collections.abc import Iterator

import numpy as np
from harness import Bench, Row, microseconds, peer_times

M = 1 << 20


def gpu(bench: Bench) -> Iterator[Row]:
    def ours(case: str, *flags: str) -> dict[tuple[str, int], float]:
        timed = bench.measurements("reduce-by-key", "--device", "gpu", "--trials", "21", *flags)
        return {(case, m["items"]): m["median_us"] for m in timed}

    ceilings = peer_times([bench.cuda_peer("ceilings")])
    launch, read = ceilings["ceiling/empty-kernel", 0], ceilings["ceiling/read", 256 * M]
    us = bench.median_tables(
        lambda: peer_times([bench.cub_peer("by_key")]),
        lambda: ours("i32/run512", "--n", "1M,256M"),
        lambda: ours("f32/run512", "--n", "256M", "--dtype", "f32"),
        lambda: ours("i32/run4", "--n", "256M", "--run-length", "4"),
        lambda: ours("i32/run1", "--n", "1M,100M", "--run-length", "1"),
    )
    for n, dtype, run, sums, target, floor in [
        (256 * M, "i32", 512, "i32", 1.5, 2 * read),
        (256 * M, "f32", 512, "f32", 1.5, 2 * read),
        (256 * M, "i32", 512, "i32-to-i64", None, 2 * read),
        (256 * M, "i32", 4, "i32-to-i64", 1.2, 2.75 * read),
        (M, "i32", 512, "i32-to-i64", 1.2, launch + read / 128),
        (100 * M, "i32", 1, "i32-to-i64", 1.0, 5 * read * 100 / 256),
        (M, "i32", 1, "i32-to-i64", 1.0, launch + read / 128),
    ]:
        work, peer = f"reduce-by-key, {n // M}M {dtype}, runs of {run}", f"CUB, {sums[-3:]} sums"
        yield Row(work, peer, us[f"cub/{sums}/run{run}", n], us[f"{dtype}/run{run}", n], target, floor)


def cpu(bench: Bench) -> Iterator[Row]:
    random = np.random.default_rng(0)
    values = random.integers(0, 25, 16 * M, dtype=np.int32)

    def row(run: int) -> Row:
        keys = np.cumsum(random.integers(0, run, 16 * M) == 0, dtype=np.int32)

        def with_numpy() -> object:
            starts = np.concatenate(([0], np.flatnonzero(keys[1:] != keys[:-1]) + 1))
            return keys[starts], np.add.reduceat(values, starts)

        flags = ["--n", "16M", "--run-length", str(run), "--device", "cpu", "--threads", "2", "--trials", "11"]
        peer, ours = bench.medians(
            lambda: statistics.median(microseconds(with_numpy) for _ in range(5)),
            lambda: bench.measurements("reduce-by-key", *flags)[0]["median_us"],
        )
        return Row(f"reduce-by-key, 16M i32, runs of {run}", f"NumPy {np.__version__}", peer, ours, 2.0)

    return map(row, [512, 4])
