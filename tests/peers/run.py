#!/usr/bin/env python3
"""Print hpcx beside each peer, with the ratio of the peer's time to ours, as a Markdown table.

GPU rows need nvcc; the others need what their topic's first lines say. The exit status is 1 if a
topic could not run, and 0 otherwise, targets met or not.
"""

import argparse
import importlib
import json
import math
import sys
from pathlib import Path

from harness import HERE, Bench, Row, output

TARGET = HERE.parents[1] / "target"
TOPICS = sorted({path.stem for path in HERE.glob("*.py")} - {"run", "harness", "make_log", "chart"})
# A ratio this close to its target counts as met.
TOLERANCE = 0.02


def figure(value: float | None) -> str:
    return "" if not value else f"{value:.{max(0, 2 - math.floor(math.log10(value)))}f}"


def line(row: Row) -> str:
    ratio = row.peer_us / row.hpcx_us
    verdict = ""
    if row.target is not None:
        verdict = f"{row.target:g}× " + ("met" if ratio >= row.target * (1 - TOLERANCE) else "**missed**")
    cells = [
        row.work,
        figure(row.hpcx_us),
        row.peer,
        figure(row.peer_us),
        f"{ratio:.2f}×",
        verdict,
        figure(row.floor_us),
    ]
    return f"| {' | '.join(cells)} |"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=f"any of: {', '.join(TOPICS)} (default: all)")
    parser.add_argument("--only", choices=["cpu", "gpu"], help="default: both, or cpu where there is no GPU")
    parser.add_argument("--hpcx", type=Path, default=TARGET / "release" / "hpcx")
    parser.add_argument("--cache", type=Path, default=TARGET / "peers", help="for compiled peers and inputs")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--arch", default="native", help="for nvcc")
    args = parser.parse_args()
    if unknown := set(args.topics) - set(TOPICS):
        parser.error(f"no such topic: {', '.join(unknown)}")
    args.cache.mkdir(parents=True, exist_ok=True)
    bench = Bench(args.hpcx.resolve(), args.cache.resolve(), args.rounds, args.arch)

    devices = json.loads(output([bench.hpcx, "devices", "--json"]))["result"]
    hardware = [f"{devices['cpu']['name']}, {devices['cpu']['threads']} threads"]
    hardware += [f"{gpu['name']}, driver {gpu['driver']}" for gpu in devices["gpus"][:1]]
    print("; ".join(hardware), end="\n\n")
    print("| Work | hpcx, µs | Peer | Peer, µs | Ratio | Target | Floor, µs |\n|---|--:|---|--:|--:|---|--:|")
    failed = False
    for kind in [args.only] if args.only else ["gpu", "cpu"] if devices["gpus"] else ["cpu"]:
        for topic in args.topics or TOPICS:
            try:
                for row in getattr(importlib.import_module(topic), kind, lambda _: [])(bench):
                    print(line(row), flush=True)
            except (SystemExit, OSError, ImportError) as cause:
                print(f"{topic} ({kind}) did not run: {cause}", file=sys.stderr)
                failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
