// SPDX-License-Identifier: GPL-2.0-only
/*
 * Where the sections of a perf.data lie, however damaged its header is. The sections that are found
 * lie inside the file and do not overlap.
 */
#pragma once

#include "format/perf/header.h"
#include "format/text/perf_layout.h"

/* `pjit build` holds ids and features in memory, so what exceeds this size is dumped as gaps. */
#define PLAN_MOST_HELD (32 * MIB)

struct span {
	uint64_t offset, size;
};

struct perf_plan {
	const struct input *input;
	struct cursor whole;
	struct perf_extents extents; /* as the builder will find them */

	struct cursor attrs;
	uint64_t entry_size;
	bool has_ids;	    /* they lie in order, just before the attrs */
	struct span events; /* ids and attrs; size 0 if they are left to gaps */

	struct span data;
	struct span features; /* table and contents */
	size_t feature_count;
	uint8_t feature_numbers[FEATURE_COUNT];
	bool has_content[FEATURE_COUNT];
};

static inline struct span span_at(struct cursor c, uint64_t at)
{
	return (struct span){ cursor_u64_at(c, at), cursor_u64_at(c, at + 8) };
}

static inline uint64_t span_end(struct span span)
{
	return saturating_add(span.offset, span.size);
}

static inline struct cursor perf_plan_bytes(const struct perf_plan *plan, struct span span)
{
	return cursor_slice(plan->whole, span.offset, span.size);
}

static inline bool perf_is_pipe(struct cursor whole)
{
	return cursor_u64_at(whole, HEADER_AT_SIZE) == PERF_PIPE_HEADER_SIZE;
}

/* Both need `whole`, which is not in the pipe format. The first finds only the events. */
void perf_plan_events(struct perf_plan *plan);
void perf_plan_file(struct perf_plan *plan);
