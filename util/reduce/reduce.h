// SPDX-License-Identifier: GPL-2.0-only
/* Shrinks a recording, with its dumps and perf maps, while a command keeps succeeding on it. */
#pragma once

#include <stdatomic.h>

#include "format/perf/file.h"
#include "util/locate/search.h"

struct reduce_size {
	uint64_t samples, records, loads, bytes;
};

struct reduce_status {
	struct reduce_size best;
	uint64_t tries, timeouts;
	bool is_finished;
	bool is_anonymized;
	VECTOR(char *) kept; /* what anonymizing had to leave, a phrase each */
};

struct reduce_options {
	const char *command; /* for sh -c; {} stands for the candidate */
	const char *directory;
	const struct search *search; /* for the dumps and maps of the original */
	double time_limit;	     /* in seconds a try; 0 derives it from the first */
	bool anonymize;
	const atomic_bool *stop; /* ends the search early; the best so far is written */
	void (*on_progress)(const struct reduce_status *status); /* may be NULL */
};

/* `status` starts zeroed, and needs reduce_status_free() even after a failure. */
MUST_CHECK bool reduce(struct perf_file *file, const struct reduce_options *options,
		       struct reduce_status *status, struct error *err);
void reduce_status_free(struct reduce_status *status);
