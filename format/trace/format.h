// SPDX-License-Identifier: GPL-2.0-only
/* The tracing data of a recording: where each tracepoint's fields lie in its samples. */
#pragma once

#include "format/perf/file.h"

struct trace_field {
	char *name;
	uint32_t offset, size;
	bool is_signed, is_pointer, is_array, is_text;
	bool is_dynamic;  /* it only says where its bytes are, */
	bool is_relative; /* counting from its own end */
};

struct trace_format {
	uint64_t id;
	const char *system;
	char *name;
	struct cursor text;
	VECTOR(struct trace_field) fields; /* the common ones first */
	size_t common_count;
};

/* Starts zeroed. */
struct trace_formats {
	VECTOR(struct trace_format) by_id;
	struct cursor printk_formats;
	bool swap;
	uint8_t long_size;
	uint32_t page_size;
};

/* False if the data is damaged. The formats before the damage can be used. */
MUST_CHECK bool trace_formats_read(struct trace_formats *formats, const struct perf_file *file);
void trace_formats_free(struct trace_formats *formats);

/* NULL if the event is no tracepoint, or has no format. */
const struct trace_format *trace_format_of(const struct trace_formats *formats,
					   const struct perf_event *event);

/* Overrun if the sample is too short for it. */
struct cursor trace_field_bytes(const struct trace_formats *formats,
				const struct trace_field *field, struct cursor raw);
bool trace_format_fits(const struct trace_formats *formats, const struct trace_format *format,
		       struct cursor raw);
