# SPDX-License-Identifier: GPL-2.0-only
"""Recordings of compiled TypeScript are shown as it was written."""

import json
import re
import shutil

from shop import Shop, place
from support import TestCase

LOOP_LINE = place("lib/sums.ts", "for (")[0]
# V8 optimizes on the program's own thread, whatever the machine's load, and inlines nothing.
AT_ONCE = "--no-maglev", "--no-concurrent-osr", "--no-concurrent-recompilation", "--no-turbo-inlining"


class SourceMaps(TestCase):
    def setUp(self):
        self.shop = Shop(self)
        self.sums = str(self.shop.dir / "lib" / "sums.ts")

    def record_node(self, command):
        self.record("-g", "--", command[0], *AT_ONCE, *command[1:])

    def loop_samples(self, *words, **options):
        """The samples in the planted loop, which are most of those in the program's own code."""
        own = [sample for sample in self.samples(*words, **options) if self.shop.dir.name in sample["frames"][0].get("file", "")]
        found = [sample for sample in own if (sample["frames"][0]["file"], sample["frames"][0].get("line")) == (self.sums, LOOP_LINE)]
        self.assertGreater(len(found), len(own) / 2)
        self.assertEqual({sample["frames"][0]["func"] for sample in found}, {"checksum"})
        return found

    def check_generated(self, samples, script):
        """Both places of each frame lie in the loop, which is the script's first."""
        text = script.read_text()
        lines, loop = text.splitlines(keepends=True), re.search(r"for ?\(.*?\| ?0;", text, re.S)
        first, last = place("lib/sums.ts", "for (")[1], place("lib/sums.ts", "| 0;")[1] + len("| 0;")
        for frame in (sample["frames"][0] for sample in samples):
            generated = frame["generated"]
            self.assertIn(generated["file"], (str(script), script.as_uri()))
            offset = sum(map(len, lines[: generated["line"] - 1])) + generated["column"] - 1
            self.assertIn(offset, range(*loop.span()))
            self.assertIn(frame["column"], range(first, last + 1))

    def test_a_loop_in_a_minified_bundle_is_at_its_own_function_file_and_line(self):
        self.record_node(self.shop.esbuild())
        samples = self.loop_samples()
        self.check_generated(samples, self.shop.dir / "out" / "min.mjs")
        self.assertIn("checkout", {frame.get("func") for sample in samples for frame in sample["frames"][1:2]})
        report = json.loads(self.pjit("report", "--json", "--sort", "func").stdout)
        self.assertIn(("checksum", self.sums), [(row.get("func"), row.get("file")) for row in report["events"][0]["rows"]])

    def test_a_pattern_finds_the_original_file_in_a_bundle(self):
        self.record_node(self.shop.esbuild())
        self.assertEqual(len(self.loop_samples("perf.data", "--focus", "lib/sums.ts")), len(self.loop_samples()))
        self.assertNotIn("checksum", {frame.get("func") for sample in self.samples("perf.data", "--hide", "lib/sums.ts") for frame in sample["frames"]})

    def test_tsc(self):
        self.record_node(self.shop.tsc("--sourceMap"))
        self.check_generated(self.loop_samples(), self.shop.dir / "out" / "lib" / "sums.js")

    def test_no_source_maps(self):
        self.record_node(self.shop.esbuild())
        frames = [frame for sample in self.samples("perf.data", "--no-source-maps") for frame in sample["frames"]]
        self.assertEqual({frame["line"] for frame in frames if frame.get("file", "").endswith("min.mjs") and "line" in frame}, {1})
        self.assertEqual([frame for frame in frames if "generated" in frame or frame.get("func") == "checksum"], [])

    def test_a_bundle_that_was_built_again_is_warned_of(self):
        self.record_node(self.shop.esbuild())
        self.shop.esbuild("--keep-names")
        self.assertEqual([frame for sample in self.samples() for frame in sample["frames"] if "generated" in frame], [])
        self.assertIn("it has changed", self.stderr)

    def check_archive(self):
        wanted = self.loop_samples()
        self.pjit("archive", "-o", "all.tar.zst")
        shutil.rmtree(self.shop.dir)
        shutil.rmtree(self.home / ".cache", ignore_errors=True)
        self.assertEqual(self.loop_samples("all.tar.zst"), wanted)

    def test_an_archive_has_the_map(self):
        self.record_node(self.shop.esbuild())
        self.check_archive()

    def test_deno_and_its_archive(self):
        self.record("-g", "--", *self.shop.deno(*AT_ONCE))
        self.check_archive()
