"""`hpcx wildcard -c` beside ripgrep 15, which must be on PATH as `rg`, on logs in the page cache."""

import itertools
import random
import string
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import make_log
from harness import Bench, Command, Row, microseconds, output

# Each pattern, and the regular expression that selects the same lines.
PATTERNS = {
    "*ERROR*timeout*": "ERROR.*timeout",
    "*node0?7*retry*": "node0.7.*retry",
    "2026*ms": "^2026.*ms$",
    "*a*b*c*d*": "a.*b.*c.*d",
}
WORD_COUNTS = [10, 100, 1000, 10_000]
FILES, LINES_IN_FILE = 20_000, 50
RG = ["rg", "--no-config"]


def printed(command: Command) -> str:
    """What a search prints. Status 1 only means that it found nothing."""
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode not in (0, 1):
        sys.exit(f"{command[0]} exited {done.returncode}:\n{done.stderr}")
    return done.stdout


def beside(bench: Bench, theirs: Command, *ours: Command) -> list[float]:
    """The time of each command. Checking that they agree also brings the input into the page cache."""
    commands = [theirs, *ours]
    answers = [printed(command) for command in commands]
    if any(sorted(answer.splitlines()) != sorted(answers[0].splitlines()) for answer in answers):
        sys.exit(f"{ours[0]} and {theirs} differ")
    return bench.medians(*(partial(microseconds, partial(printed, command)) for command in commands))


def one_pattern(bench: Bench, peer: str, log: Path) -> Iterator[Row]:
    for pattern, regex in PATTERNS.items():
        ours: list[Command] = [[bench.hpcx, "wildcard", "-c", pattern, log, "--threads", threads] for threads in "21"]
        theirs, two, one = beside(bench, [*RG, "--include-zero", "-c", regex, log], *ours)
        yield Row(f"wildcard -c `{pattern}`, 512 MiB", peer, theirs, two, 1.5)
        yield Row(f"wildcard -c `{pattern}`, one thread", peer, theirs, one, 1.0)


def many_words(bench: Bench, peer: str, log: Path) -> Iterator[Row]:
    """Random words of 5 to 12 letters, with two that the log has."""
    rng, path = random.Random(2), bench.cache / "words.txt"
    for count in WORD_COUNTS:
        words = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(5, 12))) for _ in range(count - 2)]
        path.write_text("".join(f"{word}\n" for word in [*words, "timeout", "node017"]))
        ours: Command = [bench.hpcx, "wildcard", "-c", "--contains", "-f", path, log, "--threads", "2"]
        theirs, two = beside(bench, [*RG, "-c", "-F", "-f", path, log], ours)
        yield Row(f"wildcard -c --contains, {count:,} words, 512 MiB", f"{peer} -F", theirs, two, 1.5)


def many_files(bench: Bench, peer: str, log: Path) -> Iterator[Row]:
    tree = bench.cache / "logs"
    with log.open() as lines:
        for number in range(FILES):
            path = tree / f"job{number // 200}" / f"rank{number}.out"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("".join(itertools.islice(lines, LINES_IN_FILE)))
    ours: Command = [bench.hpcx, "wildcard", "-r", "--contains", "timeout", tree, "--threads", "2"]
    theirs, two = beside(bench, [*RG, "--no-ignore", "-j2", "-F", "timeout", tree], ours)
    yield Row(f"wildcard -r, {FILES:,} files of {LINES_IN_FILE} lines", f"{peer} -j2", theirs, two, 1.1)


def cpu(bench: Bench) -> Iterator[Row]:
    log = bench.cache / "cluster.log"
    if not log.exists():
        unfinished = log.with_suffix(".part")
        make_log.main(512, str(unfinished))
        unfinished.rename(log)
    peer = " ".join(output(["rg", "--version"]).split()[:2])
    for rows in [one_pattern, many_words, many_files]:
        yield from rows(bench, peer, log)
