// SPDX-License-Identifier: GPL-2.0-only
/* One pass over a recording in time order, with the model of the machine kept up to date. */
#pragma once

#include "format/trace/tracing.h"
#include "util/session/tool.h"
#include "util/symbolize/symbolizer.h"
#include "util/unwind/stack_builder.h"

struct session_options {
	struct search search; /* `recording` is what is opened */
	struct input *opened; /* may be NULL; see perf_file_open_from() */
	struct symbolizer_options names;
	enum prefetch prefetch;
	uint32_t threads; /* 0: choose */
};

struct counter_slot {
	struct counter_key {
		uint64_t id, tid;
	} key;
	uint64_t value;
};

struct session {
	const struct session_options *options;
	struct diagnostics *diagnostics;
	struct workers workers;
	struct perf_file file;
	struct tracing *tracing; /* may be NULL */
	struct objects objects;
	struct jit_catalog catalog;
	struct machine machine;
	struct frames frames;
	struct stack_builder stacks;
	struct symbolizer symbolizer;

	struct tool *tools;
	struct error *err;
	bool has_failed;
	struct sample sample;
	TABLE(struct counter_slot) counters;
};

/* NULL on failure. The options must outlive the session. Afterwards every event has a name. */
struct session *session_open(const struct session_options *options, struct diagnostics *diagnostics,
			     struct error *err);

/* Runs a chain of tools. A session runs once. */
MUST_CHECK bool session_run(struct session *session, struct tool *tools, struct error *err);

/* Accepts NULL. Findings from background work are complete only after this. */
void session_close(struct session *session);

/* Fails if writing to `path` would replace one of the files that the session has read. */
MUST_CHECK bool session_check_output(const struct session *session, const char *path,
				     struct error *err);

/* Worked out at the first call for a sample. */
struct stack session_stack(struct session *session, struct sample *sample);

/* The frame of the sampled ip alone, which needs no unwinding. */
uint32_t session_ip_frame(struct session *session, const struct sample *sample);
