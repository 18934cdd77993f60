// SPDX-License-Identifier: GPL-2.0-only
/*
 * The two forms of a script. A sample's heading is written on the reading thread, which has its
 * record, and crosses the stream as a note. Its frames are written where they get their names.
 */
#pragma once

#include "format/base/arena.h"
#include "util/script/script.h"

struct frame_text {
	const uint8_t *bytes;
	size_t size;
};

struct script {
	const struct script_options *options;
	const struct script_form *form;
	struct session *session;
	int event_width;
	struct buffer trace; /* the reading thread's */

	char apart[CACHE_LINE_SIZE];

	/* The far side's, which share no cache line with those. */
	struct output *out;
	struct code *code;
	VECTOR(struct frame_text) texts; /* by location */
	struct arena arena;
	struct buffer scratch;
};

struct script_form {
	void (*put_heading)(struct script *script, const struct sample *sample,
			    struct buffer *note);
	void (*put_sample)(struct script *script, const struct named_sample *sample,
			   struct cursor note);
	void (*format_frame)(const struct script *script, struct buffer *b, uint32_t location);
	const char *separator; /* between two frames */
};

extern const struct script_form script_text_form, script_json_form;

/* Appends as many of the stack's frames as are wanted. Each is formatted only once. */
void script_put_frames(struct script *script, const struct stack *stack);
