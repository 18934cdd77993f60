// SPDX-License-Identifier: GPL-2.0-only
/* A table for each event: its hottest rows, their call paths, and an account of what is missing. */
#pragma once

#include "format/io/output.h"
#include "util/query/account.h"
#include "util/query/call_paths.h"
#include "util/view/forecast.h"

struct report_options {
	struct histogram_options rows;
	bool callchain;
	struct call_path_options paths;
	double percent_limit;
	uint32_t fewest_rows; /* shown even if they are below the limit */
	uint32_t most_rows;
	bool show_samples;
	bool json;
	bool colour;
};

/* Starts zeroed, but for `options` and `out`. */
struct report {
	struct tool tool;
	const struct report_options *options;
	struct output *out;
	struct forecast forecast;
	struct profile profile;
	struct histogram describer;
};

/* A chain of tools that ends in the profile and the report. */
struct tool *report_tools(struct report *report);
void report_free(struct report *report);

/* What the two forms are given for each event. */
struct report_table {
	const struct report_options *options;
	const struct perf_event *event;
	struct profile_total total;
	struct histogram histogram;
	size_t shown; /* of histogram.ranked */
	struct account account;
};

static inline double percent(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

void report_put_text(struct report_table *table, struct output *out);
void report_put_json(struct report_table *table, struct output *out);
