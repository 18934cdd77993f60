// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "format/perf/file.h"

#define HEADER_SIZE_WITHOUT_FEATURES 72
#define HEADER_AT_SIZE 8
#define HEADER_AT_ATTRS 24
#define HEADER_AT_DATA 40

void perf_read_feature_bitmap(struct cursor c, bool bits[FEATURE_COUNT]);

/*
 * A data size of 0 means an empty recording or an unfinished one. Returns true if it is empty:
 * `rest`, which lies at `offset`, is nothing or a table of features.
 */
bool perf_is_feature_table(struct cursor rest, uint64_t offset);

/* Reads the first input's header, attrs and feature table, and finds its records. */
MUST_CHECK bool perf_header_read(struct perf_file *file, struct cursor *records, struct error *err);
