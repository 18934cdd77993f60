// SPDX-License-Identifier: GPL-2.0-only
/* What a recording is, apart from its samples. Its events must have their names. */
#pragma once

#include "format/perf/file.h"

/* As lines that begin with "#", or as a JSON object. */
void report_put_header(const struct perf_file *file, bool as_json, struct buffer *b);

/* How many records of each type it has, laid out as by `perf report --stats`. */
void report_put_stats(struct perf_file *file, struct buffer *b);
