# SPDX-License-Identifier: GPL-2.0-only
"""A program's planted hot line is the first row of --own, and the text fits a narrow terminal."""

import fcntl
import json
import os
import pty
import re
import struct
import subprocess
import termios

import native
import synth
from support import PERF, PJIT, TestCase, require, slow, unavailable
from test_jit_sources import fetched

CPP = """#include <algorithm>
#include <map>
#include <string>
#include <vector>
namespace shop { template <class K> struct Index {
  std::map<K, std::vector<std::pair<K, K>>> all;
  __attribute__((noinline)) void planted(const K &key) {
    all[key].clear(); // HOT
  }
};
#define TOTAL(step) __attribute__((noinline)) static int total(int n) { \\
  for (volatile int i = 0; i < n;) i = i + step; \\
  return n; }
struct Cart { TOTAL(1) }; struct Order { TOTAL(2) }; }
int main() {
  shop::Index<std::string> index;
  std::vector<std::string> keys;
  for (int i = 0; i < 5000; i++) keys.push_back(std::to_string(i * 7919));
  for (int i = 0; i < 400; i++) for (auto &key : keys) index.planted(key);
  return shop::Cart::total(20000000) + shop::Order::total(40000000) < 0;
}
"""
RUST = """#[inline(never)]
fn planted(words: &mut Vec<String>) {
    words.sort(); // HOT
}
fn main() {
    let mut words: Vec<String> = (0..20000u64).map(|i| (i * 7919 % 20011).to_string()).collect();
    for _ in 0..80 {
        for i in 0..words.len() { words.swap(i, i * 31 % 20000); }
        planted(&mut words);
    }
}
"""
GO = """package main
import ("sort"; "strconv")
//go:noinline
func planted(words []string) {
	sort.Strings(words) // HOT
}
func main() {
	words := make([]string, 20000)
	for i := range words { words[i] = strconv.Itoa(i * 7919 % 20011) }
	for round := 0; round < 80; round++ { planted(append([]string{}, words...)) }
}
"""
NODE = """const text = JSON.stringify(Array.from({length: 20000}, (_, id) => ({id})));
function planted() {
  return JSON.parse(text).length; // HOT
}
for (let i = 0; i < 500; i++) planted();
"""
PYTHON = """import json
TEXT = json.dumps([{"id": i} for i in range(20000)])
def planted():
    return json.loads(TEXT)
for _ in range(150): planted()
"""
JAVA = """import java.util.*;
public class App {
  static int planted(List<String> words) { return new TreeSet<>(words).size(); }
  public static void main(String[] a) {
    List<String> words = new ArrayList<>();
    for (int i = 0; i < 200; i++) words.add("" + i * 7919 % 20011);
    for (int i = 0; i < 120000; i++) planted(words);
  }
}
"""
WAITS = """#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>
int ends[2];
void *feed(void *none) { prctl(PR_SET_NAME, "feeder"); usleep(200000); write(ends[1], "", 1); return none; }
int main(void) {
  pthread_t feeder; char byte;
  pipe(ends); pthread_create(&feeder, 0, feed, 0);
  read(ends[0], &byte, 1);
  for (int i = 0; i < 7; i++) chdir("/no/such/directory");
  pthread_join(feeder, 0);
}
"""


class Screens(TestCase):
    def rows(self, *words):
        return json.loads(self.pjit("report", "--json", *words).stdout)["events"][0]["rows"]


@slow
class Own(Screens):
    def check(self, source=None):
        """A runtime's start, compiler and collector get rows of their own, whose share depends on the machine."""
        self.remove_runtime_files_later(self.rows("--sort", "pid"))
        others = "[compiler]", "[gc]", "[native]", "[runtime]", "[interpreter]"
        first = next(row for row in self.rows("--own") if row.get("func") not in others)
        self.assertIn("planted", first["func"])
        if source:
            self.assertEqual(first["srcline"].split(":")[-1], str(source[: source.index("HOT")].count("\n") + 1))

    def test_cpp(self):
        self.record("--call-graph", "dwarf", "--", self.compile(CPP, "-O0", compiler="g++", suffix=".cpp"))
        self.check(CPP)
        self.assertRegex(self.pjit("report").stdout, r"\(--own\):\n# +[\d.]+% +shop::Index<.*>::planted")
        self.assertIn("planted", self.rows("--show-in", r"app\.cpp", "--sort", "func")[0]["func"])
        self.assertIn("planted", self.rows("--hide-in", "^/usr/|libc", "--sort", "func")[0]["func"])

    def test_rust(self):
        self.record("--call-graph", "dwarf", "--", self.compile(RUST, "-O", compiler="rustc", suffix=".rs"))
        self.check(RUST)

    def test_go(self):
        require("go")
        self.command("go", "build", "-o", "app", self.write("app.go", GO), timeout=600)
        self.record("-g", "--", "./app")
        self.check(GO)

    def test_node(self):
        require("node")
        self.record(
            "-g",
            "--",
            "node",
            "--perf-prof",
            "--interpreted-frames-native-stack",
            "--no-opt",
            self.write("app.js", NODE),
        )
        self.check()
        text = self.pjit("annotate", "planted").stdout
        self.assertRegex(text, r"(?s)gives no lines.*JSON\.parse\(text\)")

    def test_node_without_its_flags_gets_them_as_advice(self):
        require("node")
        self.record("-g", "--", "node", self.write("app.js", NODE))
        self.assertIn("NODE_OPTIONS='--perf-prof --interpreted-frames-native-stack'", self.pjit("report").stdout)

    def test_python(self):
        self.record(
            "--call-graph",
            "dwarf",
            "--",
            fetched("CPYTHON", "python/bin/python3"),
            "-X",
            "perf_jit",
            self.write("app.py", PYTHON),
        )
        self.check()

    def test_java(self):
        require("javac", "java")
        self.command("javac", self.write("App.java", JAVA))
        flags = (
            "-XX:+UnlockDiagnosticVMOptions",
            "-XX:+DumpPerfMapAtExit",
            "-XX:+PreserveFramePointer",
            "-XX:TieredStopAtLevel=1",
            # A perf map names neither interpreted nor inlined methods.
            "-Xbatch",
            "-XX:CompileCommand=dontinline,App::planted",
        )
        self.record("-g", "--", "java", *flags, "App")
        self.check()

    def record_script(self, name):
        dump, recording = synth.Jitdump(7), synth.Recording()
        dump.load(2, 0x10000, 0x100, name)
        dump.load(2, 0x10100, 0x100, "Builtin:RecordWriteSaveFP")
        recording.mmap(7, 1, 0x1000, 0x1000, dump.write(self.dir))
        for addr in 0x10010, 0x10010, 0x10110:
            recording.sample(7, 5, addr)
        recording.write(self.dir / "perf.data")

    def test_a_julia_function_is_judged_by_its_first_line_and_not_by_what_it_inlined(self):
        dump, recording = synth.Jitdump(7), synth.Recording()
        library = "/opt/share/julia/stdlib/Markdown.jl"
        dump.lines(2, 0x10000, (0, 3, "/srv/app.jl"), (0x20, 61, library), (0x40, 4, "/srv/app.jl"))
        dump.load(2, 0x10000, 0x100, "julia_work_35")
        dump.lines(2, 0x10100, (0, 42, "./strings/io.jl"))
        dump.load(2, 0x10100, 0x100, "julia_print_18")
        recording.mmap(7, 1, 0x1000, 0x1000, dump.write(self.dir))
        for chain in [0x10110, 0x10028], [0x10110, 0x10028], [0x10048]:
            recording.sample(7, 5, *chain)
        recording.write(self.dir / "perf.data")
        self.pjit("inject", "-o", "injected.data")
        for data in "perf.data", "injected.data":
            rows = [(row["func"], row["srcline"], row["samples"]) for row in self.rows("--own", "-i", data)]
            self.assertEqual(rows, [("work", "/srv/app.jl", 2), ("work", "/srv/app.jl:4", 1)])
            self.assertRegex(self.pjit("report", "-i", data).stdout, r"\(--own\):\n# +100.0%  work app.jl\n# Columns")

    def test_own_code_without_a_name_is_not_charged_to_its_caller(self):
        source = "static void hidden(void) { for (;;); } void shown(void) { hidden(); } int main(void) { shown(); }"
        app = native.Program(self, source, "-O0", "-rdynamic", name="app")
        self.command("strip", app.path)
        recording = native.Recording()
        bias = recording.map_elf(app)
        recording.mmap(native.PID, 1, 0x10000, 0x1000, "/usr/lib/libc.so.6")
        for leaf in [bias + app["hidden"] + 4] * 3 + [0x10010]:
            recording.sample(native.PID, 5, leaf, bias + app["shown"] + 9)
        recording.write(self.dir / "perf.data")
        self.assertRegex(self.pjit("report").stdout, r"\(--own\):\n# +25.0%  shown \(app\)\n# Columns")

    def test_a_package_counts_where_there_is_no_other_code(self):
        self.record_script("JS:*check /srv/node_modules/tsc/tsc.js:1:1")
        for flag in "--only-jit", "--own":
            self.assertEqual(
                [(row["func"], row["samples"]) for row in self.rows(flag, "--sort", "func")],
                [("check", 2), ("[gc]", 1)],
            )
        self.assertIn("packages are shown too", self.stderr)
        self.assertRegex(self.pjit("report", "--own").stdout, r"% +\[gc\]\n")
        self.assertIn("check tsc.js:1", self.pjit("report", "--sort", "srcline").stdout)


@slow
class Text(Screens):
    def setUp(self):
        self.record(
            "--call-graph", "dwarf", "--", self.compile(CPP, "-O2", compiler="g++", suffix=".cpp"), event="cpu-clock"
        )

    def test_no_line_is_wider_than_asked(self):
        views = (
            ["-g"],
            ["--tree"],
            ["--inverted"],
            ["--children"],
            ["--own"],
            ["-H"],
            ["--call-graph", "graph"],
            ["--all", "-g"],
        )
        for words in (
            *(["report", *view] for view in views),
            ["annotate"],
            ["diff", "perf.data", "perf.data", "--all"],
            ["check"],
            ["script"],
        ):
            with self.subTest(words):
                text = self.pjit(*words, "--width", "80").stdout
                self.assertEqual([line for line in (text + self.stderr).splitlines() if len(line) > 80], [])
        self.assertRegex(self.pjit("report", "-g", "--width", "80").stdout, r"0x\w{16} \S*planted at\s+\S*app\.cpp:8\n")

    def test_names_as_people_type_them(self):
        printed = re.search(
            r"%  (\S*Index.*planted \S+)", self.pjit("report", "--sort", "func", "--children", "--width", "80").stdout
        )[1]
        for name in "planted", "shop::Index::planted", "app.cpp:planted", printed:
            self.assertRegex(self.pjit("annotate", name).stdout, r"^# shop::Index.*::planted has")
            self.assertEqual(self.rows("--callers", name)[0]["func"], "main")
        self.pjit("annotate", "total", status=1)
        listed = re.findall(r"'(shop::\w+::total)'", self.stderr)
        self.assertEqual(listed, ["shop::Cart::total", "shop::Order::total"])
        self.assertIn(f"# {listed[0]} has", self.pjit("annotate", listed[0]).stdout)

    def on_terminal(self, *words):
        reader, terminal = pty.openpty()
        fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 10, 80, 0, 0))
        self.addCleanup(os.close, reader)
        self.addCleanup(os.close, terminal)
        env = {**self.env, "PJIT_PAGER": "cat > paged", "TERM": "xterm"}
        subprocess.run([PJIT, "report", *words], stdout=terminal, cwd=self.dir, env=env, check=True, timeout=60)

    def test_only_long_text_goes_through_the_pager(self):
        self.on_terminal("--rows", "1", "--sort", "comm")
        self.on_terminal("--rows", "9", "--no-pager")
        self.assertFalse((self.dir / "paged").exists())
        self.on_terminal("-g")
        self.assertRegex((self.dir / "paged").read_text(), r"(?s)\x1b\[.*# Names")


class Waits(Screens):
    def test_the_waker_in_a_pid_namespace(self):
        require("unshare")
        if self.command("unshare", "-pf", "--mount-proc", "true", status=None).returncode:
            unavailable("no pid namespace can be made here")
        self.write("inside", f'#!/bin/sh\nexec unshare -pf --mount-proc {PERF} "$@"\n').chmod(0o755)
        self.test_the_waker_and_the_longest_wait(perf=str(self.dir / "inside"))

    def test_the_waker_and_the_longest_wait(self, perf=PERF):
        program = self.compile(WAITS, "-w", "-pthread")
        self.record(
            "-e",
            "sched:sched_waking",
            "--switch-events",
            "-g",
            "--",
            program,
            event="sched:sched_switch",
            frequency=None,
            perf=perf,
        )
        [row] = [
            row
            for row in self.rows("--weight", "off-cpu", "--sort", "comm,waker")
            if row["max"] > 100e6 and row["comm"] == "app"
        ]
        self.assertRegex(row["waker"], r"^feeder \(\d+\)$")

    def test_system_calls(self):
        program = self.compile(WAITS, "-w", "-pthread")
        self.record("-e", "raw_syscalls:sys_exit", "-g", "--", program, event="raw_syscalls:sys_enter", frequency=None)
        rows = {row["syscall"]: row for row in self.rows("--weight", "syscall", "--sort", "syscall")}
        self.assertEqual((rows["chdir"]["samples"], rows["chdir"]["errors"], rows["read"]["errors"]), (7, 7, 0))
        self.assertGreaterEqual(rows["clock_nanosleep"]["max"], 200e6)
        self.assertRegex(
            self.pjit("report", "--weight", "syscall", "--sort", "syscall,error").stdout,
            r" 7 +7 +[\d.]+ ms +chdir +ENOENT",
        )
