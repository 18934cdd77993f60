// SPDX-License-Identifier: GPL-2.0-only
/* `perf record -z`. */
#pragma once

#include "format/base/diagnostics.h"
#include "format/perf/file.h"
#include "format/perf/record.h"

static inline bool record_is_compressed(const struct perf_record *record)
{
	return record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED2;
}

/* The suffix that messages add to a file's name if an offset is in its expanded records. */
#define EXPANDED_MARK " (expanded)"

struct record_sink {
	bool (*take)(struct record_sink *sink, const struct perf_record *record, struct error *err);
};

/*
 * Passes on `records`, with each compressed record replaced by the records that it holds. Damage is
 * noted in `file`.
 */
MUST_CHECK bool perf_expand_to(const struct input *input, struct cursor records,
			       struct record_sink *sink, struct perf_file *file, struct error *err);

/* The same, into a new input. */
MUST_CHECK bool perf_expand(const struct input *input, struct cursor records,
			    struct input *expanded, struct perf_file *file, struct error *err);

/* Raises a finding that says why the bytes after the last whole record do not form a record. */
void diagnose_leftover(struct perf_file *file, const struct input *input, struct cursor leftover);
