// SPDX-License-Identifier: GPL-2.0-only
/* What sets the rows of a report apart. */
#pragma once

#include "format/base/error.h"

#define MOST_SORT_KEYS 16

enum sort_kind {
	SORT_COMM,
	SORT_PID,
	SORT_TID,
	SORT_DSO,
	SORT_SYM,
	SORT_SRCLINE,
	/* These are labels, which a profile has only if they were asked for; see sort_labels.h. */
	SORT_CPU,
	SORT_TRACE,
	SORT_FIELD,
};

struct sort_keys {
	struct sort_key {
		enum sort_kind kind;
		char name[64];
	} items[MOST_SORT_KEYS];
	size_t count;
};

/* A name that is no key is taken for a tracepoint's field, until sort_labels_check(). */
MUST_CHECK bool sort_keys_parse(struct sort_keys *keys, const char *list, struct error *err);

bool sort_keys_have(const struct sort_keys *keys, enum sort_kind kind);
