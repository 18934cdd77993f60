// SPDX-License-Identifier: GPL-2.0-only
/*
 * DWARF lookups that a worker does in the background, in the order in which they were asked for.
 * A libdw handle is for one thread at a time, so nothing else may use the debug_info of these
 * objects until the queue is empty.
 */
#pragma once

#include "util/dwarf/debug_info.h"

struct lookup {
	struct object *object;
	uint64_t elf_addr;
	uint32_t frame; /* the asker's own */
	bool with_lines;
	uint32_t start, count; /* the answer, in the batch's `found`; none if there is no DWARF */
};

struct lookup_batch {
	VECTOR(struct lookup) lookups;
	struct source_frames found;
};

/* Starts zeroed. */
struct lookup_queue {
	struct task task;
	struct workers *workers;
	uint64_t asked, answered;
	VECTOR(struct lookup) waiting;
	size_t next_waiting;
	struct lookup_batch running, done;
};

void lookup_queue_add(struct lookup_queue *queue, struct lookup lookup);

/* The next answers, valid until the next call. NULL if none is due, or without `wait` ready. */
const struct lookup_batch *lookup_queue_take(struct lookup_queue *queue, bool wait);

/* Its task must have ended. */
void lookup_queue_free(struct lookup_queue *queue);
