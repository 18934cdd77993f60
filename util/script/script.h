// SPDX-License-Identifier: GPL-2.0-only
/* Each sample as text, laid out as by `perf script`, or as a line of JSON. */
#pragma once

#include "format/io/output.h"
#include "util/session/session.h"
#include "util/stack/stack.h"

enum script_field {
	FIELD_COMM = 1 << 0,
	FIELD_PID = 1 << 1,
	FIELD_TID = 1 << 2,
	FIELD_CPU = 1 << 3,
	FIELD_TIME = 1 << 4,
	FIELD_PERIOD = 1 << 5,
	FIELD_EVENT = 1 << 6,
	FIELD_TRACE = 1 << 7,
	FIELD_IP = 1 << 8,
	FIELD_SYM = 1 << 9,
	FIELD_SYMOFF = 1 << 10,
	FIELD_DSO = 1 << 11,
	FIELD_SRCLINE = 1 << 12,
};

#define FRAME_FIELDS (FIELD_IP | FIELD_SYM | FIELD_SYMOFF | FIELD_DSO)

struct script_options {
	/* An event shows its usual fields, unless `is_whole_list`, with these changes. */
	uint32_t added, removed;
	bool is_whole_list;
	bool json;
	bool hide_callchain;
	bool nanoseconds;
	bool full_source_path;
	bool shares_stdout; /* with a plugin, which may print too */
	uint32_t max_stack; /* 0: all */
};

static inline bool script_shows_lines(const struct script_options *options)
{
	return options->json || options->added & FIELD_SRCLINE;
}

/* What is worth loading in the background. */
enum prefetch script_prefetch(const struct script_options *options, bool no_inline);

/* Takes the argument of -F. */
MUST_CHECK bool script_parse_fields(struct script_options *options, const char *list,
				    struct error *err);

/* Runs the session. After a failure, the samples that came before it are still printed. */
MUST_CHECK bool script_print(struct session *session, struct tool *filter, struct stage *stages,
			     const struct script_options *options, struct output *out,
			     struct error *err);
