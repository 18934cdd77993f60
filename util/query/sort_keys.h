// SPDX-License-Identifier: GPL-2.0-only
/* What sets the rows of a report apart. */
#pragma once

#include "format/base/error.h"
#include "util/code/code.h"

#define MOST_SORT_KEYS 16
/* Before a name, it says that a tracepoint's field is meant, whatever else has that name. */
#define FIELD_PREFIX "field:"

enum sort_kind {
	/* Of a sample. */
	SORT_COMM,
	SORT_PID,
	SORT_TID,
	SORT_CATEGORY,
	/* Of a frame. */
	SORT_DSO,
	SORT_SYM,
	SORT_SYMOFF,
	SORT_TIER,
	SORT_FUNC,
	SORT_SRCFILE,
	SORT_SRCLINE,
	/* Labels, which a profile has only if they were asked for; see sort_labels.h. */
	SORT_FIRST_LABEL,
	SORT_CPU = SORT_FIRST_LABEL,
	SORT_TIME,
	SORT_STATE,
	SORT_INPUT,
	SORT_HOST,
	SORT_LABEL,  /* a plugin's, or a pprof file's */
	SORT_ACCESS, /* something of a memory access, which the key's name chooses */
	SORT_TRACE,
	SORT_FIELD, /* of a tracepoint */
};

struct sort_keys {
	struct sort_key {
		enum sort_kind kind;
		char name[64];
	} items[MOST_SORT_KEYS];
	size_t count;
	uint64_t time_quantum; /* in nanoseconds; 0 for perf's 100 ms */
};

/* A name that is no key is taken for a tracepoint's field, until sort_labels_check(). */
MUST_CHECK bool sort_keys_parse(struct sort_keys *keys, const char *list, struct error *err);
bool sort_keys_have(const struct sort_keys *keys, enum sort_kind kind);
bool sort_keys_have_function(const struct sort_keys *keys);

/* How much a profile must know of its locations. */
enum detail sort_keys_detail(const struct sort_keys *keys);

/* Fails, and says which keys there are. */
bool sort_keys_refuse(const char *name, struct error *err);
