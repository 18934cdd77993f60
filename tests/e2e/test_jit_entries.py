# SPDX-License-Identifier: GPL-2.0-only
"""What each writer means by its line entries, on dumps written by hand."""

import re

from support import TestCase, all_perfs
from synth import Jitdump, Recording
from test_jit import CODE, PID, announce

STEP = 8  # bytes of code for each entry


class EntriesCase(TestCase):
    def setUp(self):
        self.dump, self.next = Jitdump(PID), CODE

    def code(self, name, *entries, shift=0):
        """Entries are (line, file, column), in the order of the code. Returns an address in each."""
        addr, self.next = self.next, self.next + 0x100
        self.dump.lines(10, addr, *((shift + STEP * i, *entry) for i, entry in enumerate(entries)))
        self.dump.load(10, addr, 0x100, name)
        return [addr + STEP * i + 1 for i in range(len(entries))]

    def script(self, name, positions, files=""):
        """V8's code. Positions read "2:5 3:1"; each has the function's file, or that of its letter in `files`."""
        own = name.split()[1].split(":")[0]
        files = [f"/{letter}.js" for letter in files] or [own] * len(positions)
        numbers = [map(int, position.split(":")) for position in positions.split()]
        return self.code(name, *((line, file, column) for (line, column), file in zip(numbers, files)))

    def write_samples(self, addrs):
        recording = announce(Recording(), name=self.dump.write(self.dir))
        for addr in addrs:
            recording.sample(PID, 20, addr)
        return recording.write(self.dir / "perf.data")

    def shown(self, addrs, injector=None):
        """For each address its frames, as "name file:line" with ? for what is unknown."""

        def text(frame):
            name = re.search(r"[a-z]\w*(?=[ (])", frame.get("sym", ""))
            return f"{name[0] if name else '?'} {frame.get('file', '?')}:{frame.get('line', '?')}"

        def read(data):
            return [" < ".join(map(text, sample["frames"])) for sample in self.samples(data)]

        plain = read(self.write_samples(addrs))
        if injector == "perf":
            self.perf("inject", "-j", "-i", "perf.data", "-o", "perfs.data")
            return read("perfs.data")
        self.pjit("inject", "-o", "out.data")
        self.assertEqual(read("out.data"), plain, "after inject")
        return plain


class V8(EntriesCase):
    def test_baseline_code_has_a_file_but_no_line(self):
        self.assertEqual(self.shown(self.script("JS:^f /a.js:1:9", "2:3 3:3")), ["f /a.js:?"] * 2)

    def test_baseline_code_that_perf_injected(self):
        self.assertEqual(self.shown(self.script("JS:^f /a.js:1:9", "2:3 3:3 4:3"), "perf"), ["f ?:?"] * 3)

    def test_inlined_code_has_its_own_name_and_file(self):
        addrs = self.script("JS:*f /a.js:1:9", "1:9 2:3 7:3 2:8 3:8 40:1")
        self.script("JS:^f /a.js:1:9", "2:3 3:3")
        self.script("JS:^near /a.js:6:9", "7:3")
        self.script("JS:^far /b.js:1:11", "2:8 3:8")
        inlined = [f"{frame} < f /a.js:?" for frame in ("near /a.js:7", "far /b.js:2", "far /b.js:3", "? ?:?")]
        self.assertEqual(self.shown(addrs), ["f /a.js:1", "f /a.js:2", *inlined])

    def test_a_position_that_other_files_have_too(self):
        self.script("JS:^f /a.js:1:9", "2:3 3:3 4:3 5:3 6:3")
        self.script("JS:^absent /c.js:1:12", "2:3 9:1 20:1")
        self.script("JS:^twin /d.js:1:13", "20:1")
        self.script("JS:^g /b.js:1:11", "3:7 4:3 5:7 9:1")
        addrs = self.script("JS:*f /a.js:1:9", "1:9 2:3 3:3 4:3 5:3 3:7 4:3 5:7 9:1 4:3 6:3 20:1")
        shown = self.shown(addrs)
        self.assertEqual(shown[1], "f /a.js:2", "absent() has no other row here")
        self.assertEqual(shown[3], "f /a.js:4", "between rows of f()")
        self.assertEqual(shown[6], "g /b.js:4 < f /a.js:?", "between rows of g()")
        self.assertEqual(shown[8], "g /b.js:9 < f /a.js:?")
        self.assertEqual(shown[9], "f /a.js:?", "between one of each")
        self.assertEqual(shown[11], "? ?:? < f /a.js:?", "absent() or twin()")

    def test_a_position_that_hundreds_of_files_have(self):
        for number in range(600):
            self.dump.lines(10, CODE + 0x1000 + number, (0, 2, f"/{number}.js", 3))
            self.dump.load(10, CODE + 0x1000 + number, 1, f"JS:^other /{number}.js:1:1")
        self.script("JS:^f /a.js:1:9", "2:3 3:3")
        self.assertEqual(self.shown(self.script("JS:*f /a.js:1:9", "2:3 3:3")), ["f /a.js:?", "f /a.js:3"])

    def test_without_baseline_code(self):
        leaf = self.script("JS:*leaf /b.js:1:11", "1:11 12:5 13:5")
        addrs = self.script("JS:*f /a.js:10:9", "10:9 11:3 12:5 13:5 2:1 14:3")
        inlined = [f"{frame} < f /a.js:?" for frame in ("leaf /b.js:12", "leaf /b.js:13", "? ?:?")]
        self.assertEqual(self.shown(addrs), ["f /a.js:10", "f /a.js:11", *inlined, "f /a.js:14"])
        self.assertEqual(self.shown(leaf), ["leaf /b.js:1", "leaf /b.js:12", "leaf /b.js:13"])

    def test_files_that_come_one_entry_late(self):
        self.script("JS:^f /a.js:1:9", "2:3 3:3")
        addrs = self.script("JS:*f /a.js:1:9", "1:9 2:3 8:1 9:1 2:3 3:3", files="aaabba")
        inlined = "? ?:? < f /a.js:?", "? /b.js:9 < f /a.js:?"
        self.assertEqual(self.shown(addrs), ["f /a.js:1", "f /a.js:2", *inlined, "f /a.js:2", "f /a.js:3"])

    def test_other_tools_read_the_image(self):
        self.require("addr2line", "eu-addr2line", "readelf")
        addrs = self.script("JS:*f /a.js:1:9", "2:3 7:5 40:1")
        self.script("JS:^f /a.js:1:9", "2:3")
        self.script("JS:^far /b.js:6:11", "7:5")
        self.write_samples(addrs)
        self.pjit("inject", "-o", "out.data")
        (image,) = self.dir.glob("out.data.jit/*.so")
        listing = self.command("readelf", "-Ws", "--debug-dump", image).stdout
        self.assertEqual(self.stderr, "")
        inside = hex(int(re.search(r"(\w+) +256 FUNC .* JS:\*f ", listing)[1], 16) + STEP)
        found = self.command("addr2line", "-f", "-i", "-e", image, inside).stdout.splitlines()
        self.assertEqual(found, ["JS:far /b.js:6:11", "/b.js:7", "JS:*f /a.js:1:9", "/a.js:?"])
        found = self.command("eu-addr2line", "-f", "-i", "-e", image, inside).stdout
        self.assertRegex(found, r"^JS:far /b.js:6:11 inlined .*\n/b.js:7:5\nJS:\*f /a.js:1:9\n")
        for perf in all_perfs():
            with self.subTest(perf):
                lines = self.perf("script", "-i", "out.data", "-G", "-F", "ip,srcline", perf=perf).stdout
                self.assertEqual(re.findall(r"\w+\.js:[1-9]\d*", lines), ["a.js:2", "b.js:7"])


class Jvm(EntriesCase):
    def method(self, name, *places):
        entries = [(int(place.split(":")[1]), f"p/{place.split(':')[0]}.java") for place in places]
        return self.code(f"Lp/{name}()V", *entries, shift=STEP)

    def test_an_entry_ends_its_range(self):
        start = self.method("A;f", "A:7", "A:8")[0] - 1
        shown = self.shown([start, start + STEP - 1, start + STEP, start + 2 * STEP - 1, start + 2 * STEP])
        self.assertEqual(shown, ["f p/A.java:7", "f p/A.java:7", "f p/A.java:8", "f p/A.java:8", "f ?:?"])

    def test_in_what_perf_injected(self):
        addrs = self.method("A;f", "A:7", "A:8", "A:9")
        self.assertEqual(self.shown(addrs, "perf"), ["f p/A.java:7", "f p/A.java:8", "f p/A.java:9"])

    def test_inlined_methods(self):
        addrs = self.method("A;f", "A:10", "A:3", "A:20", "B:5", "C:5", "A:11")
        self.method("A;before", "A:3")
        self.method("A$Inner;after", "A:20", "B:5")
        self.method("B;far", "B:5")
        frames = "before p/A.java:3", "after p/A.java:20", "far p/B.java:5", "? p/C.java:5"
        self.assertEqual(self.shown(addrs), ["f p/A.java:10", *(f"{frame} < f p/A.java:?" for frame in frames), "f p/A.java:11"])


class Orc(EntriesCase):
    def add_object(self, time, count, first_line):
        addrs = [CODE + 0x40 * i for i in range(count)]
        self.dump.object_unwinding(time, CODE + 0x8000, *((addr, 0x40, 16 + 8 * (i % 8)) for i, addr in enumerate(addrs)))
        for i, addr in reversed(list(enumerate(addrs))):
            self.dump.lines(time, addr, (0, first_line + i, "m.c"))
        return addrs

    def test_a_whole_object_at_once(self):
        addrs = self.add_object(10, 50, 1)
        for i, addr in enumerate(addrs):
            self.dump.load(10, addr, 0x40, f"f{i}()")
        self.assertEqual(self.shown(addrs), [f"f{i} m.c:{i + 1}" for i in range(50)])
        self.assertEqual(self.stderr, "")
        self.require("readelf")
        rules = self.command("readelf", "--debug-dump=frames", *self.dir.glob("out.data.jit/*.so")).stdout
        self.assertEqual(re.findall(r"def_cfa_offset: (\d+)", rules), [str(16 + 8 * (i % 8)) for i in range(50)])

    def test_what_an_object_leaves_over_is_not_for_later_code(self):
        addrs = self.add_object(10, 50, 1)
        self.dump.load(10, addrs[0], 0x40, "f0()")
        self.dump.lines(11, addrs[1], (0, 99, "n.c"))
        self.dump.load(11, addrs[1], 0x40, "later()")
        self.dump.load(11, addrs[40], 0x40, "bare()")
        self.assertEqual(self.shown([addrs[0], addrs[1], addrs[40]]), ["f0 m.c:1", "later n.c:99", "bare ?:?"])


class DumpNames(EntriesCase):
    def test_a_thread_id_before_the_pid(self):
        self.dump.load(10, CODE, 0x100, "JSC-FTL: spin#BjfkwQ")
        path = self.dump.write(self.dir).rename(self.dir / f"jit-{PID + 2}-{PID}.dump")
        recording = announce(Recording(), name=path)
        recording.sample(PID, 20, CODE)
        self.assertEqual(self.stacks(recording), [["JSC-FTL: spin#BjfkwQ"]])
        self.assertNotIn("jit-pid", self.pjit("check", "--json", "-i", path, status=None).stdout)
        other = path.rename(self.dir / f"jit-{PID}-7.dump")
        self.assertIn("jit-pid", self.pjit("check", "--json", "-i", other, status=None).stdout)
