// SPDX-License-Identifier: GPL-2.0-only
/* The profile in other programs' formats. A new one is a file here and a line in export.c. */
#pragma once

#include "format/io/output.h"
#include "util/profile/profile.h"
#include "util/session/session.h"
#include "util/view/forecast.h"

struct exporter;

struct export_format {
	const char *name;
	const char *extensions[4]; /* without ".gz"; up to a NULL */
	void (*write)(struct exporter *exporter);
	bool has_lines;
	bool has_timeline;
	bool is_gzipped;    /* whatever the output is called */
	bool has_one_event; /* it takes the first of `events` */
};

extern const struct export_format *const export_formats[]; /* up to a NULL */
extern const struct export_format flamegraph_format, folded_format, pprof_format, firefox_format;

/* Each gives NULL if there is none. */
const struct export_format *export_format_named(const char *name);
const struct export_format *export_format_for(const char *path);

/* Starts zeroed, but for the first three fields. */
struct exporter {
	const struct export_format *format;
	struct output *out;
	bool is_gzipped;

	struct tool tool;
	struct forecast forecast;
	struct profile profile;
	VECTOR(const struct perf_event *) events; /* those with samples */
	struct buffer *buffer;			  /* append here, then call export_drain() */
	struct buffer uncompressed;
};

/* A chain of three tools: the forecast, the profile and the writer. */
struct tool *export_tools(struct exporter *exporter);
void exporter_free(struct exporter *exporter);

static inline void export_drain(struct exporter *exporter)
{
	output_drain(exporter->out);
}

/* Where an event that has samples is in exporter->events. */
size_t export_event_number(const struct exporter *exporter, uint32_t event);

/* The first sample's time in nanoseconds since 1970, or 0 if the recording does not tell. */
uint64_t export_start_time(const struct exporter *exporter);
