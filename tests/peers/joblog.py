"""`hpcx joblog` beside ripgrep, which only counts the lines that have one of joblog's trigger words."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import make_log
from harness import Bench, Command, Row, microseconds, output
from wildcard import RG, printed

SOURCE = Path(__file__).parents[2] / "src" / "text" / "joblog"
SHORTEST_WORD = 8
FAILURE = "[rank7]: torch.OutOfMemoryError: CUDA out of memory.\n"


def trigger_words() -> list[str]:
    """The words of the tables' signs, and those of each module's WORDS."""
    string = r'"((?:[^"\\\n]|\\.)*)"'
    tables = "".join((SOURCE / name).read_text() for name in ["faults.rs", "symptoms.rs"])
    words = re.findall(rf'(?<!\w)\({string}, r?"', tables)
    for path in SOURCE.glob("*.rs"):
        for listed in re.findall(r"const (?:WORDS|HEADER): [^=]*=(.*?);\n", path.read_text(), re.DOTALL):
            words += re.findall(string, listed)
    return sorted({word.replace('\\"', '"') for word in words if len(word) >= SHORTEST_WORD})


def cpu(bench: Bench) -> Iterator[Row]:
    log, words = bench.cache / "job.log", bench.cache / "triggers.txt"
    if not log.exists():
        unfinished = log.with_suffix(".part")
        make_log.main(1024, str(unfinished))
        with unfinished.open("a") as out:
            out.write(FAILURE)
        unfinished.rename(log)
    words.write_text("".join(f"{word}\n" for word in trigger_words()))
    theirs: Command = [*RG, "-c", "-F", "-f", words, log]
    ours: Command = [bench.hpcx, "joblog", log]
    if printed(theirs) != "1\n" or "A GPU ran out of memory" not in printed(ours):
        raise SystemExit("one of the two missed the failure")
    peer = " ".join(output(["rg", "--version"]).split()[:2])
    their_time, our_time = bench.medians(*(partial(microseconds, partial(printed, side)) for side in (theirs, ours)))
    yield Row("joblog, 1 GiB, one thread", f"{peer} -c -F", their_time, our_time, 1.0)
