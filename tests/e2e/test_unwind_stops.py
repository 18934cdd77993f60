# SPDX-License-Identifier: GPL-2.0-only
"""Every reason for a stack to end, with CFI from the assembler; and chains in two parts."""

import platform
import struct
import unittest

from native import CONTEXT_DEFERRED, CONTEXT_KERNEL, CONTEXT_USER, PID, Elf, Recording, names
from support import TestCase

SP, KERNEL = 0x7FFC00001000, 0xFFFFFFFF81000000
RULES = {
    "outermost": ".cfi_undefined rip",
    "plain": "",
    "by_r12": ".cfi_def_cfa r12, 8",
    "saves_r12": ".cfi_def_cfa_offset 16; .cfi_offset r12, -16",
    "moves_r12": ".cfi_register r12, r13",
    "computes_r12": ".cfi_escape 0x16, 12, 2, 0x23, 16",  # val_expression: the CFA + 16
    "offsets_r12": ".cfi_val_offset r12, 16",
    "endless": ".cfi_escape 0x0f, 3, 0x2f, 0xfd, 0xff",  # a CFA that skips to itself
    "backwards": ".cfi_def_cfa_offset 0; .cfi_offset rip, 0",
}


@unittest.skipUnless(platform.machine() == "x86_64", "needs an x86-64 host")
class Stops(TestCase):
    def setUp(self):
        bodies = {name: f".cfi_startproc; {rule}; nop; nop; .cfi_endproc" for name, rule in RULES.items()}
        bodies["bare"] = "nop; nop"
        source = "".join(f".type {name}, @function; {name}: {body}; .size {name}, 2\n" for name, body in bodies.items())
        self.elf = Elf(self, self.compile(source, "-nostdlib", "-no-pie", "-Wl,-e,bare,--build-id", suffix=".s"))

    def at(self, name):
        return self.elf.start(name) + 1 if isinstance(name, str) else name

    def recording(self, **options):
        recording = Recording(**options)
        recording.map_elf(self.elf)
        return recording

    def only(self, recording):
        (sample,) = self.samples(recording)
        return names(sample), sample["stop"]

    def unwind(self, pc, *stack, bp=0, r12=0, r13=0, arch="x86_64", **options):
        recording = self.recording(stacks=True, arch=arch, mask=0xFF01FF)
        registers = [0] * 6 + [bp, SP, self.at(pc), 0, 0, 0, 0, r12, r13, 0, 0]
        recording.add(self.at(pc), (), registers, struct.pack(f"<{len(stack)}Q", *map(self.at, stack)), **options)
        return self.only(recording)

    def chain(self, *entries, **options):
        recording = self.recording()
        recording.add(self.at(entries[1]), list(map(self.at, entries)), **options)
        return self.only(recording)

    def test_rules_on_other_registers(self):
        for name, stack, registers in (
            ("saves_r12", (SP + 24, "by_r12", 0), {}),
            ("moves_r12", ("by_r12", 0, 0), {"r13": SP + 24}),
            ("computes_r12", ("by_r12", 0, 0), {}),
            ("offsets_r12", ("by_r12", 0, 0), {}),
            ("plain", ("by_r12", 0, 0), {"r12": SP + 24}),
        ):
            self.assertEqual(self.unwind(name, *stack, "outermost", **registers), ([name, "by_r12", "outermost"], "root"))

    def test_unwinding_stops(self):
        self.assertEqual(self.unwind("plain", "plain", is_full=True), (["plain", "plain"], "stack-copy"))
        self.assertEqual(self.unwind("plain", "plain"), (["plain", "plain"], "stack-unreadable"))
        self.assertEqual(self.unwind("plain", "bare", 0), (["plain", "bare"], "no-cfi"))
        self.assertEqual(self.unwind("plain", 0x1234, 0), (["plain"], "unmapped"))
        self.assertEqual(self.unwind("endless", 0), (["endless"], "bad-cfi"))
        self.assertEqual(self.unwind("plain", "backwards", "plain"), (["plain", "backwards"], "no-progress"))
        self.assertEqual(self.unwind("plain", "outermost", arch="riscv64"), (["plain"], "unknown-arch"))
        self.elf.path.unlink()
        self.assertEqual(self.unwind("plain", "outermost"), ([None], "no-object"))

    def test_the_frame_pointer_bridges_code_without_cfi(self):
        found = self.unwind("plain", "bare", 0, 0, "plain", "outermost", bp=SP + 16)
        self.assertEqual(found, (["plain", "bare", "plain", "outermost"], "root"))

    def test_the_trampolines_of_cpython_3_12_keep_no_frame_pointer(self):
        """Each is `sub $8, %rsp; call *%rcx; add $8, %rsp; ret`, and the second has an endbr64 first."""
        inner, outer, junk = 0x70000000, 0x70000010, 0x1234
        self.write(f"perf-{PID}.map", f"{inner:x} b py::inner:/a.py\n{outer:x} f py::outer:/a.py\n")
        whole = ["py::inner:/a.py", "py::outer:/a.py", "bare", "outermost"]
        for offset, own in (0, []), (4, [junk]), (6, [junk]), (10, []):
            stack = [*own, outer + 10, junk, "bare", 0, "outermost"]
            found = self.unwind(inner + offset, *stack, bp=SP + 8 * (len(stack) - 2))
            self.assertEqual(found, (whole, "root"), offset)

    def test_the_entry_of_a_stripped_loader_is_a_root(self):
        self.command("strip", "-o", "ld-linux.so.2", "app")
        self.elf.path = self.dir / "ld-linux.so.2"
        self.assertEqual(self.unwind("plain", "bare", 0), ([None, None], "root"))

    def test_recorded_chains_stop(self):
        self.assertEqual(self.chain(CONTEXT_USER, "plain", "bare")[1], "frame-pointer")
        self.assertEqual(self.chain(CONTEXT_USER, *["plain"] * 127)[1], "depth-limit")
        self.assertEqual(self.chain(CONTEXT_KERNEL, KERNEL, kernel=True)[1], "no-user-stack")
        self.assertEqual(self.chain(CONTEXT_KERNEL, KERNEL, CONTEXT_DEFERRED, 9, kernel=True), ([None], "deferred-missing"))

    def test_the_report_names_cause_object_and_remedy(self):
        self.unwind("plain", "bare", 0)
        account = " ".join((self.pjit("report").stdout + self.stderr).split())
        self.assertRegex(account, "neither unwind information nor a frame pointer.*-fasynchronous-unwind-tables")
        self.assertRegex(account, "app.{0,20}neither unwind|nor a frame pointer.{0,20}app")

    def test_deferred_chains_join_their_samples(self):
        recording = self.recording()
        for cookie in (5, 5, 6):
            recording.add(KERNEL, [CONTEXT_KERNEL, KERNEL, CONTEXT_DEFERRED, cookie], kernel=True)
        for cookie, name in ((5, "plain"), (6, "bare")):
            body = struct.pack("<4Q", cookie, 2, self.at(name), self.at("outermost"))
            recording._side_band(22, 2, body, PID, 50)
        expected = [[None, name, "outermost"] for name in ("plain", "plain", "bare")]
        self.assertEqual(self.stacks(recording), expected)
        self.pjit("inject", "--convert-callchain", "-o", "joined.data")
        self.assertEqual(self.stacks("joined.data"), expected)
        self.assertEqual(self.perf("script", "-i", "joined.data", "-F", "ip,sym").stdout.count("outermost"), 3)

    def test_a_precise_user_ip_before_a_kernel_chain_is_converted_once(self):
        recording = self.recording(stacks=True)
        registers = [0] * 7 + [SP, self.at("plain")] + [0] * 8
        recording.add(self.at("bare"), [CONTEXT_KERNEL, KERNEL], registers, struct.pack("<Q", self.at("outermost")))
        before = self.stacks(recording)
        self.pjit("inject", "--convert-callchain", "-o", "small.data")
        self.assertEqual(self.stacks("small.data"), before)
