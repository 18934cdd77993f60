# SPDX-License-Identifier: GPL-2.0-only
"""Nothing private reaches an output that is meant to be sent on."""

import base64
import gzip
import json
import os
import re
import struct

import native
from support import TestCase
from synth import Jitdump, Recording

FEATURE_BUILD_ID = 2
JIT = 0x10000
SCRIPT = "function e(n){return n}// %s\n//# sourceMappingURL=%s\n"


def source_map(remark, source="app.ts"):
    text = f"// {remark}\n\nfunction encode(n: number) {{ return n; }} // {remark}\n"
    fields = {"version": 3, "sources": [source], "names": ["encode"], "mappings": "AAEA,SAASA,CAAM"}
    return json.dumps({**fields, "sourcesContent": [text]})


class PrivacyTest(TestCase):
    def decoded(self, data):
        """The bytes, with all that is compressed or in base64 inside them, at any depth."""
        parts = []
        if data.startswith(b"\x1f\x8b"):
            parts.append(gzip.decompress(data))
        elif data.startswith(b"\x28\xb5\x2f\xfd"):
            parts.append(self.command("zstd", "-dc", input=data, binary=True).stdout)
        else:
            for text in re.findall(rb"H4sI[A-Za-z0-9+/=\n]+(?=<|\n[A-Z]*\n|\n\W)|(?<=base64,)[A-Za-z0-9+/=]+", data):
                parts.append(base64.b64decode(text))
        return b"\n".join([data, *map(self.decoded, parts)])

    def canaries_in(self, *words):
        """Runs a command, and searches what it prints and what it writes to `out*`."""
        done = self.pjit(*words, binary=True, status=None)
        self.assertIn(done.returncode, (0, 1), self.stderr)
        outputs = [done.stdout]
        for path in sorted(self.dir.glob("out*")):
            outputs += [each.read_bytes() for each in (path, *path.rglob("*")) if each.is_file()]
        self.shell("rm -rf out*")
        self.assertTrue(any(outputs), done.stderr)
        text = b"\n".join(map(self.decoded, outputs))
        self.stderr = done.stderr
        return {found.decode() for found in re.findall(rb"CANARY_[a-z]+", text)}


class Canaries(PrivacyTest):
    def plant_files(self):
        """Returns the paths that a stranger might give as sources. Only the first is the project's."""
        elsewhere = self.dir.parent / "elsewhere"
        places = {
            "own": self.dir / "src/own.c",
            "key": self.home / ".ssh/id_rsa",
            "settings": self.home / ".config/tool/settings.js",
            "diary": self.home / "diary.txt",
            "otherproject": self.home / "other/secret.c",
            "outside": elsewhere / "secret.c",
            "environment": self.dir / ".env",
            "password": self.dir / "config/database.yml",
            "repository": self.dir / ".git/config",
        }
        for name, path in places.items():
            self.write(path, f"CANARY_{name}\n" * 3)
        os.symlink(places["key"], self.dir / "link.c")
        return [*places.values(), self.dir / "link.c", f"{self.dir}/src/../../elsewhere/secret.c", "../home/diary.txt"]

    def plant_scripts(self):
        inline = (
            "data:application/json;base64," + base64.b64encode(source_map("CANARY_inline", "b.ts").encode()).decode()
        )
        self.write("a.js.map", source_map("CANARY_map"))
        self.write(self.home / "other/c.js.map", source_map("CANARY_othermap", "c.ts"))
        return [
            self.write("a.js", SCRIPT % ("CANARY_script", "a.js.map")),
            self.write("b.js", SCRIPT % ("CANARY_script", inline)),
            self.write(self.home / "other/c.js", SCRIPT % ("CANARY_otherscript", "c.js.map")),
        ]

    def setUp(self):
        dump, data = Jitdump(7), Recording()
        code = [("handler", str(path), 0) for path in self.plant_files()]
        code += [(f"JS:*e {path}:1:11", str(path), 11) for path in self.plant_scripts()]
        for i, (name, file, column) in enumerate([*code, ("CANARY_hidden", "", 0), ("CANARY_otherprocess", "", 0)]):
            dump.lines(2, JIT + 64 * i, (0, 1, file or "none", column))
            dump.load(2, JIT + 64 * i, 64, name)
        data.comm(7, 1, "app", is_exec=True)
        data.mmap(7, 1, 0x1000, 4096, dump.write(self.dir))
        data.fork(8, 3, 7)
        data.comm(8, 4, "CANARY_thread")
        for i in range(len(code)):
            data.sample(7, 10 + i, JIT + 64 * i + 1)
        data.sample(7, 50, JIT + 64 * len(code) + 1, JIT + 2)
        data.sample(8, 51, JIT + 64 * len(code) + 65)

        tool = native.Program(self, 'char text[] = "CANARY_binary"; int main(void) { return 0; }', name="tool")
        os.rename(tool.path, self.home / "other/tool")
        os.remove(self.dir / "tool.c")
        ((offset, addr, size),) = tool.code
        data.mmap(9, 1, addr, size, self.home / "other/tool", offset)
        data.sample(9, 60, tool["main"])
        os.symlink(self.home / ".ssh/id_rsa", self.dir / "perf-9.map")
        os.symlink(self.home / ".ssh/id_rsa", self.dir / "jit-9.dump")
        data.mmap(9, 2, 0x1000, 4096, self.dir / "jit-9.dump")
        data.sample(9, 61, 0x7000000)
        data.write(self.dir / "perf.data")

    def test_each_output_has_only_the_canaries_that_were_asked_for(self):
        names = {"CANARY_hidden", "CANARY_otherprocess", "CANARY_thread"}
        self.pjit("export", "-o", "theirs.pb.gz")
        views = [["export", "-o", f"out.{ending}"] for ending in ("html", "folded", "pb.gz", "json.gz")]
        views += [
            ["diff", "perf.data", "perf.data", "--all", "-o", f"out.{ending}"]
            for ending in ("html", "folded", "json", "txt")
        ]
        views += [["export", "-i", "theirs.pb.gz", "-o", f"out.{ending}"] for ending in ("html", "pb.gz")]
        views += [["report", "--callchain", "--all"], ["report", "--tree", "--json"], ["script"], ["script", "--json"]]
        filters = [
            ["--ignore", "hidden", "--pid", "7"],
            ["--hide", "hidden", "-c", "app"],
            ["--show", "^handler$", "--tid", "7"],
        ]
        for words in views:
            with self.subTest(words):
                self.assertLessEqual({"CANARY_hidden"}, self.canaries_in(*words))
                self.assertLessEqual(self.canaries_in(*words), names)
                for choice in filters:
                    self.assertEqual(self.canaries_in(*words, *choice), set(), choice)

        text = {"CANARY_own", "CANARY_map", "CANARY_inline"}
        for words, expected in [
            (["inject", "-o", "out"], names),
            (["dump"], {"CANARY_thread"}),
            (["archive", "-o", "out"], names),
            (["archive", "--all", "-o", "out"], names),
            (["archive", "--sources", "-o", "out"], names | text | {"CANARY_script"}),
            (["export", "--source", "-o", "out.html"], names | text),
            (["export", "--source", "-o", "out.html", "-i", "theirs.pb.gz"], names | text),
            (["annotate", "handler", "--json"], {"CANARY_own", "CANARY_hidden"}),
            (["annotate", "app.ts:encode", "--fold-below", "0"], {"CANARY_map"}),
            (["annotate", "b.ts:encode", "--fold-below", "0"], {"CANARY_inline"}),
            (["annotate", "c.ts:encode", "--fold-below", "0"], set()),
            (["reduce", "-o", "out", "--anonymize", "--report", "--test", "test -s {}"], set()),
        ]:
            with self.subTest(words):
                self.assertEqual(self.canaries_in(*words), expected)

    def test_a_guessed_inode_number_unlocks_no_binary(self):
        """A recording can try every number: under spellings of the path, or beside a made-up build id."""
        tool = native.Program(self, 'char text[] = "CANARY_guessed"; int main(void) { return 0; }', name="tool")
        path = self.home / "other/tool"
        os.rename(tool.path, path)
        os.remove(self.dir / "tool.c")
        ((offset, addr, size),) = tool.code
        inode = path.stat().st_ino
        made_up = struct.pack("<IHHi24s", 67, 2, 36 + 256, -1, b"\1" * 20) + str(path).encode().ljust(256, b"\0")
        for spellings, features in [([f"{path.parent}/./tool", path], {}), ([path, path], {FEATURE_BUILD_ID: made_up})]:
            data = Recording()
            for pid, (spelling, number) in enumerate(zip(spellings, (inode + 1, inode), strict=True), 1):
                data.mmap(pid, 1, addr, size, spelling, offset, inode=number)
                data.sample(pid, 10, tool["main"])
            data.write(self.dir / "perf.data", features)
            self.assertEqual(self.canaries_in("archive", "-o", "out"), set(), spellings)
            self.assertIn("it is left out", self.stderr)

    def test_the_origins_are_told_and_a_directory_can_be_added(self):
        self.assertIn(
            "CANARY_otherproject",
            self.canaries_in("archive", "--sources", "--source-dir", self.home / "other", "-o", "out"),
        )
        self.assertRegex(self.stderr, f"source text from {self.home}/other, {self.dir}; --source-dir")
        self.assertNotIn("CANARY_key", self.canaries_in("archive", "--sources", "--source-dir", self.home, "-o", "out"))

    def test_a_plain_archive_gives_the_same_names_and_lines(self):
        self.pjit("archive", "-o", "a.tar.zst")
        self.pjit("archive", "-i", "a.tar.zst", "-o", "b.tar.zst")
        for archive in "a.tar.zst", "b.tar.zst":
            frames = [frame for sample in self.samples(archive) for frame in sample["frames"]]
            mapped = [(frame["file"], frame["line"]) for frame in frames if frame.get("func") == "encode"]
            self.assertEqual(mapped, [(f"{self.dir}/app.ts", 3), (f"{self.dir}/b.ts", 3)])


class OwnRecordings(PrivacyTest):
    def test_sources_of_a_recording_from_this_machine_need_no_option(self):
        source = self.write(
            self.home / "project/main.c", "int main(void) { for (volatile long i = 0; i < 1e8; i++); } // CANARY_own\n"
        )
        key = self.write(self.home / ".ssh/id_rsa", "CANARY_key\n")
        other = self.write(
            self.home / "project/other.c",
            f'#line 1 "{key}"\n__attribute__((constructor)) void f() {{ for (volatile long i = 0; i < 1e8; i++); }}',
        )
        program = self.dir.parent / "build"
        self.command("gcc", "-g", source, other, "-o", program)
        self.record("--", program)
        self.assertEqual(self.canaries_in("export", "--source", "-o", "out.html"), {"CANARY_own"})
        self.assertEqual(self.canaries_in("archive", "--sources", "-o", "out"), {"CANARY_own"})


class PerfInAnArchive(TestCase):
    def assert_refused(self, *members):
        self.write("manifest.json", '{"format": "pjit-archive", "version": 1}')
        self.command("tar", "--zstd", "-cf", "theirs.tar.zst", "manifest.json", "perf.data", *members)
        self.require("perf")
        self.assertEqual(self.pjit("compare", "-i", "theirs.tar.zst", status=1).stdout, "")
        self.assertIn("out of the archive", self.stderr)

    def test_a_mapping_that_leads_out(self):
        program = native.Program(self, "int main(void) { return 0; }")
        program.recording([program["main"]], path="/.." * 16 + str(program.path)).write(self.dir / "perf.data")
        self.assert_refused()

    def test_a_debug_link_that_leads_out(self):
        program = native.Program(self, "int main(void) { return 0; }")
        program.recording([program["main"]], path="/app").write(self.dir / "perf.data")
        self.write("link", str(program.path).encode() + bytes(8))
        (self.dir / "root").mkdir()
        self.command("objcopy", "--strip-all", "--add-section", ".gnu_debuglink=link", "app", "root/app")
        self.assert_refused("root/app")
