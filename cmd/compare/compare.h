// SPDX-License-Identifier: GPL-2.0-only
/* Runs one or more perfs on a recording, and counts where each disagrees with pjit. */
#pragma once

#include "cmd/compare/judge.h"
#include "cmd/compare/perf_run.h"
#include "format/base/arena.h"
#include "util/replay/session/session.h"

struct compare_options {
	const struct perf_program *perfs;
	size_t perf_count;
	double time_limit; /* for each run of a perf, in seconds */
	const atomic_bool *stop;
	bool omits_lines; /* and inlined frames */

	/* Where a reduced case lies, whose paths are relative already; or NULL. */
	const char *case_directory;
};

enum side {
	SIDE_NEITHER,
	SIDE_PERF,
	SIDE_PJIT,
};

/* One instance of a kind. It refers to the session's files. */
struct example {
	bool is_found;
	enum kind kind;
	size_t perf_index;
	size_t flaws; /* the fewer, the better it shows its kind */
	struct reading perf, pjit;
	struct difference at;
	struct perf_failure failure;

	/* See comparison_explain(). */
	struct cause cause;
	const char *evidence; /* lines; may be NULL */
	enum side supported;
};

/* What one perf gets differently. */
struct tally {
	struct example examples[KIND_COUNT];
	uint64_t samples[KIND_COUNT];
	uint64_t differing; /* samples with any kind but KIND_CALLER_ADDRESS */
	uint64_t printed;
	uint64_t without_lines, not_reached; /* samples, if perf did not get through */
};

/* Starts zeroed. */
struct comparison {
	const struct compare_options *options;
	struct session *session;
	struct perf_fields fields;
	bool has_dumps;
	bool was_stopped;
	uint64_t samples;
	VECTOR(struct tally) tallies; /* by perf */
	struct code *code;
	struct arena arena;
};

/*
 * Turns off the build-id cache, debuginfod, source maps and demangling, as perf runs without them.
 */
void compare_prepare(struct session_options *options);

MUST_CHECK bool compare(struct comparison *comparison, struct session *session,
			const struct compare_options *options, struct error *err);
void comparison_free(struct comparison *comparison);

/* That of the last perf which has the kind. Its `is_found` is false if none has. */
const struct example *comparison_example(const struct comparison *comparison, enum kind kind);

/* How many kinds were found. */
size_t comparison_count(const struct comparison *comparison);

/* Both functions give each example its known cause. comparison_explain() also gathers evidence. */
MUST_CHECK bool comparison_find_causes(struct comparison *comparison, struct error *err);
MUST_CHECK bool comparison_explain(struct comparison *comparison, struct error *err);

/* Returns the frame at `index`, or NULL if the reading's stack ends before it. */
static inline const struct seen_frame *frame_or_null(const struct reading *reading, size_t index)
{
	return index < reading->frames.count ? &reading->frames.items[index] : NULL;
}

static inline const struct seen_frame *example_perf_frame(const struct example *example)
{
	return frame_or_null(&example->perf, example->at.perf_frame);
}

static inline const struct seen_frame *example_pjit_frame(const struct example *example)
{
	return frame_or_null(&example->pjit, example->at.pjit_frame);
}
