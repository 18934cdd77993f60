// SPDX-License-Identifier: GPL-2.0-only
/* A table for each column of a profile: its hottest rows, their call paths, and what is missing. */
#pragma once

#include "format/io/output.h"
#include "util/query/call_paths.h"

struct report_options {
	struct histogram_options rows;
	bool tree, is_inverted;
	bool callchain;
	struct call_path_options paths;
	double percent_limit;
	uint32_t fewest_rows; /* shown even if they are below the limit */
	uint32_t most_rows;
	bool show_samples;
	bool json;
	bool colour;
};

struct report;

/* How much the profile must know of each location. */
enum detail report_detail(const struct report_options *options);

/* Chooses what to show. The profile and the options must outlive it. */
struct report *report_new(const struct profile *profile, const struct report_options *options);
void report_free(struct report *report); /* accepts NULL */

/* The locations whose lines it prints. The profile may still be given those before it does. */
void report_list_locations(const struct report *report, struct numbers *locations);

/* Fails if a function was asked about through which no sample passes. */
MUST_CHECK bool report_print(const struct report *report, struct output *out, struct error *err);
