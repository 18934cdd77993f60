// SPDX-License-Identifier: GPL-2.0-only
/* perf-PID.map: lines of START SIZE NAME. */
#pragma once

#include "format/jit/code.h"

/* Fills an empty listing from its `input`, and reports to its `diagnostics`. */
void perf_map_read(struct jit_listing *listing);
