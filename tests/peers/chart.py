#!/usr/bin/env python3
"""Draw man/performance.svg from the tables of man/performance.md: each command's ratios against outside peers."""

import math
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from pathlib import Path

MAN = Path(__file__).resolve().parents[2] / "man"
# hpcx on other input or over another back end, and kernels that only show what the hardware allows.
NO_OUTSIDE_PEER = re.compile(r"hpcx|(bcast|collective) over|a kernel that")
COLOURS = {"GPU": "#0072b2", "CPU": "#d55e00"}
INK, FAINT_INK, RULE = "#1f2328", "#59636e", "#dde1e6"
WIDTH, TOP, LANE = 1040, 62, 38
AXIS_LEFT, AXIS_RIGHT = 230, 560
LONGEST_LABEL = 62


@dataclass
class Ratio:
    value: float
    work: str
    peer: str


# By section, then by "GPU" or "CPU".
Sections = dict[str, dict[str, list[Ratio]]]


def read(page: str) -> Sections:
    sections: Sections = {}
    section = ""
    header: list[str] = []
    for line in page.replace("`", "").splitlines():
        if line.startswith("## "):
            section = line.removeprefix("## ")
        if not line.startswith("|"):
            header = []
            continue
        cells = [cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
        if not header:
            header = cells
        elif "Ratio" in header and not line.startswith("|--"):
            row = dict(zip(header, cells, strict=True))
            if NO_OUTSIDE_PEER.match(row["Peer"]) or "geometric mean" in row["Work"]:
                continue
            device = "GPU" if row["Machine"] in ("H100", "H200") and "CPU" not in row["Work"] else "CPU"
            ratio = Ratio(float(row["Ratio"].removesuffix("×")), row["Work"], row["Peer"])
            sections.setdefault(section, {}).setdefault(device, []).append(ratio)
    return sections


def text(x: float, y: float, words: str, fill: str = INK, anchor: str = "start", weight: str = "normal") -> str:
    style = f'fill="{fill}" text-anchor="{anchor}" font-weight="{weight}"'
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(words)}</text>'


def rule(x1: float, y1: float, x2: float, y2: float, stroke: str = RULE) -> str:
    return f'<path d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}" stroke="{stroke}"/>'


def label(ratio: Ratio) -> str:
    """The peer without its version or settings, and as much of the work as fits."""
    peer = re.split(r",| \d| -", ratio.peer)[0]
    words = f"{peer}: {ratio.work}"
    return words if len(words) <= LONGEST_LABEL else words[: LONGEST_LABEL - 1] + "…"


def draw(sections: Sections) -> Iterator[str]:
    lanes = [ratios for devices in sections.values() for ratios in devices.values()]
    powers = [math.log2(ratio.value) for ratios in lanes for ratio in ratios] + [-1, 1]
    low, high = math.floor(min(powers)), math.ceil(max(powers))
    bottom = TOP + LANE * len(lanes)

    def x_of(value: float) -> float:
        return AXIS_LEFT + (AXIS_RIGHT - AXIS_LEFT) * (math.log2(value) - low) / (high - low)

    size = f'width="{WIDTH}" height="{bottom + 12}"'
    font = 'font-family="Helvetica, Arial, sans-serif" font-size="12"'
    yield f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {WIDTH} {bottom + 12}" {font}>'
    # Its own background keeps it legible on a dark page.
    yield f'<rect {size} rx="8" fill="#fff"/>'
    yield text(16, 24, "The peer's time over hpcx's, a dot for each row. Right of 1×, hpcx is faster.", weight="bold")
    yield text(AXIS_RIGHT + 30, TOP - 8, "Best and worst", FAINT_INK)
    for tick in (2.0**power for power in range(low, high + 1)):
        yield rule(x_of(tick), TOP, x_of(tick), bottom, INK if tick == 1 else RULE)
        yield text(x_of(tick), TOP - 8, f"{tick:g}×", INK if tick == 1 else FAINT_INK, "middle")

    top = TOP
    for section, devices in sections.items():
        yield rule(16, top, WIDTH - 16, top)
        yield text(16, top + LANE / 2 + 4, section, weight="bold")
        for device in (device for device in COLOURS if device in devices):
            middle, colour = top + LANE / 2, COLOURS[device]
            ratios = sorted(devices[device], key=lambda ratio: ratio.value)
            yield text(AXIS_LEFT - 10, middle + 4, device, colour, "end", "bold")
            for ratio in ratios:
                yield f'<circle cx="{x_of(ratio.value):.1f}" cy="{middle}" r="5" fill="{colour}" fill-opacity="0.55"/>'
            named = [(ratios[-1], -3), (ratios[0], 12)] if len(ratios) > 1 else [(ratios[0], 4)]
            for ratio, below in named:
                yield text(AXIS_RIGHT + 66, middle + below, f"{ratio.value:.2f}×", colour, "end", "bold")
                yield text(AXIS_RIGHT + 74, middle + below, label(ratio), FAINT_INK)
            top += LANE
    yield "</svg>\n"


if __name__ == "__main__":
    found = read((MAN / "performance.md").read_text(encoding="utf-8"))
    if not found:
        sys.exit("man/performance.md has no table with a Ratio against an outside peer")
    (MAN / "performance.svg").write_text("\n".join(draw(found)), encoding="utf-8")
