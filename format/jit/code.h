// SPDX-License-Identifier: GPL-2.0-only
/* The one model of JIT code, whether a jitdump or a perf map describes it. */
#pragma once

#include <pthread.h>

#include "format/base/buffer.h"
#include "format/base/diagnostics.h"
#include "format/base/strings.h"
#include "format/io/input.h"

/* A function that lies at an address from some time on. A move record makes another jit_code. */
struct jit_code {
	/* The members that each sample needs come first, so that they share a cache line. */
	const struct jit_listing *listing;
	uint64_t addr;
	uint32_t size;
	bool is_move;
	bool is_reused; /* other code had some of its addresses; see util/symbols/catalog/log.h */
	const char *name;
	uint64_t time; /* on the dump's clock; 0 in a perf map */
	int32_t pid, tid;
	uint64_t load_addr; /* where its lines and unwinding data assume it is */
	uint64_t index;
	const uint8_t *bytes;					 /* NULL in a perf map */
	const uint8_t *record, *debug_record, *unwinding_record; /* the last two may be NULL */
};

/* Where in an unwinding record the FDE for an address is; see eh_frame.h. */
struct jit_object_fde {
	const uint8_t *record;
	uint64_t addr;
	uint32_t offset; /* in .eh_frame */
};

/* What a higher layer has learnt from the whole listing, and shares between its threads. */
struct jit_listing_cache {
	pthread_mutex_t lock; /* unlocked when zeroed */
	void *data;
	void (*free)(void *data);
};

struct jit_listing {
	struct input input;
	struct diagnostics *diagnostics;
	VECTOR(struct jit_code) codes; /* by time; in a perf map, by line */
	struct buffer names; /* copies, so that naming code does not page the input in again */
	VECTOR(struct jit_script) scripts;	   /* made when first needed; see file_names.c */
	VECTOR(struct jit_object_fde) object_fdes; /* by record, then by address */
	struct jit_listing_cache cache;
	bool has_scripts;
	bool has_unwinding; /* for any of its code */
	bool is_map;
	bool swap;
	bool has_arch_timestamps;
	uint32_t machine;
	int32_t pid;
	uint32_t line_bias; /* what the writer added to each line's address */
};

static inline uint64_t jit_code_end(const struct jit_code *code)
{
	return code->addr + code->size;
}

static inline struct place jit_place(const struct jit_listing *listing, const void *at)
{
	return input_place(&listing->input, at);
}

/*
 * Points each code to its name, so `names` must not grow afterwards. That buffer has one name for
 * each code that is no move, in their order.
 */
static inline void jit_listing_adopt_names(struct jit_listing *listing)
{
	struct cursor names = cursor_over(listing->names.data, listing->names.size, false);

	vector_each(code, &listing->codes)
		code->name = code->is_move ? NULL : cursor_string(&names);
}

static inline void jit_listing_free(struct jit_listing *listing)
{
	input_free(&listing->input);
	vector_free(&listing->codes);
	buffer_free(&listing->names);
	vector_free(&listing->scripts);
	vector_free(&listing->object_fdes);
	if (listing->cache.data)
		listing->cache.free(listing->cache.data);
	listing->cache.data = NULL;
}

/* Whether a file has the name that runtimes give a jitdump or a perf map. */
static inline bool is_dump_or_map_name(const char *name)
{
	return (starts_with(name, "jit-") && ends_with(name, ".dump")) ||
	       (starts_with(name, "perf-") && ends_with(name, ".map"));
}
