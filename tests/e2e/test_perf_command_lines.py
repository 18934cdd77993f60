# SPDX-License-Identifier: GPL-2.0-only
"""perf's command lines in report: that they run, what they mean, and rows on a terminal."""

import fcntl
import json
import os
import pty
import re
import shlex
import struct
import termios
import unicodedata

from profiles import NativeTest, column, jit_recording, report
from support import TestCase, require_perf, slow
from synth import Recording
from test_hostile import tracepoint_recording
from test_script_forms import L1_LOAD, build, start

PASTED = """\
report --stdio
report -n --stdio
report --stdio --no-children
report --stdio -g
report --stdio -g none
report --no-call-graph
report -g graph,0.5,caller
report -g 'graph,0.5,caller' --stdio --children
report -g fractal,0.5,caller
report --stdio -g flat
report --stdio --no-children -n -g folded,0,caller,count -s comm
report --stdio -n -g folded
report --call-graph=graph,0.5,callee --stdio
report --call-graph fractal,5
report --call-graph
report -g graph,0.5,10,callee,address,period
report -G
report -g -G --stdio
report --stdio --inverted -g graph
report --sort=dso
report --sort comm,dso
report --sort=comm,dso,symbol --stdio -n
report --sort overhead,pid,comm
report -s srcline --full-source-path --stdio
report --sort=srcfile
report --no-children --sort symoff
report --inline --stdio
report --hierarchy --stdio
report --stats
report --header-only
report --header --stdio
report --group --stdio
report --show-total-period --stdio
report --show-cpu-utilization
report -F overhead,sample,sym
report -F+period
report -t , --stdio
report -U --stdio
report --percent-limit 1 --stdio
report --percentage absolute --comms app
report --symbol-filter=leaf
report --dsos=app --symbols=leaf
report --stdio --stdio-color never
report --max-stack=3 --stdio -g graph
report -f -v -i perf.data
report --mem-mode --stdio
report --mem-mode --sort=mem,symbol_daddr,dso_daddr
report -C 0-4095
script --header
script -F comm,pid,tid,cpu,time,event,ip,sym,dso,trace
script --header -F comm,pid,tid,cpu,time,event,ip,sym,dso
script -F +pid
script -F +srcline --full-source-path
script -F time,event,addr,sym
script --show-mmap-events --show-task-events
script --reltime --ns
script --no-inline --max-stack 5
buildid-list --with-hits""".split("\n")
REFUSED = ["report --gtk", "report -D", "report -b", "report --branch-history", "report -T", "report -p main", "report --header -I",
           "report --sort parent", "script -D", "script -s stackcollapse.py", "script --itrace=i100ns", "script -F +iregs"]


def rows(text):
    return [" ".join(line.split()) for line in text.split("\n") if line.strip() and not line.startswith("#")]


class Pasted(NativeTest):
    @slow
    def test_they_run(self):
        self.record("-e", "page-faults/period=8/u", "-g", "-d", "--sample-cpu", "--", self.app)
        for line in PASTED:
            with self.subTest(line):
                self.assertRegex(self.pjit(*shlex.split(line)).stdout, r"app|leaf|page-faults|\d%")

    def test_the_others_are_refused_by_name(self):
        for line in REFUSED:
            with self.subTest(line):
                self.pjit(*line.split(), "-i", self.data, status=2)
                self.assertRegex(self.stderr, "pjit does not have .*perf's")

    @slow
    def test_stats_and_folded_stacks_are_perfs(self):
        perf = require_perf(7, 2)
        ours, theirs = (run("report", "-i", self.data, "--stats").stdout for run in (self.pjit, lambda *w: self.perf(*w, perf=perf)))
        self.assertEqual(rows(ours), [line for line in rows(theirs) if not line.startswith("LOST_SAMPLES") or "%" in line])
        words = ["report", "-i", self.data, "--stdio", "--no-children", "--no-inline", "-s", "comm", "-g", "folded,0,callee,count"]

        def stacks(text):
            return sorted(re.findall(r"^\d+ leaf;(?:middle;)*main", text, re.M))

        self.assertGreater(len(stacks(self.pjit(*words).stdout)), 1)
        self.assertEqual(stacks(self.pjit(*words).stdout), stacks(self.perf(*words, perf=perf).stdout))

    def test_header(self):
        header = json.loads(self.pjit("report", "-i", self.data, "--header-only", "--json").stdout)["header"]
        times = [sample["time"] for sample in self.samples(self.data)]
        self.assertEqual((header["host"], header["kernel"], header["clock"]), (os.uname().nodename, os.uname().release, "monotonic"))
        self.assertEqual((header["start"], header["duration"]), (times[0], times[-1] - times[0]))
        self.assertEqual(header["events"][0], {"event": "cpu-clock:u", "frequency": 999, "stacks": "fp"})
        self.assertEqual(shlex.split(header["command"])[-1], str(self.app))
        self.assertIn(header["perf"], self.perf("version").stdout)
        both = json.loads(self.pjit("report", "-i", self.data, "-i", self.data, "--header", "--json").stdout)
        self.assertEqual((both["headers"], len(both["events"])), ([header, header], 2))
        self.assertIn(f": {header['host']}\n", self.pjit("report", "-i", self.data, "--header").stdout)


class Meaning(TestCase):
    def setUp(self):
        """main > a > leaf 4 times, main > b > leaf 2, main > b 2; and in the worker, main > a > leaf 2."""
        stacks = [(7, [3, 1, 0])] * 4 + [(7, [3, 2, 0])] * 2 + [(7, [2, 0])] * 2 + [(8, [3, 1, 0])] * 2
        jit_recording(self, ["main", "a", "b", "leaf"], [(pid, i + 1, stack) for i, (pid, stack) in enumerate(stacks)])

    def rows(self, line):
        return [row for row in rows(self.pjit("report", *shlex.split(line)).stdout) if row.strip("| ")]

    def test_graphs(self):
        self.assertEqual(self.rows("-s sym -g graph"), ["80.00% leaf", "---leaf", "|--60.00%--a", "| main", "--20.00%--b", "main",
                                                        "20.00% b", "---b", "main"])
        self.assertEqual(self.rows("-s sym -g fractal,caller")[:6], ["80.00% leaf", "---main", "|--75.00%--a", "| leaf", "--25.00%--b", "leaf"])
        self.assertEqual(self.rows("-s sym -g fractal,30")[2:5], ["|--75.00%--a", "| main", "--25.00%--[...]"])
        self.assertEqual(self.rows("-s sym -g flat,30,count"), ["80.00% leaf", "6", "leaf", "a", "main", "20.00% b"])
        self.assertEqual(self.rows("-s comm -g folded,0,1,caller,period"), ["80.00% app", "4 main;a;leaf", "20.00% my worker", "2 main;a;leaf"])
        self.assertEqual(self.rows("-s sym -g folded,address")[1], "60.00% leaf a.js:31;a a.js:11;main a.js:1")
        self.assertEqual(self.rows("-s sym --children -g folded")[:4], ["100.00% 0.00% main", "60.00% main;a;leaf", "20.00% main;b", "20.00% main;b;leaf"])
        for off in ("-g none", "-g --no-call-graph", "-g flat --no-call-graph"):
            self.assertEqual(self.rows(f"-s sym {off}"), self.rows("-s sym"))

    def test_spellings(self):
        for one, *others in (["-g graph,caller", "-ggraph,caller", "-g=caller", "--call-graph caller", "--call-graph=0.5,caller", "-G",
                              "-g graph --inverted"], ["--callchain -n", "-gn", "-g -n", "-ng", "-gfn", "-gni perf.data"]):
            for other in others:
                self.assertEqual(self.rows(other), self.rows(one), other)
        self.assertIn("#0", self.pjit("report", "-g").stdout)
        for bad in ("-g grpah", "-g 101", "-g 1,2.5", "-g dwarf", "-g branch", "--call-graph=x", "-g graph --json", "--percentage all", "-t ."):
            self.pjit("report", *bad.split(), status=2)

    def test_an_inverted_tree_has_no_callers_or_callees(self):
        for option in ("--callers", "--callees"):
            self.pjit("report", "--inverted", option, "leaf", status=2)
            self.assertIn("--inverted shows the callers", self.stderr)

    def test_columns(self):
        self.assertEqual(self.rows("-F sym,sample,overhead -t ';'"), ["leaf;8;80.00%", "b;2;20.00%"])
        self.assertEqual(self.rows("-F period -s comm -t ' '"), ["8 app", "2 my.worker"])
        self.assertEqual(self.rows("-s sym -n --show-total-period --show-cpu-utilization")[0], "80.0% 0.0% 80.0% 8 8 leaf")
        self.assertEqual(self.rows("-s srcfile,srcline")[0], "80.0% a.js a.js:31")
        self.assertEqual(self.rows("-s +pid")[0], "60.0% app [jit] leaf 7")

    def test_shares_under_a_filter(self):
        self.assertEqual(self.rows("-s sym -c app"), ["75.0% leaf", "25.0% b"])
        self.assertEqual(self.rows("-s sym -c app --percentage absolute"), ["60.0% leaf", "20.0% b"])
        self.assertEqual(self.rows("-s sym --children --symbol-filter ai"), ["100.0% 0.0% main"])

    def test_hierarchy(self):
        self.assertEqual(self.rows("-H -s comm,sym"), ["80.0% app", "60.0% leaf", "20.0% b", "20.0% my worker", "20.0% leaf"])
        self.assertEqual(self.rows("-H -s srcfile,srcline --full-source-path")[:2], ["100.0% /srv/a.js", "80.0% /srv/a.js:31"])
        self.assertEqual(self.rows("-H -s dso,sym --children")[:2], ["100.0% 100.0% [jit]", "100.0% 0.0% main"])

    def test_unresolved(self):
        jit_recording(self, ["named"], [(7, 1, [0]), (7, 2, [9]), (7, 3, [0, 9])])
        self.assertEqual(self.rows("-s sym -U --children"), ["100.0% 100.0% named"])

    def test_group(self):
        events = [{"record": "event", "config": hex(i), "sample_type": "IP|TID|TIME|PERIOD|IDENTIFIER", "ids": [i + 1]} for i in range(2)]
        build(self, *events, *({"record": "SAMPLE", "identifier": event, "pid": pid, "tid": pid, "time": 9, "ip": "0x1", "period": period}
                               for event, pid, period in ((1, 5, 3), (1, 6, 1), (2, 6, 1), (2, 7, 9))))
        self.assertEqual(self.rows("--group -s pid"), ["75.0% 0.0% 5", "25.0% 10.0% 6", "0.0% 90.0% 7"])
        self.assertEqual(self.rows("--group-sort-idx 1 -s pid --percent-limit 50"), ["0.0% 90.0% 7", "75.0% 0.0% 5"])
        self.assertEqual([member["period"] for member in report(self, "--group", "-s", "pid")[0]["rows"][1]["group"]], [1, 1])

    def test_memory(self):
        self.pjit("report", "--mem-mode", status=2)
        self.assertIn("perf mem record", self.stderr)
        accesses = (("0x400008", 0, L1_LOAD), ("0x400010", 9, L1_LOAD), ("0x900000", 90, 2 | 13 << 33 | 2 << 5))
        build(self, *start("IP|TID|TIME|ADDR|WEIGHT|DATA_SRC"), *(
            {"record": "SAMPLE", "time": 3000, "ip": "0x400010", "addr": addr, "weight": weight, "data_src": hex(source)}
            for addr, weight, source in accesses))
        self.assertEqual(self.rows("--mem-mode -s mem,dso_daddr,dcacheline"),
                         ["90.0% RAM hit [unknown] 0x0000000000900000", "10.0% L1 hit app 0x0000000000400000"])
        self.assertEqual(column(report(self, "-s", "local_weight")[0], "local_weight"), {"0": 1, "9": 1, "90": 1})

    def test_a_tracepoints_own_field_wins(self):
        for name in ("period", "sample", "overhead", "weight", "mem", "state", "func", "time", "tgid", "host", "category"):
            self.write("perf.data", tracepoint_recording('"%ld", REC->' + name, 5, 3, 5, field=name))
            for words in (["-s", name], ["-s", f"comm,{name}", "-i", "perf.data", "-i", "perf.data", "--threads", "16"]):
                with self.subTest(words):
                    inputs = max(words.count("-i"), 1)
                    self.assertEqual(column(report(self, *words)[0], f"field:{name}"), {"5": 2 * inputs, "3": inputs})
            self.assertEqual(self.rows(f"-s {name}"), ["66.7% 5", "33.3% 3"])

    def test_a_field_and_what_shares_its_name_can_both_be_had(self):
        self.write("perf.data", tracepoint_recording('"%ld", REC->sample', 5, 3, 5, field="sample"))
        self.assertEqual(self.rows("-F sample,field:sample"), ["2 5", "1 3"])
        self.write("perf.data", tracepoint_recording('"%ld", REC->pid', 5, field="pid"))
        self.assertEqual((self.rows("-F pid"), self.rows("-s pid"), self.rows("-s field:pid")), (["7"], ["100.0% 7"], ["100.0% 5"]))
        self.write("perf.data", tracepoint_recording('"%ld", REC->comm', 5, 3, 5, field="comm"))
        self.assertEqual([row.split()[2] for row in self.rows("-s comm,field:comm")], ["5", "3"])

    def test_files_of_one_name_stay_apart(self):
        recording = Recording()
        for number, path in enumerate(("/a/x/lib.so", "/b/x/lib.so", "/b/xx/lib.so", "/b/other.so"), 1):
            recording.mmap(7, 1, number << 12, 0x1000, path)
            recording.sample(7, 5, number << 12)
        recording.write(self.dir / "perf.data")
        self.assertEqual(self.rows("-F dso"), ["a/x/lib.so", "b/x/lib.so", "xx/lib.so", "other.so"])


class Terminal(TestCase):
    def shown(self, width, *words, command="report"):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, width, 0, 0))
        self.pjit(command, *words, stdout=theirs, env={"NO_COLOR": "1"})
        os.write(theirs, b"\0")
        text = b""
        while not text.endswith(b"\0"):
            text += os.read(ours, 65536)
        return [line for line in text[:-1].decode().splitlines() if not line.startswith("#")]

    def test_lines_fit(self):
        template = "std::vector<std::pair<" + "long, " * 30 + "int>>::push_back"
        jit_recording(self, ["main", template, "始" + "関数" * 50 + "終"], [(7, 1, [1, 0]), (7, 2, [2, 1, 0]), (8, 3, [2, 0])])
        for words in ([], ["-g"], ["--tree"], ["-G"], ["-H"], ["-n", "-s", "sym,srcline"]):
            for width in (79, 80):
                lines = self.shown(width, *words)
                widths = [sum(1 + (unicodedata.east_asian_width(c) == "W") for c in line) for line in lines]
                self.assertIn(max(widths), range(width - 3, width + 1), words)
                self.assertRegex("\n".join(lines), r"始関.*\.\.\..*数終")
        self.assertIn("std::vector<std::pair<...>>::push_back", "\n".join(self.shown(80)))
        self.assertIn(template, self.pjit("report").stdout)

    def test_the_lines_of_a_diff_fit(self):
        names = ["main", "std::vector<std::pair<" + "long, " * 30 + "int>>::push_back", "a" * 200]
        jit_recording(self, names, [(7, 1, [0])]).rename(self.dir / "perf.data.old")
        jit_recording(self, names, [(7, 1, [2, 1, 0])] * 50)
        lines = [line for line in self.shown(80, command="diff") if line]
        self.assertEqual(len(lines[0]), 80)
        self.assertTrue(lines[1].endswith("from std::vector<std::pair<...>>::push_back < main"), lines[1])
        self.assertIn(names[2], self.pjit("diff").stdout)
