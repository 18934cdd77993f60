# SPDX-License-Identifier: GPL-2.0-only
"""Any two options of a command, as its --help lists them, give a result or an error."""

import itertools
import re

from profiles import small_recording
from support import TestCase, slow

# By the name that --help gives an argument. An option with any other argument names a file.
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
}


@slow
class OptionPairs(TestCase):
    def check_pairs(self, *command, fields=None):
        small_recording(self)
        arguments = {**ARGUMENTS, "LIST": fields}
        listed = re.findall(r"(?m)^  (?:-\w,|   ) (--[\w-]+)(?: ([A-Z\[]\S*))?", self.pjit(command[0], "--help").stdout)
        options = [[f"{name}={arguments[kind]}"] for name, kind in listed if arguments.get(kind)]
        options += [[name] for name, kind in listed if not kind or kind.startswith("[")]
        self.assertGreater(len(options), 15)
        for first, second in itertools.combinations(options, 2):
            done = self.pjit(*command, *first, *second, status=None)
            self.assertIn(done.returncode, (0, 1, 2), (first, second, done.stderr))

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
