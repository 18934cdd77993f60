// SPDX-License-Identifier: GPL-2.0-only
/* A dump or a perf map that was found and read. */
#pragma once

#include "format/base/range_map.h"
#include "format/jit/code.h"
#include "util/system/locate/locator.h"
#include "util/system/task/workers.h"
#include <stdatomic.h>

struct jit_log {
	struct jit_listing listing;
	struct locator *locator;
	char *path;
	uint32_t id; /* counts from 0 */
	uint64_t inode;
	int32_t owner_pid; /* the recorded pid of the first process to use the log */
	int32_t line_bias; /* as asked for */
	struct task reading;
	bool is_usable;
	struct task indexing; /* runs after `reading`, if its `run` is set */
	struct task coverage_task;
	struct workers *workers;
	struct range_map coverage;
	/* Times do not say which of the functions at a reused address ran. */
	atomic_bool lacks_load_times;
	/*
	 * The log lists only the code of one moment, so any address may have had other code before.
	 */
	bool is_snapshot;
};

static inline struct jit_log *jit_log_of_listing(const struct jit_listing *listing)
{
	return container_of(listing, struct jit_log, listing);
}

static inline struct jit_log *jit_log_of(const struct jit_code *code)
{
	return jit_log_of_listing(code->listing);
}

/* Whether `code` may be the wrong function, because its address was reused at an unknown time. */
static inline bool jit_code_is_uncertain(const struct jit_code *code)
{
	return code->is_reused && jit_log_of(code)->lacks_load_times;
}

/*
 * Returns a map from each address to the last code that was loaded there. Building the map sets
 * each code's `is_reused`.
 */
const struct range_map *jit_log_coverage(struct jit_log *log);
/* The function of the `coverage_task` task, which builds `coverage`. */
void jit_log_cover(struct task *task);
