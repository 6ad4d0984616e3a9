"""Translates a primitive's tuning.rs into the tuning.cuh beside it, so that host and kernels share one text.

It takes what both languages spell alike: constants of whole numbers, arrays of them, and #[repr(C)] structs.
A usize constant is a u32 in kernels. Lines that start with `use`, `#` or `//` are for Rust alone.
"""

import re
import sys
from pathlib import Path

TYPE = r"(?:(?P<plain>\w+)|\[(?P<element>\w+); (?P<length>[^\]]+)\])"
CONSTANT = re.compile(rf"pub const (?P<name>\w+): {TYPE} = (?P<value>.+);")
FIELD = re.compile(rf"pub (?P<name>\w+): {TYPE},")
STRUCT = re.compile(r"pub struct (?P<name>\w+) \{")
LAYOUT = re.compile(r"#\[repr\(C(?:, align\((?P<bytes>\d+)\))?\)\]")


def expression(rust: str) -> str:
    without_casts = re.sub(r" as \w+", "", rust)
    without_separators = re.sub(r"\b\d\w*", lambda number: number[0].replace("_", ""), without_casts)
    return re.sub(r"^\[(.*)\]$", r"{\1}", without_separators)


def declaration(item: re.Match[str], usize: str) -> str:
    kind = item["plain"] or item["element"]
    length = f"[{expression(item['length'])}]" if item["length"] else ""
    return f"{usize if kind == 'usize' else kind} {item['name']}{length}"


def translate(source: Path) -> str:
    lines = [
        f"// @generated from {source.name} by src/device/build_ptx.py; do not edit.",
        "#pragma once",
        '#include "device/warp.cuh"',
        "",
    ]
    layout = None
    for number, line in enumerate(map(str.strip, source.read_text().splitlines()), 1):
        if constant := CONSTANT.fullmatch(line):
            lines.append(f"constexpr {declaration(constant, 'u32')} = {expression(constant['value'])};")
        elif LAYOUT.fullmatch(line):
            layout = LAYOUT.fullmatch(line)
        elif (struct := STRUCT.fullmatch(line)) and layout:
            alignment = f"alignas({layout['bytes']}) " if layout["bytes"] else ""
            lines.append(f"struct {alignment}{struct['name']} {{")
        elif (field := FIELD.fullmatch(line)) and layout:
            lines.append(f"  {declaration(field, 'u64')};")
        elif line == "}" and layout:
            lines.append("};")
            layout = None
        elif line and not line.startswith(("use ", "#", "//")):
            sys.exit(f"{source}:{number}: kernels cannot read this line\n{__doc__}")
    return "\n".join(lines) + "\n"
