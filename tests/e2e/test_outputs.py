# SPDX-License-Identifier: GPL-2.0-only
"""What an output may replace, who may read it afterwards, and what is left when a run ends early."""

import os
import signal
import stat
import subprocess
import time

import native
from profiles import jit_recording
from support import PJIT, ROOT, SANITIZER, TestCase, skip_if_sanitized
from synth import Jitdump, Recording

SOURCE = "int leaf(void) { return 1; }\nint main(void) { return leaf(); }\n"
WRITERS = [
    ["export", "-f", "folded"],
    ["export", "-f", "pprof"],
    ["inject"],
    ["archive"],
    ["diff", "perf.data", "perf.data"],
]


class Descriptors(TestCase):
    def setUp(self):
        jit_recording(self, ["hot"], [(7, 1, [0])])

    def test_every_name_of_an_open_log_appends_to_it(self):
        os.symlink("/dev/stdout", self.dir / "link")
        for name, fd in ("/dev/stdout", 1), ("/dev/stderr", 2), ("/dev/fd/7", 7), ("link", 1), ("log", 1):
            with self.subTest(name):
                self.write("log", "earlier\n")
                self.shell(f"{{ pjit export -f folded -o {name}; echo later >&{fd}; }} {fd}>>log")
                self.assertEqual(
                    (self.dir / "log").read_text(), "earlier\napp;hot 1\nlater\n".replace("hot", "hot_[j]")
                )

    def test_a_descriptor_that_is_not_open_for_writing_is_refused(self):
        self.write("text", "kept")
        for redirection in "7<text", "7>&-":
            self.shell(f"pjit export -f folded -o /dev/fd/7 {redirection}", status=1)
            self.assertIn("Bad file descriptor", self.stderr)
        self.assertEqual((self.dir / "text").read_text(), "kept")

    def test_nothing_is_appended_to_the_input(self):
        before = (self.dir / "perf.data").read_bytes()
        self.shell("pjit script >>perf.data", status=1)
        self.assertEqual((self.dir / "perf.data").read_bytes(), before)

    def test_strict_counts_a_late_warning_after_the_reader_has_gone(self):
        data = Recording()
        data.mmap(7, 1, 0x400000, 4096, "/nowhere/app")
        for moment in range(2, 40000):
            data.sample(7, moment, 0x900000)
        data.sample(7, 40000, 0x400010)
        data.write(self.dir / "perf.data")
        for command in "script", "inject -b -o -", "report":
            self.shell(f"pjit {command} | true")
            self.shell(f"pjit {command} --strict | true", status=1)
            self.assertIn("/nowhere/app", self.stderr)


class NamedFiles(TestCase):
    def assert_kept(self, name, *words):
        before = (self.dir / name).read_bytes()
        with self.subTest(name=name, words=words):
            self.pjit(*words, "-o", name, status=1)
            self.assertIn("name another output", self.stderr)
            self.assertEqual((self.dir / name).read_bytes(), before)

    def test_a_native_program_its_source_and_its_debug_file(self):
        program = native.Program(self, SOURCE)
        program.recording([program["leaf"]]).write(self.dir / "perf.data")
        self.command("objcopy", "--only-keep-debug", "app", "app.debug")
        self.command("objcopy", "--strip-debug", "--add-gnu-debuglink=app.debug", "app")
        self.pjit("export", "-o", "base.pb.gz")
        for words in WRITERS:
            for name in "app", "app.c", "app.debug":
                self.assert_kept(name, *words)
        self.assert_kept("app.c", "export", "-f", "folded", "--pid", "99")
        for name in "app", "app.c", "base.pb.gz":
            self.assert_kept(name, "export", "-f", "folded", "-i", "base.pb.gz")

    def test_a_script_with_its_map_and_source(self):
        self.write("app.js", "function encode(n){return n}\n//# sourceMappingURL=maps/app.map\n")
        self.write("maps/app.map", '{"version":3,"sources":["../app.ts"],"mappings":"AAEA,SAAS,MAAM"}')
        self.write("app.ts", "\n\nfunction encode(n: number) { return n; }\n")
        self.write("perf-7.map", "20000 10 unsampled\n")
        jit_recording(self, [f"JS:*encode {self.dir}/app.js:1:16"], [(7, 1, [0])])
        for words in [*WRITERS, ["export", "-f", "folded", "--no-source-maps"]]:
            for name in "app.js", "maps/app.map", "app.ts", "jit-7.dump", "perf-7.map":
                self.assert_kept(name, *words)

    def test_files_on_the_command_line(self):
        jit_recording(self, ["hot"], [(7, 1, [0])])
        self.pjit("export", "-o", "base.pb.gz")
        self.pjit("export", "-o", "other.pb.gz")
        self.write("list", "hot\n")
        folded = "export", "-f", "folded"
        self.assert_kept("list", *folded, "-S", "file://list")
        self.assert_kept("list", *folded, "-i", "base.pb.gz", "--kallsyms", "list")
        self.assert_kept("list", *folded, "--vmlinux", "list")
        self.assert_kept("other.pb.gz", *folded, "-i", "base.pb.gz", "other.pb.gz")
        self.assert_kept("other.pb.gz", "diff", "base.pb.gz", "other.pb.gz")

    def test_an_earlier_output_is_replaced_without_a_new_warning(self):
        jit_recording(self, [f"JS:*f {self.write('a.js', 'x')}:1:1"], [(7, 1, [0])])
        self.write("a.js.map", "damaged")
        self.write("out", "earlier text")
        self.pjit("export", "-f", "folded", "--no-source-maps", "--strict", "-o", "out")
        self.assertIn("JS:*f", (self.dir / "out").read_text())


class Permissions(TestCase):
    def test_a_replaced_file_gains_no_reader(self):
        jit_recording(self, ["hot"], [(7, 1, [0])])
        for old, words, new in (0o600, WRITERS[0], 0o600), (0o640, WRITERS[4], 0o640), (0o644, WRITERS[2], 0o600):
            self.write("out", "").chmod(old)
            self.pjit(*words, "-o", "out", umask=0o022)
            self.assertEqual(stat.S_IMODE((self.dir / "out").stat().st_mode), new)

    def test_a_read_only_file_is_refused(self):
        jit_recording(self, ["hot"], [(7, 1, [0])])
        self.write("out", "kept").chmod(0o444)
        for words in WRITERS:
            self.pjit(*words, "-o", "out", status=1)
            self.assertIn("read-only", self.stderr)
        self.assertEqual((self.dir / "out").read_text(), "kept")


class Images(TestCase):
    def inject(self, name, *words):
        """Every run has one pid, as in a container."""
        dump, data = Jitdump(7), Recording()
        dump.load(2, 0x10000, 16, name)
        data.mmap(7, 1, 0x9000, 4096, dump.write(self.dir))
        data.sample(7, 3, 0x10000)
        data.write(self.dir / "perf.data")
        done = self.pjit("inject", *words, binary=True)
        os.remove(self.dir / "jit-7.dump")
        return done.stdout

    def assert_named(self, **names):
        self.assertEqual({file: self.stacks(file)[0][0] for file in names}, names)

    def test_outputs_that_share_a_directory(self):
        for layout in "packed", "per-function":
            for name in "first", "second":
                self.inject(name, "-o", name, "--image-dir", "images", "--jit-layout", layout)
            self.assert_named(first="first", second="second")

    def test_pipes(self):
        for name in "first", "second":
            self.write(name, self.inject(name, "-o", "-"))
        self.assert_named(first="first", second="second")

    def test_an_output_that_was_renamed_or_has_a_guest(self):
        self.inject("first", "-o", "out")
        os.rename(self.dir / "out", self.dir / "old")
        self.inject("second", "-o", "out")
        self.inject("third", "-o", "guest", "--image-dir", "out.jit")
        self.inject("fourth", "-o", "out")
        self.assert_named(old="first", guest="third", out="fourth")


class EarlyEnds(TestCase):
    PLUGIN = """
    #include <pjit/plugin.h>
    #include <stdlib.h>
    #include <sys/mman.h>
    #include <unistd.h>
    static int deeper(volatile char *outer) { volatile char own[999]; own[0] = *outer; return deeper(own) + own[1]; }
    static int sample(const struct pjit_host *host, void *data, const struct pjit_sample *sample) { %s; return 0; }
    const struct pjit_plugin pjit_plugin = { PJIT_PLUGIN_HEAD, .sample = sample };"""

    def command_with(self, statement):
        jit_recording(self, ["hot"], [(7, 1, [0])])
        self.pjit("archive", "-o", "in.tar.zst")
        self.compile(self.PLUGIN % statement, "-shared", "-fPIC", "-O0", f"-I{ROOT}/format", name="plugin.so")
        return PJIT, "export", "-i", "in.tar.zst", "--plugin", "plugin.so", "-o", "out.html"

    def assert_nothing_is_left(self):
        self.assertEqual([*self.dir.glob("out*"), *self.tmp.iterdir()], [])

    def test_a_plugin_that_ends_the_process(self):
        endings = [("abort()", -signal.SIGABRT), ("exit(0)", 1)]
        if SANITIZER in ("", "coverage"):
            endings += [("*(volatile int *)0 = 1", -signal.SIGSEGV), ('deeper("")', -signal.SIGSEGV)]
        for statement, status in endings:
            with self.subTest(statement):
                self.command("sh", "-c", 'ulimit -c 0; exec "$@"', "sh", *self.command_with(statement), status=status)
                self.assertIn("plugin", self.stderr)
                self.assert_nothing_is_left()

    def test_a_stack_that_cannot_grow_is_a_lack_of_memory(self):
        skip_if_sanitized("ulimit -v")
        use_up = "while (mmap(0, 65536, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED) continue"
        limited = "sh", "-c", 'ulimit -c 0; ulimit -v 500000; exec "$@" --threads 1', "sh"
        self.command(*limited, *self.command_with(f'{use_up}; deeper("")'), status=1)
        self.assertIn("out of memory", self.stderr)
        self.assert_nothing_is_left()
        self.command(*limited, *self.command_with("*(volatile int *)0 = 1"), status=-signal.SIGSEGV)

    def test_pipes_that_do_not_block_lose_nothing(self):
        whole = jit_recording(self, ["hot"], [(7, 1, [0])] * 20000).read_bytes()
        (read_in, write_in), (read_out, write_out) = os.pipe(), os.pipe()
        for end in read_in, write_out:
            os.set_blocking(end, False)
        with subprocess.Popen([PJIT, "dump", "-i", "-"], stdin=read_in, stdout=write_out, env=self.env) as child:
            os.close(read_in)
            os.close(write_out)
            # The pauses let pjit meet an empty pipe and a full one. Without them the test still passes.
            time.sleep(0.3)
            with open(write_in, "wb") as pipe:
                pipe.write(whole)
            time.sleep(0.3)
            with open(read_out, "rb") as pipe:
                text = pipe.read()
        self.assertEqual((child.returncode, text.count(b'"record":"SAMPLE"')), (0, 20000))

    def test_signals(self):
        words = self.command_with('write(1, "p", 1); for (;;) pause()')
        for number in signal.SIGQUIT, signal.SIGXCPU, signal.SIGUSR1:
            with subprocess.Popen(
                ["sh", "-c", 'ulimit -c 0; exec "$@"', "sh", *words],
                cwd=self.dir,
                env=self.env,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                preexec_fn=lambda: signal.signal(signal.SIGQUIT, signal.SIG_DFL),
            ) as child:
                child.stdout.read(1)
                child.send_signal(number)
            self.assertEqual(child.returncode, -number)
            self.assert_nothing_is_left()

    def test_sigquit_ends_the_test_that_reduce_runs(self):
        jit_recording(self, ["hot"], [(7, 1, [0])])
        test = f"echo $$ >{self.dir}/pid.new; mv {self.dir}/pid.new {self.dir}/pid; exec sleep 600 # {{}}"
        with subprocess.Popen(
            ["sh", "-c", 'ulimit -c 0; exec "$@"', "sh", PJIT, "reduce", "-o", "out", "--test", test],
            cwd=self.dir,
            env=self.env,
            stderr=subprocess.DEVNULL,
            preexec_fn=lambda: signal.signal(signal.SIGQUIT, signal.SIG_DFL),
        ) as child:
            while not (self.dir / "pid").exists() and child.poll() is None:
                time.sleep(0.01)
            child.send_signal(signal.SIGQUIT)
        self.assertEqual(child.returncode, -signal.SIGQUIT)
        self.assert_nothing_is_left()
        # Until init reaps it, a process that has ended is still listed, but has no command line.
        self.assertEqual(self.shell("cat /proc/$(cat pid)/cmdline 2>/dev/null || true").stdout, "")
