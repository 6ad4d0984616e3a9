"""`hpcx radix sort` on two threads beside NumPy, on keys shaped like real data, with and without AVX-512.

Both sort a copy that is already in memory. NumPy's sort is its default one, which is the faster and is not stable.
"""

import json
import os
import statistics
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from harness import Bench, Row, microseconds, output
from numpy.typing import NDArray

Keys = NDArray[Any]

N = 8_000_003
TRIALS = 5
TYPES = {"u32": np.uint32, "i64": np.int64, "f32": np.float32, "f64": np.float64}
# Each program picks its instructions as it starts.
WITHOUT_AVX512 = {
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX512F",
}

rng = np.random.default_rng(11)


def uniform(top: float = 1.0, power: int = 1) -> Keys:
    return rng.random(N) ** power * top


def normal(deviation: float = 1.0) -> Keys:
    return rng.standard_normal(N) * deviation


def with_one(keys: Keys, value: float) -> Keys:
    keys[N // 3] = value
    return keys


# A name starts with the type.
SHAPES: dict[str, Callable[[], Keys]] = {
    "u32 uniform": lambda: uniform(2**32 - 1),
    "u32 Pareto, many repeats": lambda: np.minimum(rng.pareto(1.2, N) * 10, 2**32 - 1),
    "u32 Zipf, half of them 1": lambda: np.minimum(rng.zipf(1.8, N), 2**32 - 1),
    "u32 ids and one sentinel": lambda: with_one(uniform(5e8), 2**32 - 1),
    "u32 power-law vertices": lambda: uniform(2e9, 4),
    "f32 normal weights": lambda: normal(0.02),
    "f32 uniform and one NaN": lambda: with_one(uniform(), np.nan),
    "f32 lognormal latencies": lambda: np.exp(normal(2)),
    "f32 after ReLU": lambda: np.maximum(normal(), 0.0),
    "f32 masked, zeros of both signs": lambda: normal() * (uniform() < 0.5),
    "f64 lognormal": lambda: np.exp(normal(2)),
    "f64 readings to 0.1, a tenth NaN": lambda: np.where(uniform() < 0.1, np.nan, np.round(300 + normal(40), 1)),
    "i64 bursty timestamps": lambda: 1.7e18 + np.floor(uniform(300)) * 8.64e13 + uniform(3.6e12, 3),
    "i64 edges": lambda: uniform(4e7, 3).astype(np.int64) << 32 | uniform(4e7, 3).astype(np.int64),
}


def numpy_sort(path: Path) -> float:
    keys = np.load(path)
    return statistics.median(microseconds(keys.copy().sort) for _ in range(TRIALS))


def cpu(bench: Bench) -> Iterator[Row]:
    path, answer = bench.cache / "keys.npy", bench.cache / "sorted.npy"
    sort: list[str | Path] = [bench.hpcx, "radix", "sort", path, "--device", "cpu", "--threads", "2"]
    plain = dict(os.environ)
    narrow = plain | WITHOUT_AVX512

    def theirs(env: dict[str, str]) -> float:
        return float(output([sys.executable, __file__, path], env))

    def ours(env: dict[str, str]) -> float:
        report = json.loads(output([*sort, "--bench", "--trials", str(TRIALS), "--json"], env))
        return float(report["measurements"][0]["median_us"])

    for name, make in SHAPES.items():
        keys = make().astype(TYPES[name[:3]])
        np.save(path, keys)
        expected = np.sort(keys, kind="stable").tobytes()
        for env in [plain, narrow]:
            output([*sort, "-o", answer], env)
            if np.load(answer).tobytes() != expected:
                sys.exit(f"{name}: not NumPy's stable order")
        sides = [partial(side, env) for side in [theirs, ours] for env in [plain, narrow]]
        numpy_plain, numpy_narrow, hpcx_plain, hpcx_narrow = bench.medians(*sides)
        # NumPy's AVX-512 sort is the slower one on some AMD processors.
        peer, best = f"NumPy {np.__version__}", min(numpy_plain, numpy_narrow)
        yield Row(f"sort, 8M {name}", f"{peer}, with or without AVX-512", best, hpcx_plain, 1.5)
        yield Row(f"sort, 8M {name}, AVX2", f"{peer}, AVX2", numpy_narrow, hpcx_narrow, 1.5)


if __name__ == "__main__":
    print(numpy_sort(Path(sys.argv[1])))
