# SPDX-License-Identifier: GPL-2.0-only
"""The inputs of pjit-inputs(7), and the exports that other tools are particular about."""

import bz2
import collections
import gzip
import io
import json
import lzma
import struct
import tarfile
import zipfile

from support import TestCase, require, require_recording, slow
from synth import Recording
from test_import import message
from test_symbols_functions import NEW_GO

FOLDED = "main;mid;leaf 3\nmain;mid 1\n"
CHAIN = "\t          401106 leaf+0x0 (/srv/my app (deleted))\n\t          40111e mid+0x5 (/srv/my app (deleted))\n\n"
PROGRAM = """
#define LOOP(n) for (volatile long i = 0; i < (n); i++)
__attribute__((noinline)) void leaf(void) { LOOP(90000000); }
__attribute__((noinline)) void mid(void) { LOOP(30000000); leaf(); }
int main(void) { mid(); return 0; }
"""
GO_PROGRAM = """package main

var sum int

//go:noinline
func spin(n int) {
	for i := 0; i < n; i++ {
		sum = sum*31 + i
	}
	if sum == 1 {
		println()
	}
}

func main() {
	for i := 0; i < 100; i++ {
		spin(2000000)
	}
}
"""


class Inputs(TestCase):
    def event(self, path, *words, key="func", **options):
        report = self.pjit("report", "--json", "--sort", key, "-i", path, *words, **options)
        return json.loads(report.stdout)["events"][0]

    def counts(self, path, *words, key="func", **options):
        counts = collections.Counter()
        for row in self.event(path, *words, key=key, **options)["rows"]:
            counts[row.get(key)] += row["samples"]
        return counts

    def tar(self, name, files=(), links=()):
        with tarfile.open(self.dir / name, "w:" + name.rsplit(".")[-1].replace("tar", "")) as tar:
            for path, target in links:
                link = tarfile.TarInfo(path)
                link.type, link.linkname = tarfile.SYMTYPE, str(target)
                tar.addfile(link)
            for path, content in files:
                member = tarfile.TarInfo(path)
                member.size = len(content)
                tar.addfile(member, io.BytesIO(content))
        return name


class Packed(Inputs):
    MAP = b"1000 100 hot\n"

    def recording(self):
        recording = Recording()
        recording.comm(77001, 1, "app")
        recording.mmap(77001, 2, 0x1000, 0x1000, "//anon")
        recording.sample(77001, 3, 0x1010)
        path = recording.write(self.dir / "made.data")
        content = path.read_bytes()
        path.unlink()
        return content

    def test_each_compression_from_a_file_and_a_pipe(self):
        self.write("perf-77001.map", self.MAP)
        require("zstd")
        self.write("plain", self.recording())
        self.command("zstd", "-q", "plain")
        for packed in (self.dir / "plain.zst").read_bytes(), *(m.compress(self.recording()) for m in (gzip, lzma, bz2)):
            self.write("sent", packed)
            self.assertEqual(self.counts("sent"), {"hot": 1})
            self.assertIn("hot", self.shell("cat sent | pjit report -i - --jit-dir .").stdout)
            self.write("sent", packed[: len(packed) * 2 // 3])
            self.pjit("report", "-i", "sent", status=1)

    def test_a_tar_or_zip_file_brings_its_maps(self):
        files = [("run/perf.data", self.recording()), ("/tmp/perf-77001.map", self.MAP), ("README", b"hello")]
        with zipfile.ZipFile(self.dir / "a.zip", "w", zipfile.ZIP_DEFLATED) as packed:
            for path, content in files:
                packed.writestr(path, content)
        for name in "a.zip", self.tar("a.tar", files), self.tar("a.tar.xz", files):
            self.assertEqual(self.counts(name), {"hot": 1}, name)

    def test_no_recording_or_several(self):
        self.pjit("report", "-i", self.tar("a.tar", [(name, self.recording()) for name in "ab"]), status=1)
        self.assertIn("several recordings", self.stderr)
        self.pjit("report", "-i", self.tar("a.tar", [(name, b"x") for name in "ab"]), status=1)
        self.assertIn("no recording", self.stderr)

    def test_nothing_is_written_outside(self):
        files = [("perf.data", self.recording()), ("out/victim", b"x")]
        self.pjit("report", "-i", self.tar("a.tar", files, [("out", self.dir)]))
        self.pjit("report", "-i", self.tar("a.tar", [("../victim", b"x")]), status=1)
        self.assertIn("outside", self.stderr)
        self.assertFalse((self.dir / "victim").exists())

    def test_the_tar_file_of_perf_archive(self):
        build_id = "ab" + "cd" * 19
        app = self.compile(PROGRAM, "-g", f"-Wl,--build-id=0x{build_id}")
        self.record("-N", app)
        (self.dir / "elsewhere").mkdir()
        content = app.rename(self.dir / "elsewhere/elf").read_bytes()
        link, stored = f".build-id/ab/{build_id[2:]}", f"srv/app/{build_id}"
        for target in self.dir / "elsewhere", f"{'../' * 20}{self.dir}/elsewhere":
            self.tar("cache.tar.bz2", links=[(link, target), (".build-id/00/0", "../../x")])
            self.assertNotIn("leaf", self.counts("perf.data", "--buildid-dir", "cache.tar.bz2"))
        self.tar("cache.tar.bz2", [(f"{stored}/elf", content)], [(link, f"../../{stored}")])
        self.assertIn("leaf", self.counts("perf.data", "--buildid-dir", "cache.tar.bz2"))
        (self.dir / "cache.tar.bz2").rename(self.dir / "perf.data.tar.bz2")
        self.assertIn("leaf", self.counts("perf.data"))


class Android(Inputs):
    def test_simpleperfs_symbols_in_both_formats(self):
        path, name = b"/system/lib64/libdemo.so", b"render"
        # The code begins at address 0x5000, which is at offset 0x4000 of the file.
        fixed = path + b"\0" + struct.pack("<IQIQI", 2, 0x5000, 1, 0x5100, 0x40) + name + b"\0"
        fixed += struct.pack("<Q", 0x4000)
        symbol = message((1, 0x5100), (2, 0x40), (3, name))
        newer = message((1, path), (2, 2), (3, 0x5000), (4, symbol), (6, message((1, 0x4000))))
        recording = Recording()
        recording.mmap(1, 1, 0x70000, 0x2000, path.decode(), offset=0x4000)
        recording.sample(1, 2, 0x70110)
        recording.sample(1, 3, 0x70140)
        for feature, entry in (128, fixed), (132, newer):
            for size, named in (len(entry), 1), (len(entry) - 1, 0):
                recording.write(self.dir / "perf.data", {feature: struct.pack("<I", size) + entry[:size]})
                self.assertEqual(self.counts("perf.data")["render"], named)

    def test_two_libraries_in_one_apk(self):
        recording = Recording()
        with zipfile.ZipFile(self.dir / "base.apk", "w") as apk:
            for i, name in enumerate(("one", "two")):
                library = self.compile(f"int {name}(void) {{ return 1; }}", "-g", "-shared", name=f"{name}.so")
                addr = int(self.shell(f"nm {library} | grep -w {name}").stdout.split()[0], 16)
                member = zipfile.ZipInfo(f"lib/{name}.so")
                start, gap = 0x100000 * (i + 1), -(apk.fp.tell() + 34 + len(member.filename)) % 4096
                member.extra = struct.pack("<HH", 0xD935, gap) + bytes(gap)
                offset = apk.fp.tell() + 30 + len(member.filename) + len(member.extra)
                apk.writestr(member, library.read_bytes())
                library.unlink()
                recording.mmap(1, 1, start, 0x8000, str(self.dir / "base.apk"), offset=offset)
                recording.mmap(1, 1, start + 0x8000, 0x8000, f"{self.dir}/base.apk!/{member.filename}")
                recording.sample(1, 2, start + addr)
                recording.sample(1, 2, start + 0x8000 + addr)
        recording.write(self.dir / "perf.data")
        self.assertEqual(self.counts("perf.data"), {"one": 2, "two": 2})


class Text(Inputs):
    def test_a_recording_its_script_and_its_folded_stacks_agree(self):
        self.record("-g", self.compile(PROGRAM, "-g", "-O0", "-fno-omit-frame-pointer"))
        lines = self.perf("script", "-G", "-F", "ip,sym").stdout.splitlines()
        names, total = collections.Counter(line.split()[-1] for line in lines), len(lines)
        forms = [[], ["-G"], ["--header", "-F", "+pid,+srcline"], ["-F", "comm,tid,event,ip,sym"]]
        flat = "comm,tid,time,period,ip,sym", "comm,tid,event,ip,sym", "comm,tid,period,event,ip,sym", "time,ip,sym"
        forms += [["-G", "-F", fields] for fields in (*flat, "+insn", "+misc")]
        for i, fields in enumerate(forms):
            self.write(f"{i}.txt", self.perf("script", *fields).stdout)
        self.pjit("export", "-o", "a.folded")
        self.pjit("export", "--lines", "-o", "lines.folded")
        for path in "perf.data", *(f"{i}.txt" for i in range(len(forms))), "a.folded", "lines.folded":
            counts = self.counts(path)
            for name in "leaf", "mid":
                self.assertAlmostEqual(counts[name] / counts.total(), names[name] / total, msg=path)
            self.assertNotIn("stack-line", self.stderr)
        self.assertRegex((self.dir / "lines.folded").read_text(), r";mid \(\S*app.c:4\);leaf \(\S*app.c:3\) \d+\n")

    def test_headers_of_old_and_new_perfs(self):
        for header, comm in (
            ("pool 7 worker  4711 [001]    10.000100:     250000 cpu-clock:u: ", "pool 7 worker"),
            ("java 12/4711 10.000100123: cycles:", "java"),
            ("kworker/0:1 4711 [000] 10.5: sched:sched_switch: prev_comm=a prev_pid=1 ==> next_pid=2", "kworker/0:1"),
            ("Worker 1  4711 cycles: ", "Worker 1"),
            ("app  4711 U     10.000100:     250000 cycles: ", "app"),
        ):
            self.write("out", f"{header}\n{CHAIN}" * 2)
            self.assertEqual(self.counts("out"), {"leaf": 2}, header)
            self.assertEqual(self.counts("out", key="comm"), {comm: 2})
            self.assertEqual(self.counts("out", key="tid"), {4711: 2})
            self.assertEqual(self.counts("out", key="dso"), {"/srv/my app (deleted)": 2})
        self.assertIn("does not say which are whole", self.pjit("report", "-i", "out").stdout)

    def test_text_as_people_save_it(self):
        script = f"app 1 1.0: cycles:\n{CHAIN}" * 3 + "app 1 2.0: cycles:\n\t40111e mid (/srv/app)\n"
        for text in FOLDED, script:
            windows = text.replace("\n", "\r\n")
            for saved in (
                windows.encode("utf-8-sig"),
                windows.encode("utf-16"),
                f"$ head -n 100\n{text}ann@box:~/app$ ".encode(),
                f"PS C:\\app> type out\r\n{windows}".encode(),
                text.expandtabs().rstrip().encode(),
                text.replace("\n", "\r").encode(),
                gzip.compress(text.encode()),
            ):
                self.write("out", saved)
                self.assertEqual(self.counts("out", "--strict"), {"leaf": 3, "mid": 1}, saved)

    def test_own_code_without_an_object(self):
        self.write("out", "app 1 1.0: cycles:\n\t20 __memcpy (inlined)\n\t30 leaf (inlined)\n\t40 main (/srv/app)\n")
        self.assertEqual(self.counts("out", "--own"), {"leaf": 1})
        self.write("out", "node;JS:*match /srv/app.js:4:15;Builtin:StringEqual 2\n")
        self.assertEqual(self.counts("out", "--own"), {"match": 2})

    def shares(self, text, key="func"):
        report = json.loads(self.pjit("report", "--json", "--sort", key, "-i", self.write("input", text)).stdout)
        return {event["event"]: {row.get(key): row["percent"] for row in event["rows"]} for event in report["events"]}

    def test_two_counts_on_each_line_are_before_and_after(self):
        found = self.shares("main;a 10 30\nmain;b 30 0\nmain;c 0 10\n")
        self.assertEqual(found, {"before": {"a": 25, "b": 75}, "after": {"a": 75, "c": 25}})
        self.assertEqual(list(self.shares("main;worker 1 30\nmain;b 10\n").values()), [{"worker 1": 75, "b": 25}])

    def test_counts_with_a_fraction(self):
        self.assertEqual(
            list(self.shares("main;a 1\nmain;b 6.5\nmain;c 2.5000\n").values()), [{"a": 10, "b": 65, "c": 25}]
        )

    def values(self, text):
        self.write("input", text)
        events = json.loads(self.pjit("report", "--json", "-s", "sym", "-i", "input").stdout)["events"]
        return {e["event"]: {row["sym"]: (row["samples"], row["period"]) for row in e["rows"]} for e in events}

    def test_a_path_may_have_parentheses(self):
        path = self.write("input", "main;leaf (app/(auth)/p.js:4) 2\nmain;f (/a (x86)/b.py:3) 1\n")
        self.assertEqual(self.counts(path), {"leaf": 2, "f": 1})
        self.assertEqual(self.counts(path, key="srcline"), {"app/(auth)/p.js:4": 2, "/a (x86)/b.py:3": 1})

    def test_a_data_address_is_not_the_sampled_one(self):
        source = """
            char pages[1 << 20];
            void add(void) { for (int i = 0; i < 1 << 20; i += 4096) pages[i]++; }
            int main(void) { add(); }
        """
        require_recording("-e", "page-faults:u", "--phys-data")
        program = self.compile(source, "-O0")
        self.record("-d", "-W", "--phys-data", "-c", "1", "--", program, event="page-faults:u", frequency=None)
        plain = self.counts(self.write("plain", self.perf("script", "-i", "perf.data", "-F", "-addr").stdout))
        self.assertGreaterEqual(plain["add"], 255)
        for fields in "+addr", "comm,tid,time,event,addr,ip,sym", "+phys_addr", "+addr,+weight", "+addr,+data_src":
            text = self.perf("script", "-i", "perf.data", "-F", fields).stdout
            self.assertEqual(self.counts(self.write("input", text))["add"], plain["add"], fields)

    def test_a_dot_in_a_name_is_no_fraction(self):
        found = self.values("main;app.js\t5\nmain;v 1.5\t2\n")
        self.assertEqual(found, {"unknown-event": {"app.js": (5, 5), "v 1.5": (2, 2)}})

    def test_seconds_keep_their_microseconds(self):
        found = self.values("a;b 0.0004\na;c 0.000009\n")
        self.assertEqual(found, {"unknown-event": {"b": (1, 400), "c": (1, 9)}})

    def test_both_columns_decide_on_fractions_and_the_period(self):
        self.assertEqual(self.values("a;b 0.9 2\na;c 1.5 3\n")["before"], {"b": (1, 900_000), "c": (2, 1_500_000)})
        found = self.values("a;b 3000 10000\na;c 7000 20000\n")
        self.assertEqual(found["before"], {"b": (3, 3000), "c": (7, 7000)})

    def test_a_differential_file_that_is_cut_in_its_last_line(self):
        self.assertEqual(self.values("a;b 1 2\na;c 3 4\na;d 5")["after"], {"b": (2, 2), "c": (4, 4)})
        self.assertIn("line 3 is left out", self.stderr)
        self.assertEqual(set(self.values("a;job 1 2\na;job 2 4\na;d 5\n")["unknown-event"]), {"job 1", "job 2", "d"})

    def test_reversed_stacks_that_end_in_a_threads_number(self):
        text = "c;b;Thread 1 100\nc;Thread 2 100\nc;b;Thread 2 100\n"
        self.assertEqual(self.values(text), {"unknown-event": {"Thread 1": (100, 100), "Thread 2": (200, 200)}})

    def test_a_differential_file_with_one_leaf(self):
        self.assertEqual(self.values("a;copy 10 20\nb;copy 30 40\n")["after"], {"copy": (60, 60)})

    def test_fractions_are_not_compared_with_whole_numbers(self):
        self.pjit("diff", self.write("old", "a;b 2\n"), self.write("new", "a;b 2.0\n"), status=1)
        self.assertIn("millionths", self.stderr)

    def test_a_thread_whose_name_looks_like_a_comment(self):
        names = "# 1", "$ run", "> x", "plain"
        text = "".join(f"{name} 7 1.000001: 1 cpu-clock:\n\t1000 f+0x1 (/bin/app)\n\n" for name in names)
        self.assertEqual(self.shares("# a comment\n" + text, "comm"), {"cpu-clock": dict.fromkeys(names, 25)})

    def test_what_a_system_call_returned_is_no_address(self):
        found = self.shares("  x 1 [000] 1.000001: syscalls:sys_exit_read: 0x340\n")
        self.assertEqual(found, {"syscalls:sys_exit_read": {None: 100}})
        self.assertNotIn("340", self.pjit("report", "--callchain", "-i", "input").stdout)

    def test_an_error_of_the_trace_is_a_loss(self):
        error = " instruction trace error type 1 time 1.5 cpu 0 pid 7 tid 7 ip 0 code 8: Lost trace data\n"
        self.shares(error + "x 7 1.000001: 1 instructions:\n\t1000 f+0x1 (/bin/app)\n")
        self.assertIn("line 1 says that perf could not decode", self.stderr)

    def test_a_bad_line_is_reported_with_its_number(self):
        self.write("out", FOLDED + "main;mid;le\n")
        self.assertEqual(self.counts("out"), {"leaf": 3, "mid": 1})
        self.assertIn("line 3 ", self.stderr)

    def test_another_file_is_called_what_it_seems(self):
        for content, word in (b"\x7fELF\2\1\1\0", "program"), (b"<!DOCTYPE html>", "web page"), (b'{"a": 1}', "JSON"):
            self.write("out", content)
            self.pjit("report", "-i", "out", status=1)
            self.assertIn(word, self.stderr)


class CpuProfile(Inputs):
    def test_it_agrees_with_a_count_of_its_samples(self):
        require("node")
        self.write(
            "app.js",
            "function leaf() { let s = 0; for (let i = 0; i < 2e6; i++) s ^= i; return s; }\n"
            "function mid() { for (const end = Date.now() + 300; Date.now() < end;) leaf(); }\nmid();\n",
        )
        self.command("node", "--cpu-prof", "--cpu-prof-name=a.cpuprofile", "--no-opt", "app.js")
        profile = json.loads((self.dir / "a.cpuprofile").read_text())
        names = {node["id"]: node["callFrame"]["functionName"] for node in profile["nodes"]}
        theirs, ours = collections.Counter(map(names.get, profile["samples"])), self.counts("a.cpuprofile")
        self.assertGreater(theirs["leaf"], 0)
        self.assertEqual([ours["leaf"], ours["mid"], ours.total()], [theirs["leaf"], theirs["mid"], theirs.total()])

    def profile(self, *nodes):
        self.write("a.cpuprofile", json.dumps({"nodes": nodes, "samples": [2, 2], "startTime": 0, "endTime": 2000}))
        return "a.cpuprofile"

    def test_a_source_map_names_the_function(self):
        self.write("min.js", "function c(){}\n//# sourceMappingURL=min.js.map\n")
        # "function" maps to line 5, and "c" to its column 9 with the name "checksum".
        mapping = {"version": 3, "sources": ["app.ts"], "names": ["checksum"], "mappings": "AAIA,SAASA"}
        self.write("min.js.map", json.dumps(mapping))
        frame = {"functionName": "c", "url": f"file://{self.dir}/min.js", "lineNumber": 0, "columnNumber": 10}
        root = {"id": 1, "callFrame": {"functionName": "(root)"}, "children": [2]}
        path = self.profile(root, {"id": 2, "callFrame": frame})
        self.assertEqual(self.counts(path), {"checksum": 2})
        self.assertIn("app.ts:5", self.pjit("report", "-i", path, "--sort", "func").stdout)
        self.assertEqual(self.counts(path, "--no-source-maps"), {"c": 2})

    def test_the_collector_has_its_category(self):
        path = self.profile({"id": 2, "callFrame": {"functionName": "(garbage collector)"}})
        self.assertEqual(self.counts(path, key="category"), {"gc": 2})

    def test_nodes_in_a_circle(self):
        nodes = ({"id": one, "callFrame": {}, "children": [other]} for one, other in ((1, 2), (2, 1)))
        self.pjit("report", "-i", self.profile(*nodes), status=1)
        self.assertIn("node 2", self.stderr)


class Pprof(Inputs):
    def profile(self, types, values):
        strings = ["", "f", "who", *(word for pair in types for word in pair)]
        self.write(
            "a.pb",
            message(
                *((1, message((1, 3 + 2 * i), (2, 4 + 2 * i))) for i in range(len(types))),
                *((6, text.encode()) for text in strings),
                (5, message((1, 1), (2, 1))),
                (4, message((1, 1), (4, message((1, 1))))),
                (2, message((1, 1), *((2, value) for value in values), (3, message((1, 2))))),
            ),
        )
        return "a.pb"

    def test_a_type_with_negative_values_is_left_out(self):
        types = [(f"{kind}_{what}", unit) for kind in ("alloc", "inuse") for what, unit in (("n", "count"), ("b", "B"))]
        path = self.profile(types, [3, 3000, -1, -1000])
        self.assertEqual(self.event(path, "-e", "alloc_b", "--strict")["rows"][0]["period"], 3000)
        self.pjit("report", "-i", path)
        self.assertIn("'inuse_b'", self.stderr)

    def test_one_of_two_columns_may_be_left_out(self):
        path = self.profile([("contentions", "count"), ("delay", "nanoseconds")], [3, -1000])
        self.assertEqual(self.event(path)["rows"][0]["period"], 3)
        self.assertIn("'delay'", self.stderr)

    def test_a_count_may_follow_its_type(self):
        types = [
            (f"{kind}-{what}", unit) for kind in ("cpu", "wall") for what, unit in (("time", "s"), ("samples", "count"))
        ]
        path = self.profile(types, [500, 5, 700, 7])
        for event, count in ("cpu-time", 5), ("wall-time", 7):
            self.assertEqual(self.counts(path, "-e", event), {"f": count})

    def test_an_empty_label_is_not_0(self):
        self.assertNotIn("0", self.counts(self.profile([("cpu", "count")], [1]), key="who"))

    @slow
    def test_go_takes_an_export_for_pgo(self):
        require(NEW_GO)
        self.write("go.mod", "module app\ngo 1.21\n")
        self.write("main.go", GO_PROGRAM)
        self.command(NEW_GO, "build", "-o", "app", ".", env={"CGO_ENABLED": "0"}, timeout=600)
        self.record("-g", "./app")
        self.pjit("export", "-o", "one.pb.gz")
        self.pjit("export", "-i", "one.pb.gz", "perf.data", "-o", "merged.pb.gz")
        for path in "one.pb.gz", "merged.pb.gz":
            # This is the step of `go build -pgo` that reads the profile. The call is 2 lines below "func main".
            calls = self.command(NEW_GO, "tool", "preprofile", "-i", path, env={"CGO_ENABLED": "0"}, timeout=600).stdout
            self.assertIn("main.main\nmain.spin\n2 ", calls)
