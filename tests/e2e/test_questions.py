# SPDX-License-Identifier: GPL-2.0-only
"""The questions that people record for, each put to a program or a recording with a planted answer."""

import json
import re
import struct

import synth
from planted import FAULTS, FLAGS, record_faults
from profiles import column, jit_recording, report
from support import TestCase, require_recording, slow
from test_export import firefox_profiler

SERVER = FAULTS + r"""
INLINED void checksum(void) { TOUCH(300); }
OWN void parse(void) { TOUCH(200); checksum(); }
OWN void lib_inner(void) { TOUCH(150); }
OWN void lib_outer(void) { lib_inner(); TOUCH(50); }
OWN void odd(int depth);
OWN void even(int depth) { if (depth) odd(depth - 1); else TOUCH(400); }
OWN void odd(int depth) { even(depth - 1); }
OWN void handle_request(void)
{
	parse();
	lib_outer(); /* CALL */
	checksum();
}
OWN void *work(void *name) { pthread_setname_np(pthread_self(), name); TOUCH(100); return 0; }
OWN void spike(void) { TOUCH(2000); }
int main(void)
{
	pthread_t thread;
	handle_request();
	lib_outer();
	even(20);
	pthread_create(&thread, 0, work, "pool-1"), pthread_join(thread, 0);
	pthread_create(&thread, 0, work, "pool-22"), pthread_join(thread, 0);
	usleep(300000);
	spike();
}
"""


def find(nodes, *path):
    """The node at the end of this path, whose first function may lie at any depth."""
    for node in nodes:
        if node.get("func") == path[0]:
            for func in path[1:]:
                node = next(child for child in node["children"] if child.get("func") == func)
            return node
        if found := find(node["children"], *path):
            return found


class Planted(TestCase):
    @classmethod
    def setUpClass(cls):
        box = cls.class_sandbox()
        cls.data = record_faults(box, box.compile(SERVER, "-D_GNU_SOURCE", *FLAGS))

    def event(self, *words):
        return report(self, "-i", self.data, *words)[0]

    def check(self, rows, **expected):
        for name, count in expected.items():
            self.assertAlmostEqual(rows.get(name, 0), count, delta=6, msg=f"{name} in {rows}")

    def test_where_does_mains_time_go(self):
        tree = self.event("--tree")["tree"]
        self.check({child["func"]: child["samples"] for child in find(tree, "main")["children"] if "func" in child},
                   handle_request=1000, lib_outer=200, even=400, spike=2000)
        parse = find(tree, "handle_request", "parse")
        self.check({"all": parse["samples"], "own": parse["self"]["samples"], "inlined": find([parse], "parse", "checksum")["samples"]},
                   all=500, own=200, inlined=300)

    def test_recursion_is_collapsed_and_keeps_every_share(self):
        deepest = find(self.event("--tree")["tree"], "main", "even", "odd", "even")
        self.check({"own": deepest["self"]["samples"]}, own=400)
        self.assertNotIn("odd", [child.get("func") for child in deepest["children"]])
        self.assertTrue(find(self.event("--tree", "--all")["tree"], "main", *["even", "odd"] * 10, "even"))

    def test_the_inverted_tree_leads_to_the_callers(self):
        roots = {node.get("func"): node for node in self.event("--tree", "--inverted")["tree"]}
        self.check({node["func"]: node["samples"] for node in roots["checksum"]["children"]}, parse=300, handle_request=300)

    def test_the_text_of_a_tree(self):
        text = self.pjit("report", "-i", self.data, "--tree").stdout
        self.assertRegex(text, r"\| handle_request +app\.c\n.*\| \| parse")
        self.assertRegex(text, r"even > odd > even")
        self.assertLessEqual(len(re.findall(r"(?m)^ *\d", self.pjit("report", "-i", self.data, "--tree", "--rows", "5").stdout)), 5)

    def test_how_much_does_an_inlined_function_cost(self):
        self.check(column(self.event("-s", "func"), "func"), checksum=600, parse=200, handle_request=0)
        self.check(column(self.event("-s", "sym")), checksum=0, parse=500, handle_request=300)
        self.check(column(self.event("--children", "-s", "sym")), checksum=600, parse=500, handle_request=1000)
        self.check(column(self.event("--callers", "checksum", "-s", "sym")), parse=300, handle_request=300)
        self.check(column(self.event("--callees", "parse", "-s", "sym")), checksum=300, **{"[self]": 200})
        self.check(column(self.event("-S", "checksum", "-s", "sym")), parse=300, handle_request=300)

    def test_only_under_a_function_and_without_a_library(self):
        event = self.event("--focus", "^handle_req", "--hide", "^lib_", "-s", "srcline")
        line = 1 + SERVER[:SERVER.index("/* CALL */")].count("\n")
        self.check({key.rpartition(":")[2]: count for key, count in column(event, "srcline").items() if key}, **{str(line): 200})
        self.check({"kept": event["samples"]}, kept=1000)
        self.assertEqual(event["unfiltered"]["samples"], self.event()["samples"])
        share = 100 * event["samples"] / event["unfiltered"]["samples"]
        self.assertIn(f"keep {share:.1f}% of the whole", self.pjit("report", "-i", self.data, "--focus", "^handle_req").stdout)

    def test_ignore_and_show(self):
        self.check(column(self.event("--ignore", "handle_request", "-s", "func"), "func"), lib_inner=150, checksum=0)
        self.check(column(self.event("--show", "^(checksum|handle_request)$", "-s", "func"), "func"), checksum=600, handle_request=400)
        self.check(column(self.event("--hide", "checksum", "-s", "func"), "func"), parse=500, handle_request=300)

    def test_patterns_work_in_every_view(self):
        stacks = self.stacks(self.data, "--focus", "lib_inner", "--hide", "^lib_outer$")
        self.assertEqual({tuple(stack[:2]) for stack in stacks if stack[0] == "lib_inner"}, {("lib_inner", "main"), ("lib_inner", "handle_request")})
        folded = self.pjit("export", "-i", self.data, "-f", "folded", "--focus", "parse", "--hide", "checksum").stdout
        self.check({"parse": int(re.search(r"handle_request;parse (\d+)", folded)[1])}, parse=500)

    def test_a_name_that_matches_nothing_gets_a_hint(self):
        for words, status in ((("--focus", "handleRequest"), 0), (("--callers", "handle_reqest"), 1)):
            self.pjit("report", "-i", self.data, *words, status=status)
            self.assertIn("'handle_request'", self.stderr)
        self.pjit("report", "-i", self.data, "-S", "lib_iner")
        self.assertIn("'lib_inner'", self.stderr)
        self.pjit("report", "-i", self.data, "--hide", "(", status=2)

    def test_threads_by_glob_and_as_one(self):
        self.check(column(self.event("-c", "pool-*", "-S", "work", "-s", "comm"), "comm"), app=0, **{"pool-1": 100, "pool-22": 100})
        self.check(column(self.event("--merge-threads", "-S", "work", "-s", "comm"), "comm"), **{"pool-*": 200})

    def test_when_was_the_spike(self):
        samples = self.samples(self.data)
        times = [sample["time"] for sample in samples if sample["frames"][0].get("sym") == "spike"]
        slices = column(self.event("-S", "spike", "-s", "time", "--time-quantum", "10ms"), "time")
        self.assertEqual(list(slices), sorted({f"{time // 10**7 / 100:.6f}" for time in times}, key=float))
        self.assertEqual(sum(slices.values()), len(times))
        start = (times[0] - samples[0]["time"] - 1) / 1e9
        self.check(column(self.event("--time", f"+{start:.9f},", "-s", "sym")), spike=2000, parse=0)
        self.pjit("report", "-i", self.data, "--time", "0.1,0.2")
        self.assertIn("--time +0.1,+0.2", self.stderr)


def switch_format(name, number, *fields):
    text, offset = f"name: {name}\nID: {number}\nformat:\n\tfield:unsigned long common_type;\toffset:0;\tsize:8;\tsigned:0;\n\n", 8
    for field in fields:
        text += f"\tfield:long {field};\toffset:{offset};\tsize:8;\tsigned:1;\n"
        offset += 8
    shown = " ".join(f"{field}={'%s' if field == 'prev_state' else '%ld'}" for field in fields)
    values = ", ".join('REC->prev_state ? "S" : "R"' if field == "prev_state" else f"REC->{field}" for field in fields)
    return text + f'\nprint fmt: "{shown}", {values}\n'


class Weights(TestCase):
    """Thread 7 runs these functions, which a perf map names."""

    NAMES, MS = ["query", "poll", "compute", "copy"], 10**6
    SWITCH, WAKING, CLOCK, WRITE = range(4)

    def build(self, *records, events=(SWITCH, WAKING, CLOCK, WRITE)):
        formats = (switch_format("sched_switch", 1, "prev_pid", "prev_state", "next_pid"), switch_format("sched_waking", 2, "pid"),
                   switch_format("write", 4, "count"))
        kinds = [("TRACEPOINT", 1, "sched:sched_switch"), ("TRACEPOINT", 2, "sched:sched_waking"), ("SOFTWARE", 0, "cpu-clock"),
                 ("TRACEPOINT", 4, "sched:write")]
        attrs = [{"type": kinds[i][0], "config": kinds[i][1], "ids": [i + 1], "sample_type": "IDENTIFIER|IP|TID|TIME|PERIOD|CALLCHAIN|RAW"} for i in events]
        lines = [{"pjit": 1, "format": "perf.data"}, *({"record": "event", **attr} for attr in attrs),
                 {"record": "COMM", "pid": 7, "comm": "app", "time": 1},
                 *({**record, "event": events.index(record["event"])} if "event" in record else record for record in records),
                 {"record": "feature", "feature": "TRACING_DATA", "data": synth.tracing_data(*formats, system="sched").hex()},
                 {"record": "feature", "feature": "EVENT_DESC", "events": [{**attr, "name": kinds[i][2]} for attr, i in zip(attrs, events)]}]
        self.write("perf-7.map", "".join(f"{0x1000 * (i + 1):x} 100 {name}\n" for i, name in enumerate(self.NAMES)))
        self.pjit("build", "-i", "-", "-o", "perf.data", input="".join(json.dumps(line) + "\n" for line in lines))

    def sample(self, event, ms, name, *fields, period=1, tid=7):
        addr = 0x1000 * (self.NAMES.index(name) + 1)
        return {"record": "SAMPLE", "event": event, "pid": tid, "tid": tid, "time": int(ms * self.MS), "ip": addr, "period": period,
                "callchain": ["USER", addr], "raw": struct.pack(f"<{len(fields) + 1}q4x", event + 1, *fields).hex()}

    def wait(self, start, end, name, state=1):
        def switch(misc, time):
            return {"record": "SWITCH", "misc": misc, "sample_id": {"pid": 7, "tid": 7, "time": time}}

        return [self.sample(self.SWITCH, start, name, 7, state, 0),
                switch(0x2000 if state else 0x6000, int(start * self.MS) + 1), switch(0, int(end * self.MS))]

    def request(self):
        """One wait of 20 ms, woken after 18; ten of 0.1 ms; a preemption of 5 ms; and 3 ms of running."""
        query = self.wait(10, 30, "query")
        return [*query[:2], self.sample(self.WAKING, 28, "copy", 7, tid=9), query[2],
                *(record for i in range(10) for record in self.wait(40 + i, 40.1 + i, "poll")), *self.wait(60, 65, "compute", state=0),
                *(self.sample(self.CLOCK, 70 + i, "compute", period=self.MS) for i in range(3))]

    def times(self, weight):
        (event,) = report(self, "--weight", weight, "-s", "sym,state")
        self.assertEqual((event["event"], event["unit"]), (weight, "nanoseconds"))
        return {(row["sym"], row["state"]): round(row["period"] / self.MS, 3) for row in event["rows"]}

    def test_why_is_this_request_slow(self):
        self.build(*self.request())
        waits = {("query", "blocked"): 18, ("query", "runnable"): 2, ("poll", "blocked"): 1, ("compute", "runnable"): 5}
        self.assertEqual(self.times("off-cpu"), waits)
        self.assertEqual(self.times("wall"), {**waits, ("compute", "running"): 3})
        self.assertRegex(self.pjit("report", "--weight", "off-cpu").stdout, r"69\.2% +app +blocked +\[jit\] +query")
        self.assertIn("app;query_[j] 20000000\n", self.pjit("export", "-f", "folded", "--weight", "off-cpu").stdout)

    @slow
    def test_the_firefox_profiler_has_running_and_waiting_on_one_track(self):
        self.build(*self.request())
        self.pjit("export", "--weight", "wall", "-o", "a.json")
        ask = firefox_profiler(self, "a.json")
        totals = {each["name"].removeprefix("[jit]!"): each["totalSamples"] for each in ask("thread", "samples", "--thread", "t-0")["topFunctionsByTotal"]}
        for name, milliseconds in {"query": 20, "poll": 1, "compute": 8, "[blocked]": 19, "[runnable]": 7}.items():
            self.assertAlmostEqual(totals[name], milliseconds, msg=name)
        markers = ask("thread", "markers", "--thread", "t-0")["byType"]
        self.assertEqual({each["markerName"]: each["count"] for each in markers}, {"blocked": 11, "runnable": 2})

    def test_a_longer_wait_is_no_noise(self):
        self.build(*self.wait(10, 30, "query"), *(self.sample(self.CLOCK, 70 + i, "compute", period=self.MS) for i in range(3)))
        (self.dir / "perf.data").rename(self.dir / "perf.data.old")
        self.build(*self.wait(10, 60, "query"), *(self.sample(self.CLOCK, 70 + i, "compute", period=self.MS) for i in range(4)))
        for weight, noise in (("off-cpu", 0), ("wall", 3 * (4 + 5) ** 0.5 * self.MS)):
            result = json.loads(self.pjit("diff", "--json", "--weight", weight, "--fail-above", "50", status=3).stdout)
            self.assertEqual((result["rows"][0]["func"], result["rows"][0]["delta"], result["noise"]), ("query", 30 * self.MS, noise))

    def test_a_recording_of_whole_cpus_needs_no_switch_records(self):
        self.build(self.sample(self.SWITCH, 10, "query", 7, 1, 0), self.sample(self.SWITCH, 30, "copy", 0, 0, 7, tid=0))
        self.assertEqual(self.times("off-cpu"), {("query", "blocked"): 20})

    def test_a_wait_counts_until_the_end_unless_its_thread_is_gone(self):
        last = self.sample(self.CLOCK, 50, "copy", tid=9)
        self.build(*self.wait(1, 2, "poll"), *self.wait(10, 0, "query")[:2], last)
        self.assertEqual(self.times("off-cpu"), {("query", "blocked"): 40, ("poll", "blocked"): 1})
        self.build(*self.wait(1, 2, "poll"), *self.wait(10, 0, "query")[:2], {"record": "EXIT", "pid": 7, "tid": 7, "time": 20 * self.MS}, last)
        self.assertEqual(self.times("off-cpu"), {("poll", "blocked"): 1})

    def test_what_is_lacking_comes_with_a_command_line(self):
        for weight, records, events in (("off-cpu", [], (self.CLOCK,)), ("off-cpu", self.wait(1, 2, "poll")[:1], (self.SWITCH,)),
                                        ("wall", self.wait(1, 2, "poll"), (self.SWITCH,))):
            self.build(*records, events=events)
            self.assertEqual(self.pjit("report", "--weight", weight, status=1).stdout, "")
            self.assertRegex(self.stderr, "perf record .*sched:sched_switch.* --switch-events")

    def test_a_field_is_summed(self):
        self.build(*(self.sample(self.WRITE, i + 1, name, count) for i, (name, count) in enumerate([("copy", 4096), ("poll", 1), ("poll", 2), ("poll", -11)])))
        (event,) = report(self, "--weight", "count", "-s", "sym")
        self.assertEqual((column(event, value="period"), event["unit"]), ({"copy": 4096, "poll": 3}, "count"))
        self.pjit("report", "--weight", "cuont", status=1)
        self.assertIn("count", self.stderr)

    def test_samples_count_one_each(self):
        self.build(self.sample(self.CLOCK, 1, "copy", period=900), *(self.sample(self.CLOCK, 2, "poll", period=5) for _ in range(3)))
        self.assertEqual(column(report(self, "--weight", "samples")[0], value="period"), {"poll": 3, "copy": 1})

    def test_fields_sort_as_they_are_printed(self):
        self.build(*self.request())
        self.assertEqual(column(report(self, "-e", "sched:sched_switch", "-s", "prev_state")[0], "field:prev_state"), {"S": 11, "R": 1})

    def test_a_real_program(self):
        """A sleep lasts at least as long as was asked for, and no longer than the program has measured."""
        require_recording("-e", "context-switches:k", "-c", "1", "--switch-events")
        app = self.compile(r"""
            #include <stdio.h>
            #include <time.h>
            static long now(void) { struct timespec t; clock_gettime(CLOCK_MONOTONIC, &t); return t.tv_sec * 1000000000 + t.tv_nsec; }
            __attribute__((noinline)) void query(void) { nanosleep(&(struct timespec){ 0, 200000000 }, 0); }
            __attribute__((noinline)) void poll_often(void) { for (int i = 0; i < 10; i++) nanosleep(&(struct timespec){ 0, 100000 }, 0); }
            int main(void) { long start = now(); query(); fprintf(fopen("took", "w"), "%ld", now() - start); poll_often(); }""", "-O0")
        self.record("--switch-events", "-c", "1", "--call-graph", "dwarf", "--", app, event="context-switches", frequency=None)
        rows = column(report(self, "--weight", "off-cpu", "--show", "^query$", "-s", "sym")[0], value="period")
        self.assertTrue(0.15e9 < rows["query"] <= int((self.dir / "took").read_text()), rows)

    def test_a_wait_is_charged_to_the_function_that_waited(self):
        kernel = 0xFFFFFFFF81000000
        names = ["_text", "__schedule", "schedule", "schedule_timeout", "pipe_read", "vfs_read", "schedule_work", "_etext"]
        self.write("kallsyms", "".join(f"{kernel + 0x100 * i:x} T {name}\n" for i, name in enumerate(names)))
        records = [{"record": "MMAP", "misc": 1, "pid": -1, "start": hex(kernel), "len": 0x1000, "pgoff": hex(kernel), "filename": "[kernel.kallsyms]_text"}]
        for start, end, callers in ((10, 30, (2, 3, 4, 5)), (40, 45, (2, 6, 5))):
            sample, *switches = self.wait(start, end, "query")
            chain = [hex(kernel + 0x100 * i + 16) for i in (1, *callers)]
            records += [{**sample, "misc": 1, "ip": chain[0], "callchain": ["KERNEL", *chain, *sample["callchain"]]}, *switches]
        self.build(*records)
        words = "--kallsyms", "kallsyms", "-s", "sym"
        self.assertEqual(column(report(self, *words, "--weight", "off-cpu")[0], value="period"), {"pipe_read": 20 * self.MS, "schedule_work": 5 * self.MS})
        self.assertEqual(column(report(self, *words)[0]), {"__schedule": 2})


class Hybrid(TestCase):
    def test_both_kinds_of_core_count_one_event(self):
        attrs = [{"type": "HARDWARE", "config": pmu << 32, "ids": [pmu], "sample_type": "IP|TID|TIME|ID|PERIOD"} for pmu in (10, 4)]
        names = "cpu_atom/cycles/P", "cpu_core/cycles/P"
        lines = [{"pjit": 1, "format": "perf.data"}, *({"record": "event", **attr} for attr in attrs),
                 *({"record": "SAMPLE", "event": min(i, 1), "pid": 7, "time": i + 1, "ip": 4096, "period": 10} for i in range(5)),
                 {"record": "feature", "feature": "EVENT_DESC", "events": [{**attr, "name": name} for attr, name in zip(attrs, names)]}]
        self.pjit("build", "-i", "-", "-o", "perf.data", input="".join(json.dumps(line) + "\n" for line in lines))
        for words, expected in (((), ("cycles:P", 5)), (("-e", "cycles"), ("cycles:P", 5)), (("-e", "cpu_atom/cycles/"), (names[0], 1))):
            self.assertEqual([(event["event"], event["samples"]) for event in report(self, *words)], [expected])
        self.assertTrue(self.pjit("export", "-f", "folded").stdout.endswith(" 50\n"))


class Runtime(TestCase):
    NAMES = ["JS:~main /srv/a.js:1:1", "JS:*leaf /srv/a.js:9:3", "JS:^leaf /srv/a.js:9:3", "Builtin:LoadIC", "BytecodeHandler:Add",
             "JS:*leaf /srv/a.js:9:3", "JS:*leaf /srv/a.js:9:3", "Interpreter"]

    def test_categories_tiers_and_only_jit(self):
        jit_recording(self, self.NAMES, [(7, 1, stack) for stack in [[1, 0]] * 4 + [[2, 0]] + [[3, 1, 0]] * 3 + [[4, 0]] * 2])
        self.assertEqual(column(report(self, "-s", "category")[0], "category"), {"jit": 5, "runtime": 3, "interpreter": 2})
        self.assertEqual(column(report(self, "--only-jit", "-s", "tier")[0], "tier"), {"optimized": 7, "baseline": 1, "interpreted": 2})
        self.assertEqual(column(report(self, "--only-jit", "-s", "func")[0], "func"), {"leaf": 8, "main": 2})
        text = self.pjit("report", "--only-jit").stdout
        self.assertIn("50.0% jit (40.0% optimized, 10.0% baseline), 20.0% interpreter, 30.0% runtime\n", text)
        self.assertRegex(text, r"JS:\*leaf .*\(compiled 3 times\)")

    def test_functions_without_lines_are_sorted_by_their_own_file(self):
        recording = synth.Recording()
        recording.mmap(7, 1, 0x10000, 0x1000, "//anon")
        for time, addr in enumerate((0x10010, 0x10110, 0x10210)):
            recording.sample(7, time + 2, addr)
        recording.write(self.dir / "perf.data")
        self.write("perf-7.map", "10000 100 py::f:/srv/a.py\n10100 100 py::g:/srv/a.py\n10200 100 JS:~h /srv/b.js:3:1\n")
        self.assertEqual(column(report(self, "-s", "srcfile")[0], "srcfile"), {"/srv/a.py": 2, "/srv/b.js": 1})

    def test_a_pattern_finds_a_java_method_as_it_is_shown(self):
        jit_recording(self, ["LApp;total(I)J", "LApp;total(Ljava/util/List;)J"], [(7, 1, [0]), (7, 1, [1]), (7, 1, [1])])
        self.assertEqual([report(self, "--focus", pattern)[0]["samples"] for pattern in ("long App.total(int)", r"total\(java.util")], [1, 2])

    def test_focus_on_an_inlined_function_says_what_it_misses(self):
        self.require("node")
        self.write("app.js", """
            function handle(n) { let sum = 0; for (let i = 0; i < n; i++) sum = (sum * 31 + i) % 1009; return sum; }
            function route(n) { return handle(n) + 1; }
            %PrepareFunctionForOptimization(handle), %PrepareFunctionForOptimization(route), %CompileBaseline(handle), %CompileBaseline(route);
            route(9), route(9), %OptimizeFunctionOnNextCall(route), route(5e7);""")
        self.record("-g", "--", "node", "--perf-prof", "--allow-natives-syntax", "app.js")
        report(self, "--focus", "^handle$")
        self.assertIn("'handle' was inlined into 'route'", self.stderr)
        report(self, "--focus", "^(handle|route)$")
        self.assertNotIn("inlined", self.stderr)

    def test_interpreted_java_methods_are_no_recursion(self):
        jit_recording(self, self.NAMES, [(7, 1, [1] + [7] * 9 + [0])])
        self.assertEqual(self.pjit("report", "--callchain").stdout.count(" Interpreter"), 9)
        self.assertTrue(find(report(self, "--tree")[0]["tree"], "main", *["Interpreter"] * 9, "leaf"))

    def test_an_interpreted_function_without_a_name_keeps_its_time(self):
        """leaf runs once itself. It calls an interpreted function, which runs once and calls a builtin twice."""
        for interpreter in "Interpreter", "Builtin:InterpreterEntryTrampoline":
            stacks = [1, 7, 7, 7], [7, 7, 1, 7, 3, 7], [3, 7, 1, 7, 7, 7], [3, 7, 1, 7, 7, 7]
            jit_recording(self, [*self.NAMES[:7], interpreter], [(7, 1, stack) for stack in stacks])
            self.pjit("export", "-o", "a.pb.gz")
            for data in "perf.data", "a.pb.gz":
                for flag in "--own", "--only-jit", "--show=leaf":
                    rows = column(report(self, "-i", data, flag, "-s", "sym")[0], "sym")
                    self.assertEqual(rows, {interpreter: 3, self.NAMES[1]: 1})
            text = self.pjit("report").stdout
            self.assertRegex(text, r"\(--own\):\n# +75.0%  \[interpreted functions without names\]\n# +25.0%  leaf a.js:9\n")
            self.assertRegex(text, r"Names: 25.0% of samples have one\n# +75.0%  they are in or below an interpreted function")
            self.assertRegex(self.pjit("annotate", "--own").stdout, r"^# leaf has 25")
            folded = self.pjit("export", "-f", "folded", "--own").stdout
            self.assertEqual(sorted(line.count(interpreter) for line in folded.splitlines()), [1, 2])

    def test_a_long_run_of_a_tree_keeps_the_innermost_functions(self):
        jit_recording(self, list("abcdefghi"), [(7, 1, list(range(9)))])
        self.assertIn(" i > (5 more) > c > b > a\n", self.pjit("report", "--tree").stdout)
        self.assertIn(" b < c < d < (4 more) < i\n", self.pjit("report", "--tree", "--inverted").stdout)

    def test_a_tree_counts_the_samples_that_have_no_frame_left(self):
        jit_recording(self, list("abc"), [(7, 1, [0, 2])] + [(7, 1, [1, 2])] * 3)
        for view in "--tree", "--inverted":
            self.assertRegex(self.pjit("report", view, "--show", "^a$").stdout, r"75.0%  \[no frames\]\n.* 25.0%  a")
            nodes = report(self, view, "--show", "^a$")[0]["tree"]
            self.assertEqual([(node["func"], node["samples"]) for node in nodes], [("[no frames]", 3), ("a", 1)])

    def test_a_row_is_accounted_for_by_its_callers(self):
        """No two samples have one path, yet two functions make all the calls."""
        names = ["hot", "first", "second", *(f"outer{i}" for i in range(200))]
        dump, recording = synth.Jitdump(7), synth.Recording()
        for i, name in enumerate(names):
            dump.load(2, 0x10000 + 0x100 * i, 0x100, name)
        recording.mmap(7, 1, 0x1000, 0x1000, dump.write(self.dir))
        for i in range(200):
            recording.sample(7, 10 + i, 0x10010, 0x10101 + 0x100 * (i % 4 == 0) + i, 0x10310 + 0x100 * i)
        recording.write(self.dir / "perf.data")
        self.assertRegex(self.pjit("report", "--callchain").stdout, r"75\.0% +from first\n +25\.0% +from second\n")

    def test_a_real_node_program(self):
        """One phase only makes garbage, and one only compiles."""
        self.require("node")
        self.write("app.js", """
            function collect() { for (let i = 0; i < 40; i++) gc(); }
            function compile() { for (let i = 0; i < 150; i++) new Function(`return ${"[1, 2].map(x => x + 1), ".repeat(300)}${i}`); }
            function count() { let sum = 0; for (let i = 0; i < 2e8; i++) sum = (sum + i) | 0; return sum; }
            collect(), compile(), count();""")
        self.record("-g", "--", "node", "--perf-prof", "--interpreted-frames-native-stack", "--expose-gc", "--single-threaded", "app.js")
        for phase, category in (("collect", "gc"), ("compile", "compiler"), ("count", "jit")):
            rows = column(report(self, "--focus", f"^{phase}$", "-s", "category")[0], "category")
            self.assertEqual(max(rows, key=rows.get), category, rows)
