// SPDX-License-Identifier: GPL-2.0-only
/* The sort keys whose values are in a recording's samples, and reach a profile as labels. */
#pragma once

#include "util/query/sort_keys.h"
#include "util/session/session.h"

/*
 * A copy of a list of keys, in which those that name a field of the recording's tracepoints have
 * FIELD_PREFIX. The basic keys, such as pid, keep their meaning. The caller frees it.
 */
char *sort_labels_prefer_fields(const char *list, struct session *session);

/* Fails if a key is neither known nor a field of one of the recording's tracepoints. */
MUST_CHECK bool sort_labels_check(const struct sort_keys *keys, struct session *session,
				  struct error *err);

/* Takes each key that would fail so for a label, which something else may add. */
void sort_labels_allow_any(struct sort_keys *keys, struct session *session);

bool sort_labels_are_needed(const struct sort_keys *keys);

/* Appends a label for each such key, under the key's name. */
void sort_labels_add(const struct sort_keys *keys, struct session *session,
		     const struct sample *sample, struct buffer *labels);
