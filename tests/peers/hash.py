"""`hpcx hash` beside cuCollections, and on skewed keys beside itself on random ones.

cuCollections' headers come with: pip install --no-deps 'libcudf-cu13==25.12.*'
"""

import importlib.util
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import Bench, Row, peer_times

N = 128 << 20
SMALL = [10_000, 100_000, 1 << 20, 4 << 20]
STEPS = ["build", "hit", "miss"]
# For each load: the shapes that are cuCollections' fastest at some step, and the target of each step.
LOADS = {
    0.5: (["linear-2x4", "linear-1x2", "linear-1x4"], [1.5, 1.7, 1.0]),
    0.9: (["double-2x4"], [1.5, 1.2, 2.5]),
}


def cuco(bench: Bench) -> Path:
    if (bench.cache / "hash").exists():
        return bench.cache / "hash"
    spec = importlib.util.find_spec("libcudf")
    if not spec or not spec.submodule_search_locations:
        sys.exit(f"libcudf is not installed.\n{__doc__}")
    include = Path(spec.submodule_search_locations[0]) / "include"
    return bench.cuda_peer("hash", "--expt-relaxed-constexpr", f"-I{include}", f"-I{include / 'rapids'}")


def ours(bench: Bench, case: str, *flags: str) -> dict[tuple[str, int], float]:
    return {(f"{m['name']}/{case}", m["items"]): m["median_us"] for m in bench.measurements("hash", *flags)}


def skew(bench: Bench, *flags: str) -> Iterator[Row]:
    """A build and a batch of hits, which may take three times as long as on random keys."""

    def total(distribution: str) -> float:
        build, hit, _ = bench.measurements(
            "hash", "--n", "1M", "--dtype", "u64", "--distribution", distribution, *flags
        )
        return float(build["median_us"] + hit["median_us"])

    uniform, equal, strided = bench.medians(lambda: total("uniform"), lambda: total("equal"), lambda: total("strided"))
    for keys, us in [("copies of one key", equal), ("keys `j << 40`", strided)]:
        yield Row(f"hash build and hit, 1M {keys}", "hpcx on random keys", uniform, us, 0.33)


def small_builds(bench: Bench, *flags: str) -> Iterator[Row]:
    peer, shapes = cuco(bench), LOADS[0.5][0]
    us = bench.median_tables(
        *(partial(peer_times, [peer, str(n), *(f"{shape}/0.5" for shape in shapes)]) for n in SMALL),
        lambda: ours(bench, "0.5", *flags, "--n", ",".join(map(str, SMALL))),
    )
    for n in SMALL:
        best, shape = min((us[f"hash-build/cuco/{shape}/load0.5", n], shape) for shape in shapes)
        yield Row(
            f"hash build, {n:,} u32 pairs, load 0.5", f"cuCollections, {shape}", best, us["hash-build/0.5", n], 1.0
        )


def gpu(bench: Bench) -> Iterator[Row]:
    cases = [f"{shape}/{load}" for load, (shapes, _) in LOADS.items() for shape in shapes]
    peer, flags = cuco(bench), ["--device", "gpu", "--trials", "21"]
    us = bench.median_tables(
        lambda: peer_times([peer, str(N), *cases]),
        lambda: ours(bench, "0.5", *flags, "--n", str(N), "--load", "0.5"),
        lambda: ours(bench, "0.9", *flags, "--n", str(N), "--load", "0.9"),
    )
    for load, (shapes, targets) in LOADS.items():
        for step, target in zip(STEPS, targets, strict=True):
            best, shape = min((us[f"hash-{step}/cuco/{shape}/load{load}", N], shape) for shape in shapes)
            work = f"hash {step}, 128M u32 pairs, load {load}"
            yield Row(work, f"cuCollections, {shape}", best, us[f"hash-{step}/{load}", N], target)
    yield from small_builds(bench, *flags)
    yield from skew(bench, *flags)


def cpu(bench: Bench) -> Iterator[Row]:
    yield from skew(bench, "--device", "cpu", "--threads", "2", "--trials", "11")
