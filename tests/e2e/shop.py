# SPDX-License-Identifier: GPL-2.0-only
"""Compiles programs/shop, a small TypeScript program, in each way that gives a source map."""

import os
import re
import shutil
from pathlib import Path

from support import ROOT, require

SHOP = Path(__file__).parent / "programs" / "shop"
TOOLS = Path(os.environ.get("JS_COMPILERS", ROOT / "build" / "tools" / "compilers-js")).resolve() / "node_modules" / ".bin"
DENO = Path(os.environ.get("DENO", ROOT / "build" / "tools" / "deno" / "bin" / "deno")).resolve()
V8_FLAGS = "--perf-prof", "--interpreted-frames-native-stack"


def place(file, text):
    """The line and column at which `text` first stands in a file of the program."""
    lines = (SHOP / file).read_text().splitlines()
    return next((number, line.index(text) + 1) for number, line in enumerate(lines, 1) if text in line)


def kinds():
    """The name of the function on each line of lib/kinds.ts that has one; None if it is anonymous."""
    marks = (re.search(r"\S // (.*)", line) for line in (SHOP / "lib" / "kinds.ts").read_text().splitlines())
    return {number: None if mark[1] == "(none)" else mark[1] for number, mark in enumerate(marks, 1) if mark}


class Shop:
    """A copy in `dir`, whose name needs escapes in a URL. Each way gives the command that runs it."""

    def __init__(self, box):
        require("node", TOOLS / "esbuild")
        self.box, self.dir = box, box.dir / "my shöp"
        box.env["DENO_NO_UPDATE_CHECK"] = "1"
        box.env.pop("DENO_DIR", None)
        shutil.copytree(SHOP, self.dir)

    def esbuild(self, *flags, sourcemap="linked"):
        words = "main.ts", "--bundle", "--minify", "--format=esm", f"--sourcemap={sourcemap}", "--outfile=out/min.mjs"
        self.box.command(TOOLS / "esbuild", *words, *flags, cwd=self.dir)
        return "node", *V8_FLAGS, self.dir / "out" / "min.mjs"

    def tsc(self, *flags):
        words = "--target", "es2022", "--module", "commonjs", "--rewriteRelativeImportExtensions", "--noCheck"
        self.box.command(TOOLS / "tsc", *words, "--lib", "es5", "--outDir", "out", *flags, "main.ts", cwd=self.dir)
        return "node", *V8_FLAGS, self.dir / "out" / "main.js"

    def deno(self, *flags):
        require(DENO)
        return DENO, "run", "--v8-flags=" + ",".join(V8_FLAGS + flags), self.dir / "main.ts"
