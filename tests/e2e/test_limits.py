# SPDX-License-Identifier: GPL-2.0-only
"""The limits of format/base/limits.h, and inputs of modest size that would otherwise cost their square."""

import resource
import struct

from support import SANITIZER, TestCase, slow
from synth import Jitdump, Recording, tracing_data

JIT = 0x10000
DIR_FORMAT = 24
PIPE = b"PERFILE2" + struct.pack("<Q", 16)


def attr(*ids):
    return struct.pack(f"<IHHIIQQQ32x{len(ids)}Q", 64, 0, 72 + 8 * len(ids), 1, 64, 0, 1, 1 << 16, *ids)


class Limits(TestCase):
    def limited(self, *words, mebibytes=256, **options):
        """Under `ulimit -v`, unless a sanitizer needs the addresses."""
        limit = lambda: resource.setrlimit(resource.RLIMIT_AS, (mebibytes << 20,) * 2)
        return self.pjit(*words, preexec_fn=None if SANITIZER in ("address", "thread") else limit, **options)

    def assert_refused(self, why, *words, status=1, **options):
        self.limited(*(words or ["report"]), status=status, **options)
        self.assertIn(why, self.stderr)
        self.assertIn("LIMITS", self.stderr)

    def with_dump(self, dump):
        data = Recording()
        data.mmap(7, 1, 0x1000, 4096, dump.write(self.dir))
        return data

    def loads(self, count, time=2):
        dump = Jitdump(7)
        for i in range(count):
            dump.load(time, JIT + 16 * i, 1, "f")
        return self.with_dump(dump)

    def test_ordinary_work_fits_in_256_mib(self):
        data = self.loads(100)
        data.mmap(7, 2, 0x400000, 0x10000, self.compile("int main(void) { return 0; }", "-no-pie"))
        data.sample(7, 3, JIT, 0x401040)
        data.write(self.dir / "perf.data")
        for words in ["report", "-g"], ["script"], ["inject", "-o", "out"], ["export", "-f", "pprof", "-o", "p"]:
            self.assertEqual(self.limited(*words, "--threads", 8).stdout, self.pjit(*words).stdout)

    def test_events(self):
        self.write("perf.data", PIPE + attr() * 65537)
        self.assert_refused("more than 65536 events")

    def test_events_among_samples(self):
        self.write("perf.data", PIPE + b"".join(attr(i) + struct.pack("<IHHQ", 9, 2, 16, i) for i in range(1, 60000)))
        self.assert_refused("more than 64 times")

    def test_expansion(self):
        # One zstd frame of blocks that each repeat a byte 128 Ki times. 0x10 also frames a record.
        frame = b"\x28\xb5\x2f\xfd\x00\x58" + ((0x20000 << 3 | 2).to_bytes(3, "little") + b"\x10") * 16000
        self.write("perf.data", PIPE + attr() + struct.pack("<IHH", 81, 0, 8 + len(frame)) + frame)
        self.assert_refused("expands more than 4096 times")

    def test_name_length(self):
        dump = Jitdump(7)
        dump.load(2, JIT, 8, "n" * 65535)
        dump.load(2, JIT + 8, 8, "n" * 65536)
        data = self.with_dump(dump)
        data.sample(7, 3, JIT, JIT + 9)
        self.assertEqual(self.stacks(data), [["n" * 65535, None]])
        self.assert_refused("65536 bytes or more", status=0)

    def test_counts_size_no_allocation(self):
        dump = Jitdump(7)
        dump._record(2, 2, "QQ", (JIT, 2**40), bytes(17))
        dump._record(4, 2, "QQQ", (2**40, 2**39, 0))
        dump.load(2, JIT, 8, "f")
        data = self.with_dump(dump)
        data.sample(7, 3, JIT)
        data.raw(9, 2, struct.pack("<QIIQQQ", JIT, 7, 7, 4, 1, 2**40))
        data.write(self.dir / "perf.data", {feature: b"\xff\xff\xff\x7f" * 4 for feature in {*range(1, 35)} - {DIR_FORMAT}})
        for words in ["script", "--json"], ["inject", "-o", "out"], ["dump"], ["dump", "-i", "jit-7.dump"]:
            self.limited(*words)

    def test_fields_of_a_tracepoint(self):
        formats = tracing_data("name: wide\nID: 5\n" + "\tfield:int a;\toffset:0;\tsize:4;\n" * 257)
        tracepoint = attr()[:8] + struct.pack("<IIQ", 2, 64, 5) + attr()[24:]
        self.write("perf.data", PIPE + tracepoint + struct.pack("<IHHII", 66, 0, 16, len(formats), 0) + formats)
        self.assert_refused("over 256 fields", status=0)

    def test_moves(self):
        dump = Jitdump(7)
        dump.load(2, JIT, 1 << 20, "f")
        for i in range(10000):
            dump.move(3, JIT, JIT + i, 1 << 20, 1)
        self.with_dump(dump).write(self.dir / "perf.data")
        self.assert_refused("a move is skipped", status=0)

    def test_debug_records_of_impossible_sizes(self):
        """Work that grew with the square of these inputs would take over ten minutes."""
        header = Jitdump(7).write(self.dir).read_bytes()
        self.write("jit-7.dump", header + bytes(16) + struct.pack("<II", 2, 2**22) * 2**21)
        self.assertIn("are not a whole record", self.limited("check", "-i", "jit-7.dump", status=1).stdout)

        overrunning = struct.pack("<IIQQQ", 2, 2**32 - 1, 1, JIT, 2**63)
        loads = (struct.pack("<IIQII4Q2sx", 0, 59, time, 7, 7, JIT, JIT, 1, time, b"f") for time in range(2, 300_000))
        self.write("jit-7.dump", header + b"".join(overrunning + load for load in loads))
        self.assertIn("the chain of records breaks", self.limited("check", "-i", "jit-7.dump", status=1).stdout)

    def test_loads_times_heirs(self):
        """In a pid namespace, a child's load could be that of any child."""
        dump = Jitdump(1)
        dump.pid = 2
        for i in range(3000):
            dump.load(5, JIT + 16 * i, 1, "f")
        data = self.with_dump(dump)
        for pid in range(10, 3000):
            data.fork(pid, 3, 7)
        data.sample(7, 6, JIT)
        data.write(self.dir / "perf.data")
        self.assert_refused("multiply the recording", mebibytes=512)

    def test_mappings_times_forks(self):
        data = Recording()
        for i in range(50000):
            data.mmap(7, 1, 4096 * i, 4096, "")
        for pid in range(10, 50000):
            data.fork(pid, 2, 7)
            data.mmap(pid, 3, 4096, 1 << 30, "/other")
        data.sample(49999, 4, 8)
        data.write(self.dir / "perf.data")
        self.limited("report", mebibytes=768)

    def test_loads_times_mappings(self):
        data = self.loads(3000, time=5)
        for time in 2, *[6] * 3000:
            data.mmap(7, time, JIT, 1 << 20, "/file")
        data.write(self.dir / "perf.data")
        self.assert_refused("multiply the recording", "inject", "-o", "/dev/null")

    @slow
    def test_many_claims_to_one_dump(self):
        data = self.loads(1)
        for pid in range(10, 40000):
            data.mmap(pid, 1, 0x1000, 4096, f"/{pid}/jit-7.dump")
        data.write(self.dir / "perf.data")
        self.limited("report")
        self.assertIn("wrote another dump of this name", self.stderr)
