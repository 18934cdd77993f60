# SPDX-License-Identifier: GPL-2.0-only
"""Runs tests/probe/probe.c, which PROBE names."""

import json
import os
from pathlib import Path

from support import ROOT, require

PROBE = Path(os.environ.get("PROBE", ROOT / "build" / "probe")).resolve()


def probe(box, *words, **options):
    """Its lines, parsed."""
    require(PROBE)
    return [json.loads(line) for line in box.command(PROBE, *words, binary=True, **options).stdout.splitlines()]
