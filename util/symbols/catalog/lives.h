// SPDX-License-Identifier: GPL-2.0-only
/*
 * A dump or a perf map is named for a pid, but a pid can have several lives: it is reused, or its
 * process calls exec. A life is known by the time at which it began, or 0 if that was not recorded.
 */
#pragma once

#include "format/base/table.h"
#include "format/perf/file.h"

struct life {
	uint64_t start;
	bool is_fork; /* it began with a copy of its parent's memory */
	bool has_jit_memory;
	bool is_writer; /* it may have written a dump or a perf map */
};

/* Starts zeroed. */
struct lives {
	TABLE(struct pid_lives {
		int32_t key;
		VECTOR(struct life) lives;
		size_t writers;
		uint64_t last_writer; /* the start of the last writer */
	}) pids;
};

void lives_read(struct lives *lives, const struct perf_file *file);
void lives_free(struct lives *lives);

/* The start of the life that the pid had at that time. */
uint64_t life_at(const struct lives *lives, int32_t pid, uint64_t time);

enum authorship {
	AUTHOR_SOLE,
	AUTHOR_LAST,	    /* an earlier life may have written the file too */
	AUTHOR_OVERWRITTEN, /* a later life has most likely overwritten the file */
	AUTHOR_OTHER,	    /* this life had no JIT code, and a later life did */
};

/* Says how likely the life that began at `start` is to have written the file named for `pid`. */
enum authorship life_authorship(const struct lives *lives, int32_t pid, uint64_t start);
