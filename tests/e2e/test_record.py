# SPDX-License-Identifier: GPL-2.0-only
"""`pjit record` with no other flag, on programs whose hot function and line are planted."""

import json
import os
import pty
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

from support import PJIT, ROOT, TestCase, all_perfs, require, require_recording, skip_if_sanitized, slow, unavailable

# In each program planted() does four times the work of decoy(), on the line that says HOT.
CPP = """#include <map>
#include <cstdio>
__attribute__((noinline)) long decoy(long n) {
  std::map<long, long> m; for (long i = 0; i < n; i++) m[i * 7919 % 10007] += i; return m.size(); }
__attribute__((noinline)) long planted(long n) {
  std::map<long, long> m;
  for (long i = 0; i < n; i++) m[i * 7919 % 10007] += i; // HOT
  return m.size();
}
int main() { printf("%ld\\n", decoy(1000000) + planted(4000000)); }
"""
JS = """function decoy(n) { let x = 1; for (let i = 0; i < n; i++) x = (Math.imul(x, 31) + i) % 1000003; return x; }
function planted(n) {
  let x = 1;
  for (let i = 0; i < n; i++) x = (Math.imul(x, 31) + i) % 1000003; // HOT
  return x;
}
let sum = 0;
for (let i = 0; i < 300; i++) sum += decoy(100000) + planted(400000);
console.log(sum);
"""
TS = "interface Unused {\n  a: number;\n}\nenum NotErasable { A }\n" + JS.replace("(n)", "(n: number): number")
PYTHON = """import multiprocessing
def decoy(n):
    x = 1
    for i in range(n): x = (x * 31 + i) % 1000003
def planted(n):
    x = 1
    for i in range(n): x = (x * 31 + i) % 1000003
def job(n):
    decoy(n)
    planted(4 * n)
if __name__ == "__main__":
    import sys
    with multiprocessing.get_context(sys.argv[1]).Pool(2) as pool: pool.map(job, [400000] * 4)
"""
JAVA = """package shop;
public class App {
  static int planted(int x, int i) {
    return ((x * 31 + i) % (1000003 + (i & 1)) * 31 + i) % (1000033 + (i & 1)) % (999983 + (i & 1)); // HOT
  }
  static int inner(int x, int i) {
    return planted(x, i) + 1; // INNER
  }
  static int middle(int x, int i) {
    return inner(x, i) + 1; // MIDDLE
  }
  static int outer(int n) {
    int x = 1;
    for (int i = 0; i < n; i++) x = middle(x, i); // OUTER
    return x;
  }
  public static void main(String[] words) {
    int sum = 0;
    if (words.length > 0) System.out.println("ready");
    for (int i = 0; i < 50000 || words.length > 0; i++) sum += outer(1000);
    System.out.println(sum);
  }
}
"""
CSHARP = """using System.Runtime.CompilerServices;
static class App {
  [MethodImpl(MethodImplOptions.NoInlining)]
  static int decoy(int n) { int x = 1; for (int i = 0; i < n; i++) x = (x * 31 + i) % 1000003; return x; }
  [MethodImpl(MethodImplOptions.NoInlining)]
  static int planted(int n) { int x = 1; for (int i = 0; i < n; i++) x = (x * 31 + i) % 1000003; return x; }
  static void Main() {
    int sum = 0; for (int i = 0; i < 300; i++) sum += decoy(100000) + planted(400000);
    System.Console.WriteLine(sum); }
}
"""
RUBY = """def decoy(n) x = i = 1; (x = (x * 31 + i) % 1000003; i += 1) while i < n; x end
def planted(n) x = i = 1; (x = (x * 31 + i) % 1000003; i += 1) while i < n; x end
puts decoy(10_000_000) + planted(40_000_000)
"""
ERLANG = """-module(app).
-export([main/0]).
decoy(0, X) -> X; decoy(N, X) -> decoy(N - 1, (X * 31 + N) rem 1000003).
planted(0, X) -> X; planted(N, X) -> planted(N - 1, (X * 31 + N) rem 1000003). % HOT
main() -> io:format("~p~n", [decoy(20000000, 1) + planted(80000000, 1)]), halt().
"""
PHP = """<?php
function decoy($n) { $x = 1; for ($i = 0; $i < $n; $i++) $x = ($x * 31 + $i) % 1000003; return $x; }
function planted($n) { $x = 1; for ($i = 0; $i < $n; $i++) $x = ($x * 31 + $i) % 1000003; return $x; }
echo decoy(15000000) + planted(60000000), "\\n";
"""
JULIA = """@noinline decoy(n) = (x = 1; for i in 1:n; x = (x * 31 + i) % 1000003; end; x)
@noinline planted(n) = (x = 1; for i in 1:n; x = (x * 31 + i) % 1000003; end; x)
println(decoy(30000000) + planted(120000000))
"""
C = """#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>
volatile long sink;
__attribute__((noinline)) void planted(void) {
  for (long i = 0; i < 1000000; i++) sink += i; // HOT
}
__attribute__((noinline)) void sleeper(void) { usleep(300000); sink++; }
int main(int argc, char **argv) {
  while (clock() < CLOCKS_PER_SEC / 5) planted();
  if (argc > 1 && *argv[1] == 'c') raise(SIGSEGV);
  if (argc > 1 && *argv[1] == 's') sleeper();
  if (argc > 1 && *argv[1] == 'f') for (puts("ready"), fflush(stdout);;) planted();
  return 0;
}
"""


def tool(variable, usual):
    path = (ROOT / os.environ.get(variable, f"build/tools/{usual}")).absolute()
    require(path)
    return path


def line_of(mark, source):
    return next(number for number, line in enumerate(source.splitlines(), 1) if line.endswith(mark))


class Recording(TestCase):
    def setUp(self):
        require_recording()

    def rows(self, *words):
        # A short command may end before its first sample.
        events = json.loads(self.pjit("report", "--json", *words).stdout)["events"]
        return events[0]["rows"] if events else []

    def run_record(self, *command, flags=(), **options):
        """Also checks that the run leaves only its two names, and nothing in /tmp or at home."""
        before, in_tmp = set(os.listdir(self.dir)), set(os.listdir("/tmp"))
        done = self.pjit("record", *flags, "--", *command, **options)
        self.assertLessEqual(set(os.listdir(self.dir)) - before, {"perf.data", "perf.data.old", "perf.data.jit"})
        self.assertFalse((self.home / ".debug").exists())
        pids = [row["pid"] for row in self.rows("--sort", "pid")]
        names = {name for pid in pids for name in (f"perf-{pid}.map", f"jit-{pid}.dump")}
        self.assertEqual(names & (set(os.listdir("/tmp")) - in_tmp), set())
        return done

    def check(self, done, func="planted", source=None, file=None):
        # Rows such as [kernel] hold the runtime's start, whose cost depends on the machine and its caches.
        first = next((line for line in done.stderr.splitlines() if re.match(r" *\d+\.\d%  +[^[ ]", line)), "")
        self.assertIn(func, first, done.stderr)
        if source:
            self.assertRegex(first, rf"\b{file}:{line_of('HOT', source)}\b", done.stderr)
        self.assertNotIn("warning", done.stderr)

    def check_perf_names(self, name):
        for perf in all_perfs():
            self.assertIn(
                name,
                self.perf(
                    "report", "-i", "perf.data", "--stdio", "-g", "none", "--no-inline", "-s", "sym", perf=perf
                ).stdout,
            )


@slow
class Scripts(Recording):
    def test_node_through_npm(self):
        require("npm", "node")
        self.write("app.js", JS)
        self.write("package.json", '{"scripts": {"test": "node app.js"}}')
        done = self.run_record(
            "npm",
            "test",
            env={"NODE_OPTIONS": "--title=mine", "NO_UPDATE_NOTIFIER": 1, "npm_config_update_notifier": "false"},
        )
        self.check(done, source=JS, file="app.js")
        self.assertIn("mine", {row["comm"] for row in self.rows("--sort", "comm")})
        self.check_perf_names("planted")

    def test_stacks_through_the_event_loop_are_whole(self):
        require("node")
        self.write("app.mjs", JS)
        self.run_record("node", "app.mjs")
        stacks = [sample["frames"] for sample in self.samples() if sample["frames"][0].get("func") == "planted"]
        self.assertGreater(sum(stack[-1].get("sym") == "_start" for stack in stacks), 0.97 * len(stacks))

    def test_tsx(self):
        self.write("app.ts", TS)
        self.check(
            self.run_record(tool("JS_COMPILERS", "compilers-js") / "node_modules/.bin/tsx", "app.ts"),
            source=TS,
            file="app.ts",
        )

    def test_deno(self):
        self.write("app.ts", TS)
        self.check(
            self.run_record(tool("DENO", "deno/bin/deno"), "run", "app.ts", env={"DENO_NO_UPDATE_CHECK": 1}),
            source=TS,
            file="app.ts",
        )

    def test_bun(self):
        self.write("app.js", JS)
        self.check(
            self.run_record(
                tool("BUN", "bun/node_modules/@oven/bun-linux-x64/bin/bun"), "app.js", env={"DO_NOT_TRACK": 1}
            )
        )

    def test_python_with_a_process_pool(self):
        self.write("app.py", PYTHON)
        for method in "fork", "forkserver":
            self.check(self.run_record(tool("CPYTHON", "python/bin/python3"), "app.py", method))
        self.check_perf_names("py::planted")

    def test_ruby(self):
        self.write("app.rb", RUBY)
        ruby = tool("RUBY", "ruby/bin/ruby")
        self.check(self.run_record(ruby, "app.rb"))
        self.assertEqual(self.run_record(ruby, "-", "", "a b", input="p ARGV").stdout, '["", "a b"]\n')
        self.assertEqual(self.run_record(ruby, "-e", "p ARGV", "a b", "").stdout, '["a b", ""]\n')

    def test_php(self):
        require("php")
        self.write("app.php", PHP)
        done = self.run_record("php", "app.php")
        self.check(done)
        self.assertIn("the JIT was on", done.stderr)


@slow
class Machines(Recording):
    def java(self):
        require("javac", "java")
        self.write("src/main/java/shop/App.java", JAVA)
        self.command("javac", "-d", "classes", "src/main/java/shop/App.java")
        return "java", "-cp", "classes", "shop.App"

    def test_java_has_every_inlined_level(self):
        self.check(self.run_record(*self.java()), "shop.App.planted", JAVA, "App.java")
        names = {"HOT": "planted", "INNER": "inner", "MIDDLE": "middle", "OUTER": "outer"}
        wanted = [(f"shop.App.{name}", line_of(mark, JAVA)) for mark, name in names.items()]
        stacks = [
            sample["frames"] for sample in self.samples() if sample["frames"][0].get("func") == "shop.App.planted"
        ]
        inlined = [stack[:4] for stack in stacks if len(stack) > 3 and all(frame.get("inlined") for frame in stack[:3])]
        self.assertGreater(len(inlined), len(stacks) / 2)
        self.assertEqual(
            {tuple((frame["func"], frame["line"]) for frame in stack) for stack in inlined}, {tuple(wanted)}
        )
        self.assertIn("// HOT", self.pjit("annotate", "--own").stdout)
        self.check_perf_names("shop.App.outer")
        # binutils reads the same levels from the image.
        image = next(self.dir.glob("perf.data.jit/*.so"))
        functions = re.findall(r"^(\w+) (\w+) . Lshop/App;outer", self.command("nm", "-S", image).stdout, re.M)
        addresses = "".join(f"{int(start, 16) + i:x}\n" for start, size in functions for i in range(int(size, 16)))
        chain = "".join(rf"Lshop/App;{name}\(.*\n.*App.java:{line_of(mark, JAVA)}\n" for mark, name in names.items())
        self.assertRegex(self.command("addr2line", "-fie", image, input=addresses).stdout, chain)

    def test_stock_perf_takes_the_agents_dump(self):
        java = self.java()
        lines = self.pjit("record", "--dry-run", "--", *java).stdout
        self.shell(
            lines.replace("perf record", "command perf record -q").replace(" -z", "")
            + "perf inject -j -i perf.data -o theirs.data"
        )
        self.assertNotIn("unknown record", self.stderr)
        self.assertIn(
            "shop.App.outer", self.perf("report", "-i", "theirs.data", "--stdio", "-g", "none", "-s", "sym").stdout
        )
        self.assertEqual(self.rows("--own")[0]["func"], "shop.App.planted")

    def test_java_without_the_agent(self):
        java = self.java()
        shutil.copy(PJIT, self.home / "pjit")
        done = self.command(self.home / "pjit", "record", "--", *java)
        self.assertIn("no lines and no inlined methods", done.stderr)
        self.assertRegex(self.rows("--own")[0]["func"], r"^shop\.App\.")

    def test_java_8_starts_without_the_agent(self):
        java = tool("JAVA8", "java8/bin/java")
        shutil.copy(PJIT, self.home / "pjit")
        done = self.command(self.home / "pjit", "record", "--", java, "-version")
        self.assertIn('openjdk version "1.8.', done.stderr)

    def test_a_running_jvm_is_asked_for_a_map(self):
        with subprocess.Popen([*self.java(), "forever"], cwd=self.dir, stdout=subprocess.PIPE) as jvm:
            try:
                jvm.stdout.readline()
                done = self.pjit("record", "-p", jvm.pid, "--duration", 1)
            finally:
                jvm.kill()
        self.assertRegex(done.stderr, r"\n  JAVA_TOOL_OPTIONS=.* java -cp classes shop.App forever\n")
        self.assertRegex(self.rows("--own")[0]["func"], r"^shop\.App\.")
        self.assertFalse(Path(f"/tmp/perf-{jvm.pid}.map").exists())

    def test_dotnet(self):
        dotnet = tool("DOTNET", "dotnet/lib/dotnet/dotnet")
        references = next(dotnet.parent.glob("packs/Microsoft.NETCore.App.Ref/*/ref/*"))
        compiler = next(dotnet.parent.glob("sdk/*/Roslyn/bincore/csc.dll"))
        env = {"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": 1}
        self.write("app.cs", CSHARP)
        self.write(
            "app.runtimeconfig.json",
            '{"runtimeOptions": {"framework": {"name": "Microsoft.NETCore.App", "version": "10.0.0"}}}',
        )
        self.command(
            dotnet,
            compiler,
            "-o",
            "app.cs",
            f"-r:{references}/System.Runtime.dll",
            f"-r:{references}/System.Console.dll",
            "-out:app.dll",
            env=env,
        )
        self.check(self.run_record(dotnet, "app.dll", env=env), "App.planted")

    def test_erlang(self):
        require("erl", "erlc")
        self.write("app.erl", ERLANG)
        self.command("erlc", "app.erl")
        self.check(self.run_record("erl", "-noshell", "-s", "app", "main"), "app:planted/2", ERLANG, "app.erl")

    def test_julia(self):
        self.write("app.jl", JULIA)
        self.check(self.run_record(tool("JULIA", "julia/bin/julia"), "app.jl"))


class Native(Recording):
    @slow
    def test_cpp_without_frame_pointers_with_each_perf(self):
        program = self.compile(CPP, "-O2", "-fomit-frame-pointer", compiler="g++", suffix=".cpp")
        for perf in all_perfs():
            self.check(self.run_record(program, flags=("--perf", perf)), source=CPP, file="app.cpp")
            stacks = [stack for stack in self.stacks() if any("planted" in (name or "") for name in stack)]
            self.assertGreater(sum("main" in stack for stack in stacks), 0.99 * len(stacks))
            self.assertNotRegex(self.perf("evlist", "-v", "-i", "perf.data", perf=perf).stdout, "STACK_USER|REGS_USER")
            self.assertEqual(
                [(self.dir / name).stat().st_mode & 0o077 for name in ("perf.data", "perf.data.jit")], [0, 0]
            )

    @slow
    def test_a_recording_outlasts_a_rebuild(self):
        for flags in ["-Wl,--build-id"], ["-Wl,--build-id=none"], ["-gsplit-dwarf"]:
            self.run_record(self.compile(C, *flags))
            before = self.pjit("report", "--own", "--callchain").stdout, self.rows("--sort", "dso,sym,srcline")
            self.run_record(self.compile("\n\n" + C.replace("planted", "renamed"), *flags))
            self.assertEqual(self.rows("-i", "perf.data.old", "--sort", "dso,sym,srcline"), before[1])
            self.assertEqual(self.stderr, "")
            self.assertRegex(self.pjit("annotate", "-i", "perf.data.old").stdout, r" 7 .*HOT")
            self.assertEqual(self.stderr, "")
            self.assertRegex(self.pjit("diff", "perf.data.old", "perf.data").stdout, "(?s)(?=.*planted)(?=.*renamed)")

    @slow
    def test_an_unchanged_program_is_stored_once_and_the_system_never(self):
        program = self.compile(C)
        for _ in range(2):
            self.run_record(program)
        files = [path for path in (self.dir / "perf.data.jit").rglob("*") if path.is_file()]
        self.assertEqual(sorted(path.name for path in files), ["app", "app", "app.c", "app.c"])
        self.assertEqual(len({path.stat().st_ino for path in files}), 2)

    def test_a_program_that_is_deleted_before_the_end(self):
        self.compile(C)
        self.check(self.run_record("sh", "-c", "./app sleep; rm app"), source=C, file="app.c")

    def test_off_cpu(self):
        require_recording("-e", "sched:sched_switch")
        self.check(self.run_record(self.compile(C), "sleep", flags=["--off-cpu"]), "")
        self.assertEqual(self.rows("--weight", "off-cpu", "--own", "--sort", "func")[0]["func"], "sleeper")
        self.assertIn("max", self.rows("--weight", "off-cpu", "--sort", "waker")[0])

    @slow
    def test_as_a_user_from_an_installation(self):
        skip_if_sanitized("it installs the plain build")
        require("setpriv")
        if os.geteuid():
            self.skipTest("the other tests already run as a user")
        self.command("make", "-s", "-C", ROOT, "install", f"prefix={self.dir}/usr", f"PROGRAM={PJIT}", "-o", PJIT)
        self.write("app.php", PHP)
        self.command("chmod", "-R", "a+rwX", self.dir.parent)
        user = "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "prlimit", "--memlock=65536"
        self.check(self.command(*user, "usr/bin/pjit", "record", "--", self.compile(C)), source=C, file="app.c")
        if shutil.which("php"):
            self.check(self.command(*user, "usr/bin/pjit", "record", "--", "php", "app.php"))
        self.command(*user, "usr/bin/pjit", "record", "-p", os.getpid(), status=1)
        self.assertIn("sudo pjit record -p", self.stderr)


class Wrapper(Recording):
    def test_output_input_environment_and_status_are_the_commands(self):
        done = self.run_record(
            "sh",
            "-c",
            'cat; echo "$PATH"; ls /proc/$$/fd; grep Sig[BI] /proc/self/status; exit 7',
            input="typed\n",
            status=7,
        )
        direct = self.command(*done.args[3:], input="typed\n", status=7)
        # The C library keeps signals 32 and 33 for itself, and no program can set them.
        texts = [
            re.sub(r"(?<=:\t)[0-9a-f]{16}", lambda mask: hex(int(mask[0], 16) & ~(3 << 31)), each.stdout)
            for each in (done, direct)
        ]
        self.assertEqual(*texts)
        self.assertEqual(self.pjit("record", "echo", "-o", "-h").stdout, "-o -h\n")

    @slow
    def test_the_end_of_stack_copies_that_do_not_compress_is_kept(self):
        """perf -z alone loses it in more than half of such runs."""
        self.compile("""#include <time.h>
            int main(void) { volatile unsigned noise[1000]; unsigned x = 1;
              while (clock() < CLOCKS_PER_SEC / 10)
                for (int i = 0; i < 20000; i++) noise[i % 1000] = x = x * 1664525 + 1013904223; }""")
        for _ in range(5):
            self.assertNotIn("warning", self.run_record("./app").stderr)
            self.assertEqual(len(self.rows("--sort", "pid")), 1)

    def test_a_crash_keeps_the_recording(self):
        self.check(self.run_record(self.compile(C), "crash", status=128 + signal.SIGSEGV))

    def start_on_terminal(self, *words):
        pid, terminal = pty.fork()
        if not pid:
            os.chdir(self.dir)
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            os.execve(PJIT, ["pjit", *map(str, words)], self.env)
        self.addCleanup(os.close, terminal)
        return pid, terminal

    def read_until(self, terminal, wanted):
        seen = b""
        while wanted not in seen:
            seen += os.read(terminal, 4096)
        return seen.decode()

    @slow
    def test_ctrl_c_and_sigterm_keep_the_recording(self):
        program = self.compile(C)
        for number in signal.SIGINT, signal.SIGTERM:
            pid, terminal = self.start_on_terminal("record", program, "forever")
            self.read_until(terminal, b"ready")
            os.write(terminal, b"\x03") if number == signal.SIGINT else os.kill(pid, number)
            self.assertIn("planted", self.read_until(terminal, b"flame graph"))
            self.assertEqual(
                os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), -number if number == signal.SIGINT else 128 + number
            )

    @slow
    def test_a_running_node_without_flags_gets_its_restart_line(self):
        require("node")
        with subprocess.Popen(["node", "-e", "console.log(); for (;;);"], stdout=subprocess.PIPE) as node:
            try:
                node.stdout.readline()
                pid, terminal = self.start_on_terminal("record", "-p", node.pid)
                said = self.read_until(terminal, b"Ctrl-C")
                time.sleep(0.3)
                os.write(terminal, b"\x03")
                self.read_until(terminal, b"wrote perf.data")
                self.assertEqual((os.waitpid(pid, 0)[1], node.poll()), (0, None))
            finally:
                node.kill()
        self.assertIn(
            "NODE_OPTIONS='--perf-prof --interpreted-frames-native-stack' node -e 'console.log(); for (;;);'", said
        )

    def in_namespaces(self, *words, **options):
        require("unshare")
        if self.command("unshare", "-rmpf", "true", status=None).returncode:
            unavailable("no namespace can be made here")
        return subprocess.Popen(
            ["unshare", *([] if os.geteuid() == 0 else ["-r"]), *words], cwd=self.dir, env=self.env, **options
        )

    def test_a_process_in_a_container(self):
        require("node")
        script = JS.replace("i < 300; i++)", "true; i++) if (i == 30) console.log(); else")
        inside = 'mount -t tmpfs none /tmp && cd /tmp && exec node --perf-basic-prof -e "$0"'
        with self.in_namespaces(
            "-mpf", "--kill-child", "sh", "-c", inside, script, stdout=subprocess.PIPE
        ) as container:
            try:
                container.stdout.readline()
                pid = Path(f"/proc/{container.pid}/task/{container.pid}/children").read_text().strip()
                done = self.pjit("record", "-p", pid, "--duration", "0.5")
            finally:
                container.kill()
        self.assertNotIn("restart", done.stderr)
        self.assertEqual(self.rows("--own")[0]["func"], "planted")

    @slow
    def test_a_full_disk_keeps_what_was_recorded(self):
        self.compile(C)
        for filler, said in ("true", "stops early"), ("cat /dev/zero >filler", "left as perf wrote it|stops early"):
            script = f"""mkdir -p small; mount -t tmpfs -o size=400k none small; cd small
                {PJIT} record -F 9999 -- sh -c '../app; ../app; ../app; ../app; {filler}; echo done'
                {PJIT} report -q"""
            with self.in_namespaces(
                "-m", "sh", "-c", script, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
            ) as shell:
                out, err = shell.communicate(timeout=60)
            self.assertRegex(out, "(?s)^done\n.*planted", err)
            self.assertRegex(err, said)

    def test_what_stands_in_the_way_gets_its_cure(self):
        self.pjit("record", "--perf", "no-such-perf", "--", "touch", "ran", status=1)
        self.assertRegex(self.stderr, r"^pjit: .*apt install linux-perf.*\n$")
        self.pjit("record", "--", "./no-such-program", status=127)
        self.write("notes.txt", "mine")
        self.pjit("record", "-o", "notes.txt", "--", "touch", "ran", status=1)
        self.assertEqual(os.listdir(self.dir), ["notes.txt"])
        confine = """#include <errno.h>
            #include <seccomp.h>
            #include <unistd.h>
            int main(int argc, char **argv) { scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
              seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(perf_event_open), 0);
              seccomp_load(filter); execv(argv[1], argv + 1); }"""
        self.command(self.compile(confine, "-lseccomp"), PJIT, "record", "true", status=1)
        self.assertRegex(self.stderr, r"^pjit: .*seccomp.*--cap-add PERFMON.*\n$")

    def test_a_process_whose_main_thread_has_ended_is_not_called_missing(self):
        source = "#include <pthread.h>\n#include <unistd.h>\nvoid *wait(void *p) { pause(); return p; }\n"
        source += "int main(void) { pthread_t t; pthread_create(&t, 0, wait, 0); pthread_exit(0); }"
        with subprocess.Popen([self.compile(source, "-pthread")]) as child:
            try:
                while ") Z " not in Path(f"/proc/{child.pid}/stat").read_text():
                    time.sleep(0.01)
                self.pjit("record", "-p", child.pid, "--duration", 1, status=1)
            finally:
                child.kill()
        self.assertIn("main thread", self.stderr)

    def test_a_runtime_that_refuses_its_settings_does_not_get_them(self):
        self.write("bin/bun", '#!/bin/sh\n[ -z "$BUN_JSC_useJITDump" ] && echo ran').chmod(0o755)
        self.assertEqual(self.run_record("bin/bun").stdout, "ran\n")

    def test_a_map_that_was_there_before_stays(self):
        older = self.write("older.map", "")
        time.sleep(0.05)
        path = self.pjit(
            "record", "-q", "--", "sh", "-c", f"ln {older} /tmp/perf-$$.map && echo /tmp/perf-$$.map", status=None
        ).stdout.strip()
        if not path:
            self.skipTest("/tmp is another file system")
        os.unlink(path)
