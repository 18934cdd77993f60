// SPDX-License-Identifier: GPL-2.0-only
/* Each sample as text, laid out as by `perf script`, or as a line of JSON. */
#pragma once

#include "format/io/output.h"
#include "util/session/session.h"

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

struct frame_text {
	const uint8_t *bytes;
	size_t size;
};

/* A stack that is not printed yet, and the text that follows it. */
struct held_stack {
	uint64_t asked; /* see sources_collect() */
	size_t text_start;
	uint32_t frames_start, count;
};

struct backlog {
	VECTOR(struct held_stack) stacks;
	size_t released;
	VECTOR(uint32_t) frames;
	struct buffer text;
};

/* Starts zeroed, but for `options` and `out`. */
struct script {
	struct tool tool;
	struct script_options options;
	struct output *out;
	const struct script_form *form;
	int event_width;
	bool may_hold_back;
	VECTOR(struct frame_text) texts; /* by frame */
	VECTOR(bool) was_asked;		 /* by frame */
	struct backlog backlog;
	struct arena arena;
	struct buffer scratch;
};

struct tool *script_tool(struct script *script);

/* After a failure: prints the samples that came before it. */
void script_flush(struct script *script);
void script_free(struct script *script);

struct script_form {
	void (*put_sample)(struct script *script, struct sample *sample);
	void (*format_frame)(struct script *script, struct buffer *b, uint32_t frame);
	size_t separator_size; /* what ends the text of each frame but a stack's last */
};

extern const struct script_form script_text_form, script_json_form;

/* The rest is for the forms. */
struct stack script_stack(struct script *script, struct sample *sample);

/* Where text goes, until the next stack. */
static inline struct buffer *script_buffer(struct script *script)
{
	return script->backlog.stacks.count ? &script->backlog.text : &script->out->buffer;
}

/* Returns the new script_buffer(). */
struct buffer *script_put_frames(struct script *script, struct stack stack);

/* Prints what was held back: what is ready, or `all`. */
void script_release(struct script *script, bool all);
