# SPDX-License-Identifier: GPL-2.0-only
"""LBR call stacks, precise events, off-CPU samples, and records that only look like losses."""

import json
import platform
import struct
import unittest

from native import PID, Program, names
from support import TestCase

KERNEL = 0xFFFFFFFF81000000
SOURCE = """volatile long sink;
void (*volatile pointer)(void);
__attribute__((noinline)) void leaf(void) { sink++; }
__attribute__((noinline)) void sibling(void) { sink--; }
__attribute__((noinline)) void aside(void) { sink += 2; }
__attribute__((noinline)) void hot(void) { sibling(); leaf(); asm volatile(".fill 600,1,0x90"); pointer(); sink++; }
__attribute__((noinline)) void outer(void) { hot(); sink++; }
int main(void) { outer(); sink++; return 0; }
"""
CHAINS = "IP|TID|TIME|PERIOD|CALLCHAIN"
SUMMED = 2**64 - 2**32


@unittest.skipUnless(platform.machine() == "x86_64", "needs an x86-64 host")
class Modes(TestCase):
    def setUp(self):
        self.app = Program(self, SOURCE, "-O0")
        self.in_hot, self.in_outer, self.in_main = map(self.app.after_call, ("leaf", "hot", "outer"))

    def seen(self, data="perf.data"):
        return [(names(sample), sample["stop"]) for sample in self.samples(data)]


class Lbr(Modes):
    def build(self, *samples, kind=0x801):
        event = {"type": "HARDWARE", "sample_type": CHAINS + "|BRANCH_STACK", "branch_sample_type": kind}
        self.app.build(event, *samples)

    def sample(self, *callees, **more):
        calls = [{"from": self.app.after_call(name) - 5, "to": self.app[name]} for name in callees]
        ip = self.app[callees[0]] + 4
        return {"ip": ip, "callchain": ["USER", ip, 0x1234], "branch_stack": {"entries": calls}, **more}

    def test_calls_give_the_stack_in_every_form(self):
        calls = "leaf", "hot", "outer"
        self.build(
            self.sample(*calls),
            self.sample(*calls, misc="KERNEL", ip=KERNEL, callchain=["KERNEL", KERNEL, "USER", self.app["leaf"] + 4]),
            self.sample(*calls, misc="KERNEL", ip=KERNEL, callchain=["KERNEL", KERNEL]),
        )
        whole = [*calls, "main"]
        expected = [(whole, "root"), ([None, *whole], "root"), ([None, *whole], "root")]
        self.assertEqual(self.seen(), expected)
        self.assertEqual([frame["line"] for frame in self.samples()[0]["frames"]], [3, 6, 7, 8])
        self.pjit("inject", "--convert-callchain", "-o", "plain.data")
        self.assertEqual(self.seen("plain.data"), expected)
        self.assertNotIn("BRANCH", self.perf("evlist", "-v", "-i", "plain.data").stdout)
        self.assertEqual(self.perf("script", "-i", "plain.data", "-F", "ip,sym").stdout.count(" outer"), 3)

    def test_script_shows_them_without_a_recorded_chain(self):
        sample = self.sample("leaf", "hot")
        del sample["callchain"]
        self.app.build({"sample_type": "IP|TID|TIME|BRANCH_STACK", "branch_sample_type": 0x801}, sample)
        self.assertRegex(self.pjit("script").stdout, r"(?s)leaf.*\n.*hot.*\n.*outer")

    def test_full_and_short(self):
        self.build(self.sample(*["leaf"] * 32), self.sample(*["leaf"] * 16))
        self.assertEqual([stop for _, stop in self.seen()], ["lbr-full", "lbr-short"])
        self.assertNotIn("frame-pointer", self.pjit("report").stdout)

    def test_ordinary_branches_are_no_callers(self):
        self.build(self.sample("leaf", "hot"), kind=0x8)
        self.assertEqual(self.seen(), [(["leaf", None], "frame-pointer")])


class Precise(Modes):
    def stack(self, ip, *chain, mode="USER"):
        chain = chain if isinstance(chain[0], str) else ("USER", *chain)
        event = {"type": "HARDWARE", "sample_type": CHAINS, "flags": "sample_id_all|precise_ip=3"}
        self.app.build(event, {"ip": ip, "callchain": chain, "misc": mode + "|EXACT_IP"})
        (sample,) = self.samples()
        self.assertEqual(sample["frames"][0]["addr"], ip)
        return names(sample), sample["stop"]

    def test_the_stack_is_that_of_the_exact_address(self):
        app, hot, callers = self.app, ["hot", "outer", "main"], (self.in_outer, self.in_main)
        for what, ip, chain, expected in (
            ("far on", self.in_hot, [self.in_hot + 590, *callers], hot),
            ("a call", self.in_hot - 5, [app["leaf"] + 4, self.in_hot, *callers], hot),
            ("a call, and no frame yet", self.in_hot - 5, [app["leaf"], *callers], hot),
            ("two calls", self.in_outer - 5, [app["leaf"] + 4, self.in_hot, *callers], hot[1:]),
            ("a return", app["leaf"] + 4, [self.in_hot + 9, *callers], ["leaf", *hot]),
            ("a return and a call", app["sibling"] + 4, [app["leaf"] + 4, self.in_hot, *callers], ["sibling", *hot]),
            ("a system call", self.in_hot, ["KERNEL", KERNEL, "USER", self.in_hot + 9, *callers], hot),
        ):
            self.assertEqual(self.stack(ip, *chain), (expected, "root"), what)
        self.assertEqual(self.stack(KERNEL, self.in_hot, *callers, mode="KERNEL"), ([None, *hot], "root"))

    def test_callers_that_cannot_be_known_are_left_out(self):
        found = self.stack(self.app["aside"] + 4, self.in_hot + 609, self.in_outer, self.in_main)
        self.assertEqual(found, (["aside"], "skid"))


class OffCpu(Modes):
    CLOCK = {"type": "SOFTWARE", "config": 0, "ids": [1], "sample_type": "IDENTIFIER|" + CHAINS}

    def build(self, fields, *records):
        event = {"type": "SOFTWARE", "config": 10, "ids": [2], "sample_type": "IDENTIFIER|IP|TID|TIME|PERIOD|" + fields}
        described = [{**self.CLOCK, "name": "cpu-clock"}, {**event, "name": "offcpu-time"}]
        self.app.build(
            [self.CLOCK, event],
            {"record": "FORK", "pid": PID, "ppid": PID, "tid": PID + 1, "ptid": PID, "time": 2},
            *({"event": 0, "ip": self.in_main, "callchain": ["USER", self.in_main], "time": t} for t in (100, 200, 300)),
            *({"event": 1, **record} for record in records),
            {"record": "feature", "feature": "EVENT_DESC", "events": described},
        )

    def chain(self):
        return [self.app["leaf"] + 4, self.in_hot, self.in_outer, self.in_main]

    def raw(self, pid, tid, period, chain):
        return struct.pack(f"<IIQQQ{len(chain)}QQ4x", pid, tid, period, len(chain) + 1, 2**64 - 512, *chain, 0).hex()

    def blocked(self):
        found = [sample for sample in self.samples() if sample["event"] == "offcpu-time"]
        return [(s["pid"], s["tid"], s["period"], s["time"], names(s)) for s in found]

    def test_raw_data_has_the_blocked_thread(self):
        idle = {"misc": "KERNEL", "pid": 0, "tid": 0, "ip": 0}
        self.build(
            "RAW",
            {**idle, "time": 250, "raw": self.raw(PID, PID + 1, 7, self.chain())},
            {**idle, "time": 260, "raw": self.raw(PID + 1, PID, 8, self.chain())},  # as perf 6.16 swaps them
            {**idle, "time": SUMMED, "raw": self.raw(PID, PID + 1, 9, self.chain())},
        )
        stack = ["leaf", "hot", "outer", "main"]
        self.assertEqual(self.blocked(), [(PID, PID + 1, *pair, stack) for pair in ((7, 250), (8, 260), (9, 300))])
        self.assertEqual(self.pjit("script").stdout.count("outer"), 3)
        self.pjit("inject", "--convert-callchain", "-b", "-o", "copy.data")
        before, after = (
            [record for record in map(json.loads, self.pjit("dump", "-i", name).stdout.splitlines()) if "raw" in record]
            for name in ("perf.data", "copy.data")
        )
        self.assertEqual((len(after), after), (3, before))

    def test_summed_samples_do_not_stretch_the_recording(self):
        chain = self.chain()
        self.build("CALLCHAIN", {"ip": chain[0], "callchain": ["USER", *chain], "time": SUMMED + 1, "period": 5})
        self.assertEqual(self.blocked(), [(PID, PID, 5, 300, ["leaf", "hot", "outer", "main"])])
        self.assertEqual([sample["time"] for sample in self.samples("perf.data", "--time", "0%-60%")], [100, 200])

    def test_perfs_own_limit_is_not_the_sysctl(self):
        self.build("RAW", {"time": 250, "raw": self.raw(PID, PID, 7, [self.in_hot] * 32)})
        self.assertEqual(self.seen()[2][1], "off-cpu")


class Losses(Modes):
    def said(self, *records):
        self.app.build({"sample_type": CHAINS}, {"ip": self.in_main, "callchain": ["USER", self.in_main]}, *records)
        return self.pjit("report").stdout + self.stderr

    def test_what_a_filter_dropped_is_not_lost(self):
        self.assertIn("41 samples were lost", self.said({"record": "LOST_SAMPLES", "lost": 41}))
        self.assertNotIn("lost", self.said({"record": "LOST_SAMPLES", "lost": 41, "misc": "USER|0x8000"}))

    def test_a_timeout_in_listing_mappings(self):
        self.assertIn("--proc-map-timeout", self.said({**self.app.mapping, "misc": "USER|0x1000"}))
        self.assertNotIn("--proc-map-timeout", self.said(self.app.mapping))
