#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""inlining.py PJIT DIR: are the inlined functions right in the tsc workload, which DIR holds or gets?

The position of each sample is read from the dump here, and TypeScript's parser says which function
holds it. Exits with 1 unless 99% of inlined samples are right, and under 0.5% of all are wrong.
"""

import bisect
import json
import re
import struct
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import Iterator, NamedTuple

import workloads

Position = tuple[int, int]
LINE_BIAS = 0x40

# V8 places a function at its parameter list, and a one-parameter arrow at that parameter.
LIST_FUNCTIONS = """
const ts = require("typescript"), path = process.argv[1];
const file = ts.createSourceFile(path, require("fs").readFileSync(path, "utf8"), ts.ScriptTarget.Latest);
const at = (offset) => Object.values(file.getLineAndCharacterOfPosition(offset)).map((n) => n + 1);
const found = [];
(function visit(node) {
  if (ts.isFunctionLike(node) && node.body)
    found.push([at(ts.isArrowFunction(node) ? node.getStart(file) : node.parameters.pos - 1), at(node.end)]);
  ts.forEachChild(node, visit);
})(file);
console.log(JSON.stringify(found));
"""


class Functions:
    """The functions of a script, each known by where it starts."""

    def __init__(self, folder: Path, script: Path) -> None:
        listed = subprocess.check_output(["node", "-e", LIST_FUNCTIONS, script], cwd=folder)
        self.spans = sorted((tuple(start), tuple(end)) for start, end in json.loads(listed))
        self.starts = [start for start, _ in self.spans]
        self.parents: list[int] = []
        for index, start in enumerate(self.starts):
            self.parents.append(self.outwards(index - 1, start))

    def outwards(self, index: int, position: Position) -> int:
        while index >= 0 and self.spans[index][1] < position:
            index = self.parents[index]
        return index

    def holder(self, position: Position) -> Position:
        index = self.outwards(bisect.bisect_right(self.starts, position) - 1, position)
        return self.starts[index] if index >= 0 else (1, 1)


class Code(NamedTuple):
    addr: int
    size: int
    time: int
    addrs: list[int]
    positions: list[Position]


def optimized_code(dump: bytes, script: Path) -> Iterator[tuple[str, Code]]:
    """Node damages the file name in each entry, but not its length."""
    at, lines, stride = struct.unpack_from("<I", dump, 8)[0], 0, 16 + len(bytes(script)) + 1
    while at < len(dump):
        kind, size, time = struct.unpack_from("<IIQ", dump, at)
        if kind == 2:
            lines = at
        elif kind == 0:
            name = dump[at + 56 : dump.index(0, at + 56)].decode(errors="replace")
            if lines and name.startswith("JS:*") and f" {script}:" in name:
                count = struct.unpack_from("<Q", dump, lines + 24)[0]
                entries = [struct.unpack_from("<QII", dump, lines + 32 + i * stride) for i in range(count)]
                addrs, positions = [entry[0] - LINE_BIAS for entry in entries], [entry[1:] for entry in entries]
                yield name, Code(*struct.unpack_from("<QQ", dump, at + 32), time, addrs, positions)
            lines = 0
        at += size


def start_in_name(name: str | None) -> Position | None:
    found = re.search(r":(\d+):(\d+)$", name or "")
    return (int(found[1]), int(found[2])) if found else None


def judge(pjit: str, folder: Path) -> Counter[str]:
    script = folder / "node_modules/typescript/lib/tsc.js"
    functions, versions = Functions(folder, script), defaultdict(list)
    for dump in folder.glob("jit-*.dump"):
        for name, code in optimized_code(dump.read_bytes(), script):
            versions[name].append(code)
    counts: Counter[str] = Counter()
    with subprocess.Popen([pjit, "script", "--json", "-i", folder / "perf.data"], stdout=subprocess.PIPE) as child:
        for sample in map(json.loads, child.stdout or ()):
            leaf = sample["frames"][0]
            outer = next(frame for frame in sample["frames"] if not frame.get("inlined"))
            addr = int(outer["addr"], 16)
            codes = [code for code in versions.get(outer.get("sym"), ()) if 0 <= addr - code.addr < code.size]
            if not codes:
                continue
            counts["optimized"] += 1
            code = codes[-1]
            row = bisect.bisect_right(code.addrs, addr) - 1
            own = start_in_name(outer["sym"])
            truth = functions.holder(code.positions[row]) if row >= 0 else own
            shown = start_in_name(leaf.get("sym"))
            counts["inlined"] += truth != own
            counts["inlined and right"] += truth != own and shown == truth
            counts["unnamed"] += truth != own and shown is None
            counts["wrong"] += shown != truth and (truth == own or shown is not None)
    return counts


def main() -> int:
    counts = judge(sys.argv[1], workloads.ensure(Path(sys.argv[2]).resolve(), "tsc"))
    right, wrong = counts["inlined and right"] / counts["inlined"], counts["wrong"] / counts["optimized"]
    print(f"{counts['optimized']} samples are in optimized code; {counts['wrong']} ({wrong:.2%}) have a wrong function.")
    print(f"{counts['inlined']} are in an inlined function: {right:.2%} have the right one, and {counts['unnamed']} none.")
    return 0 if right >= 0.99 and wrong < 0.005 else 1


if __name__ == "__main__":
    sys.exit(main())
