# SPDX-License-Identifier: GPL-2.0-only
"""Measures a recording's page in Chromium: its size, its first drawing, and its answers to clicks and keys."""

import os
import statistics
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from types import SimpleNamespace

from measure import Bench, hardware, options, print_table, version

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))
from browser import Browser

MOST_MEGABYTES, MOST_DRAWING_MS, MOST_ANSWER_MS = 6, 2000, 100

# A task that is queued in an animation frame runs once that frame has been painted.
STOPWATCH = """
window.painted = () => new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now()))));
for (const kind of ["keydown", "pointerup", "change"])
  addEventListener(kind, ({ timeStamp }) => window.answer = painted().then(now => now - timeStamp), true);
if (location.protocol === "file:") addEventListener("DOMContentLoaded", () => window.drawn = loaded.then(painted));
"""


def middle(page: Browser, selector: str, across: float = 0.5) -> tuple[float, float]:
    box = page.value(f"document.querySelector('{selector}').getBoundingClientRect().toJSON()")
    return box["left"] + across * box["width"], box["top"] + box["height"] / 2


def actions(page: Browser) -> Iterator[tuple[str, Callable[[], object]]]:
    """One visit. Each action runs before the next is worked out."""

    def click(selector: str) -> Callable[[], object]:
        point = middle(page, selector)
        return lambda: page.click(*point)

    def press(key: str) -> Callable[[], object]:
        return lambda: page.press(key)

    yield "Choose the hottest function", click("#rows tr")
    yield "Zoom to a box", click("#canvas")
    for key in ("ArrowDown", "ArrowUp"):
        yield f"Move by {key}", press(key)
    yield "Zoom out", press("Escape")
    yield "Invert", click("#invert")
    yield "Invert again", press("i")
    for switch in ("inlined", "tiers", "only-jit"):
        for state in ("", " again"):
            yield f"Switch {switch}{state}", click(f"#{switch}")
    yield "Sort by name", click("th.name button")
    start, end = middle(page, "#strip", 0.1), middle(page, "#strip", 0.9)
    yield "Choose a range of time", lambda: page.drag(start, end)
    yield "Clear the range", click(".chip")
    yield "Choose a thread", lambda: page.value("(menu => { menu.selectedIndex = 1; menu.dispatchEvent(new Event('change')) })(byId('only.thread'))")
    yield "Open the search", press("/")
    for length, key in enumerate("resolveName", 1):
        yield f"Type {'resolveName'[:length]}", press(key)
    yield "Go to the first match", press("Enter")
    yield "Go to the next match", press("n")
    yield "Merge its boxes", press("m")


def visit(page: Browser, path: Path, times: dict[str, list[float]]) -> None:
    page.open(path, width=1400, height=900)
    times["drawn"].append(page.value("drawn"))
    for name, action in actions(page):
        page.value("void (window.answer = undefined)")
        action()
        times[name].append(page.value("answer"))
    if failures := page.seen("Runtime.exceptionThrown"):
        sys.exit(f"the page failed: {failures[0]}")


def main() -> int:
    args = options(__doc__).parse_args()
    bench = Bench(args)
    times: dict[str, list[float]] = defaultdict(list)
    path = bench.scratch / "page.html"
    bench.once([args.pjit, "export", "-i", bench.start("tsc"), "-o", path])
    megabytes = path.stat().st_size / 1e6
    page = Browser(SimpleNamespace(env=bench.env))
    try:
        page.call("Page.addScriptToEvaluateOnNewDocument", source=STOPWATCH)
        browser = page.call("Browser.getVersion")["product"]
        for _ in range(args.runs):
            visit(page, path, times)
    finally:
        page.close()
        bench.clear()

    answers = {name: statistics.median(each) for name, each in times.items()}
    drawn, slowest = answers.pop("drawn"), max(answers, key=lambda name: answers[name])
    rows = [("Size", megabytes, MOST_MEGABYTES, "MB"), ("First drawing", drawn, MOST_DRAWING_MS, "ms"),
            (f"Slowest of {len(answers)} answers: {slowest}", answers[slowest], MOST_ANSWER_MS, "ms")]
    print(f"{version(args.pjit)} and {browser} on {hardware()}, at a load of {os.getloadavg()[0]:.1f}; medians of {args.runs} visits")
    print_table(["Action", "Answer"], ([name, f"{ms:.0f} ms"] for name, ms in answers.items()))
    print_table(["tsc's page", "Measured", "Limit", "Verdict"],
                ([name, f"{value:.{int(unit == 'MB')}f} {unit}", f"{most} {unit}", "met" if value < most else "MISSED"] for name, value, most, unit in rows))
    return any(value >= most for _, value, most, _ in rows)


if __name__ == "__main__":
    sys.exit(main())
