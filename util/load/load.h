// SPDX-License-Identifier: GPL-2.0-only
/* From inputs to the one profile that a view gets. */
#pragma once

#include "util/load/choices.h"
#include "util/query/sort_keys.h"

struct load_request {
	struct choices *choices;
	struct sort_keys *keys; /* whose labels are wanted; may be NULL */
	enum detail detail;
	bool keeps_timeline;
	bool keeps_ids; /* else a merge drops pids and tids, which would keep equal stacks apart */

	/*
	 * As in struct collect_options. It is an offer, which is taken only for a single recording:
	 * any other profile has all its lines.
	 */
	void (*choose_lines)(void *context, const struct profile *profile,
			     struct numbers *locations);
	void *context;
};

/* Runs the session. NULL on failure. */
struct profile *load_recording(struct session *session, const struct load_request *request,
			       struct error *err);

/* Merges one input's profile into those of the others, with the labels `input` and `host`. */
MUST_CHECK bool load_merge(struct profile *merged, const struct profile *one,
			   const struct load_request *request, struct error *err);
