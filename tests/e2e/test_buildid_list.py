# SPDX-License-Identifier: GPL-2.0-only
from pathlib import Path

from support import TestCase, all_perfs
from synth import Recording

SPIN = "int main(void) { for (volatile int i = 0; i < 50000000; i++); }"


class BuildidList(TestCase):
    def test_an_id_keeps_its_length(self):
        recording = Recording()
        recording.sample(1, 10, 0x1000)
        recording.build_id("/srv/short", bytes(range(1, 9)))
        recording.write(self.dir / "perf.data")
        self.assertEqual(self.pjit("buildid-list").stdout, "0102030405060708 /srv/short\n")

    def test_with_hits_counts_callers_too(self):
        recording = Recording()
        for number, name in enumerate(("sampled", "caller", "idle"), 1):
            recording.mmap(1, 1, number << 12, 0x1000, f"/srv/{name}", build_id=bytes([number] * 20))
        recording.sample(1, 10, 0x1010, 0x2010)
        recording.write(self.dir / "perf.data")
        self.assertEqual(len(self.pjit("buildid-list").stdout.splitlines()), 3)
        self.assertEqual(self.pjit("buildid-list", "--with-hits").stdout, f"{'01' * 20} /srv/sampled\n{'02' * 20} /srv/caller\n")

    def test_an_elf_file(self):
        program = self.compile(SPIN, "-Wl,--build-id=0x" + "cd" * 32)
        self.assertEqual(self.pjit("buildid-list", "-i", program).stdout, "cd" * 32 + "\n")
        self.write("cut", program.read_bytes()[:20])
        for bad in (self.compile(SPIN, "-Wl,--build-id=none"), "cut"):
            self.assertEqual(self.pjit("buildid-list", "-i", bad, status=1).stdout, "")

    def test_the_running_kernel(self):
        self.require("/sys/kernel/notes")
        ours = self.pjit("buildid-list", "-k").stdout
        self.assertIn(b"GNU\0" + bytes.fromhex(ours), Path("/sys/kernel/notes").read_bytes())
        self.assertEqual(ours, self.perf("buildid-list", "-k").stdout)

    def test_agrees_with_perf(self):
        program = self.compile(SPIN, "-Wl,--build-id=0x" + "ab" * 20)
        self.record("--", program)
        listed = sorted(self.pjit("buildid-list").stdout.splitlines())
        self.assertIn(f"{'ab' * 20} {program}", listed)
        for perf in all_perfs():
            with self.subTest(perf):
                theirs = self.perf("buildid-list", "-i", "perf.data", perf=perf).stdout
                self.assertEqual(listed, sorted(theirs.splitlines()))
