# SPDX-License-Identifier: GPL-2.0-only
"""A chain of frame pointers skips the caller of a function without a frame. The source says who that was."""

import json
import re

import native
import synth
from support import TestCase, require, slow

SOURCE = """volatile long sink;
#define APART __attribute__((noinline, noclone))
APART void leaf(void) { sink++; }
APART void once(void) { leaf(); sink++; }
APART void twice(void) { leaf(); sink++;
                         leaf(); sink++; }
APART void sibling(void) { leaf(); sink += 2; }
APART void jumps(void) { leaf(); sink++; sibling(); }
void (*volatile handler)(void) = once;
int main(void) { once(); twice(); jumps(); handler(); sink++; }
"""
THREADS = """#include <pthread.h>
volatile long sink;
void work(void) { for (long i = 0; i < 100000000; i++) sink++; }
void *thread(void *none) { work(); return none; }
int main(void) { pthread_t other; pthread_create(&other, 0, thread, 0); work(); pthread_join(other, 0); }
"""
SIGNALS = """volatile long sink;
void interrupted(void) { sink++; }
void handler(void) { sink++; }
int main(void) { interrupted(); sink++; }
asm(".type neighbour, @function; neighbour: %s; .size neighbour, . - neighbour;"
    ".type restorer, @function; restorer: mov $15, %%rax; syscall; .size restorer, . - restorer");
"""
UNKNOWN = "[unknown, called by main]"


class MissingCallers(TestCase):
    def sample_leaf_below(self, callee):
        """Writes the chain that the kernel finds while `callee`, called by main, is in leaf."""
        program = native.Program(self, SOURCE, "-O2", "-g", "-fno-omit-frame-pointer", "-momit-leaf-frame-pointer")
        in_main = program.listing[program.listing.index("<main>:") :]
        after = re.search(rf"call +{callee}.*\n *(\w+):", in_main)
        recording, [(offset, start, size)] = synth.Recording(), program.code
        recording.comm(7, 1, "app", is_exec=True)
        recording.mmap(7, 2, start, size, program.path, offset)
        recording.sample(7, 5, program["leaf"], int(after[1], 16))
        recording.write(self.dir / "perf.data", {6: synth.padded(b"\x08\0\0\0x86_64\0\0", 4)})
        return program

    def rows(self, *words):
        return json.loads(self.pjit("report", "--json", *words).stdout)["events"][0]["rows"]

    def caller(self, *words):
        return self.rows("--callchain", *words)[0]["paths"][0]["frames"][1]

    def test_a_direct_call_names_it(self):
        self.sample_leaf_below(r"\w+ <once>")
        self.assertEqual([self.caller().get(key) for key in ("func", "line", "inferred")], ["once", 4, True])
        self.assertIn("main;once (inferred);leaf", self.pjit("export", "-f", "folded").stdout)
        for view in ["--tree"], ["--callers", "leaf"], ["--callchain"]:
            self.assertRegex(self.pjit("report", *view).stdout, r"once.* \(inferred\)")
        [sample] = self.samples()
        self.assertEqual(
            [(frame["sym"], frame.get("caller_missing")) for frame in sample["frames"]],
            [("leaf", True), ("main", None)],
        )
        self.assertEqual([(gap["before"], gap["frames"][0]["sym"]) for gap in sample["gaps"]], [(1, "once")])

    def test_with_two_calls_it_has_no_line(self):
        self.sample_leaf_below(r"\w+ <twice>")
        self.assertEqual([self.caller().get(key) for key in ("func", "line", "inferred")], ["twice", None, True])

    def test_a_function_with_a_tail_call_may_have_left(self):
        self.sample_leaf_below(r"\w+ <jumps>")
        self.assertEqual((self.caller()["func"], self.caller()["missing"]), (UNKNOWN, True))

    def test_an_unknown_caller_keeps_its_time(self):
        self.sample_leaf_below(r"\*")
        for words in ["--hide", "leaf"], ["--hide", "leaf|main"], ["--show", "main"], ["--callers", "leaf"]:
            self.assertEqual([row["func"] for row in self.rows(*words)], [UNKNOWN])
        self.assertEqual(self.samples()[0]["gaps"], [{"before": 1}])
        self.assertNotIn("unknown", self.pjit("script").stdout)

    def test_a_signal_handler_returns_to_the_first_byte_of_its_trampoline(self):
        for neighbour in "ret", ".cfi_startproc; ret; .cfi_endproc":
            with self.subTest(neighbour):
                program = native.Program(self, SIGNALS % neighbour, "-O0", "-fno-toplevel-reorder")
                recording, [(offset, start, size)] = synth.Recording(), program.code
                recording.mmap(7, 2, start, size, program.path, offset)
                recording.sample(7, 5, program["handler"] + 4, program["restorer"], program.after_call("interrupted"))
                recording.write(self.dir / "perf.data", {6: synth.padded(b"\x08\0\0\0x86_64\0\0", 4)})
                self.assertIn(f"main;{UNKNOWN};restorer;handler", self.pjit("export", "-f", "folded").stdout)
                self.assertEqual([f["sym"] for f in self.samples()[0]["frames"]], ["handler", "restorer", "main"])

    def test_a_profile_keeps_the_marks(self):
        for callee in r"\*", r"\w+ <once>":
            self.sample_leaf_below(callee)
            self.pjit("export", "-o", "kept.pb.gz")
            self.assertEqual(self.caller("-i", "kept.pb.gz"), self.caller())

    def test_a_stack_through_a_missing_file_is_not_whole(self):
        program = self.sample_leaf_below(r"\*")
        recording, [(offset, start, size)] = synth.Recording(), program.code
        recording.mmap(7, 2, start, size, program.path, offset)
        recording.mmap(7, 2, 0x7F0000000000, 0x1000, str(self.dir / "gone.so"))
        recording.sample(7, 5, 0x7F0000000010, program.after_call("once"))
        recording.write(self.dir / "perf.data")
        self.assertEqual(self.samples()[0]["stop"], "caller-unchecked")

    def test_an_unnamed_function_in_mid_stack_keeps_its_time(self):
        dump, recording = synth.Jitdump(7), synth.Recording()
        dump.load(2, 0x10000, 0x100, "JS:*worker /app.js:1:1")
        dump.load(2, 0x10100, 0x100, "Builtin:ArraySort")
        recording.mmap(7, 1, 0x10000, 0x10000, "//anon")
        recording.mmap(7, 1, 0x1000, 0x1000, dump.write(self.dir))
        recording.sample(7, 5, 0x10110, 0x18000, 0x10010)
        recording.write(self.dir / "perf.data")
        self.assertEqual([row.get("func") for row in self.rows("--only-jit")], [None])
        self.assertIn("Names: 0.0%", self.pjit("report").stdout)

    def test_a_reused_address_of_a_perf_map_is_marked_in_every_view(self):
        self.write("perf-7.map", "10000 100 first\n10000 100 second\n10100 100 alone\n")
        recording = synth.Recording()
        recording.mmap(7, 1, 0x10000, 0x1000, "//anon")
        recording.sample(7, 5, 0x10010, 0x10110)
        recording.write(self.dir / "perf.data")
        for words in ["report"], ["report", "--tree"], ["script"], ["export", "-f", "folded"]:
            text = self.pjit(*words).stdout
            self.assertRegex(text, r"second.* \(uncertain\)")
            self.assertNotRegex(text, r"alone[^;>\n]* \(uncertain\)")
        self.assertEqual([frame.get("uncertain") for frame in self.samples()[0]["frames"]], [True, None])

    @slow
    def test_threads_on_musl_are_whole(self):
        require("musl-gcc")
        for flags in [], ["-static"]:
            self.record("--call-graph", "dwarf", "--", self.compile(THREADS, "-O0", *flags, compiler="musl-gcc"))
            self.assertEqual(
                {sample["stop"] for sample in self.samples() if sample["frames"][0].get("sym") == "work"}, {"root"}
            )

    @slow
    def test_a_bytecode_handler_never_goes_to_the_interpreted_functions_caller(self):
        """Only `cold` has a loop, so it runs nearly every handler. Most handlers have no frame, and end in a jump."""
        require("node")
        self.write(
            "app.js",
            """
            function cold(n) { let sum = 0; for (let i = 0; i < n; i++) sum += i % 7; return sum; }
            function outer() { return cold(1e8) + 1; }
            outer();""",
        )
        node = "node", "--perf-prof", "--interpreted-frames-native-stack", "--no-opt", "--no-sparkplug"
        for mode in "fp", "dwarf":
            self.record("--call-graph", mode, "--", *node, "app.js")
            rows = json.loads(self.pjit("report", "--json", "--only-jit", "-s", "func").stdout)["events"][0]["rows"]
            samples = {row["func"]: row["samples"] for row in rows}
            in_cold = samples.get("cold", 0) + (samples.get("[unknown, called by outer]", 0) if mode == "fp" else 0)
            self.assertGreater(in_cold, 20 * max(1, samples.get("outer", 0)), (mode, samples))

    def test_an_erlang_process_is_whole(self):
        dump, recording = synth.Jitdump(7), synth.Recording()
        dump.load(2, 0x10000, 0x100, "shop:total/2")
        dump.load(2, 0x10100, 0x100, "erts_beamasm:normal_exit/0-CodeInfoPrologue")
        recording.mmap(7, 1, 0x1000, 0x1000, dump.write(self.dir))
        recording.sample(7, 5, 0x10010, 0x10110)
        recording.write(self.dir / "perf.data")
        self.assertEqual(self.samples()[0]["stop"], "root")
