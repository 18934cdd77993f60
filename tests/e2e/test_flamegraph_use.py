# SPDX-License-Identifier: GPL-2.0-only
"""The page as people use it: its switches together, its header, its keys and its links; and in Firefox."""

import itertools
import re
from types import SimpleNamespace

import test_flamegraph
import test_flamegraph_figures as figures
from marionette import Firefox
from page import PageTest, number
from profiles import LEAF, MAIN, NativeTest, jit_recording, report, small_recording
from support import ROOT, slow
from synth import Recording
from test_flamegraph import javascript

SWITCHES = {"noInline": "--no-inline", "tiers": None, "onlyJit": "--only-jit", "own": "--own"}


class EverySwitch:
    def check_combinations(self, *words, switches=SWITCHES):
        self.open(*words)
        for choice in itertools.product((False, True), repeat=len(switches)):
            chosen = list(itertools.compress(switches, choice))
            with self.subTest(chosen):
                self.visit("#weight=samples" + "".join(f"&{name}=1" for name in chosen))
                flags = [switches[name] for name in chosen if switches[name]]
                self.check_table(*words, *flags, sort="sym" if "tiers" in chosen else "func")
                all_samples = number(self.page.text("summary").split()[0])
                self.assertEqual(sum(number(row[0]) for row in self.whole_table()), all_samples)


@slow
class NodeSwitches(EverySwitch, figures.Figures):
    def setUp(self):
        self.require("zstd")
        self.command("tar", "-xf", ROOT / "tests/data/demo/recording.tar.zst")

    def test_every_combination(self):
        self.check_combinations("--symfs", "symbols")

    def test_the_header_has_each_cause_of_reports(self):
        self.open("--symfs", "symbols")
        (event,) = report(self, "--symfs", "symbols")
        self.assertTrue(self.page.text("stacks").startswith(f"{100 * event['whole_stacks'] / event['samples']:.2f}%"))
        self.click("#stacks")
        for cut in event["cut_stacks"]:
            line = f"{100 * cut['samples'] / event['samples']:.2f}% {cut['cause']}"
            self.assertRegex(self.page.text("causes"), f"{re.escape(line)}.*{re.escape(cut['remedy'])}")
        self.click("#causes button")
        self.assertTrue(self.page.text("summary").startswith(f"{event['cut_stacks'][0]['samples']:,} samples"))


@slow
class InterpreterSwitches(EverySwitch, figures.Figures):
    def setUp(self):
        stacks = [1, 2, 2, 0], [2, 3, 2, 1, 2, 2, 2], [3, 2, 1, 0], [3, 1, 0]
        jit_recording(self, [MAIN, LEAF, "Interpreter", "Builtin:LoadIC"], [(7, 1, stack) for stack in stacks])

    def test_every_combination(self):
        self.check_combinations()

    def test_own_code_has_one_box_for_a_run_of_interpreted_frames(self):
        for fragment, boxes in ("", 8), ("#own=1", 4):
            self.open(fragment=fragment)
            self.assertEqual(
                self.page.value("page.graph.rows.flat().map(({box}) => box.about.name)").count("Interpreter"), boxes
            )


@slow
class NativeSwitches(EverySwitch, figures.Figures, NativeTest):
    def test_every_combination(self):
        switches = {name: flag for name, flag in SWITCHES.items() if name != "onlyJit"}
        self.check_combinations("-i", self.data, "-e", "cpu-clock", switches=switches)


@slow
class Use(PageTest):
    def test_the_menus_follow_the_range(self):
        jit_recording(self, [MAIN, LEAF], [(7, second, [int(second > 50)]) for second in range(1, 201)])
        self.open(fragment="#time=0,50")
        options = self.page.value("[...byId('only.category').options].map(each => each.text)")
        self.assertEqual(options, ["All categories", "interpreter (100.00%)"])

    def test_a_renamed_thread_has_one_entry(self):
        recording = Recording()
        for pid, time, name in (1, 1, "before"), (1, 3, "after"), (2, 5, "other"):
            recording.comm(pid, time, name)
            recording.sample(pid, time + 1, 0x1000)
        recording.write(self.dir / "perf.data")
        self.open()
        options = self.page.value("[...byId('only.thread').options].map(each => each.text)")
        self.assertEqual(options[1:], ["after 1 (66.67%)", "other 2 (33.33%)"])

    def test_copy_matches_and_history(self):
        small_recording(self)
        self.open()
        self.page.value("void (navigator.clipboard.writeText = text => window.copied = text)")
        self.page.click(*self.point("main"))
        self.page.hover(*self.point("leaf"))
        self.page.press("c", "/", *"leaf", "Enter", "t")
        self.assertEqual((self.page.value("copied"), self.page.text("rank")), ("main", "1 of 2"))
        self.page.back()
        self.assertEqual((self.page.text("name"), self.page.value("page.view.state.search")), ("main", "leaf"))
        self.assertEqual(self.page.value("document.documentElement.className"), "dark")

    def test_a_cut_can_be_searched_for(self):
        small_recording(self)
        self.open()
        self.page.press("/", *"cut", "Enter")
        self.assertRegex(self.page.text("name"), "^cut")

    def test_a_link_shows_its_box_in_a_smaller_window(self):
        jit_recording(
            self, [javascript(f"f{i}", i + 1) for i in range(20)], [(7, i + 1, [*range(i, 20)]) for i in range(20)]
        )
        self.open(height=1200, fragment="#row=0")
        self.page.click(*self.point("f5"))
        self.visit(self.page.value("location.hash"), height=450)
        _, top, _, bottom = self.bounds("#canvas")
        self.assertTrue(top < self.point("f5")[1] < bottom)

    def test_it_opens_at_the_top_if_most_stacks_are_short(self):
        names = [*(javascript(f"load{i}", i + 1, "node:internal/modules") for i in range(30)), MAIN]
        jit_recording(self, names, [(7, 1, [30, *range(30)]), (8, 2, [0]), (8, 3, [0])])
        self.open()
        self.assertEqual(self.page.value("byId('scroller').scrollTop"), 0)

    def test_tab_leaves_the_table_and_files_stay_apart(self):
        names = [javascript("f", 1, "/srv/a/index.js"), javascript("f", 1, "/srv/b/index.js"), LEAF]
        jit_recording(self, names, [(7, 1, [0]), (7, 2, [1]), (7, 3, [2])])
        self.open()
        self.assertCountEqual([row[-1] for row in self.cells("#rows")][:2], ["a/index.js:1", "b/index.js:1"])
        self.page.value("document.querySelector('#rows [role=button]').focus()")
        self.page.press("ArrowDown")
        self.assertEqual(self.page.value("document.activeElement.closest('tr').sectionRowIndex"), 1)
        self.page.press("Tab")
        self.assertFalse(self.page.value("!!document.activeElement.closest('#rows')"))

    def test_filters_are_named_and_time_goes_on(self):
        jit_recording(self, [MAIN, LEAF], [(7, second, [1, 0]) for second in range(1, 21)])
        self.open("--time", "+10,", "--ignore", "secret|x", fragment="#time=0,0.5")
        self.assertIn("exported with --time +10, --ignore ...", self.page.text("summary"))
        self.assertEqual(self.page.text("limits"), "10 s to 10.5 s")


@slow
class Noise(PageTest):
    def test_a_thread_and_callers_have_their_noise(self):
        names = [MAIN, LEAF, javascript("steady", 20), javascript("gone", 30)]
        for side, (steady, gone) in {"old": (1000, 300), "new": (1010, 0)}.items():
            stacks = [(7, [1, 2, 0])] * steady + [(7, [1, 3, 0])] * gone + [(8, [2, 0])] * (steady - 500)
            (self.dir / side).mkdir()
            timed = [(pid, time + 1, stack) for time, (pid, stack) in enumerate(stacks)]
            jit_recording(SimpleNamespace(dir=self.dir / side), names, timed)
        self.pjit("diff", "old/perf.data", "new/perf.data", "-o", "a.html")
        self.visit()
        self.click("#rows tr", "leaf")
        looks = "[...document.querySelectorAll('{} tr')]"
        looks += ".map(row => [row.lastChild.firstChild.textContent, row.firstChild.className])"
        self.assertEqual(
            self.page.value(looks.format("#callers tbody")), [["gone", "figure shrank"], ["steady", "figure faint"]]
        )
        self.choose("only.thread", "my worker")
        self.assertIn(["steady", "figure faint"], self.page.value(looks.format("#rows")))
        self.assertIn("noise", self.page.text("summary"))


@slow
class FiguresInFirefox(figures.Node):
    browser = Firefox


@slow
class GraphInFirefox(PageTest):
    browser = Firefox
    test_hover_and_zoom = test_flamegraph.Graph.test_hover_and_zoom
    test_keyboard_inversion_and_threads = test_flamegraph.Graph.test_keyboard_inversion_and_threads
    test_a_recursive_stack_counts_once = test_flamegraph.Search.test_a_recursive_stack_counts_once
    test_the_table_goes_by_its_headings = figures.Table.test_sorting
