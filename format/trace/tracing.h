// SPDX-License-Identifier: GPL-2.0-only
/* Tracepoint samples as text and as fields, by the formats that the recording carries. */
#pragma once

#include "format/base/buffer.h"
#include "format/trace/printer.h"

struct tracing;

/*
 * Returns NULL if the recording has no tracing data. Damaged data raises a finding, and the formats
 * before the damage are used.
 */
struct tracing *tracing_load(const struct perf_file *file, kernel_namer *namer, void *context);
/* See `before_fork` in struct trace_printer. Accepts NULL. */
void tracing_call_before_fork(struct tracing *tracing, void (*wait)(void *argument),
			      void *argument);
void tracing_free(struct tracing *tracing);

/* These take a NULL `tracing` and any event, and give nothing if they know no format for it. */

/* "system:event", allocated, or NULL. */
char *tracing_event_name(struct tracing *tracing, const struct perf_event *event);

/* The sample as its format, or a plugin, prints it. Samples must come in time order. */
void tracing_print(struct tracing *tracing, const struct perf_event *event,
		   const struct perf_sample *sample, struct buffer *out);

/* The event's own fields, without the common ones. NULL past the last. */
const char *tracing_field_name(struct tracing *tracing, const struct perf_event *event,
			       size_t index);

/* False unless the sample has such a field, and that is an integer. */
bool tracing_number(struct tracing *tracing, const struct perf_event *event,
		    const struct perf_sample *sample, const char *name, int64_t *number);

/*
 * Appends a field as the event's own text shows it after "NAME=", such as S for a prev_state of 1;
 * or as tracing_print_field() does, if the text has no such part. Samples must come in time order.
 */
void tracing_print_shown_field(struct tracing *tracing, const struct perf_event *event,
			       const struct perf_sample *sample, const char *name,
			       struct buffer *out);

enum trace_value {
	TRACE_VALUE_NONE,
	TRACE_VALUE_NUMBER, /* written in decimal */
	TRACE_VALUE_TEXT,   /* a string; or a pointer or an array, in hexadecimal */
};

enum trace_value tracing_print_field(struct tracing *tracing, const struct perf_event *event,
				     const struct perf_sample *sample, const char *name,
				     struct buffer *out);
