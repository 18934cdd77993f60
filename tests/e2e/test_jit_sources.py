# SPDX-License-Identifier: GPL-2.0-only
"""Real runtimes run programs in which the line of each call is known, in each tier.

In every program caller() calls the busy functions first(), second() and third().
"""

import json
import os
import re
from collections import defaultdict
from pathlib import Path

from support import ROOT, TestCase, require, slow

CALLEES = "first", "second", "third"


def fetched(variable, path):
    """A runtime that `make runtimes` fetches."""
    program = Path(os.environ.get(variable, ROOT / "build/tools" / path)).absolute()
    require(program)
    return program


def line_with(source, text):
    (number,) = [number for number, line in enumerate(source.splitlines(), 1) if text in line]
    return number


def is_named(frame, name):
    return bool(re.search(rf"(?<![a-zA-Z]){name}(?![a-zA-Z])", frame.get("sym", "")))


def place(name, file, line):
    """Without what differs between runs and tiers."""
    word = re.search("caller|near|far", re.sub(r" \S+:\d+:\d+$", "", name or ""))
    return word and word[0], file and Path(file).name, line or None


class RuntimeCase(TestCase):
    def run_recorded(self, *words, graph=("-g",), **options):
        self.record("-N", *graph, "--", *words, **options)
        self.recorded = self.samples()
        self.remove_runtime_files_later(self.recorded)

    def find_calls(self, code=""):
        """Each callee with the frames of caller() above it, for code of caller() whose name has `code`."""
        calls = []
        for sample in self.recorded:
            frames = sample["frames"]
            outer = [index for index, frame in enumerate(frames) if not frame.get("inlined")]
            for below, index in zip(outer, outer[1:]):
                callee = next((name for name in CALLEES if is_named(frames[below], name)), None)
                if callee and is_named(frames[index], "caller") and re.search(code, frames[index]["sym"]):
                    calls.append((callee, sample["time"], frames[below + 1 : index + 1]))
        return calls

    def places_in_images(self, calls):
        """What addr2line finds for the same calls in the images that inject writes."""
        require("addr2line", "readelf")
        if not (self.dir / "out.data").exists():
            self.pjit("inject", "-o", "out.data")
        lines = self.pjit("dump", "-i", "out.data").stdout.splitlines()
        maps = [json.loads(line) for line in lines if '"MMAP2"' in line and "jitted-" in line]
        found = defaultdict(set)
        for (callee, addr), time in {(callee, frames[0]["addr"]): time for callee, time, frames in calls}.items():
            for record in maps:
                start, size, offset = (int(str(record.get(key, 0)), 0) for key in ("start", "len", "pgoff"))
                if start < addr <= start + size and record.get("time", 0) <= time:
                    image, inside = record["filename"], addr - 1 - start + offset
            words = self.command("addr2line", "-f", "-i", "-e", image, hex(inside)).stdout.splitlines()
            positions = [re.match(r"(?:\?\?|(.*)):(?:\?|(\d+))", text).groups() for text in words[1::2]]
            found[callee].add(tuple(place(name, file, int(line or 0)) for name, (file, line) in zip(words[::2], positions)))
        return found

    def check_calls(self, expected, code="", indirect=()):
        """`expected` has, for each callee, the (function, file, line) of each frame of the call.

        caller() reaches the callees of `indirect` through another function. A sample in their prologue skips that one.
        """
        calls, found = [call for call in self.find_calls(code) if call[0] not in indirect], defaultdict(set)
        for callee, _, frames in calls:
            found[callee].add(tuple(place(f.get("sym"), f.get("file"), f.get("line")) for f in frames))
        expected = {callee: {tuple(frames)} for callee, frames in expected.items()}
        self.assertEqual(dict(found), expected)
        self.assertEqual(dict(self.places_in_images(calls)), expected, "in the images")

    def check_names(self, func, *tiers):
        """Some frame is of this function in each of the tiers, or in none if the runtime does not tell."""
        found = {f.get("tier") for sample in self.recorded for f in sample["frames"] if f.get("func") == func}
        self.assertLessEqual(set(tiers or [None]), found)

    def check_plain_calls(self, source, file, pattern, code=""):
        self.check_calls({name: [("caller", file, line_with(source, pattern.format(name)))] for name in CALLEES}, code)


# V8 is told what to compile, so that the outcome does not depend on the machine's load.
JS_LIBRARY = """// Both files have code on the lines of far().
function third(n) { let x = 0; for (let i = 0; i < n; i++) x = (x * 33 + i) & 0xffff; return x; }
function far(n) {
  const y = third(n + 3);
  return y + 3;
}
"""
JS_MAIN = """
function first(n) { let x = 0; for (let i = 0; i < n; i++) x = (x * 31 + i) & 0xffff; return x; }
function second(n) { let x = 0; for (let i = 0; i < n; i++) x = (x * 29 + i) & 0xffff; return x; }
function caller(n) {
  let sum = first(n + 1);
  sum += near(n);
  sum += far(n);
  return sum + 1;
}
function near(n) {
  return second(n + 2) + 2;
}
const tell = (order, ...all) => all.forEach(new Function("f", `%${order}(f)`));
const work = () => { for (let i = 0; i < 3; i++) caller(5000000); };
tell("NeverOptimizeFunction", first, second, third, work);
tell("CompileBaseline", first, second, third);
tell("PrepareFunctionForOptimization", caller, near, far);
work();
tell("CompileBaseline", caller, near, far);
work();
tell("OptimizeMaglevOnNextCall", caller);
work();
tell("PrepareFunctionForOptimization", caller);
tell("OptimizeFunctionOnNextCall", caller);
work();
"""
V8_FLAGS = "--perf-prof", "--interpreted-frames-native-stack", "--allow-natives-syntax"


class V8(RuntimeCase):
    def write_modules(self):
        self.write("lib.mjs", JS_LIBRARY + "export { far, third };")
        self.write("main.mjs", 'import { far, third } from "./lib.mjs";' + JS_MAIN)
        return "main.mjs", "lib.mjs"

    def write_commonjs(self):
        self.write("lib.cjs", JS_LIBRARY + "module.exports = { far, third };")
        self.write("main.cjs", 'const { far, third } = require("./lib.cjs");' + JS_MAIN)
        return "main.cjs", "lib.cjs"

    def check_tiers(self, main, library):
        self.check_calls({"first": [("caller", None, None)]}, ":~", indirect=("second", "third"))
        self.check_calls({"first": [("caller", main, None)]}, r":\^", indirect=("second", "third"))
        self.optimized = {
            "first": [("caller", main, line_with(JS_MAIN, "first(n + 1)"))],
            "second": [("near", main, line_with(JS_MAIN, "second(n + 2)")), ("caller", main, None)],
            "third": [("far", library, line_with(JS_LIBRARY, "third(n + 3)")), ("caller", main, None)],
        }
        self.check_calls(self.optimized, r":\*")
        self.check_names("caller", "interpreted", "baseline", "optimized")

    def test_node(self):
        require("node")
        self.run_recorded("node", *V8_FLAGS, self.write_modules()[0])
        self.check_tiers("main.mjs", "lib.mjs")

    def test_node_with_commonjs(self):
        require("node")
        self.run_recorded("node", *V8_FLAGS, self.write_commonjs()[0])
        self.check_tiers("main.cjs", "lib.cjs")

    @slow
    def test_node_24(self):
        self.run_recorded(fetched("NODE24", "node24/bin/node"), *V8_FLAGS, self.write_modules()[0])
        self.check_tiers("main.mjs", "lib.mjs")
        self.check_names("caller", "mid-tier")
        for callee, _, frames in self.find_calls(r":\+"):
            self.assertIn(frames[0].get("line"), (None, self.optimized[callee][0][2]))

    @slow
    def test_node_26(self):
        self.run_recorded(fetched("NODE26", "node26/bin/node"), *V8_FLAGS, self.write_modules()[0])
        self.check_tiers("main.mjs", "lib.mjs")

    @slow
    def test_deno(self):
        deno = fetched("DENO", "deno/bin/deno")
        flags = "--v8-flags=" + ",".join(V8_FLAGS)
        self.run_recorded(deno, "run", flags, self.write_modules()[0], env={"DENO_NO_UPDATE_CHECK": 1})
        self.check_tiers("main.mjs", "lib.mjs")
        # Maglev's positions for code from another file are junk.
        self.check_calls({**self.optimized, "third": [(None, None, None), ("caller", "main.mjs", None)]}, r":\+")


class WebAssembly(RuntimeCase):
    # (func $spin (param i32) (loop (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1)))))), with names
    MODULE = (
        "0061736d01000000" "01050160017f00" "03020100" "070801047370696e0000"
        "0a10010e000340200041016b22000d000b0b" "000e046e616d6501070100047370696e"
    )

    def test_both_tiers(self):
        require("node")
        run = f'new WebAssembly.Instance(new WebAssembly.Module(Buffer.from("{self.MODULE}", "hex"))).exports.spin(3e8)'
        for flag, tier in ("--liftoff", "baseline"), ("--no-liftoff", "optimized"):
            self.run_recorded("node", "--perf-prof", flag, "-e", run)
            self.check_names("spin", tier)


JAVA = """package com.shop;
public class App {
  static int sum;
  static int first(int n) { int x = 0; for (int i = 0; i < n; i++) x = x * 31 + (i ^ x >> 3); return x; }
  static int second(int n) { int x = 0; for (int i = 0; i < n; i++) x = x * 29 + (i ^ x >> 3); return x; }
  static int third(int n) { int x = 0; for (int i = 0; i < n; i++) x = x * 33 + (i ^ x >> 3); return x; }
  static void caller(int n) {
    sum += first(n + 1);
    sum += near(n);
    sum += Other.far(n);
  }
  static int near(int n) {
    return second(n + 2) + 2;
  }
  public static void main(String[] arguments) {
    for (int i = 0; i < 30000; i++) sum += near(1) + Other.far(1);
    for (int i = 0; i < 30000; i++) caller(1);
    for (int i = 0; i < 100; i++) caller(1000000);
  }
}
"""
JAVA_OTHER = """package com.shop;
class Other {
  static int far(int n) {
    return App.third(n + 3) + 3;
  }
}
"""


@slow
class Java(RuntimeCase):
    def check_agent(self, *flags, inlines):
        require("javac", "java")
        agent = fetched("JVMTI_AGENT", "jvmti/libperf-jvmti.so")
        self.command("javac", "-d", ".", self.write("App.java", JAVA), self.write("Other.java", JAVA_OTHER))
        flags += tuple(f"-XX:CompileCommand=dontinline,*App::{name}" for name in (*CALLEES, "caller"))
        java = "java", f"-agentpath:{agent}", "-XX:+PreserveFramePointer", "-Xbatch", *flags, "com.shop.App"
        self.run_recorded(*java, env={"JITDUMPDIR": self.dir})
        outer = "caller", "App.java", None
        expected = {"first": [("caller", "App.java", line_with(JAVA, "first(n + 1)"))]}
        if inlines:
            expected["second"] = [("near", "App.java", line_with(JAVA, "second(n + 2)")), outer]
            expected["third"] = [("far", "Other.java", line_with(JAVA_OTHER, "third(n + 3)")), outer]
        self.check_calls(expected, indirect=() if inlines else ("second", "third"))
        self.check_names("com.shop.App.first")

    def test_the_simple_compiler(self):
        self.check_agent("-XX:TieredStopAtLevel=1", inlines=True)

    def test_the_optimizing_compiler(self):
        self.check_agent(inlines=True)

    def test_without_inlining(self):
        self.check_agent("-XX:-Inline", inlines=False)


ERLANG = """-module(app).
-export([main/0]).
first(0, X) -> X;
first(N, X) -> first(N - 1, (X * 31 + N) band 16#ffff).
second(0, X) -> X;
second(N, X) -> second(N - 1, (X * 29 + N) band 16#ffff).
third(0, X) -> X;
third(N, X) -> third(N - 1, (X * 33 + N) band 16#ffff).
caller(N) ->
    A = first(N + 1, 0),
    B = second(N + 2, A),
    C = third(N + 3, B),
    C + 1.
main() -> [caller(N) || N <- lists:duplicate(10, 2000000)], halt().
"""
C = """#define BUSY(name, factor) __attribute__((noinline)) unsigned name(unsigned n) \\
	{ volatile unsigned x = 0; for (unsigned i = 0; i < n; i++) x = x * factor + i; return x; }
BUSY(first, 31) BUSY(second, 29) BUSY(third, 33)
__attribute__((noinline)) unsigned caller(unsigned n)
{
	unsigned sum = first(n + 1);
	sum += second(n + 2);
	sum += third(n + 3);
	return sum + 1;
}
int main(void) { return caller(50000000) * 0; }
"""
JULIA = """@noinline first(n) = (x = 0; for i in 1:n; x = (x * 31 + i) % 1000003; end; x)
@noinline second(n) = (x = 0; for i in 1:n; x = (x * 29 + i) % 1000003; end; x)
@noinline third(n) = (x = 0; for i in 1:n; x = (x * 33 + i) % 1000003; end; x)
@noinline function caller(n)
    a = first(n + 1)
    b = second(n + 2)
    c = third(n + 3)
    a + b + c
end
println(Base.invokelatest(caller, 20000000))
"""


@slow
class OtherLines(RuntimeCase):
    def test_erlang(self):
        require("erl", "erlc")
        self.command("erlc", self.write("app.erl", ERLANG))
        self.run_recorded("erl", "+JPperf", "true", "+S", "1", "-noshell", "-s", "app", "main")
        self.check_plain_calls(ERLANG, "app.erl", "= {}(N +")
        self.check_names("app:first/2")

    def test_lli(self):
        require("clang", "lli")
        for level in "-O0", "-O1":
            with self.subTest(level):
                self.compile(C, level, "-fno-omit-frame-pointer", "-S", "-emit-llvm", compiler="clang")
                (self.dir / "out.data").unlink(missing_ok=True)
                self.run_recorded("lli", "-jit-kind=mcjit", level, "app", env={"JITDUMPDIR": self.dir})
                self.check_plain_calls(C, "app.c", "{}(n +")

    def test_julia(self):
        julia, env = fetched("JULIA", "julia/bin/julia"), {"JITDUMPDIR": self.dir, "ENABLE_JITPROFILING": 1}
        self.run_recorded(julia, "--startup-file=no", self.write("app.jl", JULIA), env=env)
        self.check_plain_calls(JULIA, "app.jl", "= {}(n +", "^julia_")
        self.check_names("first")


# Bun writes its dump on another thread, and does not wait for that thread when it exits.
BUN_WAITS_FOR_DUMP = """
const fs = require("fs");
const hasRecord = file => file.endsWith(`-${process.pid}.dump`) && fs.readFileSync(file).includes(process.argv[2]);
while (!fs.readdirSync(".").some(hasRecord)) Bun.sleepSync(10);
"""


@slow
class NamesOnly(RuntimeCase):
    def test_bun(self):
        bun = fetched("BUN", "bun/node_modules/@oven/bun-linux-x64/bin/bun")
        self.write("app.js", JS_MAIN.splitlines()[1] + "for (let i = 0; i < 5000; i++) first(20000);" + BUN_WAITS_FOR_DUMP)
        env = {"BUN_JSC_useJITDump": 1, "BUN_JSC_jitDumpDirectory": self.dir, "BUN_JSC_useConcurrentJIT": 0, "DO_NOT_TRACK": 1}
        runs = ("useDFGJIT", "Baseline", "baseline"), ("useFTLJIT", "DFG", "mid-tier"), (None, "FTL", "optimized")
        for off, compiler, tier in runs:
            self.run_recorded(bun, "app.js", f"JSC-{compiler}: first#", env={**env, **({f"BUN_JSC_{off}": 0} if off else {})})
            self.check_names("first", tier)

    def test_ruby(self):
        self.write("app.rb", "def first(n) = (x = i = 0; (x = x * 31 + i & 0xffff; i += 1) while i < n; x)\n5000.times { first(20000) }")
        self.run_recorded(fetched("RUBY", "ruby/bin/ruby"), "--yjit-perf", "app.rb")
        self.check_names("first")

    def test_php(self):
        require("php")
        self.write("app.php", "<?php class Shop { static function first($n) { $x = 0; for ($i = 0; $i < $n; $i++)"
                   " $x = $x * 31 + $i & 0xffff; return $x; } } for ($k = 0; $k < 5000; $k++) Shop::first(20000);")
        for kind in "tracing", "function":
            settings = "enable_cli=1", "file_update_protection=0", "jit_buffer_size=16M", f"jit={kind}", "jit_debug=0x20"
            self.run_recorded("php", *(f"-dopcache.{setting}" for setting in settings), "app.php")
            self.check_names("Shop::first")

    def test_cpython(self):
        self.write("app.py", "class Shop:\n  def first(self):\n    for i in range(5000000): i * i\nShop().first()\n")
        python = fetched("CPYTHON", "python/bin/python3")
        self.run_recorded(python, "-X", "perf_jit", "app.py", graph=("--call-graph", "dwarf,2048"))
        self.check_names("Shop.first", "interpreted")

    def test_dotnet(self):
        dotnet = fetched("DOTNET", "dotnet/lib/dotnet/dotnet")
        root = dotnet.resolve().parent
        framework, compiler = max(root.glob("shared/Microsoft.NETCore.App/*")), max(root.glob("sdk/*/Roslyn/bincore/csc.dll"))
        self.write("App.cs", "namespace Shop { class App { [System.Runtime.CompilerServices.MethodImpl(8 /* NoInlining */)]"
                   " static uint First(uint n) { uint x = 0; for (uint i = 0; i < n; i++)"
                   " x = x * 31 + i; return x; } static void Main() { First(300000000); } } }")
        self.write("App.runtimeconfig.json", json.dumps({"runtimeOptions": {"framework": {"name": framework.parent.name, "version": framework.name}}}))
        env = {"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": 1, "DOTNET_CLI_TELEMETRY_OPTOUT": 1}
        libraries = [f"-r:{framework}/System.{name}.dll" for name in ("Private.CoreLib", "Runtime")]
        self.command(dotnet, compiler, "-nologo", "-optimize", *libraries, "-out:App.dll", "App.cs", env=env)
        env.update(DOTNET_PerfMapEnabled=1, DOTNET_PerfMapStubGranularity=2)
        for setting, tier in ({"DOTNET_JITMinOpts": 1}, "baseline"), ({"DOTNET_TieredCompilation": 0}, "optimized"):
            self.run_recorded(dotnet, "App.dll", env={**env, **setting})
            self.check_names("Shop.App.First", tier)
