// SPDX-License-Identifier: GPL-2.0-only
/* What sets the rows of a report apart. */
#pragma once

#include "util/session/session.h"

#define MOST_SORT_KEYS 16

enum sort_kind {
	SORT_COMM,
	SORT_PID,
	SORT_TID,
	SORT_DSO,
	SORT_SYM,
	SORT_SRCLINE,
	/* These are not in the profile unless histogram_prepare() puts them there. */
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

/* A name that is no key is taken for a tracepoint's field, until sort_keys_check(). */
MUST_CHECK bool sort_keys_parse(struct sort_keys *keys, const char *list, struct error *err);
MUST_CHECK bool sort_keys_check(const struct sort_keys *keys, struct session *session,
				struct error *err);
bool sort_keys_have(const struct sort_keys *keys, enum sort_kind kind);

/* The field that a SORT_FIELD key names in this event, as FIELD or EVENT.FIELD; or NULL. */
const char *sort_key_field(const struct sort_key *key, const struct perf_event *event);
