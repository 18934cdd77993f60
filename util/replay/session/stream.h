// SPDX-License-Identifier: GPL-2.0-only
/*
 * The tool that turns samples into named ones. The thread that reads the recording builds each
 * stack and queues it in a batch. Any thread looks up the batch's new frames. The consumer, which
 * takes the batches in order, then names the stacks, passes them through the stages, and calls a
 * receiver.
 */
#pragma once

#include "util/model/stack/stack.h"
#include "util/replay/session/session.h"

struct stream_options {
	struct code *code;    /* the consumer's, until the stream has finished or is drained */
	enum detail detail;   /* the stages may ask for more */
	struct stage *stages; /* may be NULL */
	bool omits_stacks;

	/*
	 * Appends the sample's labels, and a note of any bytes for `receive`. It is called while
	 * the sample's record is still available. May be NULL.
	 */
	void (*put_labels_and_note)(void *context, const struct sample *sample,
				    struct buffer *labels, struct buffer *note);
	/* The consumer calls this. Each weight's column is the index of a recorded event. */
	bool (*receive)(void *context, const struct named_sample *sample, struct cursor note,
			struct error *err);
	void *context;
	bool is_in_step; /* each sample is received before the next is read */
};

struct stream;

struct stream *stream_new(struct session *session, const struct stream_options *options);
void stream_free(struct stream *stream); /* before the session is closed; accepts NULL */

/* Returns the stream's tool, which must be the last in its chain. */
struct tool *stream_tool(struct stream *stream);

/* Queues a note between two samples. `receive` gets the note with NULL for the sample. */
MUST_CHECK bool stream_send_note(struct stream *stream, const struct buffer *note,
				 struct error *err);

/* Returns once every sample so far is received. Finishing does this too. */
MUST_CHECK bool stream_drain(struct stream *stream, struct error *err);

/*
 * Only the consumer may use the symbolizer until the stream has finished or is drained. The
 * symbolizer is freed with the code table.
 */
struct symbolizer *stream_symbolizer(struct stream *stream);
