# SPDX-License-Identifier: GPL-2.0-only
"""Two options of a command, as its --help lists them, give a result or an error, and never a crash."""

import itertools
import re

from profiles import small_recording
from support import TestCase, slow

# By the name that --help gives an argument.
ARGUMENTS = {
    "SYM": "leaf",
    "RE": "leaf",
    "TEXT": "leaf",
    "KEYS": "func,srcline",
    "N": "1",
    "P": "5",
    "PERCENT": "5",
    "PIDS": "8",
    "OF": "absolute",
    "WHAT": "samples",
    "[STYLE]": "graph",
    "[WHEN]": "always",
    "NAMES": "app",
    "TIDS": "7",
    "CPUS": "0",
    "RANGES": "0%-50%",
    "TIME": "1s",
    "FUNCTION": "leaf",
}
LEFT_OUT = {"FILE", "FILE...", "DIR", "OUT", "SO", "ARG", "FORMAT"}


@slow
class OptionPairs(TestCase):
    def check_pairs(self, *command, fields=None):
        small_recording(self)
        arguments = {**ARGUMENTS, "LIST": fields}
        listed = re.findall(r"(?m)^  (?:-\w,|   ) (--[\w-]+)(?: ([A-Z\[]\S*))?", self.pjit(command[0], "--help").stdout)
        options = [[f"{name}={arguments[kind]}"] for name, kind in listed if arguments.get(kind)]
        options += [[name] for name, kind in listed if not kind or kind.startswith("[")]
        self.assertLessEqual({kind for _, kind in listed if kind}, set(arguments) | LEFT_OUT)
        statuses = []
        for first, second in itertools.combinations(options, 2):
            done = self.pjit(*command, *first, *second, status=None)
            self.assertIn(done.returncode, (0, 1, 2), (first, second, done.stderr))
            self.assertTrue(done.returncode == 0 or "pjit" in done.stderr, (first, second))
            statuses.append(done.returncode)
        self.assertGreater(statuses.count(0), len(statuses) / 2)

    def test_report(self):
        self.check_pairs("report", fields="overhead,sym")

    def test_script(self):
        self.check_pairs("script", fields="ip,sym")

    def test_annotate(self):
        self.check_pairs("annotate")

    def test_diff(self):
        self.check_pairs("diff", "perf.data", "perf.data")

    def test_export(self):
        self.check_pairs("export", "-f", "folded")
