// SPDX-License-Identifier: GPL-2.0-only
/* A process's address space at the current moment of the recording. */
#pragma once

#include "format/base/range_map.h"
#include "format/jit/code.h"
#include "util/object/object.h"

/* One mapping. It never changes, so frames and forked children can refer to it. */
struct region {
	struct object *object;
	uint64_t base; /* a run-time address less this is an offset in the object */
	bool is_executable;
	bool is_shared;
};

struct process {
	int32_t pid;
	const char *comm; /* of its first thread; may be NULL */
	uint32_t space;	  /* changes when too much of the address space does; see changes.h */
	uint32_t layout;  /* changes whenever `regions` does */
	struct range_map regions;
	/* Of struct jit_code. It lies over the regions, so a new mapping of its memory hides
	 * nothing. */
	struct range_map jit;
	VECTOR(struct jit_feed *) feeds; /* its own dumps and those it inherited */
	struct process *forked_from;	 /* NULL after exec */
	struct jit_log *perf_map;
	bool looked_for_map;
	bool has_had_dump; /* outlasts exec and the reuse of its pid, unlike `feeds` */
	bool has_jit_images;
	bool has_exited;
	uint64_t unnamed_samples; /* in anonymous memory that nothing names */
};

struct thread {
	int32_t tid;
	const char *comm; /* pooled; NULL if unknown */
	struct process *process;
};

/* What is at an address: JIT code if there is some, else a region, else nothing. */
struct location {
	const struct jit_code *code;
	const struct region *region;
};
