"""`hpcx warpsum` beside CUB and NumPy.

CUB comes with: pip install 'nvidia-cuda-cccl>=13.3'
"""

import statistics
from collections.abc import Iterator

import numpy as np
from harness import Bench, Row, microseconds, peer_times

M = 1 << 20


def gpu(bench: Bench) -> Iterator[Row]:
    def ours(case: str, *flags: str) -> dict[tuple[str, int], float]:
        return {(case, m["items"]): m["median_us"] for m in bench.measurements("warpsum", "--device", "gpu", *flags)}

    ceilings = peer_times([bench.cuda_peer("ceilings")])
    launch, read = ceilings["ceiling/empty-kernel", 0], ceilings["ceiling/read", 256 * M]
    us = bench.median_tables(
        lambda: peer_times([bench.cub_peer("sums")]),
        lambda: ours("i32", "--n", "1M,256M"),
        lambda: ours("f32", "--n", "1M,256M", "--dtype", "f32"),
        lambda: ours("per-warp", "--n", "256M", "--per-warp"),
    )
    for n, target, floor in [(M, 1.25, launch + read / 256), (256 * M, 1.0, read)]:
        for dtype in ["i32", "f32"]:
            yield Row(f"sum, {n // M}M {dtype}", "CUB", us[f"sum/cub/{dtype}", n], us[dtype, n], target, floor)
    peer = us["warp-sums/cub/i32", 256 * M]
    yield Row("per-warp sums, 256M i32", "cub::WarpReduce", peer, us["per-warp", 256 * M], 2.5, read * 4.25 / 4)


def cpu(bench: Bench) -> Iterator[Row]:
    items = np.random.default_rng(0).integers(-(2**31), 2**31, 16 * M, dtype=np.int32)
    peer, ours = bench.medians(
        lambda: statistics.median(microseconds(items.sum) for _ in range(11)),
        lambda: bench.measurements("warpsum", "--n", "16M", "--device", "cpu", "--threads", "2")[0]["median_us"],
    )
    yield Row("sum, 16M i32", f"NumPy {np.__version__}", peer, ours, 2.0)
