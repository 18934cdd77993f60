# SPDX-License-Identifier: GPL-2.0-only
"""Times commands and prints tables, for both benchmarks."""

import argparse
import os
import resource
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import workloads

TIMED_OUT = 124
FEWEST_TURNS = 3  # for a median, whatever the budget
TURN_SECONDS = 1  # short runs vary most, so a turn has as many as begin within this time


@dataclass(frozen=True)
class Timing:
    seconds: float
    mib: float
    runs: int = 1
    stopped: bool = False  # at the time limit, so `seconds` is a lower bound
    cpu_seconds: float = 0  # user and system

    def cells(self) -> list[str]:
        if self.stopped:
            return [f"> {self.seconds:.0f} s", "", "1"]
        return [f"{self.seconds:.2f} s", f"{self.mib:.0f} MiB", str(self.runs)]


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def program(name: str) -> str:
    found = os.path.abspath(name) if os.path.isfile(name) else shutil.which(name)
    if not found:
        raise argparse.ArgumentTypeError(f"no such program: {name}")
    return found


def input_words(command: str, data: Path) -> list[str]:
    """How pjit and perf alike are given a recording. A diff compares it with itself."""
    root = data.parent / "root"
    given = [str(data)] * 2 if command == "diff" else ["-i", str(data)]
    return [*given, *(["--symfs", str(root)] if root.is_dir() else [])]


def options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("rows", nargs="*", help="run the rows whose name has one of these words")
    parser.add_argument("--pjit", type=program, default="./pjit")
    parser.add_argument("--dir", type=Path, default="build/bench", help="keeps the recordings")
    parser.add_argument("--runs", type=int, default=5, help="turns of each command, at most")
    parser.add_argument("--budget", type=float, default=12, help="seconds after which none starts")
    parser.add_argument("--limit", type=float, default=90, help="seconds after which one is stopped")
    return parser


class Bench:
    """Commands run in `scratch`, which is also their HOME, so that perf's ~/.debug is there too."""

    def __init__(self, args: argparse.Namespace) -> None:
        self.args = args
        self.top: Path = args.dir.resolve()
        self.scratch = self.top / "scratch"
        self.env = {key: value for key, value in os.environ.items() if not key.startswith("XDG_")}
        self.env.update(HOME=str(self.scratch), DEBUGINFOD_URLS="")

    def selected(self, name: str) -> bool:
        return not self.args.rows or any(word in name for word in self.args.rows)

    def clear(self) -> None:
        """Also of the files that `perf inject -j` leaves beside a dump."""
        shutil.rmtree(self.scratch, ignore_errors=True)
        for stray in self.top.glob("*/jitted-*.so"):
            stray.unlink()

    def start(self, workload: str) -> Path:
        """Returns the recording, in the page cache, with no output of an earlier command about."""
        folder = workloads.ensure(self.top, workload)
        self.clear()
        self.scratch.mkdir()
        os.sync()
        subprocess.run(["cat", *workloads.inputs(folder)], stdout=subprocess.DEVNULL, check=True)
        return folder / "perf.data"

    def discard(self, *names: str) -> None:
        subprocess.run(["rm", "-rf", "--", *names], cwd=self.scratch, check=True)

    def once(self, words: Sequence[str | Path], out: Path = Path(os.devnull), pipe: Path | None = None) -> Timing:
        # A child's peak RSS starts at its parent's, so the parent is GNU time and not Python.
        command = ["timeout", "-k5", str(self.args.limit), "time", "-f%M", "-orss", *map(str, words)]
        log = self.scratch / "stderr"
        with (
            open(out, "wb") as stdout,
            open(log, "wb") as stderr,
            subprocess.Popen(["cat", pipe or os.devnull], stdout=subprocess.PIPE) as feeder,
        ):
            started, used = time.perf_counter(), children_cpu_seconds()
            child = subprocess.Popen(
                command, cwd=self.scratch, env=self.env, stdin=feeder.stdout, stdout=stdout, stderr=stderr
            )
            try:
                status = child.wait()
            finally:
                child.terminate()
            seconds, used = time.perf_counter() - started, children_cpu_seconds() - used
        if status == TIMED_OUT or seconds >= self.args.limit:
            return Timing(self.args.limit, 0, stopped=True)
        if status:
            message = log.read_text(errors="replace")[-2000:]
            sys.exit(f"{shlex.join(map(str, words))}: exit status {status}\n{message}")
        return Timing(seconds, int((self.scratch / "rss").read_text()) / 1024, cpu_seconds=used)

    def pjit(self, command: str, data: Path, pipe: bool = False) -> "Series":
        words = [self.args.pjit, *command.split(), *(["-i", "-"] if pipe else input_words(command, data))]
        return Series(self, words, lambda: self.discard("pjit.data", "pjit.data.jit"), data if pipe else None)

    def copy(self, data: Path) -> "Series":
        files = workloads.inputs(data.parent)
        return Series(self, ["cp", "--reflink=never", *files, "."], lambda: self.discard(*(f.name for f in files)))


@dataclass(eq=False)
class Series:
    """The runs of one command. `before` comes ahead of each, untimed."""

    bench: Bench
    words: Sequence[str | Path]
    before: Callable[[], object] = lambda: None
    pipe: Path | None = None
    runs: list[Timing] = field(default_factory=list)
    turns: int = 0

    def is_complete(self) -> bool:
        args = self.bench.args
        if self.turns >= args.runs or any(run.stopped for run in self.runs):
            return True
        return self.turns >= FEWEST_TURNS and sum(run.seconds for run in self.runs) >= args.budget

    def take_turn(self) -> None:
        self.turns += 1
        used = 0.0
        while used < TURN_SECONDS:
            used += self.run().seconds

    def run(self) -> Timing:
        if not self.runs:
            print(f"  {Path(self.words[0]).name} {shlex.join(map(str, self.words[1:6]))}", file=sys.stderr)
        self.before()
        os.sync()  # or writing back the last command's files would be charged to this one
        self.runs.append(self.bench.once(self.words, pipe=self.pipe))
        return self.runs[-1]

    def median(self) -> Timing:
        """The median times and the highest peak RSS."""
        take_turns([self])
        if self.runs[-1].stopped:
            return self.runs[-1]
        seconds = statistics.median(run.seconds for run in self.runs)
        cpu_seconds = statistics.median(run.cpu_seconds for run in self.runs)
        return Timing(seconds, max(run.mib for run in self.runs), len(self.runs), cpu_seconds=cpu_seconds)


def take_turns(all_series: Sequence[Series]) -> None:
    """A machine's speed drifts, so commands that are compared run in turn, not one after another."""
    while due := [series for series in all_series if not series.is_complete()]:
        for series in due:
            series.take_turn()


def version(binary: str) -> str:
    return subprocess.check_output([binary, "--version"], text=True).splitlines()[0]


def hardware() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    model = next((line.split(": ")[1] for line in lines if line.startswith("model name")), os.uname().machine)
    return f"{len(os.sched_getaffinity(0))} cores of {model}"


def print_table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """In Markdown, aligned for a terminal. Prints nothing if there is no row."""
    table = [heading, *rows]
    if len(table) == 1:
        return
    widths = [max(map(len, column)) for column in zip(*table)]
    table.insert(1, ["-" * width for width in widths])
    print()
    for row in table:
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths)) + " |")
