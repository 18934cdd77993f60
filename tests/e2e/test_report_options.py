"""report's options, the filters of every view, and both commands beside perf's."""

import json
import os
import pty
import re

from profiles import LEAF, MAIN, OTHER, SLOW, NativeTest, column, jit_recording, report, small_recording
from support import TestCase, all_perfs
from synth import Jitdump, Recording


class Options(TestCase):
    def setUp(self):
        small_recording(self)

    def rows(self, *words, key="sym"):
        return column(report(self, "-s", key, *words)[0], key)

    def test_sort(self):
        self.assertEqual(self.rows(), {LEAF: 5, OTHER: 3, SLOW: 1, MAIN: 1})
        self.assertEqual(self.rows(key="comm"), {"app": 6, "my worker": 4})
        self.assertEqual(self.rows(key="pid"), {7: 6, 8: 4})
        self.assertEqual(self.rows(key="tid"), {7: 6, 8: 4})
        self.assertEqual(self.rows(key="dso"), {"[jit]": 10})
        self.assertEqual(self.rows(key="srcline"), {"/srv/a.js:11": 5, "/srv/a.js:31": 3, "/srv/a.js": 1, "/srv/a.js:1": 1})
        self.pjit("report", "-s", "colour", status=2)

    def test_children_count_recursion_once(self):
        self.assertEqual(list(self.rows("--children").items()), [(MAIN, 10), (LEAF, 8), (OTHER, 3), (SLOW, 1)])
        self.assertRegex(self.pjit("report", "--children", "-s", "sym").stdout, r"80\.0+% +50\.0+% +JS:\*leaf")

    def test_percent_limit(self):
        self.assertEqual(self.rows("--percent-limit", "30"), {LEAF: 5, OTHER: 3})
        self.assertNotIn(OTHER, self.pjit("report", "--percent-limit", "30.1").stdout)
        self.pjit("report", "--percent-limit", "many", status=2)

    def test_callers_and_callees(self):
        self.assertEqual(self.rows("--callers", LEAF), {MAIN: 8, LEAF: 3})
        self.assertEqual(self.rows("--callers", "main"), {"[no caller]": 10})
        self.assertEqual(self.rows("--callees", "main"), {LEAF: 8, SLOW: 1, "[self]": 1})
        self.assertIn(OTHER, self.pjit("report", "--callees", "leaf", "--callchain").stdout)
        self.assertEqual(self.pjit("report", "--json", "--callers", "nothing", status=1).stdout, "")
        self.assertIn("nothing", self.stderr)

    def test_call_paths_show_sources_without_detours(self):
        for recorded, shown in (("/src/build/../lib/a.c", "/src/lib/a.c"), ("a/b/../../../../c.c", "../../c.c"),
                                ("./csu/../sysdeps/a.c", "./sysdeps/a.c"), ("./../a.c", "./../a.c"), ("/../a.c", "/../a.c"),
                                ("file:///a/../b../..c/..", "file:///b../..c/..")):
            dump, recording = Jitdump(7), Recording()
            dump.lines(2, 0x10000, (0, 3, recorded), (32, 4, None))
            dump.load(2, 0x10000, 64, "work")
            recording.mmap(7, 1, 0x1000, 0x1000, dump.write(self.dir))
            recording.sample(7, 5, 0x10004)
            recording.write(self.dir / "perf.data")
            self.assertIn(f" work at {shown}:3\n", self.pjit("report", "--callchain").stdout)
            self.assertIn(f'"{recorded}"', self.pjit("report", "--callchain", "--json").stdout)

    def test_merge_tiers(self):
        self.assertEqual(self.rows("--merge-tiers"), {"JS:leaf /srv/a.js:9:3": 6, OTHER: 3, "JS:main /srv/a.js:1:1": 1})

    def test_a_name_with_its_tier_still_selects_when_tiers_are_merged(self):
        self.assertEqual(self.rows("--merge-tiers", "-S", LEAF), {"JS:leaf /srv/a.js:9:3": 6})
        self.assertEqual(self.rows("--merge-tiers", "-S", SLOW), {"JS:leaf /srv/a.js:9:3": 6})

    def on_terminal(self, **env):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        self.pjit("report", stdout=theirs, env={"TERM": "xterm", **env})
        return os.read(ours, 4096)

    def test_colour_is_for_a_terminal(self):
        self.assertIn(b"\x1b[", self.on_terminal())
        self.assertNotIn(b"\x1b", self.on_terminal(NO_COLOR="1") + self.on_terminal(TERM="dumb"))
        self.assertNotIn("\x1b", self.pjit("report", env={"TERM": "xterm"}).stdout)

    def test_a_closed_pipe_is_quiet(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        for words in (["report"], ["script"], ["export", "-f", "folded"]):
            for restore in (True, False):  # False leaves SIGPIPE ignored, as some shells and services do
                self.pjit(*words, stdout=writer, status=None, restore_signals=restore)
                self.assertEqual(self.stderr, "", words)


class Filters(TestCase):
    def check(self, words, seconds):
        self.assertEqual([sample["time"] // 10**9 for sample in self.samples("perf.data", *words)], list(seconds), words)
        self.assertEqual(sum(event["samples"] for event in report(self, *words)), len(seconds), words)
        tracks = json.loads(self.pjit("export", "-f", "firefox", *words).stdout)["threads"]
        self.assertEqual(sum(len(track["samples"]["data"]) for track in tracks), len(seconds), words)

    def test_tasks_and_places(self):
        small_recording(self)
        self.write("names", f"{MAIN}\n{OTHER}\n")
        self.check(["--pid", "8"], range(7, 11))
        self.check(["--tid", "7,9"], range(1, 7))
        self.check(["--comms", "my worker,other"], range(7, 11))
        self.check(["--dsos", "[jit]", "--event", "cpu-clock"], range(1, 11))
        self.check(["--dsos", "libc.so.6"], [])
        self.check(["--symbols", "leaf"], [1, 2, 3, 4, 5, 10])
        self.check(["--symbols", LEAF, "--pid", "8"], [10])
        self.check(["--symbols", "file://names"], [6, 7, 8, 9])

    def test_a_name_with_commas(self):
        jit_recording(self, ["f(int, int)", "g"], [(7, 1, [0]), (7, 2, [1])])
        self.check(["--symbols", "f(int, int)"], [1])

    def test_time(self):
        small_recording(self)
        self.check(["--time", "2,4"], [2, 3, 4])
        self.check(["--time", "2.000000001,"], range(3, 11))
        self.check(["--time", ",2 9.5,"], [1, 2, 10])
        self.check(["--time", "50%/1"], range(1, 6))
        self.check(["--time", "50%/2"], range(6, 11))
        self.check(["--time", "0%-10%,90%-100%"], [1, 10])

    def test_bad_arguments(self):
        small_recording(self)
        for words in (["--time", "4,2"], ["--time", "10%/11"], ["--time", "x"], ["--time", "."], ["--time", "9" * 30],
                      ["--pid", "7,x"], ["--comms", ""], ["--comms", ","], ["--symbols", "file://missing"]):
            with self.subTest(words):
                self.pjit("report", *words, status=2)
        self.pjit("report", "--event", "cycles", status=1)
        self.assertIn("only cpu-clock", self.stderr)


class BesidePerf(NativeTest):
    def test_self_and_children_percentages(self):
        events = report(self, "-i", self.data, "--children", "-s", "sym")
        for perf in all_perfs():
            text = self.perf("report", "-i", self.data, "--stdio", "--children", "--no-inline", "-g", "none", "-s", "sym", perf=perf).stdout
            for event, table in zip(events, text.split("# Samples: ")[1:], strict=True):
                theirs = re.findall(r"([\d.]+)% +([\d.]+)% +\[\.\] (main|middle|leaf)\b", table)
                self.assertGreaterEqual(len(theirs), 3)
                for children, own, name in theirs:
                    (row,) = (row for row in event["rows"] if row.get("sym") == name)
                    self.assertAlmostEqual(row["percent"], float(children), delta=0.006)
                    self.assertAlmostEqual(row["self"]["percent"], float(own), delta=0.006)

    def test_an_event_whose_name_has_commas_or_terms(self):
        for name in ("page-faults", "page-faults/period=8,inherit/u"):
            self.assertEqual([event["event"] for event in report(self, "-i", self.data, "-e", name)], ["page-faults/period=8,inherit/u"])

    def test_script_has_perfs_layout(self):
        def lines(text):
            """perf gives a chain's addresses as offsets, and the width of a tid depends on its version."""
            own = [line for line in text.split("\n") if not line.startswith("\t") or str(self.app) in line]
            return [re.sub(r"^\t[ 0-9a-f]{16} ", "\tADDRESS ", re.sub(r"(?<=\w) +(?=\d+ +\d+\.\d+:)", " ", line)) for line in own]

        default = ["-F", "comm,tid,time,period,event,ip,sym,symoff,dso"]
        for words in (default, ["-G", *default], ["--ns", "-F", "time,event"], ["--max-stack", "1", "-F", "ip,sym,dso"]):
            words = ["script", "-i", self.data, "--no-inline", "-S", "leaf,middle", *words]
            with self.subTest(words[6:]):
                ours = lines(self.pjit(*words).stdout)
                self.assertGreater(len(ours), 100)
                self.assertEqual(ours[:40], lines(self.perf(*words).stdout)[:40])
                self.assertTrue(ours == lines(self.perf(*words).stdout))
