# SPDX-License-Identifier: GPL-2.0-only
import json
import re
import struct

from support import ROOT, TestCase, all_perfs, skip_if_sanitized, slow
from synth import Jitdump

SPIN = "int main(void) { for (volatile int i = 0; i < 100000000; i++); }"
SHORT = """{"pjit":1,"format":"%s","byte_order":"%s"}
{"record":"event"}
{"record":"feature","feature":"HOSTNAME","value":"box"}
{"record":"COMM","pid":7,"comm":"app"}
{"record":"MMAP2","start":"0x400000","len":8192,"filename":"/srv/app"}
{"record":"build_id","build_id":"0123456789abcdef","filename":"/srv/app"}
{"record":"SAMPLE","ip":"0x401126","time":10}
"""


class Text(TestCase):
    def dump(self, path, *words):
        return [json.loads(line) for line in self.pjit("dump", "-i", path, *words, binary=True).stdout.splitlines()]

    def round_trip(self, name):
        self.shell(f"pjit dump -i {name} | pjit build -i - -o back && diff -r {name} back && rm -r back")

    def count_by_perf(self, path):
        return len(self.perf("script", "-G", "-F", "ip", "-i", path).stdout.splitlines())

    @slow
    def test_recordings_come_back_and_have_only_named_fields(self):
        program = self.compile(SPIN)
        for perf in all_perfs():
            for options in (["-g"], ["--call-graph", "dwarf,512", "-d", "-W", "--sample-cpu"], ["-e", "task-clock:u", "-s"]):
                with self.subTest(perf=perf, options=options):
                    self.record(*options, "--", program, perf=perf)
                    self.round_trip("perf.data")
                    lines = self.dump("perf.data")
                    samples = [line for line in lines if line.get("record") == "SAMPLE"]
                    self.assertTrue(samples)
                    self.assertFalse([line for line in samples if "padding" in line or "stop_at" in line])
                    self.assertIn(str(program), [line.get("filename") for line in lines])

    def test_fields_agree_with_perf(self):
        self.record("--", self.compile(SPIN))
        theirs = self.perf("script", "-F", "tid,time,ip", "--ns", "-i", "perf.data").stdout
        ours = [(s["tid"], s["time"], int(s["ip"], 16)) for s in self.dump("perf.data") if s.get("record") == "SAMPLE"]
        rows = re.findall(r"(\d+) +(\d+)\.(\d{9}): +(\w+)", theirs)
        self.assertEqual(sorted(ours), sorted((int(t), int(s + ns), int(ip, 16)) for t, s, ns, ip in rows))

    def test_a_pipe_goes_through_standard_input_and_output(self):
        self.record("--", self.compile(SPIN))
        self.shell("perf inject -i perf.data -o - > pipe.data")
        for name in ("pipe.data", "perf.data"):
            self.shell(f"cat {name} | pjit dump -i - | pjit build -i - -o - | cmp - {name}")
        self.assertEqual(list(self.tmp.iterdir()), [])

    def test_expand_builds_the_same_samples_uncompressed(self):
        self.record("-z", "--", self.compile(SPIN))
        self.round_trip("perf.data")
        self.assertNotIn("SAMPLE", [line.get("record") for line in self.dump("perf.data")])
        self.shell("pjit dump --expand | pjit build -i - -o plain.data")
        kinds = [line.get("record") for line in self.dump("plain.data")]
        self.assertNotIn("COMPRESSED", kinds)
        self.assertEqual(kinds.count("SAMPLE"), self.count_by_perf("perf.data"))
        self.assertEqual(kinds.count("SAMPLE"), self.count_by_perf("plain.data"))

    def test_a_directory_and_each_of_its_parts(self):
        self.record("--threads", "--", self.compile(SPIN), output="threads")
        self.round_trip("threads")
        count = 0
        for part in (self.dir / "threads").glob("data.*"):
            self.round_trip(part)
            count += sum("ip" in line for line in self.dump(part))
        self.assertEqual(count, self.count_by_perf("threads"))
        self.write("threads/notes", "")
        self.dump("threads")
        self.assertIn("threads/notes", self.stderr)

    def test_lines_can_be_removed(self):
        self.record("--", self.compile(SPIN))
        self.shell("""pjit dump | awk '!/"record":"SAMPLE"/ || n++ < 3' | pjit build -i - -o three.data""")
        self.assertEqual(self.count_by_perf("three.data"), 3)
        self.assertIn("cmdline", self.perf("report", "--header-only", "-i", "three.data").stdout)

    def test_perf_reads_a_short_case(self):
        for form, order in (("perf.data", "little"), ("perf.data", "big"), ("pipe", "little")):
            self.pjit("build", "-i", "-", "-o", "case.data", input=SHORT % (form, order))
            self.assertEqual(self.pjit("buildid-list", "-i", "case.data").stdout, "0123456789abcdef /srv/app\n")
            for perf in all_perfs():
                with self.subTest(form=form, order=order, perf=perf):
                    shown = self.perf("script", "-F", "comm,pid,ip,dso", "-i", "case.data", perf=perf).stdout
                    self.assertEqual(shown.split(), ["app", "7", "401126", "(/srv/app)"])

    def test_a_jitdump_has_named_fields_in_both_byte_orders(self):
        for order in "<>":
            dump = Jitdump(7, order)
            dump.lines(5, 2**64 - 4096, (0, 10, "a.js"), (8, 20, None))
            dump.load(2**63 + 1, 2**64 - 4096, 16, "w\x1b[2Jork")
            dump.write(self.dir)
            self.round_trip("jit-7.dump")
            _, lines, load = self.dump("jit-7.dump")
            self.assertEqual([(e["line"], e["name"]) for e in lines["entries"]], [(10, "a.js"), (20, {"bytes": "ff00"})])
            self.assertEqual((load["timestamp"], load["code_addr"]), ("0x8000000000000001", "0xfffffffffffff000"))
            self.assertEqual(load["name"], {"bytes": b"w\x1b[2Jork\0".hex()})

    def build(self, name, *lines):
        self.pjit("build", "-i", "-", "-o", name, input="\n".join(map(json.dumps, lines)))

    def test_a_debug_record_of_the_wrong_size_hides_no_later_record(self):
        lines = {"code_addr": "0x1000", "size": 56, "entries": [{"addr": "0x1000", "line": 1, "name": "/srv/app/lib/longer.jsx"}]}
        loads = [{"record": "CODE_LOAD", "timestamp": 11, "code_addr": "0x1000", "name": name, "code": "c3"} for name in "fg"]
        self.build("jit-1.dump", {"pjit": 1, "format": "jitdump"}, {"record": "DEBUG_INFO", "timestamp": 10, **lines}, *loads)
        self.assertEqual([line.get("name") for line in self.dump("jit-1.dump")[2:]], ["f", "g"])
        self.round_trip("jit-1.dump")

    def test_a_mapping_without_a_time_does_not_rename_flushed_samples(self):
        def mapping(name, time):
            return {"record": "MMAP2", "pid": 1, "start": "0x1000", "len": 4096, "filename": name, "time": time}

        samples = [{"record": "SAMPLE", "pid": 1, "ip": "0x1100", "time": time} for time in (100, 10, 200)]
        start = [{"pjit": 1, "format": "perf.data"}, {"record": "event"}, mapping("/old", 2)]
        self.build("perf.data", *start, *samples[:2], *[{"record": "FINISHED_ROUND"}] * 2, mapping("/new", 0), samples[2])
        self.assertEqual([sample["frames"][0]["dso"] for sample in self.samples()], ["/old", "/old", "/new"])

    def test_the_end_of_an_old_pipes_features_is_no_feature(self):
        end = {"record": "feature", "feature": 30, "stop_at": "nr_pmus"}
        self.build("pipe.data", {"pjit": 1, "format": "pipe"}, {"record": "event"}, end, {"record": "SAMPLE", "time": 1})
        self.pjit("inject", "-i", "pipe.data", "-o", "file.data")
        self.assertEqual([line for line in self.dump("file.data") if line.get("record") == "feature"], [])

    def test_a_directorys_name_may_end_in_a_slash(self):
        self.build("parts/", {"pjit": 1, "format": "perf.data", "directory": True}, {"record": "event"})
        self.assertTrue((self.dir / "parts/data").is_file())

    def test_any_bytes_come_back_with_a_warning(self):
        self.write("noise", bytes(range(256)) * 50)
        self.round_trip("noise")
        self.assertIn("no whole header", self.stderr)

    def test_an_error_leaves_the_old_file(self):
        self.write("old", "old")
        self.write("case", SHORT % ("perf.data", "little") + '{"record":"SAMPLE","callchain":[]}\n')
        self.pjit("build", "-i", "case", "-o", "old", status=1)
        self.assertIn("case: line 8: callchain: no such field", self.stderr)
        self.assertEqual((self.dir / "old").read_text(), "old")

    def test_the_text_is_not_overwritten(self):
        text = self.write("case", SHORT % ("perf.data", "little"))
        self.assertNotEqual(self.pjit("build", "-i", "case", "-o", "case", status=None).returncode, 0)
        self.assertEqual(text.read_text(), SHORT % ("perf.data", "little"))

    @slow
    def test_memory_does_not_follow_the_file(self):
        skip_if_sanitized("limits its memory")
        record = struct.pack("<IHH", 200, 0, 60008) + b"\x55" * 60000
        self.write("big", b"PERFILE2" + struct.pack("<Q", 16) + record * 700)
        self.shell("ulimit -d 30000; pjit dump -i big > text; pjit build -i text -o back; cmp big back")

    def test_the_manual_names_every_field(self):
        manual = (ROOT / "Documentation/pjit-text.5").read_text()
        tables = "".join(path.read_text() for path in (ROOT / "format/text").glob("*_layout.c"))
        names = set(re.findall(r'\b(?:[USX]\d\d|NUMBER|NAME|STRING|BYTES|LIST|TABLE|LENGTH|COUNT)\("(\w+)"', tables))
        self.assertGreater(len(names), 100)
        undocumented = {name for name in names - set(re.findall(r"\w+", manual)) if not re.match(r"nr_|features\d", name)}
        self.assertEqual(undocumented, set())
