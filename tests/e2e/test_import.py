# SPDX-License-Identifier: GPL-2.0-only
"""A pprof file as an input: pjit's own gives what its recording gives, and Go's what Go says."""

import gzip
import json
import platform

import test_join_stacks
from page import page_head
from profiles import HOSTILE, LEAF, MAIN, SLOW, NativeTest, column, hostile_recording, report, small_recording
from shop import Shop
from support import TestCase, slow
from test_export import pprof, pprof_top

KEYS = "comm pid tid dso sym symoff func srcline srcfile category tier state input host".split()
VIEWS = [["--sort", key] for key in KEYS] + [
    [], ["--children"], ["--children", "--sort", "func,srcline"], ["--callchain"], ["--callchain", "--all"], ["--tree"],
    ["--inverted"], ["--only-jit", "--children"], ["--weight", "samples"], ["--no-inline", "--children"],
    ["--merge-tiers", "--sort", "tier,category"], ["--no-source-maps", "--sort", "func,srcline"],
    ["--hide", "leaf|checksum", "--callchain"], ["--focus", "middle|leaf|checksum"], ["--comms", "app", "--merge-threads"]]

GO_PROGRAM = """package main

import ("context"; "os"; "runtime"; "runtime/pprof"; "sync"; "time")

var kept [][]byte
var sum int

//go:noinline
func spin(context.Context) { for i := 0; i < 300000000; i++ { sum = sum*31 + i } }

//go:noinline
func hoard() { for i := 0; i < 10; i++ { kept[i] = make([]byte, 4096) } }

//go:noinline
func await() { for i := 0; i < 3; i++ { <-time.After(20 * time.Millisecond) } }

//go:noinline
func hog(lock *sync.Mutex) { time.Sleep(50 * time.Millisecond); lock.Unlock() }

func main() {
	runtime.MemProfileRate = 1
	runtime.SetBlockProfileRate(1)
	runtime.SetMutexProfileFraction(1)
	cpu, _ := os.Create("cpu.pprof")
	pprof.StartCPUProfile(cpu)
	pprof.Do(context.Background(), pprof.Labels("job", "night shift"), spin)
	pprof.StopCPUProfile()
	kept = make([][]byte, 10)
	hoard()
	await()
	var lock sync.Mutex
	lock.Lock()
	go hog(&lock)
	lock.Lock()
	runtime.GC()
	runtime.GC()
	for _, name := range []string{"heap", "block", "mutex"} {
		file, _ := os.Create(name + ".pprof")
		pprof.Lookup(name).WriteTo(file, 0)
	}
}
"""


def varint(number):
    number %= 2**64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields):
    """Each is a field's number and an integer or bytes."""
    return b"".join(varint(n << 3) + varint(v) if isinstance(v, int) else varint(n << 3 | 2) + varint(len(v)) + v for n, v in fields)


def plain_profile(*samples, lines=1):
    """Of the one function f. samples: (depth, value)."""
    return message((1, message((1, 1), (2, 2))), *((6, text) for text in (b"", b"space", b"bytes", b"f")),
                   (5, message((1, 1), (2, 3))), (4, message((1, 1), *[(4, message((1, 1)))] * lines)),
                   *((2, message((1, b"\1" * depth), (2, value))) for depth, value in samples))


def check_lossless(test, data, *options, views=()):
    test.pjit("export", "-i", data, "-o", "own.pb.gz", *options)
    for view in [*VIEWS, *views]:
        for form in ([], ["--json"]):
            with test.subTest(view=view + form):
                test.assertEqual(test.pjit("report", "-i", "own.pb.gz", *view, *form).stdout,
                                 test.pjit("report", "-i", data, *options, *view, *form).stdout)
    for form in (["folded"], ["folded", "--merge-tiers"]):
        with test.subTest(format=form):
            test.assertEqual(test.pjit("export", "-f", *form, "-i", "own.pb.gz").stdout,
                             test.pjit("export", "-f", *form, "-i", data, *options).stdout)
    # The page of a recording also has its times.
    test.pjit("export", "-i", "own.pb.gz", "-o", "own.html")
    test.pjit("export", "-i", data, "-o", "recorded.html", *options)
    test.assertEqual(*({**page_head(test.dir / name), "start": 0, "skipped": 0, "momentCount": 0} for name in ("own.html", "recorded.html")))
    test.pjit("export", "-i", "own.pb.gz", "-o", "again.pb.gz")
    test.assertEqual(report(test, "-i", "again.pb.gz", "--callchain"), report(test, "-i", data, *options, "--callchain"))


class Lossless(NativeTest):
    @slow
    def test_native_code_and_two_events(self):
        check_lossless(self, self.data, views=[["--callers", "spin"], ["--callees", "middle"], ["-e", "page-faults"], ["-S", "spin"]])

    def test_what_a_filter_left_out_still_counts_in_the_whole(self):
        self.pjit("export", "-i", self.data, "--focus", "middle", "-o", "part.pb.gz")
        for event, whole in zip(report(self, "-i", "part.pb.gz"), report(self, "-i", self.data), strict=True):
            self.assertLess(event["samples"], whole["samples"])
            self.assertEqual(event["unfiltered"], {"samples": whole["samples"], "period": whole["period"]})

    @slow
    def test_cut_and_joined_stacks(self):
        if platform.machine() != "x86_64":
            self.skipTest("needs an x86-64 host")
        test_join_stacks.Rules.setUp(self)
        ladder = test_join_stacks.LADDER
        for callers, kept in ((ladder, 99), (ladder, 10), (["other", "other"], 1)):
            test_join_stacks.Rules.add(self, *callers, kept=kept)
        check_lossless(self, self.recording.write(self.dir / "perf.data"), "--join-stacks")
        pprof(self, "-proto", "-output=rewritten.pb.gz", "own.pb.gz")
        for name in ("own.pb.gz", "rewritten.pb.gz"):
            (event,) = report(self, "-i", name, "--callchain", "--all")
            self.assertEqual((event["joined_stacks"], [cut["reason"] for cut in event["cut_stacks"]]), (1, ["stack-copy"]))
            self.assertEqual(self.pjit("export", "-f", "folded", "-i", name).stdout.count("(joined)"), 11)

    def test_names_that_pprof_cannot_hold(self):
        check_lossless(self, hostile_recording(self))
        self.assertCountEqual(column(report(self, "-i", "own.pb.gz", "-s", "sym")[0]), HOSTILE)

    @slow
    def test_node_with_a_source_map(self):
        shop = Shop(self)
        self.record("-g", "--", *shop.esbuild(), frequency=299)
        check_lossless(self, "perf.data", views=[["--callers", "checksum"]])
        self.assertRegex(pprof(self, "-raw", "own.pb.gz"), r"checksum .*sums.ts:7:17 .*sums.ts:\d+(:\d+)? s=7")


class Small(TestCase):
    def setUp(self):
        small_recording(self)
        self.pjit("export", "-o", "a.pb.gz")

    def test_the_counts_are_those_that_were_planted(self):
        (event,) = report(self, "-i", "a.pb.gz", "-s", "func", "--children")
        self.assertEqual(column(event, "func"), {"main": 10, "leaf": 9, "stub 12": 3})
        plain = gzip.decompress((self.dir / "a.pb.gz").read_bytes())
        self.assertIn("10 samples", self.pjit("report", "-i", "-", input=plain).stdout)

    @slow
    def test_pprof_can_choose_by_category_and_tier(self):
        for choice, samples in (("tier=optimized", 5), ("tier=baseline", 1), ("category=interpreter", 1)):
            self.assertEqual(pprof_top(self, "-sample_index=samples", f"-tagfocus={choice}", "a.pb.gz")[MAIN][1], samples)

    @slow
    def test_a_file_that_pprof_has_rewritten(self):
        pprof(self, "-proto", "-output=twice.pb.gz", "a.pb.gz", "a.pb.gz")
        (event,) = report(self, "-i", "twice.pb.gz", "-s", "comm,func,tier", "--only-jit", "-c", "app")
        self.assertEqual((event["event"], event["whole_stacks"]), ("cpu", 2 * report(self, "-c", "app")[0]["whole_stacks"]))
        self.assertEqual([(row["func"], row["tier"], row["samples"]) for row in event["rows"]],
                         [("leaf", "optimized", 8), ("leaf", "baseline", 2), ("main", "interpreted", 2)])
        self.assertEqual(column(report(self, "-i", "twice.pb.gz", "-s", "sym", "--tid", "8")[0]), {"stub 12": 6, LEAF: 2})

    @slow
    def test_without_labels_the_names_tell_category_and_tier(self):
        pprof(self, "-proto", "-taghide=category|tier", "-output=bare.pb.gz", "a.pb.gz")
        self.assertNotIn("category", pprof(self, "-raw", "bare.pb.gz"))
        bare, recorded = (report(self, "-i", name, "-s", "category,tier,func")[0] for name in ("bare.pb.gz", "perf.data"))
        self.assertEqual(bare["rows"], recorded["rows"])

    def test_a_misspelt_symbol_gets_a_hint(self):
        self.pjit("report", "-i", "a.pb.gz", "-S", "laef,leef")
        self.assertIn("a.pb.gz: no sample was taken in a function named 'leef'; the nearest is 'leaf'", self.stderr)

    def test_commands_that_need_records_say_so(self):
        for words in (["script"], ["inject", "-o", "x"], ["check"], ["dump"], ["archive", "-o", "x"], ["buildid-list"],
                      ["reduce", "-o", "x", "--test", "true {}"], ["compare"], ["annotate", "leaf"]):
            with self.subTest(words[0]):
                self.pjit(*words, "-i", "a.pb.gz", status=1)
                self.assertIn("a profile has only sums", self.stderr)
                self.assertFalse((self.dir / "x").exists())

    def test_options_that_need_records_say_so(self):
        for words in (["report", "--time", "1,2"], ["report", "-s", "time"], ["report", "-s", "cpu"], ["report", "--weight", "wall"],
                      ["report", "-s", "mem"], ["report", "--stats"], ["report", "--join-stacks"], ["report", "--no-demangle"], ["export", "-f", "firefox"]):
            self.pjit(*words, "-i", "a.pb.gz", status=1)
            self.assertRegex(self.stderr, "a.pb.gz: .* needs? (single samples|a recording|the time of every sample)")
        self.pjit("report", "-i", "a.pb.gz", "-s", "job", status=2)
        self.assertIn("'job' is no sort key", self.stderr)

    def test_a_profile_has_a_header(self):
        def header(name, flag):
            return json.loads(self.pjit("report", "-i", name, flag, "--json").stdout)["header"]

        self.pjit("export", "-i", "a.pb.gz", "-i", "a.pb.gz", "-o", "two.pb.gz")
        events = [{"event": "cpu-clock"}]
        for flag in ("--header", "--header-only"):
            self.assertEqual(header("a.pb.gz", flag), {"input": "a.pb.gz", "events": events, "duration": 9 * 10**9})
            self.assertEqual(header("two.pb.gz", flag), {"input": "two.pb.gz", "events": events})
        self.assertIn("# duration : 9.000000 s\n", self.pjit("report", "-i", "a.pb.gz", "--header").stdout)

    def test_the_input_is_not_replaced(self):
        before = (self.dir / "a.pb.gz").read_bytes()
        (self.dir / "link.pb.gz").symlink_to("a.pb.gz")
        for words in (["-i", "a.pb.gz"], ["-i", "perf.data", "-i", "link.pb.gz"]):
            self.pjit("export", *words, "-o", "a.pb.gz", status=1)
            self.assertIn("this is an input", self.stderr)
        self.assertEqual((self.dir / "a.pb.gz").read_bytes(), before)

    def test_a_profile_is_a_baseline_for_diff(self):
        self.assertEqual(self.pjit("diff", "--json", "a.pb.gz", "perf.data").stdout, self.pjit("diff", "--json", "perf.data", "perf.data").stdout)

    def test_a_name_with_a_tier_stands_for_that_tier_alone(self):
        for source in "perf.data", "a.pb.gz":
            for name, samples in (LEAF, 8), (SLOW, 1):
                (event,) = report(self, "-i", source, "-s", "sym", "--callers", name)
                self.assertEqual(column(event)[MAIN], samples, (source, name))

    def test_an_empty_profile(self):
        self.pjit("export", "--pid", "99", "-o", "none.pb.gz")
        self.assertEqual(self.pjit("report", "-i", "none.pb.gz").stdout, self.pjit("report", "--pid", "99").stdout)


class BadValues(TestCase):
    def refused(self, data, reason):
        self.pjit("report", "-i", self.write("bad.pb", data), status=1)
        self.assertIn(reason, self.stderr)

    def test_a_sound_one(self):
        (event,) = report(self, "-i", self.write("a.pb", plain_profile((2, 5), (1, 7))), "-s", "sym")
        self.assertEqual((event["event"], event["unit"], column(event, value="period")), ("space", "bytes", {"f": 12}))

    def test_values(self):
        self.refused(plain_profile((1, 5), (1, -5)), "negative value for 'space'")
        self.refused(plain_profile((1, 2**62), (1, 2**62)), "add up to more than")
        self.pjit("report", *["-i", self.write("big.pb", plain_profile((1, 2**62)))] * 4, status=1)
        self.assertIn("add up to more than", self.stderr)

    def test_sizes(self):
        self.refused(plain_profile((20000, 1)), "20000 frames")
        self.refused(plain_profile((200, 1), lines=200), "40000 frames")
        self.refused(gzip.compress(plain_profile(*[(1, 1)] * 30000, lines=16000)), "times its size")


@slow
class Go(TestCase):
    @classmethod
    def setUpClass(cls):
        cls.require("go")
        cls.box = cls.class_sandbox()
        cls.box.write("main.go", GO_PROGRAM)
        cls.box.command("go", "run", "main.go", timeout=600)

    def event(self, name, *words):
        return report(self, "-i", self.box.dir / f"{name}.pprof", *words)[0]

    @slow
    def test_cpu(self):
        event = self.event("cpu", "--children", "-s", "func")
        top = pprof_top(self, "-sample_index=samples", self.box.dir / "cpu.pprof")
        self.assertEqual((event["event"], event["unit"], event["period"]), ("cpu", "nanoseconds", event["samples"] * 10**7))
        self.assertEqual({row["func"]: (row["self"]["samples"], row["samples"]) for row in event["rows"]},
                         {name.removesuffix(" (inline)"): counts for name, counts in top.items()})
        self.assertEqual(list(column(self.event("cpu", "-s", "job", "-S", "main.spin"), "job")), ["night shift"])

    def test_it_is_not_said_whether_stacks_are_whole(self):
        text = self.pjit("report", "--callchain", "-i", self.box.dir / "cpu.pprof").stdout
        self.assertIn("# Stacks: the profile does not say which are whole", text)
        self.assertNotIn("cut", text)

    def test_heap(self):
        self.assertEqual(self.event("heap")["event"], "inuse_space")
        for name, unit, value in (("alloc_space", "bytes", 40960), ("inuse_objects", "events", 10)):
            event = self.event("heap", "-e", name, "-s", "bytes", "--focus", "main.hoard")
            self.assertEqual((event["unit"], [(row["bytes"], row["samples"], row["period"]) for row in event["rows"]]),
                             (unit, [("4096", 10, value)]))

    @slow
    def test_block_and_mutex(self):
        for name, function in (("block", "main.await"), ("mutex", "main.hog")):
            top = pprof_top(self, "-sample_index=contentions", self.box.dir / f"{name}.pprof")
            event = self.event(name, "--children", "-s", "func")
            self.assertEqual((event["event"], event["unit"]), ("delay", "nanoseconds"))
            self.assertEqual(column(event, "func").get(function), top.get(function, (None, None))[1])

    @slow
    def test_an_export_keeps_types_and_labels(self):
        self.pjit("export", "-i", self.box.dir / "heap.pprof", "-o", "own.pb.gz")
        words = ["-s", "func,bytes,srcline", "--children"]
        self.assertEqual(report(self, "-i", "own.pb.gz", *words), report(self, "-i", self.box.dir / "heap.pprof", *words))
        self.assertIn("inuse_space/bytes", pprof(self, "-raw", "own.pb.gz"))
