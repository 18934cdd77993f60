# SPDX-License-Identifier: GPL-2.0-only
"""Shows that pjit's time is linear in its input, on large machines too, and that it keeps to its memory."""

import sys
from pathlib import Path

import workloads
from measure import Bench, hardware, options, print_table, take_turns, version

COMMANDS = ["inject -o pjit.data", "report --callchain", "script"]
LINEAR_SLACK = 1.5
STREAM_LIMIT_MIB = 200
SHAPE_LIMIT_MIB = 300
# Two recordings, and how many times the CPU time of the first the second may take.
SHAPES = [
    ("busy_cpus-4", "busy_cpus-256", 1.5),
    ("busy_cpus-256", "busy_cpus-parts", 1.5),
    ("busy_cpus-z", "busy_cpus-parts-z", 1.5),
    ("brief_children-2000", "brief_children-20000", 10 * LINEAR_SLACK),
    ("shared_code-100", "shared_code-1000", 3),
    ("reused_slots-700", "reused_slots-7000", 10 * LINEAR_SLACK),
    ("reused_slots-7000", "reused_slots-70000", 10 * LINEAR_SLACK),
]


def input_mib(data: Path) -> float:
    return sum(path.stat().st_size for path in workloads.inputs(data.parent)) / 2**20


def chosen(bench: Bench, workload: str) -> list[str]:
    return [command for command in COMMANDS if bench.selected(f"{workload}-{command.split()[0]}")]


def growth(bench: Bench, workload: str, command: str) -> list[str]:
    """Beside inject stands a plain copy: once the output outgrows the page cache, both wait for the disk."""
    inputs = [bench.start(workload + suffix) for suffix in ("", "-x10")]
    ours = [bench.pjit(command, data) for data in inputs]
    copies = [bench.copy(data) for data in inputs] if command.startswith("inject") else []
    take_turns(ours)
    bench.discard("pjit.data", "pjit.data.jit")
    take_turns(copies)
    small, large = (series.median() for series in ours)
    size, large_size = map(input_mib, inputs)
    ratio = large.seconds / small.seconds
    copy_ratio = copies[1].median().seconds / copies[0].median().seconds if copies else 0
    if not large.stopped and ratio <= LINEAR_SLACK * large_size / size:
        verdict = "linear"
    else:
        verdict = "as a copy" if not large.stopped and ratio <= copy_ratio else "MISSED"
    return [
        *(workload, command.split(" -o")[0]),
        *(f"{size:.0f} MiB", *small.cells()[:2], f"{large_size:.0f} MiB", *large.cells()[:2]),
        *(f"{ratio:.1f}×", f"{copy_ratio:.1f}×" if copies else "", verdict),
    ]


def stream(bench: Bench, workload: str, command: str) -> list[str]:
    data = bench.start(workload)
    size, timing = input_mib(data), bench.pjit(command, data, pipe=workload.endswith("pipe")).median()
    verdict = "met" if not timing.stopped and timing.mib <= STREAM_LIMIT_MIB else "MISSED"
    limit = f"{STREAM_LIMIT_MIB} MiB"
    return [workload, command.split(" -o")[0], f"{size:.0f} MiB", *timing.cells()[:2], limit, verdict]


def shape(bench: Bench, small: str, large: str, most: float, command: str) -> list[str]:
    """Of reused_slots, report and script read what inject has made, as that has the many images."""
    inputs = [bench.start(workload) for workload in (small, large)]
    if small.startswith("reused_slots") and not command.startswith("inject"):
        for number, data in enumerate(inputs):
            inputs[number] = bench.scratch / f"injected{number}.data"
            bench.once([bench.args.pjit, "inject", "-i", data, "-o", inputs[number]])
    ours = [bench.pjit(command, data) for data in inputs]
    take_turns(ours)
    first, second = (series.median() for series in ours)
    ratio = second.cpu_seconds / first.cpu_seconds
    is_met = not second.stopped and ratio <= most and second.mib <= SHAPE_LIMIT_MIB
    return [
        *(small, large, command.split(" -o")[0], f"{first.cpu_seconds:.2f} s", f"{second.cpu_seconds:.2f} s"),
        *(f"{ratio:.1f}×", f"{most:g}×", f"{second.mib:.0f} MiB", "met" if is_met else "MISSED"),
    ]


def main() -> int:
    bench = Bench(options(__doc__).parse_args())
    try:
        grown = [growth(bench, w, c) for w in ("tsc", "python", "churn", "processes") for c in chosen(bench, w)]
        streamed = [stream(bench, w, c) for w in ("python-pipe", "python-z") for c in chosen(bench, w)]
        shaped = [shape(bench, *pair, c) for pair in SHAPES for c in chosen(bench, pair[1])]
    finally:
        bench.clear()
    if not grown + streamed + shaped:
        sys.exit("no row matches; rows are named as in tsc-inject")
    print(f"\n{version(bench.args.pjit)} on {hardware()}. `processes` has 100, then 1,000, each with a dump.")
    figures = ["Input", "Time", "Peak RSS"]
    larger = [f"{name} ×10" for name in figures]
    print_table(["Workload", "pjit", *figures, *larger, "Growth", "Growth of cp", "Verdict"], grown)
    print_table(["Workload", "pjit", *figures, "Limit", "Verdict"], streamed)
    heading = ["First", "Second", "pjit", "CPU time", "CPU time of the second", "Ratio", "Limit", "Peak RSS", "Verdict"]
    print_table(heading, shaped)
    return any(row[-1] == "MISSED" for row in grown + streamed + shaped)


if __name__ == "__main__":
    sys.exit(main())
