// SPDX-License-Identifier: GPL-2.0-only
/* A comparison as a page: one graph of both sides, whose functions are the comparison's rows. */
#pragma once

#include "cmd/diff/diff.h"

/* Appends the whole file. */
void flamegraph_put_diff(const struct diff *diff, const char *title, struct buffer *out);
