# SPDX-License-Identifier: GPL-2.0-only
"""Whatever happens during a search, reduce hands over its best result."""

import os
import signal
import subprocess
import time

import synth
from support import PJIT, TestCase, require, unavailable

NEEDED = f"{PJIT} script -F ip -i {{}} | grep -qw 1007"


class Mishaps(TestCase):
    def setUp(self):
        recording = synth.Recording()
        for n in range(2000):
            recording.sample(7, 10 + n, 0x1000 + n)
        recording.write(self.dir / "perf.data")

    def at_third_pass(self, action):
        return f"{NEEDED} || exit 1; echo >> passes; [ $(wc -l < passes) != 3 ] || {{ {action}; }}"

    def reduce(self, test, *words, **options):
        self.pjit("reduce", "-q", "-o", "out", "--test", test, *words, **options)
        self.said = self.stderr

    def assert_kept(self, most, directory="out"):
        addresses = [sample["frames"][0]["addr"] for sample in self.samples(f"{directory}/perf.data")]
        self.assertIn(0x1007, addresses)
        self.assertLessEqual(len(addresses), most)
        self.assertEqual(list(self.dir.glob("out.tmp*")), [])

    def test_the_temporary_directory_goes_away(self):
        self.reduce(self.at_third_pass(f"rm -r {self.tmp}"), status=1)
        self.assertIn("the best so far", self.said)
        self.assert_kept(500)

    def test_the_temporary_directory_fills(self):
        require("unshare")
        mount = f"mount -t tmpfs -o size=1m none {self.tmp}"
        if self.command("unshare", "-rm", "sh", "-c", mount, status=None).returncode:
            unavailable("no file system can be mounted here")
        test = self.at_third_pass(f"rm {{}}; cat /dev/zero > {self.tmp}/filler; true")
        self.command("unshare", "-rm", "sh", "-c", f'{mount} && exec "$@"', "sh", PJIT, "reduce", "-o", "out", "--test", test, status=1)
        self.assertIn("No space left", self.stderr)
        self.assert_kept(500)

    def test_a_file_appears_in_the_output_directory(self):
        self.reduce(self.at_third_pass("mkdir out; echo mine > out/notes"))
        self.assertEqual(sorted(os.listdir(self.dir / "out")), ["notes", "perf.data"])
        self.assert_kept(1)

    def test_a_file_of_the_results_name_appears(self):
        self.reduce(self.at_third_pass("mkdir out; echo mine > out/perf.data"))
        self.assertEqual((self.dir / "out/perf.data").read_text(), "mine\n")
        self.assertIn("out.1/perf.data", self.said)
        self.assert_kept(1, "out.1")

    def test_the_input_shrinks(self):
        # The first loses whole pages; in the second the rest of a page turns into zeros.
        for size in ("300", "-8"):
            with self.subTest(size):
                self.shell("rm -rf out passes")
                self.setUp()
                self.reduce(self.at_third_pass(f"truncate -s {size} perf.data"), status=1)
                self.assertIn("shrank", self.said)
                self.assert_kept(1000)

    def test_a_second_signal_keeps_the_result_and_ends_the_test(self):
        require("flock")
        words = [PJIT, "reduce", "-q", "-o", "out", "--timeout", "200", "--anonymize", "--test"]
        test = self.at_third_pass("exec 9> held; flock 9; touch waiting; sleep 300")
        with subprocess.Popen([*words, test], cwd=self.dir, env=self.env, stderr=subprocess.PIPE, text=True) as child:
            while child.poll() is None and not (self.dir / "waiting").exists():
                time.sleep(0.01)
            # Stopped, it finds both signals waiting when it goes on.
            child.send_signal(signal.SIGSTOP)
            os.waitpid(child.pid, os.WUNTRACED)
            for number in (signal.SIGHUP, signal.SIGTERM, signal.SIGCONT):
                child.send_signal(number)
            said = child.communicate(timeout=60)[1]
        self.assertIn(-child.returncode, (signal.SIGHUP, signal.SIGTERM))
        self.assertIn("not anonymized", said)
        self.assert_kept(1000)
        self.command("flock", "--timeout", "60", "held", "true")
        self.assertEqual(list(self.tmp.iterdir()), [])

    def test_a_pass_by_luck_is_no_success(self):
        lucky = f"[ -e was-lucky ] || [ $({PJIT} script -i {{}} | wc -l) -gt 100 ] || {{ touch was-lucky; exit 0; }}"
        # Once the test has passed without the sample, no later step has it.
        self.reduce(f"{NEEDED} && exit 0; {lucky}; exit 1", status=1)
        self.assertIn("flaky", self.said)
        self.assert_kept(2000)
