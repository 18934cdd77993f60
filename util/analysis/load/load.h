// SPDX-License-Identifier: GPL-2.0-only
/* From inputs to the one profile that a view gets. */
#pragma once

#include "util/analysis/load/choices.h"
#include "util/analysis/query/sort_keys.h"

struct load_request {
	struct choices *choices;
	struct sort_keys *keys; /* whose labels are wanted; may be NULL */
	enum detail detail;
	bool keeps_timeline;
	bool numbers_inputs; /* the samples of a merge get LABEL_INPUT_NUMBER */
	bool needs_timeline; /* an input that has none is refused */
	bool keeps_ids; /* else a merge drops pids and tids, which would keep equal stacks apart */
	/* A merge labels samples with their input and host, whatever the sort keys are. */
	bool keeps_origins;

	bool needs_some_lines; /* the view will call code_need_lines() */
};

/* Runs the session. The profile's line finder needs the session to stay open. NULL on failure. */
struct profile *load_recording(struct session *session, const struct load_request *request,
			       struct error *err);

/* For a pprof file. Fails for choices that need records. */
struct profile *load_profile(const struct input *input, const struct session_options *options,
			     const struct load_request *request, struct diagnostics *diagnostics,
			     struct error *err);

/* Treats each unknown sort key as a label, and fails if no sample of any input has that label. */
MUST_CHECK bool load_resolve_label_keys(const struct profile *profile, struct sort_keys *keys,
					struct error *err);

/* Adds `input` and `host` if they are wanted, unless an earlier merge has done so. */
void load_add_origin(const struct load_request *request, const struct provenance *origin,
		     struct buffer *labels);

/* Merges one input's profile into those of the others, with the labels `input` and `host`. */
MUST_CHECK bool load_merge(struct profile *merged, const struct profile *one,
			   const struct load_request *request, struct error *err);
