// SPDX-License-Identifier: GPL-2.0-only
/* `perf record -z`. */
#pragma once

#include "format/base/diagnostics.h"
#include "format/perf/record.h"

static inline bool record_is_compressed(const struct perf_record *record)
{
	return record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED2;
}

/* Copies `records` to a new input, with compressed ones replaced by the records they hold. */
MUST_CHECK bool perf_expand(const struct input *input, struct cursor records,
			    struct input *expanded, struct diagnostics *diagnostics,
			    struct error *err);

/* Says why the bytes after the last whole record are none. */
void diagnose_leftover(struct diagnostics *diagnostics, const struct input *input,
		       struct cursor leftover);
